"""Which model's predictions are the study's suggestions."""

from evaluations.models import ModelRun, Sample, Study


def suggesting_run(study: Study) -> ModelRun | None:
    """The first run of the model named by `suggest_from`, or else of the first model.

    A study with a sample is auditing its models, so there a model has to be named.
    """
    runs = ModelRun.objects.filter(study=study).order_by("pk")
    if name := study.protocol.suggest_from:
        runs = runs.filter(model=name)
    elif Sample.objects.filter(study=study).exists():
        return None
    else:
        # Fitting a baseline must not start showing it to reviewers.
        runs = runs.exclude(model__in=[name for name, facts in study.protocol.models.items() if facts.is_baseline])
    return runs.first()
