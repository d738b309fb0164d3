"""Which model's predictions are the study's suggestions."""

from django.db.models import QuerySet

from evaluations.models import ModelRun, Sample, Study
from evaluations.models.statements import Prepared


def suggesting_run(study: Study) -> ModelRun | None:
    """The first run of the model named by `suggest_from`, or else of the first model.

    A study with a sample is auditing its models, so there a model has to be named.
    """
    runs, protocol = _runs(study), study.protocol
    if protocol.suggest_from:
        return next((run for run in runs if run.model == protocol.suggest_from), None)
    if not runs or _sample(study):
        return None
    # Fitting a baseline must not start showing it to reviewers.
    return next((run for run in runs if run.model not in protocol.baselines), None)


@Prepared
def _runs(study: Study) -> QuerySet[ModelRun]:
    return ModelRun.objects.filter(study=study).order_by("pk")


@Prepared
def _sample(study: Study) -> QuerySet[Sample, int]:
    return Sample.objects.filter(study=study).values_list("pk", flat=True)
