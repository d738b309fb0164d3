"""JSON of any length, read through a window. A long list stays in its file, and is read an entry at a time.

The standard decoder does the parsing. Streaming libraries refuse the NaN and the lone surrogates that logs hold.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.text import DECODER, count_values, describe_json_error

Opener = Callable[[], IO[str]]

WINDOW = limits.MEGABYTE
_SPACE = re.compile(r"[ \t\r\n]*")
# The longest piece that the decoder refuses whole when its end is missing, such as -Infinity or a surrogate pair.
_TOKEN = 16
_TOO_LONG = object()


@dataclass(frozen=True)
class LongList:
    """A list that starts this many characters into a file."""

    open: Opener
    name: str
    start: int
    is_whole_file: bool

    def __iter__(self) -> Iterator[Any]:
        return self.entries()

    def entries(self, keys: Collection[str] | None = None) -> Iterator[Any]:
        """Read each entry. Given `keys`, an object's other members are passed over, however long they are."""
        with self.open() as file:
            reader = _Reader(file, self.open, self.name)
            reader.move_to(self.start)
            for number in reader.entries():
                reader.row = number
                yield reader.entry(keys)
            if self.is_whole_file:
                reader.require_end()

    def groups(self) -> Iterator[Any]:
        """Read entries that only group records. Once one is too long to hold, their long lists stay in the file."""
        done = 0
        try:
            for entry in self:
                done += 1
                yield entry
            return
        except Invalid as refusal:
            if not limits.is_exceeded(refusal):
                raise
        with self.open() as file:
            reader = _Reader(file, self.open, self.name)
            reader.move_to(self.start)
            yield from islice((reader.group() for _ in reader.entries()), done, None)


def read_json(opener: Opener, name: str, keys: Collection[str] | None = None) -> Any:
    """A file's value, with a `LongList` for each list that is too long to hold.

    Given `keys`, it is one record, and is read as `LongList.entries` reads one.
    """
    with opener() as file:
        reader = _Reader(file, opener, name)
        value = reader.outline() if keys is None else reader.entry(keys)
        if not isinstance(value, LongList):
            reader.require_end()
        return value


def only_keys(value: Any, keys: Collection[str] | None) -> Any:
    """An object without its other members. Any other value stays as it is.

    Where `keys` maps a key to a dict, that holds the keys to keep of each entry of its list.
    """
    if keys is None or not isinstance(value, dict):
        return value
    kept = {key: part for key, part in value.items() if key in keys}
    for key, part in kept.items():
        if isinstance(part, list) and (inner := _inner_keys(keys, key)):
            kept[key] = [only_keys(each, inner) for each in part if isinstance(each, dict)]
    return kept


def _inner_keys(keys: Collection[str], key: str) -> Collection[str] | None:
    return inner if isinstance(keys, dict) and isinstance(inner := keys.get(key), dict) else None


