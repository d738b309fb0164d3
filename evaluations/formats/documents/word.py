"""The text of a DOCX file.

It is read from the XML, because python-docx skips footnotes and text boxes and refuses strict OOXML. Matching
elements by local name covers both dialects.
"""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.archives import ZipFile, open_zip

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_MARKS = {"footnote": "", "endnote": "e"}
# Formatting, tracked deletions, and the second copy of a text box that is kept for old versions of Word.
_UNSEEN = {"pPr", "rPr", "del", "moveFrom", "Fallback"}
_DAMAGED = "The file is damaged or is not a Word document."


def read_word(path: Path) -> str:
    """Headers, the body, footers, then footnotes and endnotes. Tracked changes are read as accepted."""
    try:
        with open_zip(path, "") as archive:
            body = _parts(archive, r"document\d*")
            if not body:
                raise Invalid(_DAMAGED)
            parts = _parts(archive, r"header\d*") + body + _parts(archive, r"footer\d*|footnotes|endnotes")
        texts = dict.fromkeys(_text(part).strip("\n") for part in parts)
    except (ElementTree.ParseError, LookupError, RecursionError):
        raise Invalid(_DAMAGED) from None
    except Invalid as error:
        # The cause of damage can quote the file's own entries.
        raise Invalid("The document is past the limits on size." if limits.is_exceeded(error) else _DAMAGED) from None
    return "\n\n".join(text for text in texts if text.strip())


def _parts(archive: ZipFile, pattern: str) -> list[Element]:
    entries = [entry for entry in archive.infolist() if re.fullmatch(rf"word/({pattern})\.xml", entry.filename)]
    if sum(entry.file_size for entry in entries) > limits.DOCUMENT_BYTES:
        raise Invalid(f"The text is larger than the limit of {limits.DOCUMENT_BYTES:,} bytes.")
    entries.sort(key=lambda entry: ("notes" in entry.filename, "endnotes" in entry.filename, entry.filename))
    return [ElementTree.fromstring(archive.read(entry)) for entry in entries]


def _text(element: Element) -> str:
    kind = _local(element.tag)
    if kind in _UNSEEN:
        return ""
    if kind == "t":
        return element.text or ""
    if kind in _CHARACTERS:
        return _CHARACTERS[kind]
    if kind in ("footnoteReference", "endnoteReference"):
        return _mark(element)
    inner = "".join(map(_text, element))
    match kind:
        case "p":
            is_listed = element.find("{*}pPr/{*}numPr") is not None
            return f"• {inner}\n" if is_listed and inner else f"{inner}\n"
        case "tc":
            return inner.strip("\n").replace("\n", " ") + "\t"
        case "tr":
            return inner.removesuffix("\t") + "\n"
        case "txbxContent":
            return f"\n{inner}"
        case "footnote" | "endnote":
            return f"{_mark(element)} {inner.strip()}\n" if inner.strip() else ""
    return inner


def _mark(element: Element) -> str:
    number = next((value for name, value in element.attrib.items() if _local(name) == "id"), "")
    return f"[{_NOTE_MARKS[_local(element.tag).removesuffix('Reference')]}{number}]"


def _local(name: str) -> str:
    return name.rpartition("}")[2]
