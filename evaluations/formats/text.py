"""Bytes to text, and text to JSON values that every database can store."""

import codecs
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

import charset_normalizer

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NOT_TEXT = "this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8, or give its encoding"


def _find_encoding(data: bytes, name: str) -> str:
    # A sample of one character, so that it goes by which encodings fit the bytes. Judging by how the text looks, it
    # takes UTF-8 such as "✓ done → ok" for Windows-1252.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise Invalid(Problem(_NOT_TEXT, name))
    return match.encoding


def decode_with_doubt(data: bytes, name: str, given: str | None) -> tuple[str, bool]:
    """The text, and whether it was taken for Windows-1252, which other one-byte encodings pass for."""
    encoding = given or _find_encoding(data, name)
    return decode(data, name, encoding), encoding == "cp1252" and not given


@dataclass(frozen=True)
class TextFile:
    """A file that has been checked to be text in this encoding, and is read a piece at a time."""

    path: Path
    name: str
    encoding: str
    # It was taken for Windows-1252, which other one-byte encodings pass for.
    in_doubt: bool

    @classmethod
    def check(cls, path: Path, name: str, given: str | None = None) -> Self:
        decode(bytes(4), name, given or "utf_8")
        encoding = _with_byte_order(path, given or "utf_8")
        if (fault := _first_fault(path, encoding)) and not given:
            with path.open("rb") as file:
                is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            encoding = "utf_16" if is_utf16 else _find_encoding(fault.piece, name)
            fault = _first_fault(path, encoding)
        if fault:
            raise Invalid(Problem(f"line {fault.line} is not {given} text" if given else _NOT_TEXT, name))
        return cls(path, name, encoding, encoding == "cp1252" and not given)

    def open(self, newline: str = "") -> IO[str]:
        """The text exactly as saved, line ends included, without a byte order mark."""
        file = self.path.open(encoding=self.encoding, newline=newline)
        if file.read(1) != "\ufeff":
            file.seek(0)
        return file

    def pieces(self) -> Iterator[str]:
        with self.open() as file:
            yield from iter(partial(file.read, limits.MEGABYTE), "")


@dataclass(frozen=True)
class _Fault:
    line: int
    piece: bytes


def _first_fault(path: Path, encoding: str) -> _Fault | None:
    """The first line that is not text in this encoding, and the piece of the file that shows it."""
    decoder, lines = codecs.getincrementaldecoder(encoding)(), 1
    with path.open("rb") as file:
        try:
            while piece := file.read(limits.MEGABYTE):
                lines += decoder.decode(piece).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return _Fault(lines + error.object.count(b"\n", 0, error.start), bytes(error.object))
        except UnicodeError:
            return _Fault(lines, piece)
    return None


def _with_byte_order(path: Path, encoding: str) -> str:
    """Add the byte order to an encoding's name where the file has no mark.

    Without a mark, UTF-16 and UTF-32 are little-endian, as Windows writes them.
    """
    with path.open("rb") as file:
        is_marked = file.read(4).lstrip(b"\0").startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    known = codecs.lookup(encoding).name
    return f"{known}-le" if known in ("utf-16", "utf-32") and not is_marked else encoding


def doubt_note(what: str) -> str:
    return f"{what} was read as Windows-1252. If its letters look wrong, save it as UTF-8 or give its encoding."


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text exactly as saved, line ends included, without a byte order mark."""
    encoding = encoding or _find_encoding(data, name)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(Problem(f"line {line} is not {encoding} text", name)) from None
    except (LookupError, ValueError):
        raise Invalid(Problem(f"{encoding!r} is not a known text encoding", name)) from None


def check_encoding(encoding: str) -> None:
    """Refuse a misspelt name once, and not as a failure of every document."""
    decode(bytes(4), "", encoding)


def unstorable(value: Any, depth: int = 0) -> str | None:
    """Why a string or JSON value cannot be kept, or None. PostgreSQL refuses NUL and lone surrogates."""
    if isinstance(value, str):
        if len(value) > limits.TEXT_LENGTH:
            return f"a text is longer than the limit of {limits.TEXT_LENGTH:,} characters"
        if found := UNSTORABLE.search(value):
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
