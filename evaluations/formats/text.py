"""Bytes to text, and text to JSON values that every database can store."""

import codecs
import io
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, Self

import chardet

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits

# Unicode, and the code pages that Windows saves, each with the name by which people know it.
ENCODINGS = {
    **dict.fromkeys(["ascii", "utf-8", "utf-8-sig"], "UTF-8"),
    **dict.fromkeys(["utf-16", "utf-16-le", "utf-16-be"], "UTF-16"),
    "utf-32": "UTF-32",
    **{f"cp{page}": f"Windows-{page}" for page in (874, *range(1250, 1259))},
    "cp932": "Shift-JIS",
    "gb18030": "GBK",
    "cp949": "Windows-949",
    "big5hkscs": "Big5",
}
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_FIRST_LINES, _LINES, _LINE_BYTES = 4, 1_000, 4_096
_REMEDY = "save it as UTF-8 or give its encoding"


def detect_encoding(file: IO[bytes]) -> str:
    """The encoding of a file's bytes, as chardet finds it.

    chardet holds all that it is given and weighs only the start. So it gets the first lines, and those after them that
    are more than ASCII: a Russian name deep in a large file is then read right, in constant memory.
    """
    lines = iter(partial(file.readline, _LINE_BYTES), b"")
    telling = (line for line in lines if not line.isascii() or 0 in line)
    sample = b"".join([*islice(lines, _FIRST_LINES), *islice(telling, _LINES)])
    found = chardet.detect(sample, include_encodings=ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


def encoding_name(encoding: str) -> str:
    return ENCODINGS.get(codecs.lookup(encoding).name, encoding)


def encoding_notes(what: str, detected: str) -> tuple[str, ...]:
    """A note that names a detected code page, since a short text can fit several. Unicode needs none."""
    if not detected or encoding_name(detected).startswith("UTF"):
        return ()
    return (f"{what} was read as {encoding_name(detected)}. If its letters look wrong, {_REMEDY}.",)


def check_encoding(encoding: str, name: str = "") -> None:
    """Refuse a misspelt name once, and not as a failure of every document."""
    try:
        bytes(4).decode(encoding)
    except (LookupError, ValueError):
        raise Invalid(Problem(f"{encoding!r} is not a known text encoding", name)) from None


def _decoded(file: IO[bytes], name: str, encoding: str) -> Iterator[str]:
    check_encoding(encoding, name)
    line = 1
    try:
        for piece in codecs.iterdecode(iter(partial(file.read, limits.MEGABYTE), b""), encoding):
            line += piece.count("\n")
            yield piece
    except UnicodeError as error:
        line += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        raise Invalid(Problem(f"line {line} is not {encoding_name(encoding)} text; {_REMEDY}", name)) from None


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text exactly as saved, line ends included, without a byte order mark."""
    pieces = _decoded(io.BytesIO(data), name, encoding or detect_encoding(io.BytesIO(data)))
    return "".join(pieces).removeprefix("\ufeff")


@dataclass(frozen=True)
class TextFile:
    """A file that has been checked to be text in this encoding, and is read a piece at a time."""

    path: Path
    name: str
    encoding: str

    @classmethod
    def check(cls, path: Path, name: str, given: str | None = None) -> Self:
        with path.open("rb") as file:
            encoding = given or detect_encoding(file)
            file.seek(0)
            for _ in _decoded(file, name, encoding):
                pass
        return cls(path, name, encoding)

    def open(self, newline: str = "") -> IO[str]:
        """The text exactly as saved, line ends included, without a byte order mark."""
        file = self.path.open(encoding=self.encoding, newline=newline)
        if file.read(1) != "\ufeff":
            file.seek(0)
        return file

    def pieces(self) -> Iterator[str]:
        with self.open() as file:
            yield from iter(partial(file.read, limits.MEGABYTE), "")


def unstorable(value: Any, depth: int = 0) -> str | None:
    """Why a string or JSON value cannot be kept, or None. PostgreSQL refuses NUL and lone surrogates."""
    if isinstance(value, str):
        if len(value) > limits.TEXT_LENGTH:
            return f"a text is longer than the limit of {limits.TEXT_LENGTH:,} characters"
        # Searching takes many times as long as these two checks.
        if (not value.isascii() or "\0" in value) and (found := UNSTORABLE.search(value)):
            kind = "a NUL character" if found[0] == "\0" else "half of a surrogate pair"
            return f"a text holds {kind} (U+{ord(found[0]):04X}), which cannot be stored; remove it"
    elif isinstance(value, dict | list):
        if depth >= limits.NESTING:
            return limits.TOO_DEEP
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            if cause := unstorable(part, depth + 1):
                return cause
    return None


def parse_json(source: str, name: str = "", row: int | None = None) -> Any:
    """Strict JSON, except that NaN and Infinity, which Python's tools write for "no value", become null."""
    try:
        return DECODER.decode(source)
    except (RecursionError, Invalid, ValueError) as error:
        raise Invalid(Problem(describe_json_error(error), name, row)) from None


def describe_json_error(error: Exception) -> str:
    """The cause of what `DECODER` raised, in words."""
    if isinstance(error, json.JSONDecodeError):
        place = f"line {error.lineno}, character {error.colno}" if error.lineno > 1 else f"character {error.colno}"
        return f"this is not valid JSON: {error.msg.removesuffix(' at').lower()} at {place}"
    if isinstance(error, RecursionError):
        return limits.TOO_DEEP
    return str(error) if isinstance(error, Invalid) else "a number has too many digits"


def count_values(source: str, start: int = 0, end: int | None = None) -> int:
    """An upper bound on the values in some JSON, found without parsing it."""
    return sum(source.count(mark, start, end) for mark in ",[{")


def json_lines(text: TextFile) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number. U+2028 and its like are text inside a JSON string."""
    with text.open("\n" if any("\n" in piece for piece in text.pieces()) else "\r") as file:
        for number, line in enumerate(iter(partial(file.readline, limits.ROW_LENGTH + 1), ""), 1):
            if len(line) > limits.ROW_VALUES and (
                len(line) > limits.ROW_LENGTH or count_values(line) > limits.ROW_VALUES
            ):
                raise Invalid(Problem(limits.ROW_TOO_LONG, text.name, number))
            if line := line.strip():
                yield number, line


def _finite(digits: str) -> float | None:
    number = float(digits)
    return number if math.isfinite(number) else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        repeated = next(key for (key, _), kept in zip(pairs, [*value, None], strict=False) if key != kept)
        raise Invalid(f"the key {repeated!r} is given twice in one object")
    return value


DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, object_pairs_hook=_without_repeats)
