"""The words of a paragraph as Word shows them, with its tracked changes accepted."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from evaluations.formats.documents.notation import STRUCK_START, TICKED, UNTICKED, struck
from evaluations.formats.documents.structure import Kind
from evaluations.formats.documents.word.drawings import chosen_form, drawn_parts
from evaluations.formats.documents.word.equations import Equations
from evaluations.formats.documents.word.package import Tree, attribute, is_on, number, value
from evaluations.formats.documents.word.sheet import Run
from evaluations.formats.documents.word.styles import Layout, Look, Styles
from evaluations.formats.documents.word.symbols import UNKNOWN, read_symbols

BLACKED_OUT = "[blacked out]"
TREE = Tree()
_UNFILLED = "[not filled in: "
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_MARKS = {"footnote": "", "endnote": "e"}
# These only enclose content.
_WRAPPERS = {"body", "sdtContent", "customXml", "smartTag", "hyperlink", "fldSimple", "ins", "moveTo", "dir", "bdo"}
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(0x[0-9a-f]{1,4}|[1-9]\d{0,4})\b(?:.*\\f\s*"([^"]*)")?', re.IGNORECASE)
_BUTTON_FIELD = re.compile(r"\s*(?:MACRO|GOTO)BUTTON\s+\S+\s(.*)", re.IGNORECASE)
# Fields that Word draws from their instruction, with no result in the file.
_DRAWN_FIELDS = {"EQ": "equation", **dict.fromkeys(("LISTNUM", "AUTONUM", "AUTONUMLGL", "AUTONUMOUT"), "number")}


@dataclass
class Words:
    """What a paragraph holds."""

    layout: Layout
    runs: list[Run] = field(default_factory=list)
    text_boxes: list[Element] = field(default_factory=list)


@dataclass
class _Field:
    instruction: str = ""
    # Past its instruction, and showing its result.
    is_showing: bool = False
    # A box or a list, whose value is written in place of its result.
    is_written: bool = False


class RunReader:
    """Reads paragraphs in order, since fields and content controls reach over several."""

    def __init__(self, styles: Styles) -> None:
        self.styles = styles
        # What the text lacks, by its name in the singular.
        self.left_out: Counter[str] = Counter()
        # The mark of each note that the text refers to, by its kind and id, in order.
        self.notes: dict[str, dict[str, str]] = {kind: {} for kind in _NOTE_MARKS}
        self.has_words = False
        self.table_style = ""
        # Whether white text may stand on a colour that is not looked up: in a table or a shape, or on a tinted page.
        self.has_backdrop = False
        self._note_counts: Counter[str] = Counter()
        self._fields: list[_Field] = []
        self._control = Element("sdtPr")

    def contents(self, xml: Tree, parent: Element) -> Iterator[Element]:
        """An element's children, without their wrappers or what was deleted. The caller reads each from `xml`."""
        outer = self._control
        for child in xml.children(parent):
            if child.tag == "sdtPr":
                self._control = xml.whole(child)
            elif child.tag == "sdt" or child.tag in _WRAPPERS:
                yield from self.contents(xml, child)
            elif child.tag in ("del", "moveFrom"):
                if xml.whole(child).find(".//r") is not None and child.tag == "del":
                    self.left_out["tracked deletion"] += 1
            else:
                yield child
        self._control = outer

    def read(self, paragraph: Element) -> Words:
        words = Words(self.styles.layout(paragraph.find("pPr")))
        self._read_into(words, paragraph)
        return words

    def end_part(self) -> None:
        """Forget fields that were never closed, which would hide the next part."""
        self._fields.clear()

    def _read_into(self, words: Words, parent: Element) -> None:
        for child in self.contents(TREE, parent):
            if child.tag == "r":
                self._read_run(words, child, self._look(child, words.layout))
            elif child.tag == "AlternateContent":
                self._read_into(words, chosen_form(child))
            elif child.tag in ("oMath", "oMathPara") and self._is_showing():
                text = Equations(lambda run: self._equation_run(run, words.layout)).write(child)
                follows_digit = text[:1].isdecimal() and words.runs and words.runs[-1].text[-1].isdecimal()
                self._add(words, f" {text}" if follows_digit else text, Look())

    def _look(self, run: Element, layout: Layout) -> Look:
        # A run of an equation has the equation's properties first.
        return self.styles.look(next(reversed(run.findall("rPr")), None), layout, self.table_style)

    def _equation_run(self, run: Element, layout: Layout) -> str:
        if run.find("del") is not None:
            return ""
        inner = next(run.iterfind("ins"), run)
        look = self._look(inner, layout)
        text = "" if look.hidden else read_symbols("".join(each.text or "" for each in inner.iter("t")), look.font)
        return struck(text) if look.struck or look.struck_twice else text

    def _is_showing(self) -> bool:
        return all(each.is_showing and not each.is_written for each in self._fields)

    def _read_run(self, words: Words, run: Element, look: Look) -> None:
        for child in run:
            if child.tag == "fldChar":
                self._follow_field(words, child, look)
            elif child.tag == "instrText" and self._fields:
                self._fields[-1].instruction = (self._fields[-1].instruction + (child.text or ""))[:1_000]
            elif child.tag != "rPr" and not look.hidden and self._is_showing():
                self._read_content(words, child, look)

    def _read_content(self, words: Words, content: Element, look: Look) -> None:
        match content.tag:
            case "t":
                self._add_characters(words, content.text or "", look)
            case "sym" | "symEx":
                code = attribute(content, "char")
                character = _character(int(code, 16) if re.fullmatch("[0-9A-Fa-f]{1,6}", code) else 0)
                self._add_characters(words, character, look._replace(font=attribute(content, "font", look.font)))
            case "footnoteReference" | "endnoteReference":
                self._add(words, self._note_mark(content), look._replace(shift="", position=0))
            case "AlternateContent":
                self._read_run(words, chosen_form(content), look)
            case "ruby":
                for base in content.iterfind("rubyBase"):
                    self._read_into(words, base)
                if reading := "".join(each.text or "" for each in content.iterfind("rt//t")):
                    self._add(words, f"({reading})", look)
            case "drawing" | "pict" | "object" | "contentPart":
                self._read_drawing(words, content)
            case tag if tag in _CHARACTERS:
                self._add(words, _CHARACTERS[tag], look)

    def _read_drawing(self, words: Words, drawing: Element) -> None:
        parts = list(drawn_parts(drawing))
        names = [part for part in parts if isinstance(part, str)]
        self.left_out.update(names)
        # A shape is most often a line or a frame, which has no place among the words.
        words.runs += (Run(f"[{name}]") for name in dict.fromkeys(names) if name != "shape")
        for part in parts:
            if not isinstance(part, str) and part.tag == "textpath":
                self._add(words, f"[written across the page: {part.get('string')}]", Look())
            elif not isinstance(part, str):
                words.text_boxes.append(part)

    def _note_mark(self, reference: Element) -> str:
        """Number a note by its place, as Word does. Its id is in no order."""
        kind, note = reference.tag.removesuffix("Reference"), attribute(reference, "id")
        if attribute(reference, "customMarkFollows") in ("1", "true", "on"):
            self.notes[kind][note] = ""
        elif note not in self.notes[kind]:
            self._note_counts[kind] += 1
            self.notes[kind][note] = f"[{_NOTE_MARKS[kind]}{self._note_counts[kind]}]"
        return self.notes[kind][note]

    def _follow_field(self, words: Words, mark: Element, look: Look) -> None:
        step = attribute(mark, "fldCharType")
        if step == "begin":
            chosen = _form_value(mark)
            if chosen and not look.hidden and self._is_showing():
                self._add(words, chosen, look)
            self._fields.append(_Field(is_written=bool(chosen)))
        elif step == "separate" and self._fields:
            self._fields[-1].is_showing = True
        elif self._fields:
            ended = self._fields.pop()
            if not (ended.is_showing or look.hidden) and self._is_showing():
                self._draw_field(words, ended.instruction, look)

    def _draw_field(self, words: Words, instruction: str, look: Look) -> None:
        if symbol := _SYMBOL_FIELD.match(instruction):
            self._add_characters(words, _character(int(symbol[1], 0)), look._replace(font=symbol[2] or look.font))
        elif button := _BUTTON_FIELD.match(instruction):
            self._add(words, button[1].strip(), look)
        elif name := _DRAWN_FIELDS.get(instruction.strip().partition(" ")[0].upper()):
            self.left_out[name] += 1
            words.runs.append(Run(f"[{name}]"))

    def _add_characters(self, words: Words, text: str, look: Look) -> None:
        if (box := self._control.find("checkbox")) is not None and len(text.strip()) == 1:
            # Any two characters may stand for a box's two states.
            shown = TICKED if is_on(box.find("checked")) else UNTICKED
        else:
            shown = read_symbols(text, look.font)
            if unknown := shown.count(UNKNOWN) - text.count(UNKNOWN):
                self.left_out["symbol"] += unknown
        self._add(words, shown, look)

    def _add(self, words: Words, text: str, look: Look) -> None:
        last = words.runs[-1] if words.runs else Run(" ")
        if look.is_blacked_out:
            words.runs += [Run(BLACKED_OUT)] if text and last.text != BLACKED_OUT else []
        elif look.is_white_on_white and not self.has_backdrop and text.strip():
            self.left_out["white text"] += 1
            words.runs.append(Run(" "))
        elif text:
            self.has_words = self.has_words or not text.isspace()
            kinds = {Kind.STRONG: look.bold, Kind.EMPHASIS: look.italic, Kind.UNDERLINED: look.underlined}
            remark = STRUCK_START if look.struck or look.struck_twice else ""
            remark = _UNFILLED if is_on(self._control.find("showingPlcHdr")) else remark
            words.runs.append(Run(text, tuple(filter(kinds.get, kinds)), _shift(text, look, last), remark))


def _shift(text: str, look: Look, last: Run) -> str:
    """A run's shift. Digits that were moved off the line by hand, right after a word, count as shifted too."""
    if not look.shift and abs(look.position) >= 4 and last.text[-1].isalnum() and re.fullmatch(r"[-−]?\d{1,2}", text):
        return "superscript" if look.position > 0 else "subscript"
    return look.shift


def _form_value(mark: Element) -> str:
    """What an old form's box or drop-down list shows."""
    if (box := mark.find("ffData/checkBox")) is not None:
        return TICKED if is_on(next(box.iterfind("checked"), box.find("default"))) else UNTICKED
    if (choices := mark.find("ffData/ddList")) is not None:
        entries = dict(enumerate(map(attribute, choices.iterfind("listEntry"))))
        return entries.get(number(value(choices, "result") or value(choices, "default")), "")
    return ""


def _character(code: int) -> str:
    return chr(code) if 0x20 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\uf000"
