"""What a page is drawn from: its pieces of text, pictures, lines and shapes."""

import ctypes
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from evaluations.formats.documents.layout import Box
from evaluations.formats.documents.pdf.sheet import Sheet

_THIN = 3.0
_GRID = 200
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


@dataclass(slots=True, eq=False)
class Piece:
    """One object of text."""

    handle: Any
    box: Box
    # Its place among all objects, from the lowest.
    level: int
    added: bool
    # It is never painted, as a scanner's text behind its picture is not.
    unpainted: bool
    pale: bool
    # The layer or the embedded page that it belongs to, which may be switched off.
    layer: Hashable
    clipped: bool
    covered: bool = False
    backed: bool = False


class Objects:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        # By their addresses.
        self.pieces: dict[int, Piece] = {}
        self.pictures: list[tuple[Any, Box, int]] = []
        self.strokes: list[Box] = []
        # Small shapes as wide as high, which may be boxes to tick, and whether each is only an outline.
        self.squares: list[tuple[Box, bool]] = []
        self.curves = 0
        self._areas: list[tuple[int, Box]] = []
        self._edges = [ctypes.c_float() for _ in "lbrt"]
        self._colour = [ctypes.c_uint() for _ in "rgba"]
        for level, (handle, kind, box, added, form) in enumerate(self._walk()):
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._add_piece(handle, box, level, added, form)
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(handle, box, level)
            else:
                self._areas.append((level, box))
                self.pictures += [(handle, box, level)] if kind == raw.FPDF_PAGEOBJ_IMAGE else []
        self._find_overlaps()

    def share(self, box: Box) -> float:
        """How much of the page a box covers."""
        width, height = self._sheet.width, self._sheet.height
        across, down = min(box.right, width) - max(box.left, 0), min(box.bottom, height) - max(box.top, 0)
        return float(max(across, 0) * max(down, 0) / max(width * height, 1))

    def _walk(self) -> Iterator[tuple[Any, int, Box, bool, int]]:
        sheet = self._sheet
        page = sheet.page.raw
        for index in range(raw.FPDFPage_CountObjects(page)):
            yield from self._flatten(raw.FPDFPage_GetObject(page, index), None, index >= sheet.own_objects, 0)

    def _flatten(
        self, handle: Any, matrix: pdfium.PdfMatrix | None, added: bool, form: int
    ) -> Iterator[tuple[Any, int, Box, bool, int]]:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(handle, own)
            inner = pdfium.PdfMatrix.from_raw(own).multiply(matrix or pdfium.PdfMatrix())
            for index in range(raw.FPDFFormObj_CountObjects(handle)):
                yield from self._flatten(raw.FPDFFormObj_GetObject(handle, index), inner, added, address(handle))
        elif raw.FPDFPageObj_GetBounds(handle, *self._edges):
            edges = [edge.value for edge in self._edges]
            if abs(sum(edges)) < 1e9:
                yield handle, kind, self._sheet.displayed(*(matrix.on_rect(*edges) if matrix else edges)), added, form

    def _add_piece(self, handle: Any, box: Box, level: int, added: bool, form: int) -> None:
        raw.FPDFPageObj_GetFillColor(handle, *self._colour)
        red, green, blue, alpha = self._colour
        pale = min(red.value, green.value, blue.value) > 200 or alpha.value < 64
        unpainted = raw.FPDFTextObj_GetTextRenderMode(handle) in _UNPAINTED or not alpha.value
        clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(handle)) > 0
        self.pieces[address(handle)] = Piece(
            handle, box, level, added, unpainted, pale, _layer(handle) or form, clipped
        )

    def _add_path(self, handle: Any, box: Box, level: int) -> None:
        fills, strokes = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(handle, fills, strokes)
        (raw.FPDFPageObj_GetStrokeColor if strokes.value else raw.FPDFPageObj_GetFillColor)(handle, *self._colour)
        *colour, alpha = (part.value for part in self._colour)
        is_seen = alpha > 25 and min(colour) < 240
        thickness, length = sorted((box.right - box.left, box.bottom - box.top))
        steps = raw.FPDFPath_CountSegments(handle)
        # PDFium's bounds of a stroke have twice its width.
        if thickness <= _THIN * (1.7 if strokes.value else 1) and length > 2 * thickness:
            self.strokes += [_narrowed(box) if strokes.value else box] if is_seen else []
            return
        width = ctypes.c_float()
        raw.FPDFPageObj_GetStrokeWidth(handle, width)
        if fills.value or width.value > _THIN:
            self._areas.append((level, box))
        if is_seen and steps < 100 and thickness > 7 and length < min(22, 1.15 * thickness):
            self.squares.append((box, bool(strokes.value) and steps > 3))
        elif is_seen and strokes.value and steps in (4, 5) and width.value <= _THIN:
            left, top, right, bottom = box
            left, top, right, bottom = left + width.value, top + width.value, right - width.value, bottom - width.value
            self.strokes += [Box(left, each, right, each) for each in (top, bottom)]
            self.strokes += [Box(each, top, each, bottom) for each in (left, right)]
        self.curves += steps > 6

    def _find_overlaps(self) -> None:
        """Note which pieces have an area drawn over them, and which under."""
        if not self._areas:
            return
        highest, lowest = np.full((_GRID, _GRID), -1), np.full((_GRID, _GRID), 2**31)
        for level, box in self._areas:
            highest[self._cells(box)] = level
        for level, box in reversed(self._areas):
            lowest[self._cells(box)] = level
        for piece in self.pieces.values():
            cells = self._cells(piece.box)
            if (top := highest[cells].max(initial=-1)) >= 0:
                piece.covered, piece.backed = bool(top > piece.level), bool(lowest[cells].min() < piece.level)

    def _cells(self, box: Box) -> tuple[slice, slice]:
        across, down = _GRID / max(self._sheet.width, 1), _GRID / max(self._sheet.height, 1)
        return (
            slice(max(int(box.top * down), 0), max(int(box.bottom * down) + 1, 0)),
            slice(max(int(box.left * across), 0), max(int(box.right * across) + 1, 0)),
        )


def address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def _narrowed(box: Box) -> Box:
    """A stroke's bounds without most of what its width adds to them."""
    margin = 0.4 * min(box.right - box.left, box.bottom - box.top)
    return Box(box.left + margin, box.top + margin, box.right - margin, box.bottom - margin)


def _layer(handle: Any) -> bytes:
    for index in range(raw.FPDFPageObj_CountMarks(handle)):
        mark, name, length = raw.FPDFPageObj_GetMark(handle, index), (raw.FPDF_WCHAR * 64)(), ctypes.c_ulong()
        raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), length)
        if name[:3] == [ord("O"), ord("C"), 0]:
            raw.FPDFPageObjMark_GetParamStringValue(mark, b"Name", name, ctypes.sizeof(name), length)
            return bytes(name)
    return b""
