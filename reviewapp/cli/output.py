"""Results go to standard output and messages to standard error. Neither lets users' text steer the terminal."""

import re
import sys

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Spell control characters out as `\u001b`, which leaves JSON meaning what it did."""
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def show(result: str) -> None:
    print(printable(result), flush=True)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
