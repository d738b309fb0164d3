"""A page as a viewer shows it, without its comments. Its text and its picture are both taken from this."""

import ctypes
import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from evaluations.errors import NotFound
from evaluations.formats.documents.layout import Box
from evaluations.formats.documents.layout.direction import RIGHT_TO_LEFT
from evaluations.formats.documents.notation import TICKED, UNTICKED

# Left, bottom, right and top, in the page's own space.
Rect = tuple[float, float, float, float]

_MARKS = {raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY, raw.FPDF_ANNOT_CARET}
_COMMENTS = {raw.FPDF_ANNOT_TEXT, *_MARKS}
_ATTACHED = {raw.FPDF_ANNOT_FILEATTACHMENT, raw.FPDF_ANNOT_SOUND, raw.FPDF_ANNOT_MOVIE, raw.FPDF_ANNOT_SCREEN}
_WRITTEN = {raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK}
_SHAPES = {
    *(raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYGON),
    *(raw.FPDF_ANNOT_POLYLINE, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STRIKEOUT),
}
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}
_NORMAL = raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL


class Sheet:
    """A page whose form values, stamps and drawings have become its last objects, after `own_objects` of its own."""

    def __init__(self, document: pdfium.PdfDocument, page: pdfium.PdfPage) -> None:
        self.document, self.page = document, page
        self.width, self.height = page.get_size()
        self.own_objects = raw.FPDFPage_CountObjects(page)
        left, bottom, right, top = page.get_bbox()
        # From the page's own space to the displayed page.
        self.matrix: tuple[float, ...] = {
            0: (1, 0, 0, -1, -left, top),
            90: (0, 1, 1, 0, -bottom, -left),
            180: (-1, 0, 0, 1, right, -bottom),
            270: (0, -1, -1, 0, top, right),
        }[page.get_rotation()]
        # What fields say that their drawn text does not, such as ticks and the chosen lines of a list.
        self.choices: list[tuple[Box, str]] = []
        self.struck: list[Box] = []
        self.omissions: set[str] = set()

    def displayed(self, left: float, bottom: float, right: float, top: float) -> Box:
        a, b, c, d, e, f = self.matrix
        x, y, far_x, far_y = (
            a * left + c * top + e,
            b * left + d * top + f,
            a * right + c * bottom + e,
            b * right + d * bottom + f,
        )
        return (
            Box(x, y, far_x, far_y)
            if x <= far_x and y <= far_y
            else Box(min(x, far_x), min(y, far_y), max(x, far_x), max(y, far_y))
        )

    def draw(self, pixels: int, part: tuple[int, int, int, int] | None = None, *, flags: int = 0) -> Image.Image:
        """The page with `pixels` on its longer side, or the part of that picture within these edges."""
        scale = pixels / max(self.width, self.height, 1)
        width, height = max(round(self.width * scale), 1), max(round(self.height * scale), 1)
        left, top, right, bottom = part or (0, 0, width, height)
        with closing(pdfium.PdfBitmap.new_native(right - left, bottom - top, raw.FPDFBitmap_BGR)) as bitmap:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, bitmap.width, bitmap.height)
            raw.FPDF_RenderPageBitmap(bitmap, self.page, -left, -top, width, height, 0, flags)
            return Image.frombytes("RGB", (bitmap.width, bitmap.height), bitmap.buffer, "raw", "BGR", bitmap.stride)


@contextmanager
def open_sheet(document: pdfium.PdfDocument, number: int) -> Iterator[Sheet]:
    """Open a page, counted from 1. That changes the open document, so each page can be opened only once."""
    if not 1 <= number <= len(document):
        raise NotFound("The document has no such page.")
    with closing(_load(document, number)) as page:
        sheet = Sheet(document, page)
        redacted = _sort_annotations(sheet)
        if raw.FPDFPage_GetAnnotCount(page):
            _merge_annotations(sheet, number)
        for left, bottom, right, top in redacted:
            cover = raw.FPDFPageObj_CreateNewRect(left, bottom, right - left, top - bottom)
            raw.FPDFPageObj_SetFillColor(cover, 0, 0, 0, 255)
            raw.FPDFPath_SetDrawMode(cover, raw.FPDF_FILLMODE_WINDING, False)
            raw.FPDFPage_InsertObject(page, cover)
        yield sheet


