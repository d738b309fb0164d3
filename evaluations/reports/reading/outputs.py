"""A study's outputs as columns."""

from dataclasses import dataclass

import numpy as np
from django.db.models import BooleanField, ExpressionWrapper, Q, TextField
from django.db.models.functions import MD5, Cast, Length

from evaluations.corpus.chunks import chunks
from evaluations.models import Output
from evaluations.models.bulk import among
from evaluations.reports.reading.columns import Codes, integers, numbers, positions, read_columns
from evaluations.reports.reading.rows import Rows
from evaluations.stats.clusters import Floats, Ints, Mask, cross, group


@dataclass(frozen=True)
class Outputs:
    """A study's outputs as columns, in the order of their ids.

    `case` is a position in the rows' cases, and `tool` and `run` index the lists of names. `of_item` and
    `other_of_item` give each item's outputs as positions here, or -1.
    """

    id: Ints
    case: Ints
    family: Ints
    tool: Ints
    run: Ints
    failed: Mask
    abstained: Mask
    seconds: Floats
    cost: Floats
    length: Ints
    # Equal for the outputs of a case that have the same text and context.
    text: Ints
    tools: list[str]
    runs: list[str]
    of_item: Ints
    other_of_item: Ints

    def __len__(self) -> int:
        return len(self.id)


def read_outputs(rows: Rows) -> Outputs:
    query = Output.with_exercises.filter(study=rows.study).order_by("pk")
    query = query.annotate(failed=ExpressionWrapper(~Q(error=""), BooleanField()), size=Length("text"))
    tools, runs = Codes(), Codes()
    columns = read_columns(
        query,
        pk=integers,
        case=integers,
        tool=tools,
        run=runs,
        failed=integers,
        abstained=integers,
        seconds=numbers,
        cost=numbers,
        size=integers,
    )
    # The rows leave out excluded, sealed, practice and check cases.
    columns[1] = positions(rows.cases.id, columns[1])
    ids, case, tool, run, failed, abstained, seconds, cost, length = (each[columns[1] >= 0] for each in columns)
    present = group(tool)
    return Outputs(
        id=ids,
        case=case,
        family=rows.cases.family[case],
        tool=present.index,
        run=run.astype(np.int64),
        failed=failed > 0,
        abstained=abstained > 0,
        seconds=seconds,
        cost=cost,
        length=length,
        text=_texts(ids, case, length, failed > 0),
        tools=[tools.names[code] for code in present.keys],
        runs=runs.names,
        of_item=positions(ids, rows.items.output),
        other_of_item=positions(ids, rows.items.other),
    )


def _texts(ids: Ints, case: Ints, length: Ints, failed: Mask) -> Ints:
    """Number the distinct texts of each case. Only outputs that are as long as another of their case are read."""
    alike, texts, first = cross(group(case), group(length)).groups, np.arange(len(ids)), dict[tuple, int]()
    for chunk in chunks(ids[(alike.sum(~failed)[alike.index] > 1) & ~failed].tolist()):
        outputs = Output.with_exercises.filter(pk__in=among(chunk)).order_by("pk")
        found = outputs.values_list("case", MD5("text"), MD5("context"), MD5(Cast("parts", TextField())))
        for place, key in zip(positions(ids, integers(chunk)).tolist(), found, strict=True):
            texts[place] = first.setdefault(key, place)
    return texts
