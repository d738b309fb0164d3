"""Reads the numbers in a text, each as a whole: -5, 1,000, 1e3, 1/2, 1½, 10^3, 10² and 3 x 10^8."""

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
_NUMBER = regex.compile(
    # The power of a unit or a letter, as in m^2, is no number of its own.
    r"\^[({]?[-+]?\d+(*SKIP)(*FAIL)"
    r"|(?<![\p{Latin}\d.])(?P<minus>(?<!%)-|(?<== ?)- )?"
    # A date such as 1/2/2020 is no fraction.
    rf"(?:(?:(?P<whole>\d+) (?=\d\d?/))?(?<!/)(?P<over>{_DIGITS})(?:/| / )(?P<under>(?>{_DIGITS}))(?![/^])"
    rf"|(?:(?P<factor>{_DIGITS}) ?(?:[x\u00d7*·]|\\times|\\cdot) ?(?=10\^))?(?P<base>{_DIGITS})(?:{_POWER})?)"
)


def read_numbers(text: str) -> list[Decimal]:
    """Those that have no value, such as 1/0, are left out."""
    text = _RAISED.sub(r"^\g<0>", _SMALL_FRACTION.sub(" ", text))
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = _LATEX_FRACTION.sub(lambda found: f"{'' if found[1] is None else ' '}{found[2]}/{found[3]}", text)
    numbers = []
    for found in _NUMBER.finditer(regex.sub(rf"\d{{{LONGEST},}}", " ", text)):
        with suppress(ArithmeticError):
            numbers.append(_value(found))
    return numbers


def _value(found: regex.Match[str]) -> Decimal:
    parts = {key: Decimal(part.replace(",", "")) for key, part in found.groupdict().items() if part and key != "minus"}
    if "over" in parts:
        value = parts.get("whole", 0) + parts["over"] / parts["under"]
    elif "power" in parts:
        value = parts.get("factor", 1) * parts["base"] ** parts["power"]
    else:
        value = parts["base"]
    return value.copy_negate() if found["minus"] else value
