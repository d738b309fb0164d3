"""The test by betting, which holds however often anyone looks (Waudby-Smith and Ramdas, arXiv:2010.09686)."""

import math

import numpy as np
from scipy import special

from evaluations.stats.clusters import MIN_FAMILIES, Floats, group
from evaluations.stats.table import Table

BETS = np.array([0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.95])
FULL_WEIGHT_AT = 0.9  # the quantile of family size
MOST_FAMILIES = 10_000_000
# Means that are equal on paper can differ by this much in floating point.
ROUNDING = 1e-9


def log_evidence(leads: Floats, margin: float, weights: Floats | float = 1.0) -> Floats:
    """After each family, the log of the evidence that the mean lead exceeds `margin`."""
    wealth = np.log1p(np.multiply.outer(weights * (leads - margin) / (1 + margin), BETS)).cumsum(axis=0)
    best = wealth.max(axis=1, initial=-np.inf)
    return best + np.log(np.exp(wealth - best[:, None]).mean(axis=1))


def usual_size(table: Table) -> float:
    """The number of cases at which a family has its full weight, fixed by the table's first round."""
    if not table:
        return 1
    return float(np.quantile(group(table.family[table.round == table.round.min()]).sum(), FULL_WEIGHT_AT))


def leading_cases(table: Table, margin: float, needed: float, size: float) -> Table | None:
    """The first families of the stored order on which the evidence reaches `needed`, with every lead at its worst.

    None if it never does. Large families are capped, so the plain mean must exceed the margin too: over those
    families and every other case that is reviewed.
    """
    families = group(table.family)
    if len(families) < MIN_FAMILIES:
        return None
    sizes, order = families.sum(), np.argsort(table.order[families.members()], kind="stable")
    leads, weights = families.sum(table.lowest) / sizes, np.minimum(sizes / size, 1)
    reached = log_evidence(leads[order], margin, weights[order])[MIN_FAMILIES - 1 :] >= math.log(needed)
    if not reached.any():
        return None
    leading = np.isin(families.index, order[: MIN_FAMILIES + reached.argmax()])
    return table.where(leading) if table.lowest[leading | ~table.open].mean() > margin + ROUNDING else None


def families_to_show(lead: float, variance: float, needed: float, power: float) -> int | None:
    """About how many families in all give that evidence, with that power, if each leads by this much on average.

    It takes the best single bet, and a normal approximation to its log wealth. None if no practical number would do.
    """
    if lead <= ROUNDING:
        return None
    growth = BETS * lead - BETS**2 * (variance + lead**2) / 2
    spread, target = special.ndtri(power) * BETS * variance**0.5, math.log(needed * len(BETS))
    gaining = growth > 0
    roots = (spread[gaining] + (spread[gaining] ** 2 + 4 * growth[gaining] * target) ** 0.5) / (2 * growth[gaining])
    families = float((roots**2).min(initial=math.inf))
    return max(math.ceil(families), MIN_FAMILIES) if families < MOST_FAMILIES else None
