"""Which items a case has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db.models import BooleanField, ExpressionWrapper, Q

from evaluations.corpus.bulk import among, insert
from evaluations.models import Batch, Item, Output, Study
from evaluations.schemes.questions import Preference, Scheme
from evaluations.schemes.status import standing
from evaluations.studies.questions import current_questions

# An item's output and its field.
Target = tuple[int | None, str]
THE_CASE: list[Target] = [(None, "")]


def add_missing_items(study: Study, case_ids: Sequence[int], batch: Batch | None = None) -> None:
    """Give these cases an item for everything that the current questions ask of them and their outputs.

    Pairs of outputs get theirs when planning puts them on one screen, or when an import names them.
    With a batch, that import's unfinished rows count, and the new items stay hidden with them.
    """
    # Whether each output has a context, by case and id.
    outputs: dict[int, dict[int, bool]] = defaultdict(dict)
    usable = (Output.everything if batch else Output.with_exercises).filter(case__in=among(case_ids), error="")
    has_context = ExpressionWrapper(~Q(context=""), BooleanField())
    for case_id, pk, retrieved in usable.order_by("pk").values_list("case", "pk", has_context):
        outputs[case_id][pk] = retrieved
    live = Item.everything.filter(case__in=among(case_ids), retired=False)
    known = set(live.values_list("case", "question", "output", "field"))
    asked = [
        (question.pk, question.scheme, standing(question.scheme, 1, [], []).status)
        for question in current_questions(study)
        if not isinstance(question.scheme, Preference)
    ]
    rows = [
        (case_id, question_id, output_id, field, status)
        for case_id in case_ids
        for question_id, scheme, status in asked
        for output_id, field in (THE_CASE if scheme.about == "case" else _targets(scheme, outputs[case_id]))
        if (case_id, question_id, output_id, field) not in known
    ]
    columns = ("case", "question", "output", "field", "status")
    insert(Item, columns, rows, study=study.pk, batch=batch and batch.pk)


def _targets(scheme: Scheme, outputs: dict[int, bool]) -> Iterator[Target]:
    for pk, retrieved in outputs.items():
        if retrieved or scheme.judges != "retrieval":
            yield from ((pk, field) for field in scheme.fields or [""])
