"""Finds the cases of a view, in its order.

The database narrows the cases as far as an index allows. Each filter is then decided on the entries that the cells
show, a few cases at a time, so a page costs no more in a large study than in a small one.
"""

import json
import re
from collections.abc import Iterator, Sequence
from math import inf
from statistics import fmean
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluations.blinding import case_search
from evaluations.corpus.chunks import chunks
from evaluations.formats.tables.table import column_name
from evaluations.grid.entries import Entry, asking, read_entries
from evaluations.grid.scope import Column, Grid
from evaluations.grid.view import COLUMN, META, OWN_COLUMNS, GridView
from evaluations.models import Answer, Assignment, Case, Item, Output, Prediction
from evaluations.models.bulk import among
from evaluations.reports.reading.reference import IMPORTED, REVIEW
from evaluations.schemes.questions import fold
from evaluations.schemes.status import Queue, Status

# Up to this many matching items are listed first. With more, matches lie thick enough to walk the cases for them.
MOST_LISTED = 1_500
# And so are up to this many cases that a report has chosen.
MOST_CHOSEN = 10_000
FIRST_STEP, LARGEST_STEP = 64, 512
# In a study of up to this many cases, c2 comes before c10. A larger one is walked in the order of an index.
MOST_IN_NUMBER_ORDER = 2_000
_SETTLED = (Status.SINGLE, Status.AGREED, Status.ADJUDICATED)
_PROGRESS = (Status.PENDING, Status.OPEN, *_SETTLED)


def find_cases(grid: Grid, ordered: bool = True) -> Iterator[int]:
    """The ids of a view's cases. Unless it is sorted by a column, no more is read than is taken."""
    found = (pk for step in _walk(grid, _candidates(grid)) for pk in _confirm(grid, step))
    return _sort(grid, found) if grid.view.sort and ordered else found


def matches(view: GridView, entry: Entry) -> bool:
    """Whether an entry meets all of a view's filters on answers."""
    scheme = entry.scheme
    if view.question not in ("", entry.question.key) or view.tool not in ("", entry.tool):
        return False
    if view.status and entry.status not in view.status:
        return False
    if view.label and {*map(fold, view.label)}.isdisjoint(map(fold, entry.labels)):
        return False
    if view.at_least is not None or view.at_most is not None:
        low, high = -inf if view.at_least is None else view.at_least, inf if view.at_most is None else view.at_most
        if not (scheme.numeric and entry.label and low <= float(entry.label) <= high):
            return False
    if view.noted and not any(vote.note.strip() or scheme.free_text for vote in entry.votes):
        return False
    if view.reviewers_disagree and not entry.reviewers_disagree:
        return False
    return not view.compares_models or (
        bool(entry.label) and not all(map(entry.agrees_with, entry.predictions.values()))
    )


def metadata_of(case_ids: Sequence[int]) -> dict[int, dict[str, str]]:
    """Each case's hidden columns, as text."""
    rows = Case.everything.filter(pk__in=among(case_ids)).values_list("pk", "metadata", *OWN_COLUMNS)
    return {
        pk: {name: _as_text(value) for name, value in metadata.items()} | dict(zip(OWN_COLUMNS, own, strict=True))
        for pk, metadata, *own in rows
    }


def value_in(metadata: dict[str, str], column: str) -> str:
    """A case's value in a column, which an address may spell as the imported file did."""
    return metadata.get(column if column in metadata else column_name(column), "")


def _as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _candidates(grid: Grid) -> QuerySet[Case]:
    view, study = grid.view, grid.study
    cases = (Case.with_exercises if grid.counted else Case.objects).filter(study=study)
    if grid.chosen is not None and len(grid.chosen) <= MOST_CHOSEN:
        cases = cases.filter(pk__in=among(grid.chosen))
    if view.case:
        cases = cases.filter(key=view.case)
    if view.excluded is not None:
        cases = cases.exclude(exclusion="") if view.excluded else cases.filter(exclusion="")
    if view.skipped:
        skips = Assignment.objects.filter(study=study, state=Assignment.State.SKIPPED)
        cases = cases.filter(pk__in=among(set(skips.values_list("task__case", flat=True))))
    if view.failed:
        runs = Output.objects.filter(Q(tool=view.tool) if view.tool else Q(), case=OuterRef("pk"))
        cases = cases.filter(Exists(runs.exclude(error="")))
    if view.filters_items and not grid.counted:
        items = Item.everything.filter(_could_match(grid))
        asked = [question.pk for question in grid.filtered]
        listed = list(items.filter(question__in=asked).values_list("case", flat=True)[: MOST_LISTED + 1])
        if len(listed) <= MOST_LISTED:
            cases = cases.filter(pk__in=among(set(listed)))
        else:
            cases = cases.filter(Exists(asking(items.filter(case=OuterRef("pk")), asked)))
    if words := view.words.strip():
        found = case_search.find_unblinded(study, words) if grid.unblinded else case_search.find_blind(words)
        cases = cases.filter(found)
    return cases