def _load(document: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    """Load a page without the form's filler, which would overwrite what its fields leave unsaid."""
    form, document.formenv = document.formenv, None
    try:
        return document[number - 1]
    finally:
        document.formenv = form


def _annotations(page: pdfium.PdfPage) -> Iterator[tuple[int, Any]]:
    """From the last to the first, so that each can be removed."""
    for index in reversed(range(raw.FPDFPage_GetAnnotCount(page))):
        if annotation := raw.FPDFPage_GetAnnot(page, index):
            try:
                yield index, annotation
            finally:
                raw.FPDFPage_CloseAnnot(annotation)


def _sort_annotations(sheet: Sheet) -> list[Rect]:
    """Remove those that are hidden or are comments. Gives what is marked for redaction."""
    redacted = []
    for index, annotation in _annotations(sheet.page):
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        is_kept = False
        if kind == raw.FPDF_ANNOT_REDACT:
            redacted += _areas(annotation)
        elif kind in _ATTACHED:
            sheet.omissions.add("attached files")
        elif raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            pass
        elif kind in _WRITTEN and raw.FPDFAnnot_HasKey(annotation, b"OC"):
            # PDFium cannot tell whether an annotation's layer is on.
            sheet.omissions.add("stamps or fields in layers that can be switched off")
        elif kind in _COMMENTS | _WRITTEN | _SHAPES:
            is_comment = kind in _COMMENTS or _value(annotation, "IT") == "FreeTextCallout"
            is_comment |= bool(raw.FPDFAnnot_HasKey(annotation, b"IRT")) and _value(annotation, "RT") != "Group"
            is_kept = not is_comment or (kind == raw.FPDF_ANNOT_HIGHLIGHT and _is_dark(annotation))
            if not is_kept or (kind in _SHAPES and _value(annotation, "Contents")):
                sheet.omissions.add("comments")
        if is_kept:
            _complete(sheet, annotation, kind)
        else:
            raw.FPDFPage_RemoveAnnot(sheet.page, index)
    return redacted


def _is_dark(highlight: Any) -> bool:
    """Whether a highlight blacks its words out."""
    colour = [ctypes.c_uint(255) for _ in "rgba"]
    if not raw.FPDFAnnot_GetColor(highlight, raw.FPDFANNOT_COLORTYPE_Color, *colour):
        drawn = raw.FPDFAnnot_GetObject(highlight, 0)
        while drawn and raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_FORM:
            drawn = raw.FPDFFormObj_GetObject(drawn, 0)
        raw.FPDFPageObj_GetFillColor(drawn, *colour)
    return max(part.value for part in colour[:3]) < 64


def _complete(sheet: Sheet, annotation: Any, kind: int) -> None:
    """Give an annotation the appearance that viewers make up for it, where PDFium would draw nothing."""
    left, bottom, right, top = _rect(annotation)
    form, is_drawn = sheet.document.formenv, raw.FPDFAnnot_HasKey(annotation, b"AP")
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    start, end = raw.FS_POINTF(), raw.FS_POINTF()
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        sheet.struck += [sheet.displayed(*area) for area in _areas(annotation)]
    elif field in _BOXES or (not form and _value(annotation, "FT") == "Btn"):
        _read_box(sheet, annotation, field)
    elif field == raw.FPDF_FORMFIELD_LISTBOX:
        options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        chosen = [each for each in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, each)]
        labels = (_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, each) for each in chosen)
        sheet.choices.append((sheet.displayed(left, bottom, right, top), ", ".join(labels)))
    elif field in (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX):
        if not any(step in _string(raw.FPDFAnnot_GetAP, annotation, _NORMAL) for step in ("Tj", "TJ", "Do")):
            raw.FPDFAnnot_SetAP(annotation, _NORMAL, None)
            value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
            is_password = raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
            # This machine may have no font for the value.
            if max(value, default="") > "\xff" and not (is_password or RIGHT_TO_LEFT.search(value)):
                sheet.choices.append((sheet.displayed(left, bottom, right, top), " ".join(value.split())))
    elif is_drawn:
        return
    elif raw.FPDFAnnot_GetLine(annotation, start, end):
        _set_appearance(annotation, f"{start.x:f} {start.y:f} m {end.x:f} {end.y:f} l S")
    elif kind in _WRITTEN and not (kind == raw.FPDF_ANNOT_FREETEXT and form):
        key = {raw.FPDF_ANNOT_STAMP: "Name", raw.FPDF_ANNOT_WIDGET: "V"}.get(kind, "Contents")
        words = _value(annotation, key)
        longest = max(map(len, words.splitlines() or [""]))
        size = min(12, (top - bottom) / max(len(words.splitlines()), 1) / 1.2, 1.8 * (right - left) / (longest or 1))
        drawn = " T* ".join(f"<{line.encode('ascii', 'replace').hex()}> Tj" for line in words.splitlines())
        _set_appearance(annotation, f"BT /F {size:f} Tf {1.2 * size:f} TL {left + 1:f} {top - size:f} Td {drawn} ET")
        if not words.isascii():
            sheet.choices.append((sheet.displayed(left, bottom, right, top), " ".join(words.split())))


