"""Whether a character can be seen: the page must look different without it.

That one test covers boxes and pictures on top of text, white on white, clipping and hidden layers. A page is drawn
again for it only where some text could be hidden.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops
from pypdfium2 import raw

from evaluations.formats.documents.layout import Box, Token
from evaluations.formats.documents.layout.tokens import enclose, shrink
from evaluations.formats.documents.pdf.objects import Objects, Piece
from evaluations.formats.documents.pdf.sheet import Sheet
from evaluations.formats.documents.scans import find_strikes

_PIXELS = 1400
_LAYERS = 4
# Of 255: the least change of colour that is seen, and the least contrast that is ink.
_CHANGE, _CONTRAST = 10, 50


class Visibility:
    def __init__(self, sheet: Sheet, objects: Objects) -> None:
        self._sheet, self._objects = sheet, objects
        self._scale = _PIXELS / max(sheet.width, sheet.height, 1)
        # Hidden text can lie exactly where other text shows, so each kind is taken away by itself.
        self._kinds: dict[Piece, Hashable] = {}
        self._pieces: dict[Hashable, list[Piece]] = defaultdict(list)
        layers: dict[Hashable, int] = {0: -1}
        for piece in objects.pieces.values():
            if not piece.unpainted and (piece.covered or piece.backed or piece.pale or piece.layer or piece.clipped):
                layer = layers.setdefault(piece.layer, len(layers) % _LAYERS)
                self._kinds[piece] = kind = piece.covered, piece.pale, layer, piece.added
                self._pieces[kind].append(piece)
        self._changes: dict[Hashable, NDArray[np.bool_]] = {}

    def is_doubted(self, piece: Piece) -> bool:
        return piece in self._kinds

    def shows(self, piece: Piece, box: Box) -> bool:
        """Whether a doubted piece leaves a mark in this box."""
        if (kind := self._kinds[piece]) not in self._changes:
            pieces = self._pieces[kind]
            self._changes[kind] = self._without([each.handle for each in pieces], enclose([e.box for e in pieces]))
        pixels = self._changes[kind][self._pixels(box)]
        return bool(np.count_nonzero(pixels) > 0.04 * pixels.size)

    def scan_shows(self, box: Box) -> bool:
        """Whether a scanned page has ink of its own here, and so the word that its scanner says is here."""
        pixels = self._pixels(box)
        return self.has_ink(box) and bool(np.count_nonzero(self._scan[pixels]) > 0.02 * self._scan[pixels].size)

    def has_ink(self, box: Box) -> bool:
        shades = self._shades[self._pixels(box)]
        return bool(shades.size and int(shades.max()) - int(shades.min()) > _CONTRAST)

    def has_strokes(self, box: Box, typed: Sequence[Box]) -> bool:
        """Whether an area, less the words that are typed on it, has sharp edges side by side, as letters do."""
        edges = np.zeros(self._shades.shape, dtype=np.bool_)
        shades = self._shades[self._pixels(box)].astype(np.int16)
        edges[self._pixels(box)][:, 2:] = shades[:, 2:] - shades[:, :-2] > _CONTRAST
        for word in typed:
            edges[self._pixels(Box(word.left - 1, word.top - 1, word.right + 1, word.bottom + 1))] = False
        part = edges[self._pixels(box)]
        return bool(np.count_nonzero((part[:, 1:] & ~part[:, :-1]).sum(axis=1) > 2) > 2)

    def is_struck(self, word: Token) -> bool:
        """Whether a scan has a line through a word."""
        left, top, right, bottom = (round(edge * self._scale) for edge in word.box)
        if not (sum(map(str.isalnum, word.text)) > 1 and 0 < (right - left) * (bottom - top) < _PIXELS**2):
            return False
        strip = self.picture.crop((left, top, right, bottom)).rotate(word.angle, expand=True, fillcolor="white")
        return sum(each.end - each.start for each in find_strikes(strip)) > 0.75 * strip.width

    def is_ticked(self, box: Box) -> bool:
        """Whether the middle of a box has a mark, or is filled as that of a chosen radio button is."""
        middle, around = (self._shades[self._pixels(shrink(box, share, share))] for share in (0.28, -0.5))
        is_filled = bool(middle.size and int(middle.max()) < 170 < np.median(around))
        return is_filled or self.has_ink(shrink(box, 0.28, 0.28))

    @cached_property
    def picture(self) -> Image.Image:
        return self._sheet.draw(_PIXELS)

    @cached_property
    def _shades(self) -> NDArray[np.uint8]:
        return np.asarray(self.picture.convert("L"))

    @cached_property
    def _scan(self) -> NDArray[np.bool_]:
        """Where the scan itself is seen. A small picture that was drawn last may be a patch on it."""
        last = max(piece.level for piece in self._objects.pieces.values() if piece.unpainted)
        pictures = self._objects.pictures
        handles = [each for each, box, level in pictures if level < last or self._objects.share(box) > 0.25]
        return self._without(handles, Box(0, 0, self._sheet.width, self._sheet.height))

    def _without(self, handles: list[Any], area: Box) -> NDArray[np.bool_]:
        """The pixels of the page that change when these objects, which lie in `area`, are left out."""
        changed = np.zeros((_PIXELS, _PIXELS), dtype=np.bool_)
        left, top = (min(max(int(edge * self._scale) - 1, 0), _PIXELS - 1) for edge in area[:2])
        right, bottom = (min(max(int(edge * self._scale) + 2, 1), _PIXELS) for edge in area[2:])
        whole = self._sheet.draw(_PIXELS, (left, top, right, bottom))
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, False)
        difference = ImageChops.difference(whole, self._sheet.draw(_PIXELS, (left, top, right, bottom)))
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, True)
        changed[top:bottom, left:right] = np.asarray(difference.convert("L")) > _CHANGE
        return changed

    def _pixels(self, box: Box) -> tuple[slice, slice]:
        return self._inside(box.top, box.bottom), self._inside(box.left, box.right)

    def _inside(self, low: float, high: float) -> slice:
        """The pixels wholly in a range, where a neighbour leaves no mark. For a thin stroke, those that it touches."""
        low, high = max(low * self._scale, 0), max(high * self._scale, 0)
        return slice(math.ceil(low), int(high)) if high - low > 4 else slice(int(low), int(high) + 1)