def _could_match(grid: Grid) -> Q:
    """A filter that every matching item passes, and that leaves few others."""
    view, could = grid.view, Q()
    answers = Answer.everything.filter(item=OuterRef("pk"))
    # A carried item's answers are its source's, whose own may have been imported for a carried one.
    shares = ~Q(carried="") | Q(Exists(Item.everything.filter(source=OuterRef("pk"))))
    if view.tool:
        could &= Q(output__tool=view.tool) | Q(other__tool=view.tool)
    if view.noted:
        written = [question.pk for question in grid.filtered if question.scheme.free_text]
        could &= Q(question__in=written) | Q(Exists(answers.exclude(note=""))) | shares
    wanted = {fold(label) for label in view.label}
    stored = [*view.label, *(each for one in grid.filtered for each in one.scheme.vocabulary if fold(each) in wanted)]
    counted = [question.pk for question in grid.filtered if not question.scheme.adjudicated]
    if view.label and grid.source == IMPORTED and not counted and not any(q.scheme.numeric for q in grid.filtered):
        could &= Q(Exists(answers.filter(label__in=stored))) | shares
    if grid.source != REVIEW:
        return could
    statuses = {"", *Status} if not view.status else set(view.status)
    if view.reviewers_disagree:
        statuses &= {"", Status.PENDING, Status.ADJUDICATED}
    if view.compares_models:
        statuses &= set(_SETTLED)
        could &= Q(Exists(Prediction.everything.filter(item=OuterRef("pk")).exclude(label=OuterRef("label"))))
    if view.label:
        could &= Q(label__in=stored) | Q(question__in=counted) if counted else Q(label__in=stored)
    if statuses == {Status.PENDING}:
        could &= Q(study=grid.study, queue__in=list(Queue)) | ~Q(carried="")
    return could & Q(status__in=sorted(statuses))


def _walk(grid: Grid, cases: QuerySet[Case]) -> Iterator[list[int]]:
    """Ids in growing steps: by key, or for a blind lead by random id, as the order of keys often follows the split."""
    order, back = "key" if grid.unblinded else "uid", grid.view.descending and not grid.view.sort
    if grid.unblinded and not Case.everything.filter(study=grid.study)[MOST_IN_NUMBER_ORDER:].exists():
        keyed = sorted(cases.values_list("pk", "key"), key=lambda pair: _key_place(pair[1]), reverse=back)
        yield from chunks((pk for pk, _ in keyed), 2 * FIRST_STEP)
        return
    cases = rest = cases.order_by(f"-{order}" if back else order)
    size = FIRST_STEP
    while step := list(rest.values_list("pk", order)[:size]):
        yield [pk for pk, _ in step]
        if len(step) < size:
            return
        rest, size = cases.filter(**{f"{order}__{'lt' if back else 'gt'}": step[-1][1]}), min(2 * size, LARGEST_STEP)


def _key_place(key: str) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), key.casefold()), key


def _confirm(grid: Grid, case_ids: list[int]) -> list[int]:
    view = grid.view
    if grid.chosen is not None:
        case_ids = [pk for pk in case_ids if pk in grid.chosen]
    if view.meta:
        wanted = {name: {value.strip().casefold() for value in values} for name, values in view.meta.items()}
        held = metadata_of(case_ids)
        case_ids = [
            pk for pk in case_ids if all(value_in(held[pk], name).strip().casefold() in wanted[name] for name in wanted)
        ]
    if view.filters_items and case_ids:
        entries = read_entries(grid, case_ids, grid.filtered)
        case_ids = [pk for pk in case_ids if any(matches(view, entry) for entry in entries[pk])]
    if view.words.strip() and not grid.unblinded and case_ids:
        case_ids = case_search.keep_shown(grid.study, view.words.strip(), case_ids)
    return case_ids


def _sort(grid: Grid, case_ids: Iterator[int]) -> Iterator[int]:
    """Order cases by a column. Those with nothing in it come last either way."""
    sort, places = grid.view.sort, dict[int, Any]()
    column = next((each for each in grid.columns if sort == COLUMN + each.id), None)
    if column is None and not sort.startswith(META):
        # A filter can change the columns under an address.
        yield from case_ids
        return
    for chunk in chunks(case_ids, LARGEST_STEP):
        if column:
            entries = read_entries(grid, chunk, [column.question])
            places |= {pk: _place(grid, column, entries[pk]) for pk in chunk}
        else:
            held = metadata_of(chunk)
            places |= {pk: _text_place(value_in(held[pk], sort.removeprefix(META))) for pk in chunk}
    placed = [pk for pk, place in places.items() if place is not None]
    yield from sorted(placed, key=places.__getitem__, reverse=grid.view.descending)
    yield from (pk for pk, place in places.items() if place is None)


def _place(grid: Grid, column: Column, entries: list[Entry]) -> float | None:
    scheme, own = column.question.scheme, [entry for entry in entries if column.tool in (None, entry.tool)]
    values: list[float]
    if not grid.unblinded:
        values = [_PROGRESS.index(Status(entry.status)) for entry in own]
    elif scheme.tagged or scheme.free_text:
        values = [len(entry.labels if scheme.tagged else entry.votes) for entry in own if entry.votes]
    else:
        number = scheme.label_value if scheme.paired else scheme.label_code
        values = [number(label) for entry in own for label in entry.labels]
    return fmean(values) if values else None


def _text_place(text: str) -> tuple[float, str] | None:
    """Numbers by their size, and then words."""
    try:
        number = float(text)
    except ValueError:
        number = inf
    return (number if number == number else inf, text.casefold()) if text else None
