"""Restores the trials in an export's history.jsonl, as records: an imported trial takes no more answers."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Annotated, Any, Literal

from django.db.models import Exists, OuterRef, Subquery
from pydantic import BaseModel, Field

from evaluations.corpus import batches
from evaluations.corpus.trial_cases import finish_trial, has_every_answer
from evaluations.formats import cells
from evaluations.importers.load import Load
from evaluations.importers.rows import KEY_LENGTH, Row
from evaluations.importers.targets import Target, read_label
from evaluations.models import Case, Lookup, Trial, TrialItem, TrialSeat
from evaluations.schemes.validation import Text

Whole = Annotated[int, Field(ge=0, lt=2**31)]
Key = Annotated[Text, Field(max_length=KEY_LENGTH)]


class _Plan(BaseModel):
    number: Whole = Field(alias="trial")
    reference: Annotated[Text, Field(max_length=16)]
    reference_sha256: Annotated[Text, Field(max_length=64)]
    model: Key
    model_run: Key
    timing: Trial.Timing
    primary: Literal["missed_evidence", "false_evidence"]
    seed: Whole
    simulated: bool
    left_out: Whole
    withdrawn_questions: list[Key] = []


class _Frozen(BaseModel):
    origin: Literal["", "human", "model", "rule", "mixed"] = ""
    spans: list[tuple[Whole, Whole]] = []
    quotes: list[dict[Literal["text", "match"], Text]] = []
    rationale: Text = ""
    passages: list[tuple[int | None, Whole, Whole]] = []


class _Seat(BaseModel):
    family: Text = ""
    unreadable: bool = False
    withdrawn: bool = False
    arm: TrialSeat.Arm
    state: TrialSeat.State
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    replaced: Annotated[Text, Field(max_length=16)] = ""


class _Lookup(BaseModel):
    kind: Lookup.Kind
    query: Text = ""
    span: Annotated[list[Whole], Field(max_length=2)] = []


class TrialHistory:
    def __init__(self, load: Load, targets: Callable[[list[Row]], list[tuple[Target, list[list[int]]]]]) -> None:
        self.load = load
        self._targets = targets
        self._trials: dict[int, int] = {}
        self._seats: dict[tuple[int | None, ...], int] = {}
        self._given: set[Hashable] = set()

    def readers(self) -> dict[str, Callable[[list[Row]], None]]:
        return {"trial": self.trials, "trial_item": self.items, "trial_seat": self.seats, "lookup": self.lookups}

    def trials(self, rows: list[Row]) -> None:
        for row in rows:
            plan, started = _read(row, _Plan), self.load.moment(row)
            times = {"started_at": started} | {
                name: row.read(name, cells.moment) for name in ("finished_at", "ended_at")
            }
            if plan and self._is_new(row, "trial", plan["number"]):
                self.load.insert(Trial, (*plan, *times), [(*plan.values(), *times.values())])
                [self._trials[plan["number"]]] = self.load.newest_ids(Trial, 1)

    def items(self, rows: list[Row]) -> None:
        new = []
        for row, (target, _) in zip(rows, self._targets(rows), strict=True):
            trial, frozen = self._trial(row), _read(row, _Frozen)
            labels = [
                row.read(column, partial(read_label, target.scheme)) or "" if target.scheme and row.has(column) else ""
                for column in ("reference", "suggestion")
            ]
            if frozen and self._is_new(row, "question", trial, target.item):
                new.append((trial, target.item, *labels, *frozen.values()))
        self.load.insert(TrialItem, ("trial", "item", "reference", "suggestion", *_Frozen.model_fields), new)

    def seats(self, rows: list[Row]) -> None:
        new = {}
        for row, key in zip(rows, self._seat_keys(rows), strict=True):
            if (seat := _read(row, _Seat)) and self._is_new(row, "case", *key):
                new[key] = (*key, *seat.values())
        self.load.insert(TrialSeat, ("trial", "reviewer", "case", *_Seat.model_fields), list(new.values()))
        self._seats.update(zip(new, self.load.newest_ids(TrialSeat, len(new)), strict=True))

    def lookups(self, rows: list[Row]) -> None:
        new = []
        for row, key in zip(rows, self._seat_keys(rows), strict=True):
            if row.sound and key not in self._seats:
                row.refuse("case", "no earlier entry gives this reviewer a seat on this case")
            at = self.load.moment(row)
            if (lookup := _read(row, _Lookup)) and row.sound:
                new.append((self._seats[key], at, *lookup.values()))
        self.load.insert(Lookup, ("seat", "at", *_Lookup.model_fields), new)

    def fix_cases(self) -> None:
        """Fill in the seats' families, and finish the trials that are over.

        Seats that name no family take their cases as the export has them. Call it after the last entry.
        """
        case = Case.everything.filter(pk=OuterRef("case"))
        for trial in Trial.everything.filter(pk__in=self._trials.values()):
            with batches.batch_transaction(self.load.batch):
                lacked_families = TrialSeat.everything.filter(trial=trial, family="").update(
                    family=Subquery(case.values("family")), unreadable=Exists(case.filter(document__failure__gt=""))
                )
                if trial.ended_at or (lacked_families and has_every_answer(trial)):
                    finish_trial(trial, trial.ended_at or self.load.batch.created_at)

    def _seat_keys(self, rows: list[Row]) -> list[tuple[int | None, ...]]:
        cases = zip(rows, self.load.case_ids(rows), strict=True)
        return [(self._trial(row), self.load.reviewer_id(row), case) for row, case in cases]

    def _trial(self, row: Row) -> int | None:
        if (trial := self._trials.get(row.read("trial", cells.integer) or 0)) is None:
            row.refuse("trial", "no earlier entry gives this trial")
        return trial

    def _is_new(self, row: Row, column: str, *key: int | None) -> bool:
        if row.sound and (column, *key) in self._given:
            row.refuse(column, "an earlier entry gives it already")
        self._given.add((column, *key))
        return row.sound


def _read(row: Row, shape: type[BaseModel]) -> dict[str, Any] | None:
    found = row.shaped(shape)
    return found.model_dump(mode="json") if found else None
