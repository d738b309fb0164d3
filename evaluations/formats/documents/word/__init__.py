"""A DOCX file as the text that Word shows, with its structure and the names of what a text cannot hold.

It is read from the XML as that goes by. python-docx skips notes and text boxes, and mammoth drops equations and
clause numbers and keeps hidden text.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.archives import open_zip
from evaluations.formats.documents.extraction import Extraction
from evaluations.formats.documents.structure import Kind
from evaluations.formats.documents.word.blocks import BlockWriter
from evaluations.formats.documents.word.numbering import Numbering
from evaluations.formats.documents.word.package import Package, attribute, is_on
from evaluations.formats.documents.word.runs import TREE, RunReader
from evaluations.formats.documents.word.sheet import Sheet
from evaluations.formats.documents.word.styles import Styles

_DAMAGED = "The file is damaged or is not a Word document."
_UNCOUNTED = {"white text": "white text on a white page", "tracked deletion": "words that tracked changes delete"}


def read_word(path: Path) -> Extraction:
    """Headers, the body, footers, then footnotes and endnotes. Tracked changes are read as accepted."""
    try:
        with open_zip(path, "") as archive:
            return _Document(Package(archive)).read()
    except (ParseError, LookupError, RecursionError):
        raise Invalid(_DAMAGED) from None
    except Invalid as error:
        # The cause of damage can quote the file's own entries.
        raise Invalid("The document is past the limits on size." if limits.is_exceeded(error) else _DAMAGED) from None


class _Document:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._runs = RunReader(Styles(package.read("styles")))
        self._blocks = BlockWriter(self._runs, Numbering(package.read("numbering")))

    def read(self) -> Extraction:
        body, whole = self._read_part(self._package.main), Sheet()
        if self._runs.left_out["picture"] and not self._runs.has_words:
            return Extraction(failure="The document has only pictures; save it as a PDF, whose scans can be read.")
        for header in self._read_margins("header"):
            whole.add_sheet(header, Kind.ASIDE)
        whole.add_sheet(body)
        for each in (*self._read_margins("footer"), self._read_notes("footnote"), self._read_notes("endnote")):
            whole.add_sheet(each, Kind.ASIDE)
        self._runs.left_out["comment"] = len(self._package.read("comments"))
        if not self._runs.has_words:
            return Extraction()
        return Extraction(whole.text, structure=whole.structure, omissions=tuple(_phrases(+self._runs.left_out)))

    def _new_sheet(self) -> Sheet:
        self._runs.end_part()
        self._blocks.sheet = Sheet()
        return self._blocks.sheet

    def _read_part(self, name: str) -> Sheet:
        sheet = self._new_sheet()
        with self._package.stream(name) as xml:
            self._blocks.write(xml, xml.root)
        return sheet

    def _read_margins(self, kind: str) -> Iterator[Sheet]:
        """Each different header or footer that a page shows, unless it is only a page's number."""
        related, seen = self._package.related, set()
        names = [related[each][1] for each in self._shown_margins(kind) if each in related]
        for name in dict.fromkeys(names if related else self._package.named(rf"{kind}\d*")):
            sheet = self._read_part(name)
            if sheet.text not in seen and not sheet.text.strip().isdecimal():
                seen.add(sheet.text)
                yield sheet

    def _shown_margins(self, kind: str) -> Iterator[str]:
        """Word keeps a first page's and an even page's when they are switched off. A section inherits the last's."""
        has_even = is_on(self._package.read("settings").find("evenAndOddHeaders"))
        in_force: dict[str, str] = {}
        for section in list(self._blocks.sections):
            for each in section.iterfind(f"{kind}Reference"):
                in_force[attribute(each, "type", "default")] = attribute(each, "id")
            shown = {"first": is_on(section.find("titlePg")), "default": True, "even": has_even}
            yield from (in_force[pages] for pages in shown if shown[pages] and pages in in_force)

    def _read_notes(self, kind: str) -> Sheet:
        """The notes that the text refers to. One whose mark is hidden or deleted stays out."""
        sheet, marks = self._new_sheet(), self._runs.notes[kind]
        notes = {attribute(each, "id"): each for each in (self._package.read(f"{kind}s") if marks else ())}
        for note, mark in list(marks.items()):
            self._blocks.write(TREE, notes.get(note, Element(kind)), mark=mark)
        return sheet


def _phrases(left_out: Counter[str]) -> Iterator[str]:
    for name, count in left_out.items():
        yield _UNCOUNTED.get(name) or f"{count:,} {name}{'s' * (count > 1)}"
