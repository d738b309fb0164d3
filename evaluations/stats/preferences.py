"""The order in which tools that were voted on are shown."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import special

from evaluations.stats.clusters import Floats

MAX_NEWTON_STEPS = 200


def bradley_terry(results: Iterable[tuple[int, int, Floats]], names: Sequence[str]) -> dict[str, float] | None:
    """Centred log strengths, strongest first, for ordering a display and never for naming a winner.

    Each result is two tools, and what the first scored each time that they met: 1 for a win and a half for a tie.
    None unless every tool is linked to every other. Half a win each way for every compared pair keeps an unbeaten
    tool's strength finite.
    """
    size = len(names)
    wins = np.zeros((size, size))
    for first, second, scores in results:
        wins[first, second] += scores.sum()
        wins[second, first] += (1 - scores).sum()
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
