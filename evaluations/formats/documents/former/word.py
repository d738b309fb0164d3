"""The text of a DOCX file as release 0.1.0 read it.

It is read from the XML, because python-docx skips footnotes and text boxes and refuses strict OOXML. Matching
elements by local name covers both dialects.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.archives import ZipFile, open_zip
from evaluations.formats.documents.extraction import TOO_LONG

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_MARKS = {"footnote": "", "endnote": "e"}
# Formatting, tracked deletions, and the second copy of a text box that is kept for old versions of Word.
_UNSEEN = {"pPr", "rPr", "del", "moveFrom", "Fallback"}
_BLOCKS = {"p", "tc", "tr", "txbxContent", "footnote", "endnote"}
_DEPTH = 500
_DAMAGED = "The file is damaged or is not a Word document."


def read_word(path: Path) -> str:
    """Headers, the body, footers, then footnotes and endnotes. Tracked changes are read as accepted."""
    reader = _PartReader()
    try:
        with open_zip(path, "") as archive:
            body = _parts(archive, r"document\d*")
            if not body:
                raise Invalid(_DAMAGED)
            parts = _parts(archive, r"header\d*") + body + _parts(archive, r"footer\d*|footnotes|endnotes")
            if sum(archive.getinfo(part).file_size for part in parts) > limits.DOCUMENT_BYTES:
                raise Invalid(f"The text is larger than the limit of {limits.DOCUMENT_BYTES:,} bytes.")
            texts = dict.fromkeys(reader.read(archive, part).strip("\n") for part in parts)
    except (ElementTree.ParseError, LookupError):
        raise Invalid(_DAMAGED) from None
    except Invalid as error:
        # The cause of damage can quote the file's own entries.
        raise Invalid("The document is past the limits on size." if limits.is_exceeded(error) else _DAMAGED) from None
    return "\n\n".join(text for text in texts if text.strip())


def _parts(archive: ZipFile, pattern: str) -> list[str]:
    names = [name for name in archive.namelist() if re.fullmatch(rf"word/({pattern})\.xml", name)]
    return sorted(names, key=lambda name: ("notes" in name, "endnotes" in name, name))


@dataclass(slots=True)
class _Element:
    """An XML element that is open. `start` is the place of its first piece of text."""

    kind: str
    attributes: dict[str, str]
    start: int
    is_seen: bool
    is_listed: bool = False


class _PartReader:
    """Takes a part's text as its XML goes by, and builds no tree. It is the target of an `XMLParser`."""

    def __init__(self) -> None:
        self._open = [_Element("", {}, 0, is_seen=True)]
        self._pieces: list[str] = []
        self._length = 0

    def read(self, archive: ZipFile, part: str) -> str:
        self._pieces = []
        parser = ElementTree.XMLParser(target=self)
        with archive.open(part) as file:
            while piece := file.read(limits.MEGABYTE):
                parser.feed(piece)
        parser.close()
        return "".join(self._pieces)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        kind = _local(tag)
        if len(self._open) > _DEPTH:
            raise Invalid(_DAMAGED)
        if kind == "numPr" and [each.kind for each in self._open[-2:]] == ["p", "pPr"]:
            self._open[-2].is_listed = True
        self._open.append(_Element(kind, attributes, len(self._pieces), self._open[-1].is_seen and kind not in _UNSEEN))

    def data(self, text: str) -> None:
        if self._open[-1].kind == "t" and self._open[-1].is_seen:
            self._add(text)

    def end(self, tag: str) -> None:
        element = self._open.pop()
        if not element.is_seen:
            return
        if element.kind in _CHARACTERS:
            self._add(_CHARACTERS[element.kind])
        elif element.kind in ("footnoteReference", "endnoteReference"):
            self._add(_mark(element))
        elif element.kind in _BLOCKS:
            inner = "".join(self._pieces[element.start :])
            del self._pieces[element.start :]
            self._length -= len(inner)
            self._add(_block_text(element, inner))

    def _add(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)
        if self._length > limits.TEXT_LENGTH:
            raise Invalid(TOO_LONG)


def _block_text(element: _Element, inner: str) -> str:
    match element.kind:
        case "p":
            return f"• {inner}\n" if element.is_listed and inner else f"{inner}\n"
        case "tc":
            return inner.strip("\n").replace("\n", " ") + "\t"
        case "tr":
            return inner.removesuffix("\t") + "\n"
        case "txbxContent":
            return f"\n{inner}"
    return f"{_mark(element)} {inner.strip()}\n" if inner.strip() else ""


def _mark(element: _Element) -> str:
    number = next((value for name, value in element.attributes.items() if _local(name) == "id"), "")
    return f"[{_NOTE_MARKS[element.kind.removesuffix('Reference')]}{number}]"


def _local(name: str) -> str:
    return name.rpartition("}")[2]
