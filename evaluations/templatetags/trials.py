"""A trial's figures."""

from django import template

from evaluations.reports.findings import trial as trial_words
from evaluations.reports.sections import Json
from evaluations.reports.wording import MEASURES

register = template.Library()
for _say in ("change", "grounds"):
    register.filter(_say, getattr(trial_words, _say))


@register.filter
def measure_name(name: str) -> str:
    return MEASURES[name][0]


@register.filter
def trial_cautions(trial: Json) -> list[str]:
    return [finding.text for finding in trial_words.cautions(trial)]


@register.filter
def compared(trial: Json) -> list[Json]:
    """Each measure in both arms, with the primary one first."""
    return [
        {"title": MEASURES[name][0], "meaning": MEASURES[name][1], "primary": name == trial["primary"]}
        | {arm: trial[arm][name] for arm in ("search", "assisted", "difference")}
        for name in sorted(MEASURES, key=lambda name: name != trial["primary"])
    ]


@register.filter
def leading(trial: Json) -> list[Json]:
    """The two kinds of error."""
    titles = [measure_name(name) for name in ("missed_evidence", "false_evidence")]
    return [row for row in compared(trial) if row["title"] in titles]


@register.inclusion_tag("trials/difference.svg")
def difference_chart(difference: Json) -> Json:
    """A difference between rates and its interval, from 50 points down to 50 up."""
    ends = {name: difference[name] for name in ("value", "low", "high") if difference[name] is not None}
    return {"e": difference} | {name: f"{50 + 94 * min(max(end, -0.5), 0.5):.1f}%" for name, end in ends.items()}
