"""Keeps practice and checks going when a question gains or loses a label."""

from contextlib import suppress

from django.db.models import QuerySet

from evaluations.assignment.exercises import exercise_cases
from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.chunks import chunks
from evaluations.corpus.items import add_missing_items
from evaluations.models import Answer, Item, Question, Ruling, Study
from evaluations.models.bulk import among
from evaluations.schemes.questions import Labelled
from evaluations.schemes.status import Status
from evaluations.studies.transactions import study_transaction

CASES_IN_A_TURN = 100


def carry_right_answers(study: Study) -> None:
    """Give practice and check cases their new items, each with its old right answer if that is still a label.

    Nothing is carried to a question whose words or document changed too, since the answer may then be wrong.
    """
    versions = {(each.key, each.version): each for each in Question.objects.filter(study=study)}
    relabelled = [
        (old, new)
        for (key, version), new in versions.items()
        if new.current and (old := versions.get((key, version - 1))) and _differ_only_in_labels(old, new)
    ]
    case_ids = list(exercise_cases(study).values_list("pk", flat=True))
    for chunk in chunks(case_ids, CASES_IN_A_TURN):
        with study_transaction(study):
            add_missing_items(study, chunk)
            for old, new in relabelled:
                _carry(Item.everything.filter(case__in=among(chunk), former_document=None, correction=None), old, new)
    plan_tasks(study, case_ids)


def _differ_only_in_labels(old: Question, new: Question) -> bool:
    before, after = old.scheme, new.scheme
    same = all(getattr(before, name) == getattr(after, name) for name in ("type", "prompt", "guidance", "judges"))
    return same and isinstance(after, Labelled) and not after.means_the_same_as(before)


def _carry(items: QuerySet[Item], old: Question, new: Question) -> None:
    untouched = items.filter(question=new, retired=False, answers=None, rulings=None)
    successors = {(each.case_id, each.output_id, each.field): each for each in untouched}
    for item in items.filter(question=old):
        if (successor := successors.get((item.case_id, item.output_id, item.field))) is None:
            continue
        with suppress(ValueError):
            Answer.objects.bulk_create([_as_reference(each, successor, new) for each in _right_answers(item)])


def _right_answers(item: Item) -> list[Answer] | list[Ruling]:
    if item.status == Status.ADJUDICATED:
        return list(item.rulings.filter(action=Ruling.Action.RULE).order_by("-pk")[:1])
    given = item.answers.filter(stage=Answer.Stage.REFERENCE).order_by("pk")
    return list({answer.reviewer_id: answer for answer in given}.values())


def _as_reference(said: Answer | Ruling, item: Item, question: Question) -> Answer:
    """Copy an answer or a ruling to a new item, as its right answer. Raises ValueError if its label is gone."""
    return Answer(
        **{name: getattr(said, name) for name in ("study_id", "reviewer_id", "origin", "spans", "page_quotes")},
        item=item,
        stage=Answer.Stage.REFERENCE,
        label=question.scheme.read(said.label),
        note=said.reason if isinstance(said, Ruling) else said.note,
    )
