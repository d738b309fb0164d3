"""An equation on one line, with the brackets that its layout stood for: (a+b)/c, x², √(2x)."""

import re
import unicodedata
from collections.abc import Callable
from xml.etree.ElementTree import Element

from evaluations.formats.documents.notation import lowered, raised, struck
from evaluations.formats.documents.word.package import is_on, value

_FRACTIONS = {unicodedata.normalize("NFKC", each).replace("⁄", "/"): each for each in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
_TERM = re.compile(r"(\d+([.,]\d+)?|[^\W\d]|\([^()]*\)|\[[^\[\]]*\])[₀-₉]*")
_POWER = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ"
_OF_DIGITS = re.compile(r"\d+/\d+")


class Equations:
    def __init__(self, read_run: Callable[[Element], str]) -> None:
        self._read_run = read_run

    def write(self, parent: Element | None) -> str:
        """Write an equation, or an argument of one of its parts."""
        parts = [(each.tag, text) for each in (() if parent is None else parent) if (text := self._part(each))]
        written = ""
        for place, (kind, text) in enumerate(parts):
            following = parts[place + 1][1][0] if place + 1 < len(parts) else " "
            if kind == "f" and "/" in text:
                if following.isalnum() or following in "(√/" or written.endswith(("/", "÷")):
                    text = f"({text})"
                elif written[-1:].isalnum():
                    text = f" {text}" if _OF_DIGITS.fullmatch(text) else f"({text})"
            elif written and (kind == "oMath" or (kind in ("func", "nary") and written[-1].isalnum())):
                text = f"; {text}" if kind == "oMath" else f" {text}"
            written += text
        return written

    def _part(self, part: Element) -> str:
        def of(name: str) -> str:
            return self.write(part.find(name))

        def setting(name: str, default: str) -> str:
            return value(part, f"{part.tag}Pr/{name}", default)

        def every(parent: Element, between: str) -> str:
            return between.join(map(self.write, parent.iterfind("e")))

        if part.tag in ("del", "moveFrom") or part.tag.endswith("Pr"):
            return ""
        match part.tag:
            case "r":
                return self._read_run(part)
            case "f" if setting("type", "") == "noBar":
                return f"{of('num')} over {of('den')}"
            case "f":
                above, below = of("num"), of("den")
                fraction = f"{_grouped(above, _POWER)}/{_grouped(below, _POWER)}" if above or below else ""
                return _FRACTIONS.get(fraction, fraction)
            case "sSub" | "sSup" | "sSubSup":
                base = of("e")
                return (base if base.isalpha() else _grouped(base)) + lowered(of("sub")) + raised(of("sup"))
            case "sPre":
                return lowered(of("sub")) + raised(of("sup")) + of("e")
            case "rad":
                return f"{raised(of('deg'))}√({of('e')})"
            case "nary":
                return f"{setting('chr', '∫')}{lowered(of('sub'))}{raised(of('sup'))} {_grouped(of('e'), _POWER)}"
            case "d":
                return setting("begChr", "(") + every(part, setting("sepChr", "|")) + setting("endChr", ")")
            case "func":
                argument = of("e")
                return of("fName") + (argument if argument[:1] == "(" and argument[-1] == ")" else f"({argument})")
            case "limLow" | "limUpp":
                return of("e") + (lowered if part.tag == "limLow" else raised)(of("lim"))
            case "acc":
                return _grouped(of("e")) + setting("chr", "\u0302")
            case "bar":
                return _grouped(of("e")) + ("\u0305" if setting("pos", "bot") == "top" else "\u0332")
            case "groupChr":
                return _grouped(of("e")) + setting("chr", "⏟")
            case "m":
                return "; ".join(every(row, ", ") for row in part.iterfind("mr"))
            case "eqArr":
                return every(part, "; ").replace("&", "")
            case "phant" if setting("show", "1") in ("0", "off", "false"):
                return ""
            case "borderBox" if any(is_on(each) for each in part.iterfind("borderBoxPr/*") if "strike" in each.tag):
                return struck(of("e"))
        return self.write(part)


def _grouped(text: str, ending: str = "") -> str:
    """Put brackets around all but a single term, which may end in these characters."""
    return text if not text or _TERM.fullmatch(text.rstrip(ending)) else f"({text})"
