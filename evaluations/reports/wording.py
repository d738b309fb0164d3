"""Figures as they are said, the same on pages, in findings and in the terminal."""

import math
from collections.abc import Callable, Iterable, Sequence

from evaluations.reports.sections import Json, question_alphas

UNDEFINED = "–"
LONGEST_WORDING = 60
# Each workflow measure's name, and what it is a share of.
MEASURES = {
    "missed_evidence": ("Missed evidence", "Final answers that miss a documented reference"),
    "missed_evidence_blind": ("Missed evidence, blind", "The same for first answers"),
    "false_evidence": ("False evidence", "Final answers of documented, where the reference is not"),
    "misleading_offered": ("Misleading suggestions", "Suggestions shown that were wrong"),
    "misleading_followed": ("Misleading suggestions followed", "Wrong suggestions that the final answer repeats"),
    "wrong_suggestion_corrected": ("Wrong suggestions corrected", "Wrong suggestions with a right final answer"),
    "self_correction": ("Self-corrections", "Wrong first answers that ended right"),
    "harmful_switch": ("Harmful switches", "Right first answers that ended wrong"),
    "abstention": ("Abstentions", "Final answers of “can't judge”"),
    "extraction_failure": ("Unreadable documents", "Reviews of a text that the parser or the reviewer found unusable"),
}
TOOL_MEASURES = {
    "mean_rating": "Mean rating",
    "pass_rate": "Pass rate",
    "win_rate": "Win rate",
    "untagged_rate": "Free of error tags",
}
COST_PARTS = {"price": "price", "review": "review time", "rework": "rework", "one_off": "one-off costs"}
COEFFICIENTS = {
    "alpha": ("Krippendorff's alpha", "Agreement beyond chance, at the {level} level. Quote this one."),
    "raw": ("Raw agreement", "Pairs of answers that are exactly the same, chance included."),
    "cohen": ("Cohen's kappa", "Beyond chance, for two fixed reviewers."),
    "fleiss": ("Fleiss's kappa", "Beyond chance, for any number of reviewers."),
    "ac1": ("Gwet's AC1", "Stays high when one label dominates, where the kappas fall."),
}


def percent(share: float | None) -> str:
    """Never rounded to 0% or 100% when it is not."""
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


def span(values: Sequence[float], say: Callable[[float], str] = percent) -> str:
    """From the lowest to the highest, or one figure if they read the same."""
    return " to ".join(dict.fromkeys([say(min(values)), say(max(values))]))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def families(number: int) -> str:
    return count(number, "family", "families")


def fraction(estimate: Json) -> str:
    return f"{round(estimate['count'], 1):,} of {estimate['n']:,}"


def interval(estimate: Json) -> str:
    say = percent if "count" in estimate else decimal
    return "" if estimate["low"] is None else f"{say(estimate['low'])} to {say(estimate['high'])}"


def figure(estimate: Json) -> str:
    """A proportion as a percentage, and anything else as a decimal."""
    return (percent if "count" in estimate else decimal)(estimate["value"])


def in_full(estimate: Json) -> str:
    """An estimate with its interval and support, or with the reason for having none."""
    if estimate["value"] is None:
        return estimate["reason"]
    support = fraction(estimate) if "count" in estimate else count(estimate["n"], "row")
    limits = f"95% interval {interval(estimate)}" if interval(estimate) else "no interval"
    return f"{figure(estimate)} ({limits}; {support}, {families(estimate['families'])})"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNDEFINED
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def label(name: str) -> str:
    return f"“{name.replace('_', ' ')}”"


def question_name(report: Json, section: Json) -> str:
    """A question's wording, or its key where that is too long for a sentence or does not tell it from another."""
    prompt = section["prompt"]
    shared = sum(other["prompt"] == prompt for other in report["questions"].values()) > 1
    return label(section["key"]) if shared or len(prompt) > LONGEST_WORDING else f"“{prompt}”"


def alpha_range(report: Json) -> str:
    alphas = question_alphas(report)
    return span(alphas, decimal) if alphas else UNDEFINED


def within_tolerance(sections: Iterable[Json]) -> str:
    """How near a rating must be to count as right on these scales."""
    tolerance, *others = {section.get("tolerance") for section in sections}
    if others or tolerance is None:
        return "within the question's tolerance"
    return f"within {tolerance:g} point{'s' * (tolerance != 1)}" if tolerance else "with no tolerance"


def constant_answer(entries: Sequence[Json]) -> str:
    """What the baseline of these runs does. They are all on a scale, or none is."""
    answer, *others = {entry["baseline"]["answer"] for entry in entries}
    classed = bool(entries[0]["classes"])
    if others or answer is None:
        return f"always giving each question's {'commonest label' if classed else 'median rating'}"
    return f"always saying {label(answer) if classed else answer}"


def pending_range(rate: Json) -> str:
    """What a workflow measure could become, or nothing if no pending item can move it."""
    return f"{span(rate['bounds'])} once the pending items are settled" if rate.get("bounds") else ""


def listed(names: Iterable[str], most: int = 4) -> str:
    said = list(names)
    if len(said) > most:
        said[most - 1 :] = [f"{len(said) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))


def unit_counts(units: Json) -> str:
    return f"{count(units['items'], 'row')}, {count(units['cases'], 'case')}, {families(units['families'])}"


def money(amount: float | None) -> str:
    """A price can be a small fraction of a cent."""
    if amount is None:
        return UNDEFINED
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.{1 - math.floor(math.log10(amount))}f}"


def left_out(cost: Json) -> list[str]:
    return [words for part, words in COST_PARTS.items() if cost["parts"][part] is None]


def cost_caveat(tool: Json) -> str:
    """Disputed outputs tend to be the poor ones, so a cost that leaves them out flatters the tool."""
    settled, runs = tool["cost"]["accepted"]["n"], tool["outputs"]
    return f"provisional: {settled:,} of {runs:,} runs settled" if settled < runs else ""


def report_facts(report: Json) -> list[tuple[str, str]]:
    def counts(tally: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in tally.items()) or "no labels"

    measured = len(question_alphas(report))
    return [
        ("Report", f"{report['number']}, computed {report['computed_at']} by Blindreview {report['version']}"),
        ("Reference", f"{report['reference']['source']} ({counts(report['reference']['origin'])})"),
        ("Units", unit_counts(report["units"])),
        ("Review", counts(report["status"])),
        *[("Alpha", f"{alpha_range(report)}, over {count(measured, 'question')}")] * (measured > 1),
    ]


def sealed_looks(report: Json) -> list[Json]:
    return [look | {"by": look["by"] or "the operator"} for look in report["freshness"]["looks"]]


def tool_measure(section: Json) -> str:
    return TOOL_MEASURES[section["tool_comparison"]["measure"]]


def verdict_sentence(trial: Json) -> str:
    who = "simulated reviewers" if trial["simulated"] else "reviewers"
    if trial["provisional"]:
        return f"Provisional: no verdict on what suggestions do for {who} until the trial is finished"
    if trial["unmet"] == "trade_off":
        return f"Suggestions do not help {who}: one kind of error fell, and the other rose by more"
    return {
        "helps": f"Suggestions help {who}",
        "harms": f"Suggestions harm the work of {who}",
        "not_enough_evidence": f"Not enough evidence that suggestions help or harm {who}",
    }[trial["verdict"]]
