"""When cases and outputs were added after results had been seen, and when the review was closed."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from django.db.models import QuerySet

from evaluations.models import Act, Case, Output
from evaluations.reports.reading.columns import integers
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import Rows
from evaluations.stats.clusters import Ints
from evaluations.studies.acts import MILESTONES


@dataclass(frozen=True)
class Closing:
    """One closing of the review.

    It came after this many `additions`. `seen` and `seen_by_reopening` name the tools whose results were known.
    """

    additions: int
    seen: frozenset[str]
    reopened_at: datetime | None = None
    seen_by_reopening: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Timeline:
    """When cases and outputs were added, and when the review was closed.

    `case_addition` and `output_addition` say which addition brought each, from 1, or are 0. `seen` names, for each
    addition, the tools whose results had been seen before it.
    """

    case_addition: Ints
    output_addition: Ints
    seen: list[frozenset[str]]
    closings: list[Closing]

    def rounds(self, tools: Collection[str]) -> Ints:
        """For each addition, from 0, its round for these tools: one starts only once all their results were seen."""
        return np.cumsum([0, *(seen.issuperset(tools) for seen in self.seen)])

    def blind_closing(self, tools: Collection[str]) -> Closing | None:
        """The closing that fixed these tools' plan: nobody saw their results before it, and someone could during it."""
        for closing in self.closings:
            looked = closing.reopened_at is None or closing.seen_by_reopening.issuperset(tools)
            if looked and not closing.seen.issuperset(tools):
                return closing
        return None


def read_timeline(rows: Rows, outputs: Outputs | None = None) -> Timeline:
    study, sizes, seen, closings = rows.study, [], [], list[Closing]()
    for act in Act.objects.filter(study=study, kind__in=MILESTONES).order_by("at", "pk"):
        closed = bool(closings) and closings[-1].reopened_at is None
        if act.kind == Act.Kind.ADDITION:
            sizes.append(act.changes)
            seen.append(frozenset(act.seen))
        elif act.kind == Act.Kind.CLOSING and not closed:
            closings.append(Closing(len(sizes), frozenset(act.seen)))
        elif act.kind == Act.Kind.REOPENING and closed:
            closings[-1] = replace(closings[-1], reopened_at=act.at, seen_by_reopening=frozenset(act.seen))
    cases = _additions(Case.with_exercises.filter(study=study), [each["cases"] for each in sizes], rows.cases.id)
    made, ids = Output.with_exercises.filter(study=study), outputs.id if outputs else integers([])
    return Timeline(cases, _additions(made, [each["outputs"] for each in sizes], ids), seen, closings)


def _additions(table: QuerySet, sizes: list[int], ids: Ints) -> Ints:
    """Say which addition brought each of these ids.

    An addition records how many rows came before it, which an imported copy has too. Ids would differ.
    """
    every = table.order_by("pk").values_list("pk", flat=True)
    firsts = [first for size in sizes for first in every[size : size + 1]]
    return np.searchsorted(integers(firsts), ids, side="right")
