"""Which model's predictions are the study's suggestions."""

from collections.abc import Collection, Iterator
from datetime import datetime
from functools import lru_cache

from django.db.models import Exists, OuterRef, QuerySet

from evaluations.models import Item, ModelRun, Prediction, Sample, Scorer, Study
from evaluations.models.statements import Parameter, Prepared
from evaluations.schemes.scorers import Suggester, is_pass_fail
from evaluations.studies.questions import questions_by_id

# How many of a model's predictions show what its suggestions look like.
SPECIMENS = 50


def suggesting_run(study: Study) -> ModelRun | None:
    """The first run of the model named by `suggest_from`, or else of the first model that is no scorer."""
    is_chosen = bool(study.protocol.suggest_from)
    return next((run for run in _candidates(study) if is_chosen or not _is_scorer(study, run)), None)


def presumed_run(study: Study) -> ModelRun | None:
    """The run that people saw, for imported revisions that do not say. Elsewhere it may have been a scorer's."""
    return suggesting_run(study) or next(_candidates(study), None)


def writes_own_words(run: ModelRun) -> bool:
    """Whether it has a rationale or an answer in words for most cases, so that nothing could pass for one."""
    specimens = _specimens(run)
    if 2 * len({rationale for _, rationale in specimens} - {""}) > len(specimens):
        return True
    cases = {case for case, _ in specimens}
    worded = [pk for pk, question in questions_by_id(run.study_id).items() if question.scheme.free_text]
    answers = Prediction.objects.filter(model_run=run, item__case__in=cases, item__question__in=worded, error="")
    return bool(worded) and 2 * answers.values("item__case").distinct().count() > len(cases)


def find_telling_checks(study: Study, case_ids: Collection[int]) -> set[int]:
    """Those of these checks that a reviewer could tell after the lock, by the lack of the model's own words."""
    run = suggesting_run(study) if case_ids and study.protocol.suggestions != "never" else None
    if run is None or not writes_own_words(run):
        return set()
    return set(case_ids) - set(_predicted_cases(run, list(case_ids)))


@Prepared
def _specimens(run: ModelRun) -> QuerySet[Prediction, tuple[int, str]]:
    return Prediction.objects.filter(model_run=run, error="").values_list("item__case", "rationale")[:SPECIMENS]


@Prepared
def _predicted_cases(run: ModelRun, case_ids: Parameter) -> QuerySet[Item, int]:
    made = Prediction.objects.filter(model_run=run, item=OuterRef("pk"), error="")
    return Item.with_exercises.filter(Exists(made), case__in=case_ids.each, retired=False).values_list(
        "case", flat=True
    )


def _candidates(study: Study) -> Iterator[ModelRun]:
    """The runs that could be the suggestions.

    A study with a sample is auditing its models, so there a model has to be named.
    """
    runs, protocol = _runs(study), study.protocol
    if protocol.suggest_from:
        yield from (run for run in runs if run.model == protocol.suggest_from)
    elif runs and not _sample(study):
        # Fitting a baseline must not start showing it to reviewers.
        yield from (run for run in runs if run.model not in protocol.baselines)


def _is_scorer(study: Study, run: ModelRun) -> bool:
    """Whether it is a built-in scorer's, or has verdicts on a pass/fail question, for which the report audits it."""
    if built_in := _scorer.first(study, run.model):
        return not isinstance(built_in.method, Suggester)
    judged = tuple(pk for pk, question in questions_by_id(study.pk).items() if is_pass_fail(question.scheme))
    return bool(judged) and _has_verdicts(run.pk, judged, study.created_at, _newest_prediction.first(study))


@lru_cache(maxsize=1_000)
def _has_verdicts(run: int, questions: tuple[int, ...], created_at: datetime, newest: int | None) -> bool:
    """Whether a run has predictions on these questions.

    It may read all of a run, so it is kept until a prediction is added. The date tells apart reused ids.
    """
    return Prediction.objects.filter(model_run=run, item__question__in=questions).exists()


@Prepared
def _scorer(study: Study, name: str) -> QuerySet[Scorer]:
    return Scorer.objects.filter(study=study, name=name)[:1]


@Prepared
def _newest_prediction(study: Study) -> QuerySet[Prediction, int]:
    return Prediction.objects.filter(study=study).order_by("-pk").values_list("pk", flat=True)[:1]


@Prepared
def _runs(study: Study) -> QuerySet[ModelRun]:
    return ModelRun.objects.filter(study=study).order_by("pk")


@Prepared
def _sample(study: Study) -> QuerySet[Sample, int]:
    return Sample.objects.filter(study=study).values_list("pk", flat=True)
