"""Which items a case has."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from django.db.models import BooleanField, Count, ExpressionWrapper, Q, QuerySet

from evaluations.corpus.chunks import chunks
from evaluations.models import Batch, Case, Item, Output, Question, Study
from evaluations.models.bulk import among, insert
from evaluations.schemes.questions import Scheme
from evaluations.schemes.status import compute_status
from evaluations.studies.backlog import MOST_ITEMS_IN_A_REQUEST
from evaluations.studies.questions import current_questions

# An item's output and its field.
Target = tuple[int | None, str]
THE_CASE: list[Target] = [(None, "")]


def add_missing_items(
    study: Study, case_ids: Sequence[int], batch: Batch | None = None, questions: Sequence[Question] | None = None
) -> None:
    """Give these cases an item for everything that the current questions ask of them and their outputs.

    Pairs of outputs get theirs when planning puts them on one screen, or when an import names them.
    With a batch, that import's unfinished rows count, and the new items stay hidden with them. `questions`
    are those that the study will then ask.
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
        (question.pk, question.scheme, compute_status(question.scheme, 1, [], []).status)
        for question in (current_questions(study) if questions is None else questions)
        if not question.scheme.paired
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


def item_counter(study: Study, case_ids: Collection[int]) -> Callable[[int], int]:
    """A function that gives about how many items one of these cases has, or will have. It is for sizing steps."""
    own, each = _items_asked(study)
    outputs = count_outputs(study, case_ids)
    return lambda case_id: own + each * outputs.get(case_id, 0)


def count_outputs(study: Study, case_ids: Iterable[int]) -> dict[int, int]:
    """How many outputs each of these cases has, if it has any."""
    outputs: dict[int, int] = {}
    for chunk in chunks(sorted(case_ids), 10_000) if Output.everything.filter(study=study).exists() else ():
        outputs.update(Output.everything.filter(case__in=among(chunk)).values_list("case").annotate(Count("pk")))
    return outputs


def count_items(study: Study, cases: QuerySet[Case]) -> int:
    """About how many items these cases have, or will have. To stay quick, it stops far past a request's share."""
    own, each = _items_asked(study)
    most = 10 * MOST_ITEMS_IN_A_REQUEST + 10
    some = cases.values("pk")[:most]
    return own * some.count() + each * Output.everything.filter(case__in=some)[:most].count()


def _items_asked(study: Study) -> tuple[int, int]:
    """Count the items of a case and of an output. Either is read even where nothing is asked, and so counts as one."""
    schemes = [question.scheme for question in current_questions(study)]
    own = sum(scheme.about == "case" for scheme in schemes)
    each = sum(len(scheme.fields or [""]) for scheme in schemes if scheme.about != "case")
    return max(own, 1), max(each, 1)


def _targets(scheme: Scheme, outputs: dict[int, bool]) -> Iterator[Target]:
    for pk, retrieved in outputs.items():
        if retrieved or scheme.judges != "retrieval":
            yield from ((pk, field) for field in scheme.fields or [""])
