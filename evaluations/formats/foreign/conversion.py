"""What another tool's files become, and how their JSON is checked on the way."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.json_stream import LongList, only_keys
from evaluations.formats.sizes import size_of
from evaluations.formats.spool import SpooledList
from evaluations.formats.text import UNSTORABLE, parse_json

MARK = "log_entry"
"""The key in an output's metadata by which its entry in a log is known again."""


class SourceRow(NamedTuple):
    """A row of one of the study's tables, with the file and the place in it (sample, result or task) that gave it."""

    file: str
    number: int
    cells: dict[str, Any]


class Ask(NamedTuple):
    """What the files leave open. The answer is one of `options`, given as `--column NAME=ANSWER` or on the page."""

    name: str
    question: str
    options: dict[str, str]
    chosen: str


class KnownCase(NamedTuple):
    prompt: str
    # The `digest` of its document's text.
    text: str
    family: str
    reference: str = ""
    # Those of its prompt, as the database holds them.
    parts: Sequence[Mapping[str, Any]] = ()


class KnownOutput(NamedTuple):
    run: str
    # Empty if it came from a table, or from a log that 0.1.0 read.
    mark: str
    # The `digest` of its text.
    text: str
    seconds: float | None
    failed: bool
    scorers: Collection[str]


@dataclass(frozen=True)
class Known:
    """What a study holds already: the facts of its tools and models, and the rows of the cases that were asked for."""

    tools: dict[str, dict[str, Any]] = field(default_factory=dict)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    cases: dict[str, KnownCase] = field(default_factory=dict)
    # By case and tool.
    outputs: dict[tuple[str, str], list[KnownOutput]] = field(default_factory=dict)
    # When they were given, by case and reviewer.
    blind_answers: dict[tuple[str, str], set[datetime]] = field(default_factory=dict)

    def outputs_of(self, case: str, tool: str) -> list[KnownOutput]:
        return self.outputs.get((case, tool), [])

    def output(self, case: str, tool: str, run: int) -> KnownOutput | None:
        return next((each for each in self.outputs_of(case, tool) if each.run == str(run)), None)


LookUp = Callable[[Collection[str]], Known]


@dataclass(frozen=True)
class Conversion:
    """A study in the terms of a study folder. `tables` holds those that have rows, in the order to import them."""

    source: str
    questions: list[dict[str, Any]]
    tables: Mapping[str, list[SourceRow] | SpooledList[SourceRow]]
    reviewers: int
    notes: list[str]
    tools: dict[str, dict[str, Any]] = field(default_factory=dict)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    needs_origin: bool = False
    asks: list[Ask] = field(default_factory=list)
    # How to answer them at the command line.
    hints: list[str] = field(default_factory=list)
    # The documents that came along and that it took its texts from.
    files_read: frozenset[Path] = frozenset()


class Shape(BaseModel):
    """The part of another tool's JSON that is used. What a shape does not name is dropped, headers and keys too."""

    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=())


S = TypeVar("S", bound=Shape)
T = TypeVar("T")


def read_shape(shape: type[S], value: Any, name: str, row: int | None = None) -> S:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"this is not as its tool writes it: {first['msg'].lower()}"
        raise Invalid(Problem(cause, name, row, ".".join(map(str, first["loc"])))) from None


def load_json(source: str, name: str, row: int | None = None) -> Any:
    """Parse, replacing each character that cannot be stored with U+FFFD.

    Models do produce them, and unlike a table, a log is not something that its user can correct.
    """
    return storable(parse_json(source, name, row), name, row)


def storable(value: Any, name: str, row: int | None = None) -> Any:
    return _storable(value, 0, Problem(limits.TOO_DEEP, name, row))


def entries(values: Iterable[Any], name: str, keys: Collection[str] | None = None) -> Iterator[tuple[int, Any]]:
    """Each entry of a log's list with its number, ready to store. Given `keys`, its other members are left out."""
    found = values.entries(keys) if isinstance(values, LongList) else (only_keys(value, keys) for value in values)
    return ((row, storable(value, name, row)) for row, value in enumerate(found, 1))


class Allowance:
    """Counts what is taken from one import's logs, since it is held until all of them have been read."""

    def __init__(self) -> None:
        self._room = limits.LOG_BYTES

    def keep(self, value: T, name: str) -> T:
        self._room -= size_of(value)
        if self._room < 0:
            limit = f"the limit of {limits.LOG_BYTES // limits.MEGABYTE:,} MB"
            raise Invalid(
                Problem(f"these logs' inputs and outputs come to more than {limit}; import fewer at once", name)
            )
        return value


def count_notes(tally: Counter[str]) -> Iterator[str]:
    """Notes from `{what happened: how often}`."""
    return (f"{what}: {count:,}." for what, count in tally.items() if count)


def left_out_notes(left_out: Counter[str]) -> Iterator[str]:
    return (f"Left out: {what}: {count:,}." for what, count in left_out.items() if count)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def filled_cells(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {column: cell for column, cell in cells.items() if cell is not None and cell != ""}


def _storable(value: Any, depth: int, too_deep: Problem) -> Any:
    if isinstance(value, str):
        return UNSTORABLE.sub("\ufffd", value)
    if not isinstance(value, dict | list):
        return value
    if depth >= limits.NESTING:
        raise Invalid(too_deep)
    if isinstance(value, list):
        return [_storable(part, depth + 1, too_deep) for part in value]
    return {UNSTORABLE.sub("\ufffd", key): _storable(part, depth + 1, too_deep) for key, part in value.items()}
