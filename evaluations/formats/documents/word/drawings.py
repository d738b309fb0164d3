"""What a drawing holds: text boxes, which are read, and all else, which is only named."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from evaluations.formats.documents.word.package import attribute

_NAMES = {
    **dict.fromkeys(("pic", "imagedata", "blip"), "picture"),
    "chart": "chart",
    "relIds": "diagram",
    "contentPart": "handwritten note",
}
_SHAPES = ("wsp", "shape", "rect", "roundrect", "oval", "line", "polyline", "curve", "arc")
# The extensions whose content is understood here. For any other, a file offers an older form as well.
_UNDERSTOOD = {"wps", "wpg", "wpc", "wp14", "w14", "w15", "w16se", "a14"}
_INVISIBLE = re.compile(r"visibility:\s*hidden")


def chosen_form(alternatives: Element) -> Element:
    """One of the forms in which a file offers the same content, so that it is read once."""
    forms = [each for each in alternatives if _UNDERSTOOD.issuperset(each.get("Requires", "").split())]
    return next(iter([*forms, *alternatives]), Element("Fallback"))


def drawn_parts(drawing: Element) -> Iterator[Element | str]:
    """The content of each text box, each shape that is made of words, and the name of every other part."""
    properties = [drawing.find(path) for path in ("docPr", "cNvPr", "nvPicPr/cNvPr")]
    if _INVISIBLE.search(drawing.get("style", "")) or any(
        attribute(it, "hidden") in ("1", "true") for it in properties
    ):
        return
    if drawing.tag == "txbxContent" or (drawing.tag == "textpath" and drawing.get("string")):
        yield drawing
    elif drawing.find("control") is not None:
        yield "form control"
    elif (embedded := drawing.find("OLEObject")) is not None or drawing.tag == "object":
        yield "equation" if attribute(embedded, "ProgID").startswith("Equation") else "embedded object"
    elif drawing.tag in _NAMES:
        yield _NAMES[drawing.tag]
    elif drawing.tag != "shapetype":
        inner = chosen_form(drawing) if drawing.tag == "AlternateContent" else drawing
        parts = [part for each in inner for part in drawn_parts(each)]
        yield from parts or (["shape"] if drawing.tag in _SHAPES and not attribute(drawing, "hr") else [])
