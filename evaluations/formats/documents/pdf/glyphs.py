"""The characters of a page that can be seen, joined into tokens."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple

from pypdfium2 import raw

from evaluations.formats.documents.layout import Box, Token, turn_box
from evaluations.formats.documents.layout.direction import RIGHT_TO_LEFT
from evaluations.formats.documents.layout.tokens import UNKNOWN, UNSPACED, enclose, shrink, turn_point
from evaluations.formats.documents.pdf.fonts import ACCENTS, NEGATION, Font, font_of, read_character
from evaluations.formats.documents.pdf.objects import Objects, Piece, address
from evaluations.formats.documents.pdf.sheet import Sheet
from evaluations.formats.documents.pdf.visibility import Visibility

# In points. Nobody can read what is smaller.
_SMALLEST = 1.2
_LINE_END_HYPHEN = (0x02, 0xFFFE)
# A space that the file has, and one that PDFium takes a gap for.
_TYPED, _GUESSED = "typed", "guessed"
_LAM_ALEF = {"لا", "لأ", "لإ", "لآ", "لله", "الله"}


class _Style(NamedTuple):
    """What the characters of one piece of text share."""

    piece: Piece
    font: Font
    size: float
    angle: int
    baseline: float
    is_doubted: bool


class _Glyph(NamedTuple):
    text: str
    left: float
    right: float
    box: Box
    style: _Style


class Glyphs:
    def __init__(self, sheet: Sheet, objects: Objects, visibility: Visibility) -> None:
        self._sheet, self._objects, self._visibility = sheet, objects, visibility
        self._styles: dict[int, _Style | None] = {}
        self._fonts: dict[int, Font] = {}
        self.painted: list[Token] = []
        self.unpainted: list[Token] = []
        self.hidden = 0
        with closing(sheet.page.get_textpage()) as layer:
            self._layer = layer.raw
            for order, (glyphs, space) in enumerate(_join_spread(_group(self._read()))):
                if token := _token(glyphs, order, bool(space)):
                    (self.unpainted if glyphs[0].style.piece.unpainted else self.painted).append(token)

    @property
    def has_math(self) -> bool:
        return any(font.is_math for font in self._fonts.values())

    def _read(self) -> Iterator[_Glyph | str]:
        """Each glyph; `_TYPED` or `_GUESSED` for a space, and "" where something else parts two."""
        layer, sheet, rect = self._layer, self._sheet, raw.FS_RECTF()
        count, paired, is_odd = raw.FPDFText_CountChars(layer), -1, False
        for index in range(count):
            code = raw.FPDFText_GetUnicode(layer, index)
            is_mapped = raw.FPDFText_HasUnicodeMapError(layer, index) != 1
            if index == paired:
                continue
            if is_mapped and code < 0x3001 and chr(code).isspace():
                # PDFium's own spaces are sound only in level text that runs from left to right.
                is_made_up = raw.FPDFText_IsGenerated(layer, index)
                yield "" if code in (10, 13) or (is_made_up and is_odd) else _GUESSED if is_made_up else _TYPED
                continue
            if not (style := self._style(index)):
                continue
            if 0xD800 <= code < 0xDC00 <= (low := raw.FPDFText_GetUnicode(layer, index + 1)) < 0xE000:
                code, paired = 0x10000 + ((code - 0xD800) << 10) + low - 0xDC00, index + 1
            if code in _LINE_END_HYPHEN and raw.FPDFText_IsHyphen(layer, index):
                code, is_mapped = ord("-"), True
            if not (text := read_character(style.font.name, code, is_mapped)):
                continue
            raw.FPDFText_GetLooseCharBox(layer, index, rect)
            box = sheet.displayed(rect.left, rect.bottom, rect.right, rect.top)
            is_inside = 0 <= box.left + box.right <= 2 * sheet.width and 0 <= box.top + box.bottom <= 2 * sheet.height
            if is_inside and style.size >= _SMALLEST and (not style.is_doubted or self._shows(index, text, style)):
                level = turn_box(box, style.angle)
                is_odd = bool(style.angle % 90 or (text >= "\u0590" and RIGHT_TO_LEFT.match(text)))
                if style.angle % 90:
                    level = shrink(level, max(0.5 - 0.4 * style.size / max(level.right - level.left, 0.1), 0), 0)
                yield _Glyph(text, level.left, level.right, box, style)
            else:
                self.hidden += text.isalnum()
                yield ""

    def _style(self, index: int) -> _Style | None:
        key = address(raw.FPDFText_GetTextObject(self._layer, index))
        if key not in self._styles:
            piece = self._objects.pieces.get(key)
            self._styles[key] = self._read_style(piece, index) if piece else None
        return self._styles[key]

    def _read_style(self, piece: Piece, index: int) -> _Style | None:
        matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetMatrix(self._layer, index, matrix)
        raw.FPDFText_GetCharOrigin(self._layer, index, x, y)
        size = raw.FPDFText_GetFontSize(self._layer, index)
        a, b, c, d, e, f = self._sheet.matrix
        across, down = size * (a * matrix.a + c * matrix.b), size * (b * matrix.a + d * matrix.b)
        size = abs(size * (matrix.a * matrix.d - matrix.b * matrix.c)) / (math.hypot(matrix.a, matrix.b) or 1)
        if not math.isfinite(size + across + down + x.value + y.value):
            return None
        angle = round(math.degrees(math.atan2(down, across)))
        # A scanner's lines are a little askew.
        angle = (90 * round(angle / 90) if abs(angle - 90 * round(angle / 90)) < 5 else angle) % 360
        baseline = turn_point(a * x.value + c * y.value + e, b * x.value + d * y.value + f, angle)[1]
        font = self._font(raw.FPDFTextObj_GetFont(piece.handle))
        level = turn_box(piece.box, angle)
        height = level.bottom - level.top
        if not font.name and not 0.5 * height < size < 8 * height:
            size = height  # A font that is drawn by the file itself has a scale of its own.
        if level.top > baseline - 0.15 * size and height > 0.9 * size:
            baseline = level.top + height / 2 + 0.25 * size  # TeX hangs its large signs from their baseline.
        return _Style(piece, font, size, angle, baseline, self._visibility.is_doubted(piece))

    def _font(self, handle: Any) -> Font:
        if (key := address(handle)) not in self._fonts:
            self._fonts[key] = font_of(handle)
        return self._fonts[key]

    def _shows(self, index: int, text: str, style: _Style) -> bool:
        piece = style.piece
        if text > "\u024f" and not style.font.is_embedded and not (piece.covered or piece.pale):
            # This machine may have no font to draw it in.
            return piece.added or not piece.layer or self._visibility.shows(piece, piece.box)
        left, right, bottom, top = (ctypes.c_double() for _ in "lrbt")
        raw.FPDFText_GetCharBox(self._layer, index, left, right, bottom, top)
        box = self._sheet.displayed(left.value, bottom.value, right.value, top.value)
        if text.isalnum() and text < "\u2e80" and not style.angle % 90:
            # The tips of letters can stand out from the bar that covers them.
            box = shrink(box, 0.25, 0) if style.angle % 180 else shrink(box, 0, 0.25)
        return self._visibility.shows(piece, box)


# A token's glyphs, and the kind of space before it.
_Group = tuple[list[_Glyph], str]


def _group(read: Iterator[_Glyph | str]) -> Iterator[_Group]:
    group: list[_Glyph] = []
    space = ""
    for glyph in read:
        if group and (isinstance(glyph, str) or not _adjoins(group, glyph)):
            yield group, space
            group, space = [], ""
        if isinstance(glyph, str):
            space = space if space == _TYPED else glyph or space
        else:
            group.append(glyph)
    if group:
        yield group, space


def _join_spread(groups: Iterator[_Group]) -> Iterator[_Group]:
    """Make words of letters that are set wide apart, as in a heading."""
    run: list[_Group] = []
    for group in groups:
        is_short = len(group[0]) <= 2
        if run and not (is_short and _follows(run[-1][0][-1], group[0][0])):
            yield from _spread_words(run)
            run = []
        if is_short:
            run.append(group)
        else:
            yield group
    yield from _spread_words(run)


def _follows(last: _Glyph, glyph: _Glyph) -> bool:
    one, other = last.style, glyph.style
    is_alike = (one.angle, one.piece.added, one.piece.unpainted) == (
        other.angle,
        other.piece.added,
        other.piece.unpainted,
    )
    is_level = abs(one.baseline - other.baseline) < 0.06 * other.size
    return is_alike and is_level and 0 < glyph.left - last.right < 2.5 * other.size


def _spread_words(run: list[_Group]) -> list[_Group]:
    """Letters that count through the alphabet, repeat a few answers or stand in a formula are no words."""
    letters = [each.text.lower() for (each, *more), _ in run if not more and each.text.lower() != each.text.upper()]
    if len(letters) < max(5, 0.6 * len(run)) or len(set(letters)) < 4 or letters == sorted(letters):
        return run
    gaps = [(after[0].left - before[-1].right) / after[0].style.size for (before, _), (after, _) in pairwise(run)]
    if (usual := median(gaps)) > 1 or any(glyphs[0].style.font.is_math for glyphs, _ in run):
        return run
    words = [(list(run[0][0]), run[0][1])]
    for gap, (glyphs, space) in zip(gaps, run[1:], strict=True):
        word = words[-1][0]
        if space == _TYPED or gap > max(usual + 0.2, 1.5 * usual):
            # The letters' spacing is no gap between cells.
            word[-1] = word[-1]._replace(right=word[-1].right + max(gap - 0.5, 0) * word[-1].style.size)
            words.append((list(glyphs), _GUESSED))
        else:
            word += glyphs
    return words


def _adjoins(group: list[_Glyph], glyph: _Glyph) -> bool:
    last, style = group[-1], glyph.style
    if max(glyph.text, last.text) >= "\u2e80" and UNSPACED.search(glyph.text + last.text):
        return False
    if last.text == NEGATION:
        return True
    if max(glyph.text, last.text) >= "\u0590" and _changes_direction(last.text, glyph.text):
        return False
    if (other := last.style) is not style:
        piece = style.piece
        if (other.angle, other.piece.added, other.piece.unpainted) != (style.angle, piece.added, piece.unpainted):
            return False
        is_accent = last.text in ACCENTS or unicodedata.combining(glyph.text[0]) or unicodedata.combining(last.text[0])
        if abs(other.baseline - style.baseline) > (0.6 if is_accent else 0.06) * style.size:
            return False
    if -0.8 * style.size < glyph.left - last.right < 0.7 * style.size:
        return True
    # PDFium gives right-to-left letters in either order.
    is_near = min(each.left for each in group[-40:]) - 0.3 * style.size < glyph.right
    is_near &= glyph.left < max(each.right for each in group[-40:]) + 0.3 * style.size
    return is_near and (last.left == glyph.left or any(RIGHT_TO_LEFT.match(each.text) for each in (glyph, *group[-3:])))


def _changes_direction(last: str, following: str) -> bool:
    return bool(RIGHT_TO_LEFT.match(last)) != bool(RIGHT_TO_LEFT.match(following)) and UNKNOWN not in (last, following)


def _token(glyphs: list[_Glyph], order: int, spaced: bool) -> Token | None:
    text = "".join([glyph.text for glyph in glyphs])
    if not text.isascii():
        text = _from_left(glyphs) if RIGHT_TO_LEFT.search(text) else _with_accents(glyphs)
    style, starts = glyphs[-1].style, tuple([glyph.left for glyph in glyphs])
    box, left, right = enclose([glyph.box for glyph in glyphs]), min(starts), max([glyph.right for glyph in glyphs])
    size = max([glyph.style.size for glyph in glyphs])
    token = Token(text, box, left, right, style.baseline, size, style.angle, order, spaced, style.piece.added)
    token.starts = starts
    return token if text else None


def _with_accents(glyphs: list[_Glyph]) -> str:
    """A token's text, in which an accent or a stroke that was drawn before its letter has joined it."""
    texts = [glyph.text for glyph in glyphs]
    for index, (mark, letter) in enumerate(pairwise(glyphs)):
        is_over = letter.left < (mark.left + mark.right) / 2 < letter.right
        if (mark.text == NEGATION and (is_over or not index)) or (mark.text in ACCENTS and is_over):
            base = "i" if letter.text == "ı" else letter.text
            texts[index : index + 2] = "", unicodedata.normalize("NFC", base + ACCENTS.get(mark.text, NEGATION))
    text = "".join(texts)
    return unicodedata.normalize("NFC", text).replace("/∈", "∉") if NEGATION in text or "∈" in text else text


def _from_left(glyphs: list[_Glyph]) -> str:
    """The characters of a token with right-to-left letters, as they stand from left to right."""
    shapes: list[tuple[float, str]] = []
    marks: list[tuple[float, str]] = []
    for (left, right), same in groupby(glyphs, key=lambda glyph: (glyph.left, glyph.right)):
        # PDFium has turned the letters of a ligature round, unless it took the ligature apart itself.
        parts = [glyph.text for glyph in same if glyph.text != UNKNOWN] or [UNKNOWN]
        text = "".join(parts)
        text = text[::-1] if text in _LAM_ALEF or (len(parts) == 1 and RIGHT_TO_LEFT.match(text)) else text
        (marks if all(map(unicodedata.combining, text)) else shapes).append(((left + right) / 2, text))
    shapes.sort(key=lambda shape: shape[0])
    for middle, mark in marks if shapes else ():
        index = min(range(len(shapes)), key=lambda each: abs(shapes[each][0] - middle))
        shapes[index] = shapes[index][0], mark + shapes[index][1]
    return "".join(text for _, text in shapes or marks)
