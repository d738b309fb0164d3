"""What a lead can choose from when planning a trial. Models go by aliases until the lead has unblinded."""

from dataclasses import dataclass

from evaluations.blinding.exposures import is_unblinded
from evaluations.corpus.predictions import suggesting_run
from evaluations.models import ModelRun, ReferenceSet, Reviewer, Study, Trial, Worker
from evaluations.studies.members import reviewing_members


@dataclass(frozen=True)
class ModelOption:
    number: int
    name: str
    # Whether it makes the study's own suggestions, and so is the default.
    suggesting: bool


@dataclass(frozen=True)
class ReviewerOption:
    name: str
    # They cannot take part.
    unblinded: bool


@dataclass(frozen=True)
class Options:
    # Newest first.
    references: list[str]
    models: list[ModelOption]
    reviewers: list[ReviewerOption]


def options(lead: Reviewer) -> Options:
    study, unblinded = lead.study, is_unblinded(lead)
    default = suggesting_run(study)
    return Options(
        references=[each.name for each in ReferenceSet.objects.filter(study=study).order_by("-number")],
        models=[
            ModelOption(number, real_name(run.model, run.run) if unblinded else alias(number), run == default)
            for number, run in enumerate(model_runs(study), 1)
        ],
        reviewers=[ReviewerOption(each.name, each.unblinded_through is not None) for each in members(study)],
    )


def model_runs(study: Study) -> list[ModelRun]:
    """The study's model runs. A model's number is its place here, from 1."""
    return list(ModelRun.objects.filter(study=study).order_by("pk"))


def members(study: Study) -> list[Reviewer]:
    """Those who can take part. An outside worker who has finished has left."""
    gone = Worker.objects.filter(study=study).exclude(finished_at=None).values("reviewer")
    return list(reviewing_members(study).exclude(pk__in=gone).order_by("name"))


def shown_model(lead: Reviewer, trial: Trial) -> str:
    if is_unblinded(lead):
        return real_name(trial.model, trial.model_run)
    numbers = {(run.model, run.run): number for number, run in enumerate(model_runs(lead.study), 1)}
    number = numbers.get((trial.model, trial.model_run))
    return alias(number) if number else "A model"


def alias(number: int) -> str:
    return f"Model {number}"


def real_name(model: str, run: str) -> str:
    return model if run == "1" else f"{model}, run {run}"
