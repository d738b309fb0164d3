"""Running a scorer. Verdicts are stored as they come, so a run that is cut short carries on where it stopped."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from evaluations.corpus.scorers import questions_for, usable_methods
from evaluations.errors import Conflict, NotFound
from evaluations.jobs.progress import report_progress
from evaluations.jobs.queue import enqueue
from evaluations.models import Job, Placement, Reviewer, Scorer, Study
from evaluations.schemes.questions import ABSTAIN
from evaluations.schemes.scorers import Hybrid, JsonSchema, Method, Prompted, Semantic, Suggester
from evaluations.scoring import llm_scorers, text_scorers
from evaluations.scoring.endpoint import Endpoint, require_endpoint
from evaluations.scoring.hybrid import combine
from evaluations.scoring.samples import send_to_reviewers
from evaluations.scoring.schema_scorer import SchemaJudge
from evaluations.scoring.subjects import Outputs, Probes
from evaluations.scoring.verdicts import Judge, Verdict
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
    """Give a verdict, or record a failure, wherever the scorer and its parts have neither."""
    scorers = with_parts(find_scorer(study, name))
    work = [(scorer, subjects) for scorer in scorers for subjects in subjects_of(study, scorer.method)]
    run = _Run(study, sum(subjects.waiting().count() for _, subjects in work), progress)
    for scorer, subjects in work:
        method = scorer.method
        if isinstance(method, Hybrid):
            run.combine(scorer, method, subjects)
        elif subjects.waiting().exists():
            run.judge(scorer, method, subjects)


class _Run:
    def __init__(self, study: Study, total: int, progress: Progress) -> None:
        self.study, self.total, self.progress, self.done = study, total, progress, 0

    def judge(self, scorer: Scorer, method: Method, subjects: Outputs) -> None:
        # A call costs money, so each is stored at once.
        patience, stalls = 0 if isinstance(method, Prompted) else 1, 0
        with _judge(method, partial(self._report, scorer)) as judge:
            for page in subjects.pages():
                verdicts, since = {}, time.monotonic()
                for pk, subject in page.items():
                    verdicts[pk] = verdict = judge(subject)
                    stalls = stalls + 1 if verdict.stalled else 0
                    if stalls == STALLS or time.monotonic() - since >= patience:
                        self._store(scorer, subjects, verdicts)
                        verdicts, since = {}, time.monotonic()
                    if stalls == STALLS:
                        # The failure's own words can quote an output, so they stay with its verdict.
                        cause = verdict.error.partition(":")[0].rstrip(".")
                        raise Conflict(f"{scorer.name} stopped after {STALLS} failures in a row. {cause}.")
                self._store(scorer, subjects, verdicts)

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
        self._report(scorer)

    def _report(self, scorer: Scorer) -> None:
        self.progress(self.done, max(self.total, self.done), scorer.name)


@contextmanager
def _judge(method: Method, alive: Callable[[], None]) -> Iterator[Judge]:
    if isinstance(method, Semantic):
        with closing(Endpoint(alive)) as endpoint:
            yield partial(llm_scorers.grade, method, endpoint)
    elif isinstance(method, Suggester):
        with closing(Endpoint(alive)) as endpoint:
            yield partial(llm_scorers.suggest, method, endpoint)
    elif isinstance(method, JsonSchema):
        with closing(SchemaJudge(method)) as judge:
            yield judge
    else:
        yield partial(MATCHERS[method.kind], method)
