"""What there is to read on a page of a PDF, and whether that takes OCR."""

import ctypes

from pypdfium2 import raw

from evaluations.formats.documents.extraction import Page, PageReading
from evaluations.formats.documents.layout import Box, Token, compose_page, turn_box
from evaluations.formats.documents.layout.tokens import UNKNOWN, enclose, shrink
from evaluations.formats.documents.notation import TICKED, UNTICKED
from evaluations.formats.documents.pdf.glyphs import Glyphs
from evaluations.formats.documents.pdf.objects import Objects
from evaluations.formats.documents.pdf.sheet import Sheet
from evaluations.formats.documents.pdf.visibility import Visibility
from evaluations.formats.documents.scans import count_ink
from evaluations.formats.text import UNSTORABLE

# Scanners and mail rooms add a line or two of real text to what is otherwise a picture.
_STAMP_LENGTH = 200
_MOST_PICTURES = 2_000


class Contents:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._objects = objects = Objects(sheet)
        self._visibility = visibility = Visibility(sheet, objects)
        self._glyphs = glyphs = Glyphs(sheet, objects, visibility)
        tokens, text = glyphs.painted, "".join(token.text for token in glyphs.painted)
        self._is_garbled = text.count(UNKNOWN) > 0.3 * len(text)
        if self._is_garbled:
            tokens = [token for token in tokens if UNKNOWN not in token.text]
        self._pictured = sum(objects.share(box) for _, box, _ in objects.pictures)
        self._scanned = self._read_scanners_text(tokens)
        self.tokens = self._with_choices([*tokens, *self._scanned])

    @property
    def strokes(self) -> list[Box]:
        angle = self.tokens[0].angle if self.tokens else 0
        return [*self._objects.strokes, *(_middle_line(box, angle) for box in self._sheet.struck)]

    def page(self) -> Page:
        return compose_page(self._sheet.width, self._sheet.height, self.tokens, self.strokes)

    def reading(self) -> PageReading:
        page, objects = self.page(), self._objects
        found = {
            "pictures": any(objects.share(box) > 0.004 for _, box, _ in objects.pictures) and not self._scanned,
            "drawings": objects.curves > 5,
            "the layout of formulas": self._glyphs.has_math,
            "characters that could not be told": UNKNOWN in page.text,
            "text that the page hides": self._glyphs.hidden > 0,
        }
        omissions = self._sheet.omissions | {name for name, is_found in found.items() if is_found}
        words = page.words if self._scanned else None
        needs_ocr = self.is_mostly_picture(page.text) or bool(self.find_insets())
        return PageReading(page.text, words, frozenset(omissions), needs_ocr)

    def find_insets(self) -> list[Box]:
        """The places on a typed page where pictures are large enough to hold a word, and show something."""
        areas: list[Box] = []
        for _, box, _ in () if self._scanned else self._objects.pictures[:_MOST_PICTURES]:
            box = Box(
                max(box.left, 0),
                max(box.top, 0),
                min(box.right, self._sheet.width),
                min(box.bottom, self._sheet.height),
            )
            if box.left < box.right and box.top < box.bottom:
                # A picture may be stored in strips.
                while touching := [each for each in areas if _touches(each, box)]:
                    areas, box = [each for each in areas if each not in touching], enclose([box, *touching])
                areas.append(box)
        sized = (box for box in areas if box.right - box.left > 10 and box.bottom - box.top > 5)
        return [box for box in sized if self._visibility.has_strokes(box, [token.box for token in self.tokens])]

    @property
    def is_scan(self) -> bool:
        """Whether the page as a whole can be read only from its picture."""
        return self._is_garbled or self._pictured > 0.8

    def scan_pixels(self, most: int) -> int:
        """How large to draw the page for OCR: no finer than its scan is, within what small print needs."""
        longer, finest = max(self._sheet.width, self._sheet.height), 0.0
        for handle, box, _ in self._objects.pictures:
            across, down = ctypes.c_uint(), ctypes.c_uint()
            raw.FPDFImageObj_GetImagePixelSize(handle, across, down)
            finest = max(finest, max(across.value, down.value) / max(box.right - box.left, box.bottom - box.top, 1))
        return max(min(round(longer * (finest if self._pictured > 0.5 else 3)), most), 32)

    def is_mostly_picture(self, text: str) -> bool:
        """Whether OCR must read the whole page, which has this text of its own."""
        if self._is_garbled:
            return True
        if self._scanned:
            return False
        if not text:
            # Straight lines and boxes alone are nothing to read.
            objects = self._objects
            is_drawn = objects.pictures or objects.curves or (objects.pieces and not self._glyphs.hidden)
            return bool(is_drawn) and count_ink(self._visibility.picture) > 0
        # Letters that were turned into outlines are many curves.
        if len(text) < _STAMP_LENGTH and (self._pictured > 0.1 or self._objects.curves > 200):
            return True
        boxes = [box for _, box, _ in self._objects.pictures]
        own = (token for token in self.tokens if not token.added)
        return self._pictured > 0.4 and sum(len(each.text) for each in own if _is_in(each.box, boxes)) < _STAMP_LENGTH

    def _read_scanners_text(self, painted: list[Token]) -> list[Token]:
        """The unpainted text that a scanner laid over its picture, where that picture shows a word."""
        unpainted = self._glyphs.unpainted
        if not unpainted:
            return []
        boxes, taken = [box for _, box, _ in self._objects.pictures], [token.box for token in painted]
        shown = [
            token
            for token in unpainted
            if _is_in(token.box, boxes) and not _is_in(token.box, taken) and self._visibility.scan_shows(_core(token))
        ]
        # Text that mostly lies beside the ink, or cannot be told, is not what the picture says.
        if self._pictured < 0.1 or 2 * sum(UNKNOWN not in token.text for token in shown) < len(unpainted):
            shown = []
        self._glyphs.hidden += len(unpainted) - len(shown)
        for token in shown:
            token.estimated, token.struck = True, self._visibility.is_struck(token)
        return shown

    def _with_choices(self, tokens: list[Token]) -> list[Token]:
        """Add the ticks of fields and of drawn boxes, in place of the signs that show them."""
        choices = list(self._sheet.choices)
        fields = [box for box, _ in choices]
        # A filled shape is a box only beside outlines of its size, and with a mark on it.
        squares = sorted(self._objects.squares[:500], key=lambda each: (not each[1], each[0].left - each[0].right))
        sides: set[int] = set()
        for square, is_outline in squares:
            side = round(square.right - square.left)
            is_alike = is_outline or bool(sides & {side - 1, side, side + 1, side + 2})
            if is_alike and not _is_in(square, [box for box, _ in choices]) and _has_label(square, tokens):
                is_ticked = self._visibility.is_ticked(square)
                sides |= {side} if is_outline else set()
                if is_outline or self._visibility.has_ink(shrink(square, 0.28, 0.28)):
                    choices.append((square, TICKED if is_ticked else UNTICKED))
        if not choices:
            return tokens
        angle, size = (tokens[0].angle, min(tokens[0].size, 12)) if tokens else (0, 12)
        ticks = [box for box, text in choices if text in (TICKED, UNTICKED)]
        kept = [
            token
            for token in tokens
            if not (token.added and _is_in(token.box, fields))
            and not (len(token.text) == 1 and _is_in(token.box, ticks))
        ]
        for order, (box, text) in enumerate(choices, 10**7):
            left, top, right, bottom = turn_box(box, angle)
            baseline = top + min(bottom - top, 2 * size) / 2 + 0.3 * size
            if text := UNSTORABLE.sub("", text):
                kept.append(Token(text, box, left, right, baseline, size, angle, 2 * order, spaced=True, added=True))
        return kept


