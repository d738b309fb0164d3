"""What the characters of a font stand for, where the PDF does not say."""

import ctypes
import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

from pypdfium2 import raw

from evaluations.formats.documents.layout.tokens import UNKNOWN
from evaluations.formats.documents.word.symbols import read_symbols

NEGATION = "\N{COMBINING LONG SOLIDUS OVERLAY}"
# Accents that are drawn by themselves, before their letter.
ACCENTS = {accent: chr(0x300 + index) for index, accent in enumerate("`´ˆ˜¯ ˘˙¨ ˚˝ˇ") if accent != " "} | {
    "¸": "\u0327"
}

_SYMBOL_FONT = re.compile(r"(wingdings|webdings|symbol|zapf)\W?([23])?", re.IGNORECASE)
_MATH_FONT = re.compile(r"CMEX|CMMI|MSBM|Math|MTExtra|[tp]xex", re.IGNORECASE)
# TeX's fonts have glyphs whose names PDFium does not know.
_TEX = {
    re.compile("CMB?SY|MathSymbols"): {
        **{0x00: "−", 0x0D: "○", 0x1C: "≪", 0x1D: "≫", 0x27: "≃", 0x30: "′", 0x36: NEGATION, 0x37: "", 0x3C: "ℜ"},
        0x3D: "ℑ",
        **dict(enumerate("⌊⌋⌈⌉{}⟨⟩|‖", 0x62)),
    },
    re.compile("CMEX|MathExtension"): {
        **dict(enumerate("()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪|⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂")),
        **dict(enumerate("∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√√", 0x50)),
        **dict.fromkeys(range(0x7A, 0x7E), ""),
    },
    re.compile("CMMI|MathItalic"): {0x0F: "ϵ", 0x22: "ε", 0x25: "ϱ", 0x27: "φ", 0x2C: "", 0x60: "ℓ", 0x7E: "→"},
    re.compile("MSAM"): {0x03: "□", 0x04: "■", 0x36: "⩽", 0x3E: "⩾", 0x58: "✓"},
    re.compile("MSBM"): {0x28: "⊊", 0x29: "⊋", 0x2A: "⊈", 0x2D: "∤", 0x3F: "∅", 0x40: "∄"},
}


class Font(NamedTuple):
    name: str
    is_embedded: bool

    @property
    def is_math(self) -> bool:
        return bool(_MATH_FONT.search(self.name))


def font_of(handle: Any) -> Font:
    name = ctypes.create_string_buffer(128)
    raw.FPDFFont_GetBaseFontName(handle, name, len(name))
    return Font(name.value.decode("latin-1").rpartition("+")[2], raw.FPDFFont_GetIsEmbedded(handle) == 1)


@lru_cache(maxsize=20_000)
def read_character(font: str, code: int, is_mapped: bool) -> str:
    """The text of a character that PDFium gives as `code`, which is the font's own number unless it `is_mapped`."""
    symbols = _SYMBOL_FONT.match(font)
    if symbols and (not is_mapped or 0xF000 <= code <= 0xF0FF or (symbols[1].lower().endswith("dings") and code < 256)):
        name = "zapf dingbats" if symbols[1].lower() == "zapf" else f"{symbols[1]} {symbols[2] or ''}".strip()
        return read_symbols(chr(code), name)
    if not is_mapped:
        return next((table.get(code, UNKNOWN) for name, table in _TEX.items() if name.search(font)), UNKNOWN)
    if code > 0x10FFFF or unicodedata.category(character := chr(code)) in ("Cc", "Co", "Cs", "Cn"):
        return UNKNOWN
    if unicodedata.category(character) == "Cf" and character not in "\xad\u200c":
        return ""
    # Ligatures, the joined forms of Arabic letters, and radicals that stand in for their characters.
    is_form = 0xFB00 <= code <= 0xFEFC or 0x2F00 <= code <= 0x2FDF
    return unicodedata.normalize("NFKC", character).strip() if is_form else character
