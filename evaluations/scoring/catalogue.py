"""A study's scorers and sample as an admin manages them. Nothing here tells a verdict, so it needs no unblinding."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from evaluations.access.scope import require_role
from evaluations.blinding.exposures import is_unblinded
from evaluations.corpus.chunks import steps
from evaluations.corpus.sampled_items import skewing_sample
from evaluations.corpus.scorers import checked_method, defined_methods
from evaluations.errors import Conflict, Invalid
from evaluations.jobs.keys import key_of
from evaluations.jobs.queue import cancel
from evaluations.jobs.status import JobStatus, latest_status
from evaluations.models import (
    Item,
    Job,
    ModelRun,
    Placement,
    Prediction,
    ProbeVerdict,
    Reviewer,
    Role,
    Scorer,
    Study,
)
from evaluations.models.bulk import among
from evaluations.schemes.scorers import Hybrid, Method
from evaluations.scoring.placements import unpick_settled_conflicts
from evaluations.scoring.samples import Draw, find_sample
from evaluations.scoring.scorer_runs import find_scorer, scorer_job, subjects_of
from evaluations.studies.backlog import apply_later, caught_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction

ALIAS = "Imported scorer {}"


@dataclass(frozen=True)
class ScorerLine:
    """An imported scorer has no definition. The counts are of outputs and probes together."""

    name: str
    title: str
    definition: dict[str, Any] | None
    scored: int
    failed: int
    waiting: int
    job: JobStatus | None


@dataclass(frozen=True)
class SampleSize:
    question: str
    scorer: str
    # The outputs that the sample stands for, and those that came after the last draw.
    outputs: int
    newer: int
    drawn: int
    # Picked by a person or sent by a hybrid, and not drawn.
    extra: int


class ScorerAliases:
    """Translates between scorers' names and their aliases.

    An imported model's name may be a tool's, so a blind admin knows it by an alias. Either is understood.
    """

    def __init__(self, admin: Reviewer) -> None:
        require_role(admin, Role.ADMIN)
        built_in = Scorer.objects.filter(study=admin.study).values("name")
        runs = ModelRun.objects.filter(study=admin.study).exclude(model__in=built_in).order_by("pk")
        # A baseline that the audit fitted is no scorer.
        runs = runs.exclude(model__in=admin.study.protocol.baselines)
        self.imported = list(dict.fromkeys(runs.values_list("model", flat=True)))
        self._aliases = {name: ALIAS.format(number) for number, name in enumerate(self.imported, 1)}
        self._blind = not is_unblinded(admin)

    def shown(self, name: str) -> str:
        return self._aliases.get(name, name) if self._blind else name

    def meant(self, given: str) -> str:
        return next((name for name, alias in self._aliases.items() if alias == given), given)

    def understood(self, draw: Draw) -> Draw:
        return draw.model_copy(update={"scorer": draw.scorer and self.meant(draw.scorer)})

    def translated(self, method: Method, *, inward: bool) -> Method:
        if not isinstance(method, Hybrid):
            return method
        say = self.meant if inward else self.shown
        names = {"parts": tuple(map(say, method.parts)), "decider": method.decider and say(method.decider)}
        return method.model_copy(update=names)


def define_scorer(admin: Reviewer, method: Method) -> None:
    study, names = admin.study, ScorerAliases(admin)
    if method.name.startswith(ALIAS.format("")):
        raise Invalid(f'A name cannot start with "{ALIAS.format("")}".')
    # Outside the transaction, since checking a pattern can take seconds.
    method = checked_method(study, names.translated(method, inward=True), defined_methods(study))
    with study_transaction(study):
        runs, scorers = ModelRun.everything.filter(study=study), Scorer.everything.filter(study=study)
        if runs.filter(model__iexact=method.name).exists() or scorers.filter(name=method.name).exists():
            raise Conflict(f'There is already a scorer called "{method.name}".')
        Scorer.objects.create(study=study, name=method.name, definition=method.definition())
        emit(study, admin, EventKey.SCORER_DEFINED, scorer=method.name)


def remove_scorer(admin: Reviewer, name: str) -> None:
    """Remove a built-in scorer with its verdicts."""
    require_role(admin, Role.ADMIN)
    study = admin.study
    with caught_up(study), study_transaction(study):
        scorer, sample = find_scorer(study, name), skewing_sample(study)
        if sample and sample.scorer == name:
            raise Conflict(f"The sample was drawn by the verdicts of {name}, so it has to stay.")
        for other in defined_methods(study):
            if isinstance(other, Hybrid) and name in other.parts:
                raise Conflict(f"{name} is a part of {other.name}. Remove that first.")
        if Item.objects.filter(predictions__model_run__model=name, study=study, answers__suggestion__gt="").exists():
            raise Conflict(f"Reviewers may have seen the verdicts of {name} as suggestions, so it has to stay.")
        stop_scorer(admin, name)
        scorer.delete()
        verdicts = Prediction.everything.filter(model_run__study=study, model_run__model=name).count()
        apply_later(study, delete_verdicts, verdicts // 10, model=name)
        if isinstance(scorer.method, Hybrid):
            apply_later(study, unpick_settled_conflicts, verdicts)
        emit(study, admin, EventKey.SCORER_REMOVED, scorer=name)


def delete_verdicts(study: Study, model: str) -> None:
    runs = ModelRun.everything.filter(study=study, model=model)
    given = Prediction.everything.filter(model_run__in=runs)
    for step in steps(list(given.values_list("pk", flat=True))):
        with study_transaction(study):
            Prediction.everything.filter(pk__in=among(step)).delete()
    with study_transaction(study):
        given.delete()
        ProbeVerdict.everything.filter(study=study, model=model).delete()
        runs.delete()


def stop_scorer(admin: Reviewer, name: str) -> None:
    require_role(admin, Role.ADMIN)
    jobs = Job.objects.filter(study=admin.study, function=key_of(scorer_job), finished_at=None)
    for job in jobs.filter(key=find_scorer(admin.study, name).name):
        cancel(job)


def list_scorers(admin: Reviewer) -> list[ScorerLine]:
    study, names = admin.study, ScorerAliases(admin)
    listed = []
    for method in defined_methods(study):
        definition = names.translated(method, inward=False).definition()
        job = latest_status(scorer_job, study, method.name)
        listed.append(ScorerLine(method.name, method.title, definition, *count_verdicts(study, method), job))
    for name in names.imported:
        counts = _counts(Prediction.objects.filter(model_run__study=study, model_run__model=name, item__retired=False))
        probed = _counts(ProbeVerdict.objects.filter(study=study, model=name))
        scored, failed = map(sum, zip(counts, probed, strict=True))
        listed.append(ScorerLine(names.shown(name), "Imported", None, scored, failed, 0, None))
    return listed


def count_verdicts(study: Study, method: Method) -> tuple[int, int, int]:
    """How many subjects a scorer has scored, failed on, and yet to try."""
    try:
        groups = subjects_of(study, method)
    except Invalid:
        # Its question was removed, or is no longer one that it can answer.
        return 0, 0, 0
    counts = [(*_counts(each.verdicts(method.name)), each.waiting().count()) for each in groups]
    scored, failed, waiting = map(sum, zip(*counts, strict=True))
    return scored, failed, waiting


def sample_size(admin: Reviewer) -> SampleSize | None:
    study, names = admin.study, ScorerAliases(admin)
    if (sample := find_sample(study)) is None:
        return None
    counts = Placement.objects.filter(study=study, output__case__exclusion="", output__case__exercise="").aggregate(
        framed=Count("pk", filter=Q(cohort__gt=0)),
        random=Count("pk", filter=Q(drawn=True)),
        extra=Count("pk", filter=Q(drawn=False) & ~Q(picked="")),
    )
    items = Item.objects.filter(study=study, question__key=sample.question, retired=False, case__exclusion="")
    newer = max(items.count() - counts["framed"], 0)
    scorer = names.shown(sample.scorer)
    return SampleSize(sample.question, scorer, counts["framed"], newer, counts["random"], counts["extra"])


def _counts(verdicts: QuerySet[Any]) -> tuple[int, int]:
    counts = verdicts.aggregate(scored=Count("pk", filter=Q(error="")), failed=Count("pk", filter=~Q(error="")))
    return counts["scored"], counts["failed"]
