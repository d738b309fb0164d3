"""What a page's layout is worked out from."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

# Scripts without spaces, in which each character can be cited by itself.
UNSPACED = re.compile("[\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]")
UNKNOWN = "\N{REPLACEMENT CHARACTER}"


class Box(NamedTuple):
    """In points, from the top left."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(slots=True, eq=False)
class Token:
    """Characters that stand together in one size: a word, or a part of one.

    `box` is on the displayed page. The other measures are on that page turned back by `angle`, where the text is level.
    """

    text: str
    box: Box
    left: float
    right: float
    baseline: float
    size: float
    # Clockwise, in degrees.
    angle: int = 0
    # Its place in the order in which the file draws its text.
    order: int = 0
    # The file has a space before it.
    spaced: bool = False
    # It was put on the finished page, as a form's value or a stamp is.
    added: bool = False
    struck: bool = False
    doubtful: bool = False
    # Its size and baseline are OCR's estimates.
    estimated: bool = False
    # Where each character starts, if that is known.
    starts: tuple[float, ...] = ()

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def turn_point(x: float, y: float, angle: float) -> tuple[float, float]:
    """Where a point lies once the page is turned back by `angle`."""
    if not angle:
        return x, y
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, y * cos - x * sin


def turn_box(box: Box, angle: float) -> Box:
    if not angle:
        return box
    xs, ys = zip(*(turn_point(x, y, angle) for x in box[::2] for y in box[1::2]), strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def enclose(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def shrink(box: Box, across: float, down: float) -> Box:
    """A box less these shares of its width and its height on each side."""
    x, y = across * (box.right - box.left), down * (box.bottom - box.top)
    return Box(box.left + x, box.top + y, box.right - x, box.bottom - y)
