"""Proportions: Clopper–Pearson limits on a sample size reduced for clustering."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from evaluations.stats.clusters import Floats, group, ratio_variance, too_few
from evaluations.stats.estimate import Bounds, Estimate

NOT_TESTED = "Not tested: there are no rows to count."


def proportion(outcomes: ArrayLike, families: ArrayLike, *, if_empty: str = NOT_TESTED) -> Estimate:
    """The share of rows that succeed. An outcome is true, false, or a part of a success such as 0.5 for a tie."""
    clusters = group(families)
    return proportion_of_sums(clusters.sum(outcomes), clusters.sum(), if_empty=if_empty)


def proportion_of_sums(successes: ArrayLike, rows: ArrayLike, *, if_empty: str = NOT_TESTED) -> Estimate:
    """The same from each family's successes and rows. Families without rows are ignored."""
    sizes = np.asarray(rows, dtype=float)
    hits, sizes = np.asarray(successes, dtype=float)[sizes > 0], sizes[sizes > 0]
    if not sizes.size:
        return Estimate(reason=if_empty, count=0)
    count, n = float(hits.sum()), int(sizes.sum())
    low, high = _clopper_pearson(count / n, _effective_size(hits, sizes))
    shown = int(count) if count.is_integer() else count
    return Estimate(count / n, low, high, n, len(sizes), too_few(len(sizes)), shown)


def bounded_proportion(worst: ArrayLike, best: ArrayLike, families: ArrayLike) -> tuple[Bounds, Bounds] | None:
    """For rows with pending outcomes: the worst and best proportion, and the interval that spans both."""
    lower, upper = proportion(worst, families), proportion(best, families)
    if lower.value is None or lower.low is None or upper.value is None or upper.high is None:
        return None
    return (lower.value, upper.value), (lower.low, upper.high)


def _effective_size(hits: Floats, sizes: Floats) -> float:
    """The number of independent rows that would carry as much information.

    The measured design effect is pulled towards the worst possible one, the more so the fewer families have shown
    the rarer outcome: until they have, nothing says that failures do not take whole families at once.
    """
    n = sizes.sum()
    share, worst_effect = hits.sum() / n, np.square(sizes).sum() / n
    witnesses = min(np.count_nonzero(hits > 0), np.count_nonzero(hits < sizes))
    effect = worst_effect
    if witnesses and len(sizes) > 1:
        effect = np.clip(ratio_variance(hits, sizes) * (n - 1) / (share * (1 - share)), 1, worst_effect)
    return float(n * (witnesses + 1) / (witnesses * effect + worst_effect))


def _clopper_pearson(share: float, n: float) -> Bounds:
    hits = share * n
    low = special.betaincinv(hits, n - hits + 1, 0.025) if share > 0 else 0
    high = special.betaincinv(hits + 1, n - hits, 0.975) if share < 1 else 1
    return float(low), float(high)
