"""How a run or a paragraph looks, once its styles and its own formatting are put together."""

import re
from functools import cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from evaluations.formats.documents.word.package import attribute, is_on, number, value

Settings = dict[str, Any]

# Where two kinds of style both set one of these, they cancel out.
_TOGGLES = {"b": "bold", "i": "italic", "strike": "struck", "vanish": "hidden"}
_HEADING = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
_NO_FILL = ("", "auto", "ffffff", "none", "white")


class Look(NamedTuple):
    """A run's formatting, as far as it bears on meaning."""

    hidden: bool = False
    bold: bool = False
    italic: bool = False
    underlined: bool = False
    struck: bool = False
    struck_twice: bool = False
    # "superscript" or "subscript".
    shift: str = ""
    # How far it is moved up from the line, in half points.
    position: int = 0
    font: str = ""
    colour: str = ""
    fill: str = ""
    highlight: str = ""

    @property
    def is_white_on_white(self) -> bool:
        return self.colour == "ffffff" and self.fill in _NO_FILL and self.highlight in _NO_FILL

    @property
    def is_blacked_out(self) -> bool:
        """Text of no set colour turns white on a black fill, but not under a black highlight."""
        if self.highlight == "black":
            return self.colour in ("", "auto", "000000")
        return self.fill == self.colour == "000000" and self.highlight in ("", "none")


class Layout(NamedTuple):
    """A paragraph's formatting."""

    style: str = ""
    # From 1, or 0 for body text.
    heading: int = 0
    list_id: str = ""
    list_level: int | None = None
    rtl: bool = False
    fill: str = ""


class Styles:
    def __init__(self, part: Element) -> None:
        self._styles = {attribute(each, "styleId"): each for each in part.iterfind("style")}
        self._run_defaults = run_settings(part.find("docDefaults/rPrDefault/rPr"))
        self._paragraph_defaults = _paragraph_settings(part.find("docDefaults/pPrDefault/pPr"))
        usual = (
            name
            for name, each in self._styles.items()
            if attribute(each, "type") == "paragraph" and attribute(each, "default") in ("1", "true", "on")
        )
        self._usual = next(usual, "")
        self._inherited_look = cache(self._inherit_look)
        self._inherited_layout = cache(self._inherit_layout)

    def layout(self, properties: Element | None) -> Layout:
        style = "" if properties is None else value(properties, "pStyle")
        return self._inherited_layout(style or self._usual)._replace(**_paragraph_settings(properties))

    def look(self, properties: Element | None, layout: Layout, table_style: str) -> Look:
        style = "" if properties is None else value(properties, "rStyle")
        look = self._inherited_look(table_style, layout.style, style)
        look = look if properties is None else look._replace(**run_settings(properties))
        return look._replace(fill=layout.fill) if layout.fill and look.fill in ("", "auto") else look

    def _lineage(self, name: str) -> list[Element]:
        """A style and those that it is based on, the most general first."""
        found: dict[str, Element] = {}
        while name in self._styles and name not in found:
            found[name] = self._styles[name]
            name = value(found[name], "basedOn")
        return [*reversed(found.values())]

    def _inherit_look(self, *names: str) -> Look:
        settings, toggled = dict(self._run_defaults), dict.fromkeys(_TOGGLES.values(), False)
        for name in names:
            own = {key: each for style in self._lineage(name) for key, each in run_settings(style.find("rPr")).items()}
            toggled = {key: on != own.get(key, False) for key, on in toggled.items()}
            settings |= own
        settings |= {key: on or self._run_defaults.get(key, False) for key, on in toggled.items()}
        return Look(**settings)

    def _inherit_layout(self, name: str) -> Layout:
        settings = self._paragraph_defaults | _named_heading(name)
        for style in self._lineage(name):
            settings |= _named_heading(value(style, "name")) | _paragraph_settings(style.find("pPr"))
        return Layout(name, **settings)


def run_settings(properties: Element | None) -> Settings:
    """The fields of a `Look` that these properties set."""
    found: Settings = {}
    for each in () if properties is None else properties:
        match each.tag:
            case "b" | "i" | "strike" | "vanish":
                found[_TOGGLES[each.tag]] = is_on(each)
            case "dstrike":
                found["struck_twice"] = is_on(each)
            case "u":
                found["underlined"] = is_on(each)
            case "vertAlign":
                found["shift"] = attribute(each).replace("baseline", "")
            case "position":
                found["position"] = number(attribute(each))
            case "rFonts" if (
                font := attribute(each, "asciiTheme") or attribute(each, "ascii") or attribute(each, "hAnsi")
            ):
                found["font"] = font
            case "color":
                found["colour"] = attribute(each).lower()
            case "highlight":
                found["highlight"] = attribute(each)
            case "shd":
                found["fill"] = _fill(each)
    return found


def _paragraph_settings(properties: Element | None) -> Settings:
    found: Settings = {}
    for each in () if properties is None else properties:
        match each.tag:
            case "outlineLvl":
                found["heading"] = level + 1 if 0 <= (level := number(attribute(each), 9)) < 9 else 0
            case "numPr":
                found |= {"list_id": list_id} if (list_id := value(each, "numId")) else {}
                found |= {"list_level": number(given)} if (given := value(each, "ilvl")) else {}
            case "bidi":
                found["rtl"] = is_on(each)
            case "shd":
                found["fill"] = _fill(each)
    return found


def _fill(shading: Element) -> str:
    if attribute(shading) == "solid":
        return attribute(shading, "color", "auto").lower().replace("auto", "000000")
    return attribute(shading, "fill").lower()


def _named_heading(name: str) -> Settings:
    return {"heading": int(named[1] or 1)} if (named := _HEADING.fullmatch(name)) else {}
