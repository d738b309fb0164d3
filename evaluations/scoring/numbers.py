"""Reads the numbers in a text, each as a whole: -5, 1,000, 3,5, 1e3, 1/2, 1½, 10², 3 x 10^8 and 2 million."""

import unicodedata
from contextlib import suppress
from decimal import Decimal

import regex

LONGEST = 1_000

_SIGNS = str.maketrans("\u2212\u2010\u2011\u2012\u2013\u2044", "-----/", "$€£¥")
_RAISED = regex.compile(r"[⁺⁻]?[⁰¹²³⁴-⁹]+")
_SMALL_FRACTION = regex.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_LATEX_FRACTION = regex.compile(r"(?:(?<=\d)())?\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?"
_POWER = r"(?:\^|(?<!\*\*[\d.]+)\*\*(?=-?\d))[({]?(?P<power>[-+]?\d+(?:\.\d+)?)[)}]?"
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_NUMBER = regex.compile(
    # The power of a unit or a letter, as in m^2, is no number of its own.
    r"\^[({]?[-+]?\d+(*SKIP)(*FAIL)"
    r"|(?<![\p{Latin}\d.])(?P<minus>(?<!%)-|(?<== ?)- )?"
    # A date such as 1/2/2020 is no fraction.
    rf"(?:(?:(?P<whole>\d+) (?=\d\d?/))?(?<!/)(?P<over>{_DIGITS})(?:/| / )(?P<under>(?>{_DIGITS}))(?![/^])"
    rf"|(?:(?P<factor>{_DIGITS}) ?(?:[x\u00d7*·]|\\times|\\cdot) ?(?=10\^))?(?P<base>{_DIGITS})(?:{_POWER})?)"
    rf"(?:[ -](?P<scale>(?i:{'|'.join(_SCALES)}))\b)*"
)
# A list such as 1,2,3 and a pair such as (3,5) are no decimals. Three digits after the comma may be thousands.
_WITH_COMMA = r"(?<![\d.]|\d,)(?!(?<=[(\[{{]-?)\d+,\d+[)\]}}])(?:{})(?![.,]?\d)"
_CLEAR = r"\d{1,3}(?:\.\d{3})+,\d+|[1-9]\d{0,2}(?:\.\d{3}){2,}|(?:0|\d{4,}),\d+|\d+,(?:\d\d?|\d{4,})"
_CLEAR_COMMA = regex.compile(_WITH_COMMA.format(_CLEAR))
_ANY_COMMA = regex.compile(_WITH_COMMA.format(_CLEAR + r"|[1-9]\d{0,2}[.,]\d{3}"))
_GROUPED = regex.compile(r"(?<![\d.,]|\d )[1-9]\d{0,2}(?:[ '’]\d{3})+(?![\d/])")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: value for value, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())} | {
    f"{start}ty": 10 * value
    for value, start in enumerate(("twen", "thir", "for", "fif", "six", "seven", "eigh", "nine"), 2)
}
_SMALL = rf"(?:[a-z]+ty(?<=\b\L<words>)(?:[ -](?:{'|'.join(list(_WORDS)[1:10])}))?|\L<words>)\b"
_SPELLED = regex.compile(
    rf"\b(?P<minus>(?:minus|negative) )?(?:a(?= \L<scales>)|{_SMALL})(?: \L<scales>\b(?:(?: and)? {_SMALL})?)*",
    words=_WORDS,
    scales=_SCALES,
)


def has_decimal_comma(text: str) -> bool:
    return bool(_CLEAR_COMMA.search(text))


def with_decimal_points(text: str, *, everywhere: bool = False) -> str:
    """Write 3,5 as 3.5 and 1.234,5 as 1234.5. 1,234 and 1.234 can be read both ways, and change only `everywhere`."""
    pattern = _ANY_COMMA if everywhere else _CLEAR_COMMA
    return pattern.sub(lambda found: found[0].replace(".", "").replace(",", "."), text)


def read_numbers(text: str, *, comma: bool = False, scaled: bool = True) -> list[Decimal]:
    """Those that have no value, such as 1/0, are left out.

    With `comma`, 1,234 is a decimal and 1.234 is not. Unless `scaled`, 2 million is 2.
    """
    text = _RAISED.sub(r"^\g<0>", _SMALL_FRACTION.sub(" ", text))
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = _LATEX_FRACTION.sub(lambda found: f"{'' if found[1] is None else ' '}{found[2]}/{found[3]}", text)
    text = _GROUPED.sub(lambda found: regex.sub(r"\D", "", found[0]), text)
    text = with_decimal_points(regex.sub(rf"\d{{{LONGEST},}}", " ", text), everywhere=comma)
    numbers = []
    for found in _NUMBER.finditer(text):
        with suppress(ArithmeticError):
            power = sum(_SCALES[word.casefold()] for word in found.captures("scale")) if scaled else 0
            numbers.append(_value(found) * 10**power if power else _value(found))
    return numbers


def read_spelled_numbers(text: str) -> list[Decimal]:
    """The whole numbers that are written in English words."""
    numbers = []
    for found in _SPELLED.finditer(text.casefold()):
        total = group = 0
        for word in regex.findall(r"\w+", found[0])[:100]:
            if word == "hundred":
                group *= 100
            elif word in _SCALES:
                total, group = total + group * 10 ** _SCALES[word], 0
            else:
                group += _WORDS.get(word, word == "a")
        numbers.append(Decimal(total + group) * (-1 if found["minus"] else 1))
    return numbers


def _value(found: regex.Match[str]) -> Decimal:
    written = found.groupdict().items()
    parts = {key: Decimal(part.replace(",", "")) for key, part in written if part and key not in ("minus", "scale")}
    if "over" in parts:
        value = parts.get("whole", 0) + parts["over"] / parts["under"]
    elif "power" in parts:
        value = parts.get("factor", 1) * parts["base"] ** parts["power"]
    else:
        value = parts["base"]
    return value.copy_negate() if found["minus"] else value
