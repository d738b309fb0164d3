"""Scorers' verdicts that an edit outdates. Each becomes a failure, which the next run tries again."""

from typing import Any

from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Concat

from evaluations.corpus.chunks import steps
from evaluations.corpus.items import count_items
from evaluations.models import Case, Prediction, ProbeVerdict, Question, Scorer, Study
from evaluations.models.bulk import among
from evaluations.studies.backlog import apply_later
from evaluations.studies.transactions import study_transaction


def follow_passes(study: Study, question: Question) -> None:
    """Have scorers' verdicts outdated. Call it within the transaction that changes which labels pass."""
    items = count_items(study, Case.with_exercises.filter(study=study))
    apply_later(study, outdate_passes, items, question_id=question.pk)


def outdate_passes(study: Study, question_id: int) -> None:
    """Outdate the built-in scorers' verdicts on a question.

    A built-in scorer says pass or fail, stored as the first label of that kind. An imported one chose its label.
    """
    question, built_in = Question.objects.get(pk=question_id), Scorer.objects.filter(study=study).values("name")
    cause = "The labels that pass have changed"
    given = Prediction.everything.filter(item__question=question, model_run__model__in=built_in, error="")
    for step in steps(list(given.values_list("pk", flat=True))):
        with study_transaction(study):
            _outdate(Prediction.everything.filter(pk__in=among(step)), cause)
    with study_transaction(study):
        _outdate(_on_probes(question).filter(model__in=built_in), cause)


def outdate_probes_of_question(question: Question) -> None:
    """Outdate the verdicts on a question's probes.

    A probe outlives its question's version, and has no item to retire its verdicts with.
    """
    _outdate(_on_probes(question), "The question has changed")


def outdate_probes_of_cases(cases: QuerySet[Case]) -> None:
    _outdate(ProbeVerdict.everything.filter(probe__output__case__in=cases), "The document has been replaced")


def _on_probes(question: Question) -> QuerySet[ProbeVerdict]:
    return ProbeVerdict.everything.filter(study=question.study_id, probe__question=question.key)


def _outdate(verdicts: QuerySet[Any], cause: str) -> None:
    said = Concat(Value(f"{cause} since it said: "), "label", output_field=TextField())
    verdicts.filter(error="").update(error=said, label="")
