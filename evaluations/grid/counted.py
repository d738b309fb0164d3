"""The items that one of a report's counts rests on, with what that report knew of them."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qs

import numpy as np

from evaluations.corpus.chunks import chunks
from evaluations.models import Item, Output, Reviewer, Snapshot
from evaluations.models.bulk import among
from evaluations.reports.pruning import note_reading
from evaluations.reports.row_listing import Selection, select_rows
from evaluations.reports.sections.tools.changes import version_of
from evaluations.reports.snapshots import numbered_snapshot
from evaluations.stats.clusters import Ints


@dataclass(frozen=True)
class Then:
    """What the report had for an item."""

    status: str
    label: str
    predictions: dict[str, str]


class Counted:
    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        self.snapshot, self.selection = snapshot, selection
        self.item_ids = selection.index.item_ids[selection.at]
        whole = selection.index.select_cases(selection.asked)
        # The tool that a count of whole cases holds against the baseline.
        self.version = version_of(selection.asked[0][0]) if whole else ""
        if whole:
            # One item of each question says which version of it the report had.
            firsts = np.unique(selection.index.fact("question").code[selection.at], return_index=True)[1]
            self.case_ids, self.question_ids = set(whole[0].tolist()), _read_places(self.item_ids[firsts])[1]
        else:
            self.case_ids, self.question_ids = _read_places(self.item_ids)
        self.failed_runs = self._find_failed_runs()
        self.case_ids |= set(self.failed_runs.values())

    def _find_failed_runs(self) -> dict[int, int]:
        """The failed runs that a tool's score counts, as the ids of their outputs and cases. They have no items."""
        asked = dict(self.selection.asked)
        if not (cases := self.selection.index.select_failed(self.selection.asked)):
            return {}
        failed = Output.objects.filter(case__in=among(cases), tool=asked.get("tool")).exclude(error="")
        if "output_run" in asked:
            failed = failed.filter(run=asked["output_run"])
        return dict(failed.values_list("pk", "case"))

    def look_up(self, item_ids: list[int]) -> dict[int, Then]:
        """What the report had for those of these items that it counted here."""
        index, at = self.selection.index, self.selection.at[np.isin(self.item_ids, item_ids)]
        statuses, labels = (index.values(key, at) for key in ("status", "reference"))
        said = {title: index.values(key, at) for key, title in self._runs.items()}
        return {
            pk: Then(
                statuses[place] or "",
                labels[place] or "",
                {title: label for title, values in said.items() if (label := values[place])},
            )
            for place, pk in enumerate(index.item_ids[at].tolist())
        }

    @cached_property
    def _runs(self) -> dict[str, str]:
        return {key: self.selection.index.fact(key).title for key in self.selection.runs}


def _read_places(item_ids: Ints) -> tuple[set[int], set[int]]:
    """The ids of some items' cases, and of their questions."""
    cases, questions = set(), set()
    for chunk in chunks(item_ids.tolist(), 20_000):
        for case, question in Item.everything.filter(pk__in=among(chunk)).values_list("case", "question"):
            cases.add(case)
            questions.add(question)
    return cases, questions


def read_counted(member: Reviewer, number: int, rows: str) -> Counted:
    snapshot = numbered_snapshot(member, number)
    note_reading(snapshot)
    return Counted(snapshot, select_rows(snapshot, parse_qs(rows, keep_blank_values=True)))
