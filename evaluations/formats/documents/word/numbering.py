"""The automatic numbers of clauses and lists, which the file does not hold but Word works out."""

import re
from collections import defaultdict
from string import ascii_lowercase
from typing import NamedTuple
from xml.etree.ElementTree import Element

from evaluations.formats.documents.notation import TICKED, UNTICKED
from evaluations.formats.documents.word.package import attribute, is_on, number, value
from evaluations.formats.documents.word.styles import Layout, Look, run_settings
from evaluations.formats.documents.word.symbols import read_symbols

_LEVELS = 9
# Bullets that say something. Any other is written as •.
_SIGNS = re.compile(rf"[{TICKED}{UNTICKED}☑□✓✔✗✘+\-–]|\w\w.*")
_ALPHABETS = {
    "lowerLetter": ascii_lowercase,
    "upperLetter": ascii_lowercase.upper(),
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "chicago": "*†‡§",
}
# Past the end of one of these, and for any other format, the number is written in digits.
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "hebrew1": "אבגדהוזחטי",
    "ganada": "가나다라마바사아자차카타파하",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテト",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
}
_COUNTED_IN_CHINESE = ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand")
_ROMAN = (("m", 1000), ("cm", 900), ("d", 500), ("cd", 400), ("c", 100), ("xc", 90), ("l", 50), ("xl", 40))
_ROMAN_UNITS = (("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))


class Label(NamedTuple):
    text: str
    # From 1.
    level: int


class Numbering:
    """Counts paragraphs as they go by. Lists with one definition share their count, unless one says to start again."""

    def __init__(self, part: Element) -> None:
        definitions = {attribute(each, "abstractNumId"): each for each in part.iterfind("abstractNum")}
        of_styles = {value(each, "styleLink"): each for each in definitions.values() if value(each, "styleLink")}
        self._lists: dict[str, tuple[Element, dict[int, Element]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)
        for each in part.iterfind("num"):
            list_id, definition = attribute(each, "numId"), definitions.get(value(each, "abstractNumId"), each)
            definition = of_styles.get(value(definition, "numStyleLink"), definition)
            levels = [*definition.iterfind("lvl"), *each.iterfind("lvlOverride/lvl")]
            self._lists[list_id] = definition, {number(attribute(level, "ilvl")): level for level in levels}
            for change in each.iterfind("lvlOverride"):
                if start := value(change, "startOverride"):
                    self._restarts[list_id, number(attribute(change, "ilvl"))] = number(start)

    def count(self, layout: Layout) -> Label | None:
        """Count a paragraph, and give its number or bullet if it has one."""
        if layout.list_id in ("", "0"):
            return None
        definition, levels = self._lists.get(layout.list_id, (None, {}))
        of_style = (depth for depth, each in levels.items() if layout.style and value(each, "pStyle") == layout.style)
        depth = next(of_style, 0) if layout.list_level is None else layout.list_level
        if definition is None or depth not in levels or not 0 <= depth < _LEVELS:
            return Label("•", 1)
        counts = self._counts[definition]
        starts = {each: number(value(level, "start")) for each, level in levels.items()}
        counts[depth] = counts[depth] + 1 if depth in counts else starts[depth]
        for each in range(depth + 1):
            counts[each] = self._restarts.pop((layout.list_id, each), counts.get(each, starts.get(each, 1)))
        for deeper, level in levels.items():
            if deeper > depth and depth < number(value(level, "lvlRestart"), _LEVELS):
                counts.pop(deeper, None)
        text = _label_text(levels, depth, starts | counts).strip()
        return Label(text, depth + 1) if text else None


def _label_text(levels: dict[int, Element], depth: int, counts: dict[int, int]) -> str:
    level = levels[depth]
    pattern, look = value(level, "lvlText")[:200], Look(**run_settings(level.find("rPr")))
    if look.hidden:
        return ""
    if _format(level) == "bullet":
        sign = read_symbols(pattern, look.font)
        return sign if _SIGNS.fullmatch(sign) or not sign.strip() else "•"

    def written(place: re.Match[str]) -> str:
        each = int(place[1]) - 1
        form = _format(levels[each]) if each in levels else "none"
        is_legal = is_on(level.find("isLgl")) and form not in ("none", "decimalZero")
        return write_number(counts.get(each, 1), "decimal" if is_legal else form)

    return re.sub("%([1-9])", written, pattern)


def _format(level: Element) -> str:
    return value(level, ".//numFmt", "decimal")


def write_number(count: int, form: str) -> str:
    """A number in one of Word's formats, such as "lowerRoman"."""
    if form in ("none", "bullet"):
        return ""
    if not 0 < count < 4_000:
        return str(count)
    if letters := _ALPHABETS.get(form):
        rounds, place = divmod(count - 1, len(letters))
        return letters[place] * (rounds + 1)
    if count <= len(_SERIES.get(form, "")):
        return _SERIES[form][count - 1]
    if form in _COUNTED_IN_CHINESE and count < 100:
        tens, units = divmod(count, 10)
        return "".join(("  二三四五六七八九"[tens], "十" * bool(tens), " 一二三四五六七八九"[units])).strip()
    if form in ("lowerRoman", "upperRoman"):
        return _roman(count).upper() if form == "upperRoman" else _roman(count)
    if form in ("ordinal", "ordinalText"):
        return f"{count}{'th' if count % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(count % 10, 'th')}"
    return f"{count:02}" if form == "decimalZero" else str(count)


def _roman(count: int) -> str:
    written = ""
    for letters, worth in (*_ROMAN, *_ROMAN_UNITS):
        times, count = divmod(count, worth)
        written += letters * times
    return written
