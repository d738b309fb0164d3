"""Scales whose points are words. As plain labels they would lose their order, and a near miss would count as a miss."""

import re
from collections.abc import Mapping

from evaluations.schemes.questions import Scheme, fold

_MIDDLE = "Neutral/Neither agree nor disagree/Undecided"
# From the lowest point, with a point's other names after a slash.
_SCALES = [
    [point.split("/") for point in scale.split(", ")]
    for scale in (
        "Poor/Bad, Fair/Average/OK/Okay/Acceptable, Good",
        "Poor/Bad, Fair/Average/OK/Okay/Acceptable/Satisfactory, Good, Excellent",
        "Poor, Fair/Average/Satisfactory, Good, Very good, Excellent",
        "Very poor/Very bad/Terrible, Poor/Bad, Fair/Average/OK/Okay/Acceptable/Neutral, Good, Very good/Excellent",
        "Very poor, Poor, Fair/Average, Good, Very good, Excellent",
        "Bad, Poor, Fair, Good, Excellent",
        f"Disagree, {_MIDDLE}, Agree",
        "Strongly disagree, Disagree, Agree, Strongly agree",
        f"Strongly disagree, Disagree/Somewhat disagree, {_MIDDLE}, Agree/Somewhat agree, Strongly agree",
        f"Strongly disagree, Disagree, Somewhat disagree, {_MIDDLE}, Somewhat agree, Agree, Strongly agree",
        "Very dissatisfied, Dissatisfied, Neutral, Satisfied, Very satisfied",
        "Very unlikely, Unlikely, Neutral, Likely, Very likely",
        "Never, Rarely/Seldom, Sometimes, Often, Always",
        "Not at all, Slightly, Moderately/Somewhat, Very, Extremely",
        "Low, Medium/Moderate, High",
        "Very low, Low, Medium/Moderate, High, Very high",
    )
]
_NAMED_POINT = re.compile(r"(-?\d+) = ([^,\n]+)")


def find_points(counts: Mapping[str, int]) -> list[str]:
    """The points of the shortest usual scale that has most of these folded answers. Empty if none has nearly all."""
    scales = [[max(names, key=lambda name: counts.get(fold(name), 0)) for names in scale] for scale in _SCALES]
    points = max(scales, key=lambda each: (sum(counts.get(fold(name), 0) for name in each), -len(each)))
    used = [counts[fold(name)] for name in points if fold(name) in counts]
    return points if len(used) > 2 and 10 * sum(used) >= 8 * sum(counts.values()) else []


def name_points(points: list[str]) -> str:
    """The guidance that tells reviewers what each number means."""
    return ", ".join(f"{number} = {name}" for number, name in enumerate(points, 1))


def point_named(scheme: Scheme, text: str) -> str | None:
    """The number to which a scale's guidance gives this name."""
    return next((number for number, name in _NAMED_POINT.findall(scheme.guidance) if fold(name) == fold(text)), None)
