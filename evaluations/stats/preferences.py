"""Tools compared on votes between their outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evaluations.stats.clusters import Floats, group
from evaluations.stats.comparison import Comparison, ToolScore, known_means, with_extremes
from evaluations.stats.proportions import proportion
from evaluations.stats.winner import Differences, decide

MAX_NEWTON_STEPS = 200


@dataclass(frozen=True)
class Votes:
    """One row for each vote: `value` is 1 if `tool` won, 0 for a tie and −1 if `other` won.

    Both index the tools' names. A pending vote is NaN, and `lowest` and `highest` may narrow it as in `Judgments`.
    A vote between two runs of one tool is ignored.
    """

    tool: NDArray[np.integer]
    other: NDArray[np.integer]
    case: NDArray[np.integer]
    family: NDArray[np.integer]
    value: Floats
    lowest: Floats | None = None
    highest: Floats | None = None


def compare_preferences(votes: Votes, names: Sequence[str]) -> Comparison:
    """Each tool's win rate, with a tie as half, and the winner by the mean vote on each case."""
    scores = with_extremes(votes.value, votes.lowest, votes.highest, (-1, 1))
    reversed_scores = -scores[[0, 2, 1]]

    def seen_by(code: int, rows: NDArray[np.bool_]) -> Floats:
        return np.where(votes.tool[rows] == code, scores[:, rows], reversed_scores[:, rows])

    took_part = [(votes.tool == code) != (votes.other == code) for code in range(len(names))]
    tools = {}
    for code, rows in enumerate(took_part):
        shares, families = (seen_by(code, rows) + 1) / 2, votes.family[rows]
        tools[names[code]] = ToolScore.of(
            *(proportion(row[~np.isnan(row)], families[~np.isnan(row)]) for row in shares)
        )
    differences = {}
    for first, second in combinations(range(len(names)), 2):
        rows = took_part[first] & took_part[second]
        cases = group(votes.case[rows])
        value, lowest, highest = known_means(cases, seen_by(first, rows))
        differences[names[first], names[second]] = Differences(
            votes.family[rows][cases.members()], value, lowest, highest
        )
    return Comparison(tools, decide(differences, score_range=1), bradley_terry(votes, names))


def bradley_terry(votes: Votes, names: Sequence[str]) -> dict[str, float] | None:
    """Centred log strengths, strongest first, for ordering a display and never for naming a winner.

    None unless every tool is linked to every other by votes. Half a win each way for every compared pair keeps an
    unbeaten tool's strength finite.
    """
    size, cast = len(names), ~np.isnan(votes.value) & (votes.tool != votes.other)
    wins, share = np.zeros((size, size)), (votes.value[cast] + 1) / 2
    np.add.at(wins, (votes.tool[cast], votes.other[cast]), share)
    np.add.at(wins, (votes.other[cast], votes.tool[cast]), 1 - share)
    compared = wins + wins.T > 0
    if size < 2 or not np.linalg.matrix_power(compared | np.eye(size, dtype=bool), size).all():
        return None
    wins += compared / 2
    games, strength = wins + wins.T, np.zeros(size)
    for _ in range(MAX_NEWTON_STEPS):
        chance = special.expit(strength[:, None] - strength)
        weight = games * chance * (1 - chance)
        # Adding one to every entry fixes the free constant, so that each step keeps the strengths centred.
        step = np.linalg.solve(np.diag(weight.sum(axis=1)) - weight + 1, (wins - games * chance).sum(axis=1))
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    return {names[code]: float(strength[code]) for code in np.argsort(-strength, kind="stable")}
