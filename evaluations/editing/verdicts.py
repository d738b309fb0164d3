"""Scorers' verdicts that an edit outdates. Each becomes a failure, which the next run tries again."""

from typing import Any

from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Concat

from evaluations.models import Case, Prediction, ProbeVerdict, Question, Scorer


def outdate_passes(question: Question) -> None:
    """A built-in scorer says pass or fail, stored as the first label of that kind. An imported one chose its label."""
    built_in = Scorer.objects.filter(study=question.study_id).values("name")
    cause = "The labels that pass have changed"
    _outdate(Prediction.everything.filter(item__question=question, model_run__model__in=built_in), cause)
    _outdate(_on_probes(question).filter(model__in=built_in), cause)


def outdate_probes_of_question(question: Question) -> None:
    """A probe outlives its question's version, and has no item to retire its verdicts with."""
    _outdate(_on_probes(question), "The question has changed")


def outdate_probes_of_cases(cases: QuerySet[Case]) -> None:
    _outdate(ProbeVerdict.everything.filter(probe__output__case__in=cases), "The document has been replaced")


def _on_probes(question: Question) -> QuerySet[ProbeVerdict]:
    return ProbeVerdict.everything.filter(study=question.study_id, probe__question=question.key)


def _outdate(verdicts: QuerySet[Any], cause: str) -> None:
    said = Concat(Value(f"{cause} since it said: "), "label", output_field=TextField())
    verdicts.filter(error="").update(error=said, label="")
