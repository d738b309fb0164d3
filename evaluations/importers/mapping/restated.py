"""Rows that say again part of what a study holds, as a sheet of ratings repeats its prompts, or that add to it."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from django.db.models import F

from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.sizes import batches_by_size, size_of
from evaluations.importers.completions import FILLED_IN, has_begun
from evaluations.importers.mapping.records import Setting
from evaluations.importers.sources import TABLES, SourceRow
from evaluations.models import Case, Output
from evaluations.models.bulk import among

T = TypeVar("T")

OWN_KEY = "own key"
KNOWN_CASES, KNOWN_OUTPUTS = "Cases that the study has already", "Outputs that the study has already"
_ROWS_AT_ONCE = 1_000


def without_stored_cases(rows: Iterable[tuple[SourceRow, bool]], setting: Setting) -> Iterator[SourceRow]:
    """Leave out the restating rows that agree with a stored case, and note in `setting` what they add to it."""
    holdings = setting.holdings
    if not holdings.keys and not holdings.coming:
        yield from (row for row, _ in rows)
        return
    is_begun = has_begun(holdings.study)
    for batch in _batches(rows):
        keys = {row[2]["case"] for row, restates in batch if restates} & holdings.keys
        cases = Case.with_exercises.filter(study=holdings.study, key__in=among(keys, "text"))
        columns = ("key", "metadata", "exercise", *FILLED_IN)
        stored = {each["key"]: each for each in cases.values(*columns, text=F("document__text"))}
        for (file, number, row), restates in batch:
            if not (restates and (case := stored.get(row["case"]))):
                is_coming = restates and holdings.coming.get(row["case"], file) != file
                if not (is_coming and _is_bare(row)):
                    yield file, number, {name: cell for name, cell in row.items() if name != OWN_KEY}
                continue
            added, differing = _compare(row, case, setting, is_begun)
            if added:
                setting.completions[case["key"]] = setting.completions.get(case["key"], {}) | added
            if differing or "file" in row:
                # The import itself compares a document, and refuses or takes a correction.
                completed = case | {"metadata": added["metadata"]} if differing and "metadata" in added else case
                yield file, number, _with_the_rest(row, completed, differing)
            elif not added:
                setting.tally[KNOWN_CASES] += 1


def _with_the_rest(row: Any, case: dict[str, Any], differing: list[str]) -> dict[str, Any]:
    """The stored case as a row, with the cells in which this one differs."""
    whole = case["metadata"] | {name: case[name] for name in ("exercise", *FILLED_IN)} | {"case": case["key"]}
    whole |= {"file": row["file"]} if "file" in row else {"text": case["text"]}
    return whole | {name: row.get(name, row.get(OWN_KEY)) for name in differing}


def _is_bare(row: Any) -> bool:
    """Whether a row says nothing that must be stored, once another file has brought its case."""
    return all(name in ("case", "text", "prompt", "file", OWN_KEY) or not cells.key(cell) for name, cell in row.items())


def _compare(row: Any, case: dict[str, Any], setting: Setting, is_begun: bool) -> tuple[dict[str, Any], list[str]]:
    """What a row adds to its stored case, and the columns in which the two differ."""
    earlier = setting.completions.get(case["key"], {})
    held = case | {"family": "" if case["family"] == case["key"] else case["family"]}
    metadata, added, differing = case["metadata"] | earlier.get("metadata", {}), {}, []
    for name, cell in row.items():
        if (given := cells.key(cell)) is None or name in (
            "case",
            "file",
            "file_name",
            "deal_order",
            "messages",
            "images",
        ):
            continue
        if name == OWN_KEY and not is_begun and not setting.holdings.has_case(given):
            added["key"] = given
        elif name in TABLES["cases"].names:
            own = earlier.get(name) or held.get(name) or ""
            if cells.composed(own).split() == cells.composed(given).split() or (
                name == "family" and given == case["family"]
            ):
                continue
            if own or is_begun or name not in FILLED_IN:
                differing.append(name)
            else:
                added[name] = given
        elif (name := "id" if name == OWN_KEY else name) not in metadata:
            added["metadata"] = metadata = metadata | {name: given if isinstance(cell, str) else cell}
        elif cells.key(metadata[name]) != given:
            differing.append(name)
    return added, differing


def without_stored_outputs(rows: Iterable[SourceRow], setting: Setting) -> Iterator[SourceRow]:
    """Leave out the rows that only repeat the text of a stored output."""
    holdings = setting.holdings
    if not holdings.tools:
        yield from rows
        return
    for batch in _batches(rows):
        keys = among({row["case"] for _, _, row in batch} & holdings.keys, "text")
        outputs = Output.with_exercises.filter(study=holdings.study, case__key__in=keys, error="")
        outputs = outputs.filter(tool__in=among({row["tool"] for _, _, row in batch}, "text"))
        stored = {
            found[:3]: hash(found[3]) for found in outputs.values_list("case__key", "tool", "run", "text").iterator()
        }
        for file, number, row in batch:
            text = cells.text(row.get("text"))
            if text and stored.get((row["case"], row["tool"], cells.key(row["run"]) or "1")) == hash(text):
                setting.tally[KNOWN_OUTPUTS] += 1
            else:
                yield file, number, row


def _batches(rows: Iterable[T]) -> Iterator[list[T]]:
    """The rows in batches. Those before a refusal are given too, so that their own faults are named with it."""
    refusals: list[Invalid] = []

    def until_refused() -> Iterator[T]:
        try:
            yield from rows
        except Invalid as error:
            refusals.append(error)

    yield from batches_by_size(until_refused(), _ROWS_AT_ONCE, size_of)
    if refusals:
        raise refusals[0]
