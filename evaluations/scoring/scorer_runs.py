"""Running a scorer. Verdicts are stored as they come, so a run that is cut short carries on where it stopped."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice

from evaluations.corpus.scorers import questions_for, usable_methods
from evaluations.errors import Conflict, NotFound
from evaluations.jobs.progress import report_progress
from evaluations.jobs.queue import enqueue
from evaluations.models import Job, Placement, Reviewer, Scorer, Study
from evaluations.schemes.questions import ABSTAIN
from evaluations.schemes.scorers import Hybrid, JsonSchema, Method, Prompted, Semantic, Suggester
from evaluations.scoring import llm_scorers, text_scorers
from evaluations.scoring.calls import Calls
from evaluations.scoring.endpoint import Endpoint, require_endpoint
from evaluations.scoring.hybrid import combine
from evaluations.scoring.replies import CallFailed
from evaluations.scoring.samples import send_to_reviewers
from evaluations.scoring.schema_scorer import SchemaJudge
from evaluations.scoring.subjects import Outputs, Probes
from evaluations.scoring.verdicts import NO_WORDS, Fault, Judge, Verdict
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed, study_transaction

# Called with the number done, the number to do and the scorer's name. It may raise, which stops the run.
Progress = Callable[[int, int, str], None]
STALLS = 5
MATCHERS: dict[str, Callable[..., Verdict]] = {
    "exact": text_scorers.exact,
    "contains": text_scorers.contains,
    "regex": text_scorers.pattern,
    "numeric": text_scorers.numeric,
}


def find_scorer(study: Study, name: str) -> Scorer:
    if scorer := next((each for each in Scorer.objects.filter(study=study) if each.name == name), None):
        return scorer
    raise NotFound(f'This study has no built-in scorer called "{name}".')


def with_parts(scorer: Scorer) -> list[Scorer]:
    """A scorer, after those of its parts that are built in."""
    method = scorer.method
    return [*Scorer.objects.filter(study=scorer.study_id, name__in=getattr(method, "parts", ())), scorer]


def subjects_of(study: Study, method: Method) -> list[Outputs]:
    kinds = (Outputs,) if isinstance(method, Suggester) else (Outputs, Probes)
    return [kind(study, question, method.name) for question in questions_for(study, method) for kind in kinds]


def start_scorer(study: Study, admin: Reviewer | None, name: str) -> Job:
    """Have a job score what is new, and try again what failed."""
    with study_transaction(study):
        prepare_run(study, admin, name)
        return enqueue(scorer_job, study, name)


def start_all_scorers(study: Study, admin: Reviewer | None) -> list[Job]:
    """Ask for jobs that run every scorer.

    A hybrid's job runs its parts, so they get none of their own, which would make each call twice.
    """
    methods = usable_methods(study)
    parts = {name for method in methods if isinstance(method, Hybrid) for name in method.parts}
    with study_transaction(study):
        return [start_scorer(study, admin, method.name) for method in methods if method.name not in parts]


def prepare_run(study: Study, admin: Reviewer | None, name: str) -> None:
    """Forget a scorer's failures. The run itself does not, so that resuming it repeats no call."""
    with study_transaction(study):
        for scorer in with_parts(find_scorer(study, name)):
            method = scorer.method
            for subjects in subjects_of(study, method):
                verdicts = subjects.verdicts(method.name)
                verdicts.exclude(error="").delete()
                # A hybrid whose decider spoke has a verdict even where another part failed.
                for place in range(len(method.parts) if isinstance(method, Hybrid) else 0):
                    verdicts.filter(**{f"metadata__components__{place}__outcome": "error"}).delete()
                if isinstance(method, Prompted) and subjects.waiting().exists():
                    require_endpoint()
        mark_changed(study)
        emit(study, admin, EventKey.SCORER_RUN, scorer=name)


def scorer_job(job: Job) -> None:
    """Run the scorer that the job's key names."""
    assert job.study
    score(job.study, job.key, partial(report_progress, job))


def score(study: Study, name: str, progress: Progress) -> None:
    """Give a verdict, or record a failure, wherever the scorer and its parts have neither.

    Raises `Conflict` if the endpoint stops the run, or if the scorer or a part of it scored nothing.
    """
    work = {scorer: subjects_of(study, scorer.method) for scorer in with_parts(find_scorer(study, name))}
    run = _Run(study, sum(each.waiting().count() for groups in work.values() for each in groups), progress)
    for scorer, groups in work.items():
        method, waiting = scorer.method, [subjects for subjects in groups if subjects.waiting().exists()]
        if isinstance(method, Hybrid):
            for subjects in groups:
                run.combine(scorer, method, subjects)
        elif waiting and isinstance(method, Semantic | Suggester):
            run.ask(scorer, method, waiting)
        elif waiting:
            run.match(scorer, method, waiting)
    for scorer, groups in work.items():
        run.require_verdicts(scorer, groups)


