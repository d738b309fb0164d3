"""Paragraphs, lists and tables, written to a sheet.

A paragraph is a line. So is a table's row, with a tab after each column but the last.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from evaluations.formats.documents.notation import struck
from evaluations.formats.documents.structure import Kind
from evaluations.formats.documents.word.drawings import chosen_form
from evaluations.formats.documents.word.numbering import Label, Numbering
from evaluations.formats.documents.word.package import Tree, attribute, is_on, number, value
from evaluations.formats.documents.word.runs import TREE, RunReader, Words
from evaluations.formats.documents.word.sheet import Extent, Run, Sheet

# Word's own limit is 63.
_MOST_COLUMNS = 100
_MOST_ROWS_MERGED = 65_534


@dataclass
class _Flow:
    """Blocks that follow each other: in the body, a note, a text box or a cell."""

    start: int
    is_in_cell: bool
    # Words that run on into the next paragraph: a note's mark, or those before a deleted paragraph mark.
    carried: list[Run] = field(default_factory=list)
    open_list: Extent | None = None


class BlockWriter:
    def __init__(self, runs: RunReader, numbering: Numbering) -> None:
        self._runs, self._numbering = runs, numbering
        self.sheet = Sheet()
        # The properties of each section that has gone by.
        self.sections: list[Element] = []

    def write(self, xml: Tree, parent: Element, *, mark: str = "", is_in_cell: bool = False) -> None:
        """Write the blocks within an element, the first after `mark`."""
        flow = _Flow(self.sheet.length, is_in_cell, [Run(f"{mark} ")] if mark else [])
        self._write_blocks(xml, parent, flow)
        self._write_carried(flow)

    def _write_blocks(self, xml: Tree, parent: Element, flow: _Flow) -> None:
        for block in self._runs.contents(xml, parent):
            if block.tag == "tbl":
                self._write_carried(flow)
                self._write_table(xml, block, flow)
                continue
            match xml.whole(block).tag:
                case "p":
                    self._write_paragraph(block, flow)
                case "oMath" | "oMathPara":
                    paragraph = Element("p")
                    paragraph.append(block)
                    self._write_paragraph(paragraph, flow)
                case "AlternateContent":
                    self._write_blocks(TREE, chosen_form(block), flow)
                case "sectPr":
                    self.sections.append(block)
                case "background":
                    self._runs.has_backdrop = attribute(block, "color").lower() != "ffffff"
                case "altChunk":
                    self._runs.left_out["embedded document"] += 1

    def _write_carried(self, flow: _Flow) -> None:
        if flow.carried:
            self._write_paragraph(Element("p"), flow)

    def _write_paragraph(self, paragraph: Element, flow: _Flow) -> None:
        words, ended = self._runs.read(paragraph), paragraph.findall("pPr/sectPr")
        self.sections += ended
        if flow.carried and flow.carried[-1].text.endswith(" ") and words.runs:
            words.runs[0] = words.runs[0]._replace(text=words.runs[0].text.lstrip(" "))
        words.runs, flow.carried = flow.carried + words.runs, []
        is_blank = not any(run.text.strip() for run in words.runs)
        mark = self._runs.styles.look(paragraph.find("pPr/rPr"), words.layout, self._runs.table_style)
        if any(paragraph.find(f"pPr/rPr/{change}") is not None for change in ("del", "moveFrom")):
            flow.carried = words.runs
        elif not (is_blank and (mark.hidden or ended)):
            if (label := self._numbering.count(words.layout)) or not is_blank:
                self._write_words(words, label, mark.struck or mark.struck_twice, flow)
            elif self.sheet.length > flow.start and not (flow.is_in_cell or words.text_boxes):
                self.sheet.write("\n")
        for box in words.text_boxes:
            self._start_block(flow)
            with self.sheet.within(Kind.ASIDE), self._on_backdrop(""):
                self.write(TREE, box, is_in_cell=flow.is_in_cell)

    def _write_words(self, words: Words, label: Label | None, is_label_struck: bool, flow: _Flow) -> None:
        sheet, layout, open_list = self.sheet, words.layout, flow.open_list
        self._start_block(flow)
        before = f"{struck(label.text) if is_label_struck else label.text} " if label else ""
        if label is None or layout.heading:
            with sheet.within(Kind.HEADING if layout.heading else Kind.PARAGRAPH, level=layout.heading, rtl=layout.rtl):
                sheet.write_runs([Run(before), *words.runs], on_one_line=flow.is_in_cell)
        else:
            flow.open_list = open_list or sheet.begin(Kind.LIST)
            with sheet.within(Kind.ITEM, level=label.level if label.level > 1 else 0, rtl=layout.rtl):
                with sheet.within(Kind.LABEL):
                    sheet.write(before)
                with sheet.within(Kind.PARAGRAPH):
                    sheet.write_runs(words.runs, on_one_line=flow.is_in_cell)
            flow.open_list.end = sheet.length
        if not flow.is_in_cell:
            sheet.write("\n")

    def _start_block(self, flow: _Flow) -> None:
        flow.open_list = None
        if flow.is_in_cell and self.sheet.length > flow.start:
            self.sheet.write(" ")

    @contextmanager
    def _on_backdrop(self, table_style: str) -> Iterator[None]:
        runs = self._runs
        outer = runs.table_style, runs.has_backdrop
        runs.table_style, runs.has_backdrop = table_style, True
        yield
        runs.table_style, runs.has_backdrop = outer

    def _write_table(self, xml: Tree, table: Element, flow: _Flow) -> None:
        self._start_block(flow)
        # The cell that each column's next may be merged into.
        above: dict[int, Extent] = {}
        with self.sheet.within(Kind.TABLE) as extent, self._on_backdrop(""):
            for part in map(xml.whole, self._runs.contents(xml, table)):
                if part.tag == "tblPr":
                    self._runs.table_style = value(part, "tblStyle")
                    extent.details = {"rtl": 1} if is_on(part.find("bidiVisual")) else {}
                elif part.tag == "tr" and part.find("trPr/del") is not None:
                    self._runs.left_out["tracked deletion"] += 1
                elif part.tag == "tr" and not is_on(part.find("trPr/hidden")):
                    with self.sheet.within(Kind.ROW):
                        above = self._write_row(part, above, is_nested=flow.is_in_cell)

    def _write_row(self, row: Element, above: dict[int, Extent], *, is_nested: bool) -> dict[int, Extent]:
        """Write a row, and give its cells by column. A merged cell's words stand in the first of its places."""
        sheet, cells = self.sheet, dict[int, Extent]()
        after_cell, after_row = (" | ", " ; ") if is_nested else ("\t", "\n")
        kind = Kind.HEADER_CELL if is_on(row.find("trPr/tblHeader")) else Kind.CELL

        def end_cell(width: int) -> None:
            with sheet.within(Kind.SYNTAX):
                for _ in range(width):
                    sheet.write(after_cell)

        if column := _columns(row, "trPr/gridBefore", 0):
            with sheet.within(kind, columns=column):
                end_cell(column)
        for cell in self._runs.contents(TREE, row):
            if cell.tag != "tc" or cell.find("tcPr/cellDel") is not None:
                continue
            width = _columns(cell, "tcPr/gridSpan", 1)
            upper = above.get(column) if _is_merged_upwards(cell) else None
            if upper and upper.details.get("rows", 1) < _MOST_ROWS_MERGED:
                cells[column] = upper
                upper.details["rows"] = upper.details.get("rows", 1) + 1
                end_cell(width)
            else:
                with sheet.within(kind, columns=width if width > 1 else 0) as cells[column]:
                    self.write(TREE, cell, is_in_cell=True)
                    end_cell(width)
            column += width
        if column:
            sheet.replace_last(after_row)
        return cells


def _columns(parent: Element, path: str, least: int) -> int:
    return min(max(number(value(parent, path)), least), _MOST_COLUMNS)


def _is_merged_upwards(cell: Element) -> bool:
    found = cell.find("tcPr/vMerge")
    return found is not None and attribute(found) != "restart"
