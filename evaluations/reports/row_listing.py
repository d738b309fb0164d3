"""The rows behind a snapshot's counts, down to the document, the answers and the predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.core.paginator import Paginator

from evaluations.blinding.exposures import require_full_sight
from evaluations.blinding.sealed_looks import count_look_at_cases
from evaluations.blinding.shown_values import show_case
from evaluations.blinding.values import ShownCase
from evaluations.errors import Forbidden, Invalid, NotFound
from evaluations.models import Case, Item, Reviewer, Snapshot
from evaluations.reports.row_index import YES, StoredRowIndex
from evaluations.reports.statements import Statement, read_judgments, read_passages, read_predictions
from evaluations.schemes.scorers import is_pass_fail
from evaluations.stats.clusters import Ints

PAGE = 50
MOST_CONDITIONS = 20
MOST_RUNS_LISTED = 4


class Condition(NamedTuple):
    key: str
    title: str
    # None where the title says it all.
    value: str | None


@dataclass(frozen=True)
class Selection:
    """The rows at `at` in an index, and the facts that hold the predictions to show beside them."""

    index: StoredRowIndex
    at: Ints
    conditions: list[Condition]
    runs: list[str]
    # A count of votes or ratings is higher than that of its rows, where reviewers said the same of one.
    judgments: int
    asked: list[tuple[str, str]]


@dataclass(frozen=True)
class RowLine:
    """One row of a listing.

    `status`, `reference` and `predictions` are the snapshot's. The rest names the item as it is now.
    A count of cases has one row for each. Where a case has no item, as when its runs failed, `id` is its own.
    """

    id: UUID
    case: str
    family: str
    question: str
    output: str
    status: str | None
    reference: str | None
    predictions: dict[str, str | None]


@dataclass(frozen=True)
class RowListing:
    conditions: list[str]
    count: int
    page: int
    pages: int
    results: list[RowLine]


@dataclass(frozen=True)
class OpenedRow:
    line: RowLine
    prompt: str
    case: ShownCase
    output: str | None
    other_output: str | None
    answers: list[Statement]
    predictions: list[Statement]
    passages: list[Statement]
    # Whether the Scorers tab has a transcript of it.
    audited: bool


def select_rows(snapshot: Snapshot, asked: Mapping[str, list[str]]) -> Selection:
    """Find the rows that meet some conditions. `asked` is a parsed query string over the row index's facts."""
    conditions = [(key, value) for key, values in asked.items() if key != "page" for value in values]
    if len(conditions) > MOST_CONDITIONS:
        raise Invalid(f"Rows can be chosen by at most {MOST_CONDITIONS} conditions.")
    index = StoredRowIndex(bytes(snapshot.ledger))
    at = index.select(conditions)
    named = {key.split("-")[0] for key, _ in conditions}
    runs = [key for key in index.runs() if key in named] or index.runs()[:MOST_RUNS_LISTED]
    said, judgments = [], len(at)
    for key, value in conditions:
        fact = index.fact(key)
        if fact.title:
            is_mark = value == YES and fact.names in ([YES], [])
            said.append(Condition(key, fact.title, None if is_mark else value))
        if key != "tool":
            judgments = max(judgments, int(np.isin(fact.item[fact.says(value)], at).sum()))
    return Selection(index, at, said, runs, judgments, conditions)


def list_rows(reader: Reviewer, snapshot: Snapshot, asked: Mapping[str, list[str]]) -> RowListing:
    """List the `page` of the rows that meet some conditions."""
    require_full_sight(reader)
    chosen = select_rows(snapshot, asked)
    cases = chosen.index.select_cases(chosen.asked)
    page = Paginator(range(len(cases[0] if cases else chosen.at)), PAGE).get_page(asked.get("page", ["1"])[-1])
    said = [title if value is None else f"{title}: {value.replace('_', ' ')}" for _, title, value in chosen.conditions]
    at = (cases[1] if cases else chosen.at)[list(page)]
    lines = _lines(chosen.index, at[at >= 0], chosen.runs)
    if cases:
        bare = Case.everything.filter(pk__in=cases[0][list(page)][at < 0].tolist()).order_by("pk")
        lines += [RowLine(*own, "", "", None, None, {}) for own in bare.values_list("uid", "key", "family")]
    return RowListing(said, page.paginator.count, page.number, page.paginator.num_pages, lines)


def open_row(reader: Reviewer, snapshot: Snapshot, uid: UUID) -> OpenedRow:
    """Read one row's document, answers, rulings and predictions."""
    require_full_sight(reader)
    row_index = StoredRowIndex(bytes(snapshot.ledger))
    item = Item.objects.filter(study=reader.study, uid=uid).select_related("case__document", "output", "other").first()
    at = np.flatnonzero(row_index.item_ids == (item.pk if item else 0))
    if item is None or not at.size:
        raise NotFound("This report has no such row.")
    case = item.case
    if reader.is_viewer and reader.study.protocol.is_sealed(case.split):
        raise Forbidden("This case has since been sealed, so its labels are not shown.")
    if snapshot.opening_id is None:
        # The report may be older than the seal, and the answers shown are today's.
        count_look_at_cases(reader, [case.pk])
    return OpenedRow(
        line=_lines(row_index, at, row_index.runs())[0],
        prompt=item.question.scheme.prompt,
        case=show_case(case, item.document),
        output=item.output.text if item.output else None,
        other_output=item.other.text if item.other else None,
        answers=read_judgments(item, snapshot.at),
        predictions=read_predictions(item),
        passages=read_passages(item),
        audited=is_pass_fail(item.question.scheme) and not (item.retired or case.exclusion),
    )


def _lines(row_index: StoredRowIndex, at: Ints, runs: list[str]) -> list[RowLine]:
    ids = row_index.item_ids[at].tolist()
    items = Item.objects.select_related("case", "question", "output", "other").in_bulk(ids)
    values = {key: row_index.values(key, at) for key in ("status", "reference", *runs)}
    titles = {key: row_index.fact(key).title for key in runs}
    return [
        RowLine(
            id=item.uid,
            case=item.case.key,
            family=item.case.family,
            question=f"{item.question.key}: {item.field}" if item.field else item.question.key,
            output=" against ".join(f"{one.tool}, run {one.run}" for one in (item.output, item.other) if one),
            status=values["status"][place],
            reference=values["reference"][place],
            predictions={title: values[key][place] for key, title in titles.items()},
        )
        for place, item in enumerate(map(items.__getitem__, ids))
    ]
