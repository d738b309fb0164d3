"""Changes to a text that spans can be carried across."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

Range = tuple[int, int]


class Changes(NamedTuple):
    """The range of each change, before and after it."""

    before: list[Range]
    after: list[Range]


def rewrite_matches(text: str, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]) -> tuple[str, Changes]:
    before, after = changes = Changes([], [])

    def record(found: re.Match[str]) -> str:
        if (changed := change(found)) != found[0]:
            start = found.start() + (after[-1][1] - before[-1][1] if before else 0)
            before.append(found.span())
            after.append((start, start + len(changed)))
        return changed

    return pattern.sub(record, text), changes


def carry_span(span: Sequence[int], source: Sequence[Sequence[int]], target: Sequence[Sequence[int]]) -> Range:
    """Move a span across changes, whose ranges are in order. If it touches a change, it takes in all of it."""

    def carry(offset: int, side: int) -> int:
        if (place := bisect_left(source, offset, key=lambda each: each[0]) - 1) < 0:
            return offset
        end = source[place][1]
        return target[place][side] if offset < end else offset - end + target[place][1]

    return carry(span[0], 0), carry(span[1], 1)
