"""Each tool's worst outputs, in full: a mean hides them."""

import json

import numpy as np

from evaluations.corpus.flags import severity_of
from evaluations.models import Answer, Item, Output
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.tools.grades import NO_ITEM, Results, Units
from evaluations.reports.sections import Json
from evaluations.stats.clusters import group

SHOWN = 3


def worst_outputs(basis: Basis, own: Results) -> list[Json]:
    """The lowest graded of those that fall short of the best grade. Failed runs have nothing to show."""
    own = own.where((own.item != NO_ITEM) & ~np.isnan(own.value))
    runs = group(own.output)
    value = runs.sum(own.value) / runs.sum()
    lowest = np.lexsort((basis.rows.cases.order[own.outputs.case[runs.keys]], value))[:SHOWN]
    lowest = lowest[value[lowest] < 1]
    ids, items = own.outputs.id[runs.keys[lowest]], basis.rows.items.id[own.item[runs.members()[lowest]]]
    scores = map(Units.of(own.scheme).score, value[lowest])
    return [_in_full(int(pk), int(item), score) for pk, item, score in zip(ids, items, scores, strict=True)]


def _in_full(output_id: int, item_id: int, score: float) -> Json:
    output = Output.objects.select_related("case").get(pk=output_id)
    items = Item.objects.filter(case=output.case_id, output=output, retired=False).values_list("pk", flat=True)
    answers = Answer.objects.filter(item__in=list(items), stage=Answer.Stage.BLIND)
    standing = {(one.item_id, one.reviewer_id): one for one in answers.select_related("item__question").order_by("pk")}
    tags = [
        (tag, severity_of(answer.marks, tag))
        for answer in standing.values()
        if answer.item.question.scheme.type == "tags" and answer.label.startswith("[")
        for tag in json.loads(answer.label)
    ]
    return {
        "row": str(Item.objects.get(pk=item_id).uid),
        "case": output.case.key,
        "run": output.run,
        "score": score,
        "prompt": output.case.prompt,
        "text": output.text,
        "tags": [{"tag": tag, "severity": severity} for tag, severity in dict.fromkeys(tags)],
        "notes": list(dict.fromkeys(answer.note for answer in standing.values() if answer.note)),
    }
