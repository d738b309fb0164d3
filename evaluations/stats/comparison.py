"""Tools compared on the scores given to their outputs: ratings on a scale, or passes and failures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from evaluations.stats.clusters import Floats, Groups, cross, divide, group
from evaluations.stats.estimate import Bounds, Estimate
from evaluations.stats.means import mean
from evaluations.stats.proportions import proportion
from evaluations.stats.winner import Differences, Outcome, decide


@dataclass(frozen=True)
class Judgments:
    """One row for each score given to an output, where higher is better. `tool` indexes the tools' names.

    A failed run is a row with the lowest score of the scale. A pending row's `value` is NaN, or on a scale its mean
    rating, with the ratings' extremes in `lowest` and `highest`, where other rows repeat their value.
    """

    tool: NDArray[np.integer]
    case: NDArray[np.integer]
    run: NDArray[np.integer]
    family: NDArray[np.integer]
    value: Floats
    lowest: Floats | None = None
    highest: Floats | None = None


@dataclass(frozen=True)
class ToolScore:
    """A tool's score on resolved rows, and the worst and best that pending rows could make of it.

    `interval` spans the intervals of both extremes, so a threshold holds at the worst case if its low end clears it.
    """

    score: Estimate
    bounds: Bounds | None
    interval: Bounds | None

    @classmethod
    def of(cls, score: Estimate, worst: Estimate, best: Estimate) -> "ToolScore":
        bounds = None if worst.value is None or best.value is None else (worst.value, best.value)
        return cls(score, bounds, None if worst.low is None or best.high is None else (worst.low, best.high))


@dataclass(frozen=True)
class Comparison:
    """`strengths` is given for votes that link every tool. Unlike a win rate, it allows for whom each tool met."""

    tools: dict[str, ToolScore]
    outcome: Outcome
    strengths: dict[str, float] | None = None

    @property
    def order(self) -> list[str]:
        """For display, from the best down, with tools that have no score last."""
        scores = {name: tool.score.value for name, tool in self.tools.items()}
        values = self.strengths or scores
        return sorted(self.tools, key=lambda name: (values[name] is None, -round(values[name] or 0, 9)))


@dataclass(frozen=True)
class _Averages:
    """A tool's scores, with a row of `scores` each for the value, the lowest and the highest."""

    case: NDArray[np.integer]
    family: NDArray[np.integer]
    scores: Floats

    def over(self, groups: Groups) -> "_Averages":
        member = groups.members()
        return _Averages(self.case[member], self.family[member], known_means(groups, self.scores))


def compare(judgments: Judgments, names: Sequence[str], scale: Bounds | None = None) -> Comparison:
    """Average reviewers within a run and runs within a case, then compare each pair on the cases both attempted.

    With a `scale` of (lowest, highest) a tool's score is its mean over cases. Without one, values are 1 for a pass and
    0 for a failure, and the score is the share of runs that pass.
    """
    scores = with_extremes(judgments.value, judgments.lowest, judgments.highest, scale or (0, 1))
    tools, cases = {}, {}
    for code, name in enumerate(names):
        own = judgments.tool == code
        rows = _Averages(judgments.case[own], judgments.family[own], scores[:, own])
        runs = rows.over(cross(group(rows.case), group(judgments.run[own])).groups)
        cases[name] = runs.over(group(runs.case))
        tools[name] = _tool_score(cases[name] if scale else runs, scale)
    differences = {
        (first, second): _differences(cases[first], cases[second]) for first, second in combinations(names, 2)
    }
    return Comparison(tools, decide(differences, scale[1] - scale[0] if scale else 1))


def with_extremes(value: Floats, lowest: Floats | None, highest: Floats | None, scale: Bounds) -> Floats:
    """Stack the values on their lowest and highest resolutions. Unless those are given, a NaN could be anything."""
    lowest = np.nan_to_num(value, nan=scale[0]) if lowest is None else lowest
    highest = np.nan_to_num(value, nan=scale[1]) if highest is None else highest
    return np.array([value, lowest, highest], dtype=float)


def known_means(groups: Groups, scores: Floats) -> Floats:
    """For each row of `scores`, each group's mean of the scores that are not NaN."""
    return np.array([divide(groups.sum(np.nan_to_num(row)), groups.sum(~np.isnan(row))) for row in scores])


def _tool_score(rows: _Averages, scale: Bounds | None) -> ToolScore:
    def estimate(scores: Floats) -> Estimate:
        known = ~np.isnan(scores)
        values, families = scores[known], rows.family[known]
        return mean(values, families, scale) if scale else proportion(values, families)

    return ToolScore.of(*map(estimate, rows.scores))


def _differences(first: _Averages, second: _Averages) -> Differences:
    shared, i, j = np.intersect1d(first.case, second.case, assume_unique=True, return_indices=True)
    (value, lowest, highest), (other, other_lowest, other_highest) = first.scores[:, i], second.scores[:, j]
    unshared = len(first.case) + len(second.case) - 2 * len(shared)
    return Differences(first.family[i], value - other, lowest - other_highest, highest - other_lowest, unshared)
