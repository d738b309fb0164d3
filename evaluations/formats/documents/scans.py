"""A page that is a picture, and what can be told of it without reading it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from evaluations.formats.documents.layout import Box, Token

_PIXELS = 700
_CONTRAST = 40
# A pen's line is seldom level with the print.
_SLOPES = (0, 0.04, -0.04, 0.08, -0.08)


class Scan(NamedTuple):
    """A page's picture, its size in points, and the words on it that need no OCR."""

    picture: Image.Image
    width: float
    height: float
    known: Sequence[Token] = ()
    # False for a typed page that only has a picture or a drawing on it.
    is_whole: bool = True
    # The page's own thin lines.
    strokes: Sequence[Box] = ()
    # On a page whose own text is read, the pictures that may hold more. Nothing else of it needs OCR.
    insets: Sequence[Box] = ()


class Strike(NamedTuple):
    """A line through print: where along the strip it starts and ends, and the pixels that are no letter's."""

    start: int
    end: int
    bare: NDArray[np.bool_]


def count_ink(picture: Image.Image, margin: float = 0) -> float:
    """The share of a page that stands out from the paper around it. Single specks and slow shadows do not."""
    shades = picture.convert("L")
    shades = shades.reduce(max(1, round(max(shades.size) / _PIXELS)))
    marked = np.asarray(ImageChops.difference(shades, shades.filter(ImageFilter.BoxBlur(8)))) > _CONTRAST
    down, across = (round(margin * side) for side in marked.shape)
    marked = marked[down : marked.shape[0] - down, across : marked.shape[1] - across]
    return float(np.count_nonzero(marked[1:] & marked[:-1]) / max(marked.size, 1))


def is_photograph(picture: Image.Image) -> bool:
    """Whether a picture has many shades, where a sheet of paper is mostly of one."""
    counts = np.array(picture.convert("L").histogram())
    return bool(np.convolve(counts, np.ones(64), "same").max() < 0.6 * counts.sum())


def find_strikes(strip: Image.Image) -> list[Strike]:
    """The lines that run through a level strip of print: straight, longer than a letter, with letters on both sides."""
    shades = np.asarray(strip.convert("L"), dtype=np.int16)
    height, width = shades.shape
    if height < 10 or width < height or np.ptp(shades) < _CONTRAST:
        return []
    darkness = np.abs(shades - np.median(shades)) / np.ptp(shades)
    # The print may be fainter than the pen.
    ink = darkness > 0.28
    line = _straight_runs(darkness > 0.4, round(0.85 * height))
    line[: round(0.33 * height)] = line[round(0.7 * height) :] = False
    edges = np.flatnonzero(np.diff(line.any(axis=0), prepend=False, append=False))
    strikes = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        own, rows = line[:, start:end], np.arange(height)[:, None]
        thickness = own.sum(axis=0)
        offset = rows - (own * rows).sum(axis=0) / thickness
        reach = np.median(thickness) / 2 + max(0.04 * height, 1)
        above, below = (
            (ink[:, start:end] & (side > reach) & (side < reach + 0.15 * height)).any(axis=0)
            for side in (-offset, offset)
        )
        alone = ~above & ~below
        if np.median(thickness) < 0.2 * height and min(above.mean(), below.mean()) > 0.15 and alone.mean() > 0.1:
            bare = np.zeros_like(ink)
            bare[:, start:end] = alone & (np.abs(offset) <= reach)
            strikes.append(Strike(int(start), int(end), bare))
    return strikes


def _straight_runs(ink: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    """The pixels that lie on a nearly level line of ink of this length."""
    (height, width), pad = ink.shape, length // 10 + 1
    padded, starts = np.pad(ink, ((pad, pad), (0, 0))), width - length + 1
    found = np.zeros_like(padded)
    for slope in _SLOPES:
        rows = [pad + round(slope * (step - length / 2)) for step in range(length)]
        places = [(slice(row, row + height), slice(step, step + starts)) for step, row in enumerate(rows)]
        whole = np.ones((height, starts), dtype=np.bool_)
        for place in places:
            whole &= padded[place]
        for place in places if whole.any() else ():
            found[place] |= whole
    return found[pad:-pad]