def _is_in(box: Box, others: list[Box]) -> bool:
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in others)


def _touches(one: Box, other: Box) -> bool:
    across = max(one.left, other.left) - min(one.right, other.right)
    return max(across, max(one.top, other.top) - min(one.bottom, other.bottom)) < 1


def _has_label(square: Box, tokens: list[Token]) -> bool:
    """Whether a word stands just beside a square, and at most a tick inside it."""
    side, middle = square.right - square.left, (square.top + square.bottom) / 2
    level = [token for token in tokens if token.box.top < middle < token.box.bottom]
    if any(_is_in(token.box, [square]) and token.text not in "xX✓✔✗✘✕✖×√" for token in level):
        return False
    gaps = (max(each.box.left - square.right, square.left - each.box.right) for each in level if len(each.text) > 1)
    return any(-1 < gap < 1.5 * side for gap in gaps)


def _core(token: Token) -> Box:
    """The middle of a word, which a bar over it covers even if it is drawn tightly."""
    if len(token.text) < 2:
        return token.box
    return shrink(token.box, 0.35, 0.15) if token.angle % 180 else shrink(token.box, 0.15, 0.35)


def _middle_line(box: Box, angle: int) -> Box:
    return shrink(box, 0.5, 0) if angle % 180 else shrink(box, 0, 0.5)
