"""Which items a case has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from evaluations.corpus.bulk import among, insert
from evaluations.models import Batch, Item, Output, Study
from evaluations.schemes.questions import Preference, Scheme
from evaluations.schemes.status import standing
from evaluations.studies.questions import current_questions

# An item's output, the other output of a pair, and its field.
Target = tuple[int | None, int | None, str]


def add_missing_items(study: Study, case_ids: Sequence[int], batch: Batch | None = None) -> None:
    """Give these cases an item for everything that the current questions ask of them and their outputs.

    With a batch, that import's unfinished rows count, and the new items stay hidden with them.
    """
    outputs: dict[int, list[Output]] = defaultdict(list)
    usable = (Output.everything if batch else Output.objects).filter(case__in=among(case_ids), error="")
    for output in usable.only("case", "tool").order_by("pk"):
        outputs[output.case_id].append(output)
    live = Item.everything.filter(case__in=among(case_ids), retired=False)
    known = set(live.values_list("case", "question", "output", "other", "field"))
    questions = [(question, standing(question.scheme, 1, [], []).status) for question in current_questions(study)]
    rows = [
        (case_id, question.pk, output_id, other_id, field, status)
        for case_id in case_ids
        for question, status in questions
        for output_id, other_id, field in _targets(question.scheme, outputs[case_id])
        if (case_id, question.pk, output_id, other_id, field) not in known
    ]
    columns = ("case", "question", "output", "other", "field", "status")
    insert(Item, columns, rows, study=study.pk, batch=batch and batch.pk)


def _targets(scheme: Scheme, outputs: list[Output]) -> Iterator[Target]:
    if isinstance(scheme, Preference):
        yield from ((one.pk, other.pk, "") for one, other in combinations(outputs, 2) if one.tool != other.tool)
    elif scheme.about == "output":
        yield from ((output.pk, None, "") for output in outputs)
    else:
        yield None, None, ""