class _Reader:
    def __init__(self, file: IO[str], opener: Opener, name: str) -> None:
        self._file, self._opener, self._name = file, opener, name
        self.row: int | None = None
        self._text, self._at, self._ended = "", 0, False
        # Before the window: its characters, its lines, and the characters of its last line.
        self._passed = self._lines = self._column = 0
        # Of the record that is being read.
        self._length = self._values = 0

    def move_to(self, place: int) -> None:
        while self._passed + len(self._text) < place and not self._ended:
            self._at = len(self._text)
            self._read(WINDOW)
        self._at = place - self._passed

    def require_end(self) -> None:
        self.row = None
        if self._peek():
            raise self._syntax_error("Extra data", self._at)

    def entries(self) -> Iterator[int]:
        """Stop before each entry of the list that starts here, with its number. The caller reads or skips it."""
        return self._parts("]")

    def entry(self, keys: Collection[str] | None) -> Any:
        self._length = self._values = 0
        if (value := self._short_value()) is not _TOO_LONG:
            return only_keys(value, keys)
        if keys is None or self._peek() != "{":
            return self._whole_value()
        kept = {}
        for key in self._members():
            if (inner := _inner_keys(keys, key)) and self._peek() == "[":
                kept[key] = self._thinned_list(inner)
            elif key in keys:
                kept[key] = self._whole_value()
            else:
                self._skip(1)
        return kept

    def _thinned_list(self, keys: Collection[str]) -> list[Any]:
        """A list's objects, with only these members. Each counts as one value of its record."""
        length, values, kept = self._length, self._values, []
        for number in self.entries():
            if values + number > limits.ROW_VALUES:
                raise self._refusal(limits.ROW_TOO_LONG)
            if isinstance(each := self.entry(keys), dict):
                kept.append(each)
        self._length, self._values = length, values + len(kept)
        return kept

    def group(self) -> Any:
        self._length = self._values = 0
        return self.outline(1)

    def outline(self, depth: int = 0) -> Any:
        if (value := self._short_value(keep=True)) is not _TOO_LONG:
            return value
        if (start := self._container(depth)) == "{":
            return {key: self.outline(depth + 1) for key in self._members()}
        if start != "[":
            return self._whole_value()
        found = LongList(self._opener, self._name, self._passed + self._at, is_whole_file=not depth)
        if depth:
            self._skip(depth)
        return found

    def _skip(self, depth: int) -> None:
        held = self._length, self._values
        if self._short_value() is _TOO_LONG:
            if start := self._container(depth):
                for _ in self._members() if start == "{" else self.entries():
                    self._skip(depth + 1)
            else:
                self._whole_value()
        self._length, self._values = held

    def _container(self, depth: int) -> str:
        """The bracket that opens a list or an object here, or ""."""
        if depth >= limits.NESTING:
            raise self._refusal(limits.TOO_DEEP)
        return start if (start := self._peek()) in ("[", "{") else ""

    def _members(self) -> Iterator[str]:
        seen = set()
        for _ in self._parts("}"):
            if self._peek() != '"':
                raise self._syntax_error("Expecting property name enclosed in double quotes", self._at)
            if (key := self._whole_value()) in seen:
                raise self._refusal(f"the key {key!r} is given twice in one object")
            seen.add(key)
            self._take(":")
            yield key

    def _parts(self, end: str) -> Iterator[int]:
        self._peek()
        self._at += 1
        number = 0
        while self._peek() != end:
            if number:
                self._take(",")
            number += 1
            yield number
        self._at += 1

    def _take(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._syntax_error(f"Expecting {mark!r} delimiter", self._at)
        self._at += 1

    def _whole_value(self) -> Any:
        while (value := self._short_value(keep=True)) is _TOO_LONG:
            ahead = len(self._text) - self._at
            if self._length + ahead >= limits.ROW_LENGTH or count_values(self._text, self._at) > limits.ROW_VALUES:
                raise self._refusal(limits.ROW_TOO_LONG)
            # Slowly enough that the decoder never builds many more values than a record may have.
            self._read(min(ahead, 8 * WINDOW))
        return value

    def _short_value(self, keep: bool = False) -> Any:
        """The next value if it ends within the window. One to `keep` counts towards the limits on a record."""
        self._peek()
        text, start = self._text, self._at
        try:
            value, end = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            is_cut = error.pos >= len(text) - _TOKEN or error.msg.startswith("Unterminated string")
            if is_cut and not self._ended:
                return _TOO_LONG
            raise self._syntax_error(error.msg, error.pos) from None
        except (RecursionError, Invalid, ValueError) as error:
            raise self._refusal(describe_json_error(error)) from None
        self._at = end
        if keep:
            self._length += end - start
            self._values += 1 + count_values(text, start, end)
            if self._length > limits.ROW_LENGTH or self._values > limits.ROW_VALUES:
                raise self._refusal(limits.ROW_TOO_LONG)
        return value

    def _peek(self) -> str:
        """The next character that is not a space, or "" at the end. A whole window lies ahead of it."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._ended or len(self._text) - self._at >= WINDOW:
                return self._text[self._at : self._at + 1]
            self._read(WINDOW)

    def _read(self, length: int) -> None:
        text, at = self._text, self._at
        self._lines += (breaks := text.count("\n", 0, at))
        self._column = at - text.rfind("\n", 0, at) - 1 if breaks else self._column + at
        self._passed += at
        more = self._file.read(length)
        self._text, self._at, self._ended = text[at:] + more, 0, len(more) < length

    def _syntax_error(self, message: str, at: int) -> Invalid:
        error = json.JSONDecodeError(message, self._text, at)
        error.colno += self._column if error.lineno == 1 else 0
        error.lineno += self._lines
        return self._refusal(describe_json_error(error))

    def _refusal(self, cause: str) -> Invalid:
        return Invalid(Problem(cause, self._name, self.row))
