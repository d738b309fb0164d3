"""Takes rows that differ from those of an earlier import as new versions of them; `versions` then applies these."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet

from evaluations.corpus import batches
from evaluations.corpus.chunks import chunks, steps
from evaluations.formats import limits
from evaluations.importers.rows import Row
from evaluations.importers.summary import count_rows
from evaluations.importers.versions import find_reopened_items
from evaluations.models import Act, Answer, Batch, Case, Correction, Output, Prediction, Reviewer, Ruling
from evaluations.models.bulk import among, insert
from evaluations.studies.acts import tools_seen_by

Values = tuple[Any, ...]
# Gives a corrected case's `document` and `file_name`, having stored that document.
StoreDocument = Callable[[Row], dict[str, Any]]

CORRECTABLE: dict[str, Any] = {"cases": Case, "outputs": Output, "predictions": Prediction}
HINT = "to replace that with this row as a new version, use --replace (in the browser, “Replace rows that differ”)"

# What reviewers are shown, so that a change to it reopens what they were asked.
_SHOWN = {
    "cases": {"text", "file", "prompt", "parts", "policy", "reference"},
    "outputs": {"text", "parts", "context", "abstained", "error"},
    "predictions": set(),
}
# Seats, bars and seals follow these.
_FIXED = {
    "family": "merge families on the Audit tab",
    "split": "make splits on the Audit tab",
    "exercise": "set cases aside on the People tab",
}
# Values that are read together, the plain text first, by the cells that they come from, the plain text's first.
_GROUPS: dict[str, dict[tuple[str, ...], tuple[str, ...]]] = {
    "cases": {("text", "file"): ("text", "file"), ("prompt", "parts", "policy"): ("prompt", "messages", "images")},
    "outputs": {("text", "parts", "has_messages", "preamble", "error"): ("text", "messages", "images", "error")},
    "predictions": {("label", "error"): ("label", "error"), ("spans", "quotes"): ("spans", "quote", "quotes")},
}


class Change(NamedTuple):
    row: Row
    key: Values
    after: dict[str, Any]


class Corrections:
    """One import's corrections. A column that a row does not have keeps its stored value."""

    def __init__(self, batch: Batch, differ: Callable[[str, Any, Any], bool]) -> None:
        self._batch, self._differ = batch, differ
        self.counts: Counter[str] = Counter()
        self.reopened_cases: set[int] = set()
        self.reopened_outputs: set[int] = set()
        # Items that will be asked again, once cases and outputs are read, and the rows about them that were left out.
        self.reopened_items: set[int] = set()
        self.left_out = self._looked_up = 0
        # By table and key: a hash of each value that a row has given, so that two rows cannot contradict each other.
        self._given: dict[tuple[str, Values], tuple[int | None, ...]] = {}

    def take(
        self,
        table: str,
        rows: Sequence[tuple[Row, Values, Values]],
        columns: Sequence[str],
        stored: Mapping[Values, Values],
        store_document: StoreDocument | None,
    ) -> tuple[set[Values], int]:
        """Stage the rows that correct an earlier import's. Gives that import's keys, and the number of repeats."""
        found = self._find(table, {key for _, key, _ in rows if key in stored})
        changes, repeats = [], 0
        for row, key, values in (each for each in rows if each[1] in found):
            before = dict(zip(columns, stored[key], strict=True))
            given = _given_values(table, row, dict(zip(columns, values, strict=True)), before)
            fresh = self._first_given(table, row, key, columns, given)
            after = {name: given[name] for name in fresh if self._differ(name, before[name], given[name])}
            for name in after.keys() & _FIXED.keys():
                row.refuse(name, f"an import cannot change a case's {name}; {_FIXED[name]}, or undo its import")
            if after and row.sound:
                changes.append(Change(row, key, after))
            repeats += not after
        self._stage(table, changes, found, store_document)
        return set(found), repeats

    def is_earlier(self, table: str, key: Values) -> bool:
        """Whether an earlier import stored this row. Only as many are looked up as a refusal can list."""
        self._looked_up += 1
        return self._looked_up <= len(CORRECTABLE) * limits.PROBLEMS and bool(self._find(table, {key}))

    def _find(self, table: str, keys: set[Values]) -> dict[Values, tuple[int, int]]:
        """The id and the case of each visible row with one of these keys."""
        study, firsts = self._batch.study_id, {key[0] for key in keys}
        rows: QuerySet[Any, Any]
        if table == "cases":
            cases = Case.with_exercises.filter(study=study, key__in=among(firsts, "text"))
            rows = cases.values_list("pk", "id", "key")
        elif table == "outputs":
            rows = Output.with_exercises.filter(case__in=among(firsts)).values_list(
                "pk", "case", "case_id", "tool", "run"
            )
        else:
            rows = Prediction.objects.filter(item__in=among(firsts)).values_list(
                "pk", "item__case", "item", "model_run"
            )
        return {row[2:]: row[:2] for row in rows if row[2:] in keys}

    def _first_given(
        self, table: str, row: Row, key: Values, columns: Sequence[str], given: dict[str, Any]
    ) -> list[str]:
        """The columns that no earlier row of this import gave for this key. One that did must agree with it."""
        hashes = [hash(repr(given[name])) if name in given else None for name in columns]
        earlier = self._given.get((table, key), [None] * len(columns))
        both = list(zip(columns, earlier, hashes, strict=True))
        if clashing := [name for name, old, new in both if None not in (old, new) and old != new]:
            row.refuse("", f"an earlier row is about the same {table[:-1]}, but differs in {' and '.join(clashing)}")
        self._given[table, key] = tuple(new if old is None else old for _, old, new in both)
        return [name for name, old, new in both if old is None and new is not None]

    def _stage(
        self,
        table: str,
        changes: list[Change],
        found: Mapping[Values, tuple[int, int]],
        store_document: StoreDocument | None,
    ) -> None:
        staged = []
        now = CORRECTABLE[table].everything.filter(pk__in=among([found[each.key][0] for each in changes])).in_bulk()
        for row, key, after in changes:
            (pk, case), reopens = found[key], not _SHOWN[table].isdisjoint(after)
            if store_document and after.keys() & {"text", "file"}:
                after = {name: after[name] for name in after.keys() - {"text", "file"}} | store_document(row)
            if "policy" in after:
                after["policy_is_shared"] = False
            if reopens:
                (self.reopened_cases if table == "cases" else self.reopened_outputs).add(pk)
            before = {name: now[pk].serializable_value(name) for name in after}
            places = (pk if table == "outputs" else None, pk if table == "predictions" else None)
            staged.append((case, *places, before, after, reopens))
        self.counts[table] += len(staged)
        columns = ("case", "output", "prediction", "before", "after", "reopens")
        for step in steps(staged):
            with batches.batch_transaction(self._batch):
                insert(Correction, columns, step, study=self._batch.study_id, batch=self._batch.pk)

    def find_items(self) -> None:
        """Work out what is reopened. Call it once cases and outputs are read."""
        for chunk in chunks(self._staged().filter(reopens=True).only("case", "output")):
            self.reopened_items.update(*find_reopened_items(chunk).values())

    def leaves_out(self, item: int | None, case: int | None) -> bool:
        """Whether a row is about a text that this import replaces. It is then counted: it may speak of the old one."""
        is_reopened = item in self.reopened_items or case in self.reopened_cases
        self.left_out += is_reopened
        return is_reopened

    def describe(self) -> Iterator[str]:
        """What is replaced and what that reopens, in words that name nothing hidden."""
        if not +self.counts:
            return
        rows = ", ".join(count_rows(count, table) for table, count in self.counts.items() if count)
        yield f"Replaced by new versions: {rows}."
        if not self.reopened_items:
            yield "That reopens nothing."
            return
        kept: dict[str, Any] = {"answers": Answer, "rulings": Ruling, "predictions": Prediction}
        counts = {name: each.objects.filter(item__in=among(self.reopened_items)).count() for name, each in kept.items()}
        yield f"That reopens {count_rows(len(self.reopened_items), 'items')}."
        if old := ", ".join(count_rows(count, name) for name, count in counts.items() if count):
            yield f"Kept with the old text, and no longer counted: {old}."
        if self.left_out:
            yield (
                f"Left out, since they may speak of the old text: {count_rows(self.left_out, 'rows')} of labels, "
                "predictions or passages. If they hold for the new text, import them again."
            )

    def record_acts(self, importer: Reviewer | None) -> None:
        """Record the corrections that can move a verdict, under the batch that is still hidden."""
        study, staged = self._batch.study, self._staged()
        predictions = staged.filter(after__has_any_keys=["label", "error"]).exclude(prediction=None)
        for kind, rows in ((Act.Kind.CORRECTION, staged.filter(reopens=True)), (Act.Kind.PREDICTION, predictions)):
            if changes := dict.fromkeys(rows.values_list("case__key", flat=True), (False, True)):
                # No tool's verdict rests on a prediction.
                seen = tools_seen_by(study, importer) if kind == Act.Kind.CORRECTION else []
                Act.objects.create(
                    study=study, batch=self._batch, kind=kind, changes=changes, reviewer=importer, seen=seen
                )

    def _staged(self) -> QuerySet[Correction]:
        return Correction.everything.filter(batch=self._batch)


def _given_values(table: str, row: Row, values: dict[str, Any], before: dict[str, Any]) -> dict[str, Any]:
    """Those of a row's values for which it has a cell. An empty cell empties a value, or removes a metadata column."""
    given = {name: value for name, value in values.items() if name in row.cells and name != "metadata"}
    for names, (plain, *others) in _GROUPS[table].items():
        # A row that only repeats the plain text of a PDF or a conversation leaves that as it is.
        is_given = any(map(row.has, others)) or (plain in row.cells and values[plain] != before[plain])
        given = {name: value for name, value in given.items() if name == plain or name not in names}
        given |= {name: values[name] for name in names if is_given and name in values}
    kept = {name: value for name, value in before["metadata"].items() if name not in row.cells}
    if values["metadata"] or len(kept) < len(before["metadata"]):
        given["metadata"] = kept | values["metadata"]
    return given
