"""What the characters of symbol fonts stand for. In Symbol, "m" is drawn as µ."""

from evaluations.formats.documents.notation import TICKED, UNTICKED

UNKNOWN = "\ufffd"
# Word stores a symbol font's character either as it is, or this much higher.
_PRIVATE = 0xF000


def _from(first: int, characters: str) -> dict[int, str]:
    return dict(enumerate(characters, first))


_FONTS = {
    "symbol": {
        **_from(0x21, "!∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"),
        **_from(0x61, "αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"),
        **_from(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"),
        **_from(0xE0, "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪"),
        **_from(0xF1, "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"),
    },
    "wingdings": {
        **{0x22: "✂", 0x28: "☎", 0x29: "✆", 0x2A: "✉", 0x2B: "✉", 0x36: "⌛", 0x3F: "✍", 0x4E: "☠", 0x51: "✈"},
        **_from(0x43, "👍👎☜☞☝☟✋☺😐☹"),
        **_from(0x6C, "●○■"),
        **dict.fromkeys((0x6F, 0x70, 0x71, 0x72, 0xA8), UNTICKED),
        **_from(0x73, "⬧⧫◆❖⬥"),
        **_from(0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
        **_from(0x9E, "·•▪○○○◉◎○▪"),
        **{0xAB: "★", 0xD7: "⮘", 0xD8: "➢", 0x78: TICKED, 0xFB: "✗", 0xFC: "✓", 0xFD: TICKED, 0xFE: "☑"},
        **_from(0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    },
    "wingdings 2": {
        **_from(0x4F, f"✗✓{TICKED}☑{TICKED}{TICKED}"),
        **_from(0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
        **_from(0x95, "·•●●○○○◉◉▪▪■■"),
        **dict.fromkeys((0x2A, 0xA3, 0xA4), UNTICKED),
    },
    "wingdings 3": {**_from(0x21, "←→↑↓↖↗↙↘"), **_from(0x70, "▲▼△▽◀▶◁▷")},
    "webdings": {**_from(0x33, "◀▶▲▼"), 0x61: "✓", 0x63: UNTICKED, 0x67: "■", 0x6E: "●", 0x72: "✗"},
    "mt extra": {},
    "zapf dingbats": _from(0x33, "✓✔✕✖✗✘"),
}


def read_symbols(text: str, font: str) -> str:
    """The characters that a text shows in this font. One that is not known becomes `UNKNOWN`."""
    table = _FONTS.get(font.lower())
    if table is None and text.isascii():
        return text
    return "".join(_symbol(character, table) for character in text)


def _symbol(character: str, table: dict[int, str] | None) -> str:
    code = ord(character)
    if _PRIVATE <= code <= _PRIVATE + 0xFF:
        code -= _PRIVATE
    elif table is None or code > 0xFF:
        return character
    return chr(code) if code in (0x09, 0x20) else (table or {}).get(code, UNKNOWN)
