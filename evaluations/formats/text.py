"""Bytes to text, and text to JSON values that every database can store."""

import json
import math
import re
from typing import Any

import charset_normalizer

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def _find_encoding(data: bytes, name: str) -> str:
    # A sample of one character, so that it goes by which encodings fit the bytes. Judging by how the text looks, it
    # takes UTF-8 such as "✓ done → ok" for Windows-1252.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        cause = "this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8, or give its encoding"
        raise Invalid(Problem(cause, name))
    return match.encoding


def decode_with_doubt(data: bytes, name: str, given: str | None) -> tuple[str, bool]:
    """The text, and whether it was taken for Windows-1252, which other one-byte encodings pass for."""
    encoding = given or _find_encoding(data, name)
    return decode(data, name, encoding), encoding == "cp1252" and not given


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
        return _DECODER.decode(source)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, character {error.colno}" if error.lineno > 1 else f"character {error.colno}"
        cause = f"this is not valid JSON: {error.msg.removesuffix(' at').lower()} at {place}"
    except RecursionError:
        cause = limits.TOO_DEEP
    except Invalid as error:
        cause = str(error)
    except ValueError:
        cause = "a number has too many digits"
    raise Invalid(Problem(cause, name, row))


def _finite(digits: str) -> float | None:
    number = float(digits)
    return number if math.isfinite(number) else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        repeated = next(key for (key, _), kept in zip(pairs, [*value, None], strict=False) if key != kept)
        raise Invalid(f"the key {repeated!r} is given twice in one object")
    return value


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, object_pairs_hook=_without_repeats)
