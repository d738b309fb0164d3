"""A page that is a picture, and whether anything is on it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from evaluations.formats.documents.layout import Token

_PIXELS = 700
_CONTRAST = 40


class Scan(NamedTuple):
    """A page's picture, its size in points, and the words on it that need no OCR."""

    picture: Image.Image
    width: float
    height: float
    known: Sequence[Token] = ()
    # False for a typed page that only has a picture or a drawing on it.
    is_whole: bool = True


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