class _Run:
    def __init__(self, study: Study, total: int, progress: Progress) -> None:
        self.study, self.total, self.progress, self.done = study, total, progress, 0
        # For each scorer, how often each error came, with its fault. A verdict counts under "".
        self.outcomes: defaultdict[Scorer, Counter[tuple[str, Fault]]] = defaultdict(Counter)

    def match(self, scorer: Scorer, method: Method, groups: list[Outputs]) -> None:
        with _matcher(method) as judge:
            for subjects in groups:
                for page in subjects.pages():
                    verdicts, since = {}, time.monotonic()
                    for pk, subject in page.items():
                        verdicts[pk] = NO_WORDS if subject.has_no_words else judge(subject)
                        if time.monotonic() - since >= 1:
                            self._store(scorer, subjects, verdicts)
                            verdicts, since = {}, time.monotonic()
                    self._store(scorer, subjects, verdicts)

    def ask(self, scorer: Scorer, method: Semantic | Suggester, groups: list[Outputs]) -> None:
        """Keep several calls under way. A call costs money, so each is stored at once, also after the run must stop."""
        waiting = ((subjects, *each) for subjects in groups for page in subjects.pages() for each in page.items())
        stop, stalls, alive = "", 0, partial(self._report, scorer)
        with closing(Endpoint(method.model)) as endpoint:
            calls = Calls[tuple[Outputs, int], Verdict](alive)
            while True:
                for subjects, pk, subject in islice(waiting, 0 if stop else max(endpoint.pace.at_once - len(calls), 0)):
                    calls.start((subjects, pk), partial(llm_scorers.judge, method, endpoint, subject))
                if not calls:
                    break
                (subjects, pk), verdict = calls.wait()
                if not (stop and verdict.fault is Fault.SETUP):
                    self._store(scorer, subjects, {pk: verdict})
                stalls = stalls + 1 if verdict.fault is Fault.SERVER else 0
                if verdict.fault is Fault.SETUP:
                    stop = stop or f"{scorer.name} stopped. {_own_words(verdict.error)}"
                elif stalls >= STALLS and not stop:
                    # Inputs that upset the server would otherwise stop every later run at the same place.
                    check, stalls = Calls[None, bool](alive), 0
                    check.start(None, endpoint.is_answering)
                    if not check.wait()[1]:
                        stop = f"{scorer.name} stopped after {STALLS} failures in a row. {_own_words(verdict.error)}"
                if stop:
                    endpoint.pace.stop(CallFailed(stop, Fault.SETUP))
        if stop:
            raise Conflict(stop)

    def require_verdicts(self, scorer: Scorer, groups: list[Outputs]) -> None:
        """Refuse a run that scored nothing, unless all that was left were inputs that the scorer cannot judge."""
        outcomes = self.outcomes[scorer]
        if not outcomes or not all(cause for cause, _ in outcomes):
            return
        has_verdicts = any(subjects.verdicts(scorer.name).filter(error="").exists() for subjects in groups)
        if not has_verdicts or any(fault is not Fault.INPUT for _, fault in outcomes):
            [((cause, _), _)] = outcomes.most_common(1)
            # A hybrid's failure names its parts, and a blind admin knows an imported one only by its alias.
            cause = "One of its parts has no verdicts." if isinstance(scorer.method, Hybrid) else cause
            raise Conflict(f"{scorer.name} scored nothing. {cause}")

    def combine(self, scorer: Scorer, method: Hybrid, subjects: Outputs) -> None:
        for page in subjects.pages():
            stored, scheme = subjects.stored(method.parts, list(page)), subjects.question.scheme
            self._store(scorer, subjects, {pk: combine(method, scheme, stored[pk]) for pk in page})
        if method.policy == "person" and not isinstance(subjects, Probes):
            referred = subjects.verdicts(method.name).filter(label=ABSTAIN).values_list("item__output", flat=True)
            send_to_reviewers(self.study, list(referred), Placement.Picked.CONFLICT)

    def _store(self, scorer: Scorer, subjects: Outputs, verdicts: dict[int, Verdict]) -> None:
        if not verdicts:
            return
        with study_transaction(self.study):
            if not Scorer.objects.filter(pk=scorer.pk).exists():
                raise Conflict(f"{scorer.name} was removed while it ran.")
            subjects.store(verdicts)
            mark_changed(self.study)
        self.done += len(verdicts)
        self.outcomes[scorer].update((each.error and _own_words(each.error), each.fault) for each in verdicts.values())
        self._report(scorer)

    def _report(self, scorer: Scorer) -> None:
        self.progress(self.done, max(self.total, self.done), scorer.name)


def _own_words(error: str) -> str:
    """A failure's first clause. What follows can quote an output, so it stays with the verdict."""
    return re.split(r"[:“]|\. ", error)[0].rstrip(". ") + "."


@contextmanager
def _matcher(method: Method) -> Iterator[Judge]:
    if isinstance(method, JsonSchema):
        with closing(SchemaJudge(method)) as judge:
            yield judge
    else:
        yield partial(MATCHERS[method.kind], method)
