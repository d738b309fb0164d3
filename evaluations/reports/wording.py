"""Figures as they are said, the same on pages, in findings and in the terminal."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from evaluations.reports.values import Units
from evaluations.stats.estimate import Estimate

if TYPE_CHECKING:
    from evaluations.reports.report import QuestionSection, Report


UNDEFINED = "–"
QUESTION_WORDS = 10
# An excerpt is also cut by its letters, for scripts that have no spaces.
LETTERS_IN_A_WORD = 8


def percent(share: float | None) -> str:
    """Say a share as a percentage. Never rounded to 0% or 100% when it is not."""
    if share is None:
        return UNDEFINED
    rounded = int(share * 100 + 0.5)
    return ">99%" if rounded == 100 and share < 1 else "<1%" if rounded == 0 and share > 0 else f"{rounded}%"


def decimal(value: float | None) -> str:
    return UNDEFINED if value is None else f"{round(value, 2) + 0:.2f}"


def points(share: float | None) -> str:
    """A difference between rates, in percentage points."""
    if share is None:
        return UNDEFINED
    return f"{share * 100:+.1f}".replace("-", "−") if round(share * 1000) else "0.0"


def score_gap(gap: float, is_rate: bool) -> str:
    return f"{100 * gap:g} percentage point{'s' * (gap != 0.01)}" if is_rate else f"{gap:g}"


def span(values: Iterable[float | None], say: Callable[[float], str] = percent) -> str:
    """Say the lowest and the highest that are known, or one figure if they read the same."""
    known = [value for value in values if value is not None]
    return " to ".join(dict.fromkeys([say(min(known)), say(max(known))])) if known else UNDEFINED


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def families(number: int, units: Units | None = None) -> str:
    """Count families. They are called cases where, among these `units`, each is one case."""
    return count(number, "case") if units and units.cases == units.families else count(number, "family", "families")


def fraction(estimate: Estimate) -> str:
    return f"{round(estimate.count or 0, 1):,} of {estimate.n:,}"


def interval(estimate: Estimate) -> str:
    say = percent if estimate.count is not None else decimal
    return "" if estimate.low is None else f"{say(estimate.low)} to {say(estimate.high)}"


def figure(estimate: Estimate) -> str:
    """A proportion as a percentage, and anything else as a decimal."""
    return (percent if estimate.count is not None else decimal)(estimate.value)


def in_full(estimate: Estimate, units: Units | None = None) -> str:
    """An estimate with its interval and support, or with the reason for having none."""
    if estimate.value is None:
        return estimate.reason or ""
    support = fraction(estimate) if estimate.count is not None else count(estimate.n, "answer")
    limits = f"95% interval {interval(estimate)}" if interval(estimate) else "no interval"
    return f"{figure(estimate)} ({limits}; {support}, {families(estimate.families, units)})"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNDEFINED
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def label(name: str) -> str:
    return f"“{name.replace('_', ' ')}”"


def question_name(report: Report, section: QuestionSection) -> str:
    """A question's wording, cut to fit a sentence. Its number is added where that does not tell it from another."""
    words = excerpt(section.prompt, QUESTION_WORDS)
    shared = sum(excerpt(other.prompt, QUESTION_WORDS) == words for other in report.questions.values()) > 1
    number = f" (question {list(report.questions).index(section.key) + 1})" if shared and section.key else ""
    return f"“{words}”{number}"


def excerpt(text: str, most: int) -> str:
    """The first words of a text, on one line, with an ellipsis if there are more."""
    words = text.split(maxsplit=most)
    start, letters = " ".join(words[:most]), most * LETTERS_IN_A_WORD
    if len(start) > letters:
        whole_words = start[: letters + 1].rpartition(" ")[0]
        return (whole_words if 2 * len(whole_words) > letters else start[:letters]) + "…"
    return start + "…" * (len(words) > most)


def listed(names: Iterable[str], most: int = 4) -> str:
    said = list(names)
    if len(said) > most:
        said[most - 1 :] = [f"{len(said) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))


def unit_counts(units: Units) -> str:
    """Count items, cases and families. A count that only repeats the cases is left out."""
    items = f"{count(units.items, 'question')} asked on " * (units.items != units.cases)
    return items + count(units.cases, "case") + f" in {families(units.families)}" * (units.families != units.cases)


def money(amount: float | None) -> str:
    """Say an amount. A price can be a small fraction of a cent."""
    if amount is None:
        return UNDEFINED
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.{1 - math.floor(math.log10(amount))}f}"


def where(report: Report, section: QuestionSection) -> str:
    """Say which question a sentence is about, unless the questions are pooled."""
    return "" if report.overall else f" on {question_name(report, section)}"