def _read_box(sheet: Sheet, annotation: Any, field: int) -> None:
    left, bottom, right, top = _rect(annotation)
    state = _value(annotation, "AS")
    if not state and field != raw.FPDF_FORMFIELD_RADIOBUTTON:
        state = _value(annotation, "V")
    is_ticked = state not in ("", "Off")
    sheet.choices.append((sheet.displayed(left, bottom, right, top), TICKED if is_ticked else UNTICKED))
    if not raw.FPDFAnnot_HasKey(annotation, b"AP") or (is_ticked and not _value(annotation, "AS")):
        cross = f"{left:f} {bottom:f} m {right:f} {top:f} l {left:f} {top:f} m {right:f} {bottom:f} l"
        frame = f"{left + 0.5:f} {bottom + 0.5:f} {right - left - 1:f} {top - bottom - 1:f} re"
        _set_appearance(annotation, f"{frame} {cross * is_ticked} S")
        # The form's filler draws its own for a form that asks for that, and calls the ticked state this.
        raw.FPDFAnnot_SetStringValue(annotation, b"AS", _wide("Yes" if is_ticked else "Off"))


def _merge_annotations(sheet: Sheet, number: int) -> None:
    """Add the annotations to the page as one object.

    Flattening loses what a page inherits, such as its fonts, so only that object is taken from the flattened page.
    """
    page, form = sheet.page, sheet.document.formenv
    if form:
        raw.FORM_OnAfterLoadPage(page, form)
        raw.FORM_OnBeforeClosePage(page, form)
    sheet.draw(8, flags=raw.FPDF_ANNOT)  # This makes the appearances that are still missing.
    bounds = page.get_bbox()
    page.set_mediabox(*bounds)
    page.set_cropbox(*bounds)
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return
    with closing(_load(sheet.document, number)) as flat:
        last = raw.FPDFPage_GetObject(flat, raw.FPDFPage_CountObjects(flat) - 1)
        if raw.FPDFPageObj_GetType(last) == raw.FPDF_PAGEOBJ_FORM and raw.FPDFPage_RemoveObject(flat, last):
            raw.FPDFPage_InsertObject(page, last)
        else:
            sheet.omissions.add("form fields or stamps")


def _areas(annotation: Any) -> list[Rect]:
    """What an annotation covers: each line of the text that it marks, or else its rectangle."""
    areas, quad = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            areas.append((min(xs), min(ys), max(xs), max(ys)))
    return areas or [_rect(annotation)]


def _rect(annotation: Any) -> Rect:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
    return (left, bottom, right, top) if math.isfinite(left + bottom + right + top) else (0, 0, 0, 0)


def _value(annotation: Any, key: str) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key.encode())


def _string(function: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(max(function(*arguments, None, 0), 2))
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").replace("\0", "")


def _wide(text: str) -> Any:
    return ctypes.cast(ctypes.create_string_buffer(f"{text}\0".encode("utf-16-le")), raw.FPDF_WIDESTRING)


def _set_appearance(annotation: Any, content: str) -> None:
    raw.FPDFAnnot_SetAP(annotation, _NORMAL, _wide(content))
