"""A trial's figures."""

from collections.abc import Iterable

from django import template

from evaluations.reports.sections.trial import findings as trial_words
from evaluations.reports.sections.trial.figures import TrialResults
from evaluations.reports.sections.workflow import MEASURES
from evaluations.stats.estimate import Estimate
from evaluations.stats.trial import OPPOSITE_ERROR

register = template.Library()
register.filter(trial_words.change)
register.filter(trial_words.verdict_reason)


@register.filter
def measure_name(name: str) -> str:
    return MEASURES[name][0]


@register.filter
def trial_cautions(trial: TrialResults) -> list[str]:
    return [finding.text for finding in trial_words.cautions(trial)]


@register.filter
def compared(trial: TrialResults) -> list[dict[str, object]]:
    """Each measure in both arms, with the primary one first."""
    return _rows(trial, MEASURES)


def _rows(trial: TrialResults, names: Iterable[str]) -> list[dict[str, object]]:
    return [
        {"title": MEASURES[name][0], "meaning": MEASURES[name][1], "primary": name == trial.primary}
        | {arm: measures.rates[name] for arm, measures in trial.arms.items()}
        for name in sorted(names, key=lambda name: name != trial.primary)
    ]


@register.filter
def leading(trial: TrialResults) -> list[dict[str, object]]:
    """The two kinds of error."""
    return _rows(trial, OPPOSITE_ERROR)


@register.inclusion_tag("trials/difference.svg")
def difference_chart(difference: Estimate) -> dict[str, object]:
    """A difference between rates and its interval, from 50 points down to 50 up."""
    ends = {"value": difference.value, "low": difference.low, "high": difference.high}
    return {"e": difference} | {
        name: f"{50 + 94 * min(max(end, -0.5), 0.5):.1f}%" for name, end in ends.items() if end is not None
    }
