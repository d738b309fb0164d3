"""The mean of bounded scores, such as ratings on a scale."""

import numpy as np
from numpy.typing import ArrayLike

from evaluations.stats.clusters import divide, group, guarded_estimate, without_each
from evaluations.stats.estimate import Bounds, Estimate


def range_guard(score_range: float, families: int) -> float:
    """Variance for a family at the far end of the scale, which a small sample may not have met."""
    return 2 * (score_range / families) ** 2


def mean(values: ArrayLike, families: ArrayLike, scale: Bounds) -> Estimate:
    """The mean over rows of scores that lie on `scale`, given as (lowest, highest)."""
    clusters = group(families)
    if not clusters:
        return Estimate(reason="Not tested: there are no ratings.")
    totals, sizes = clusters.sum(np.asarray(values, dtype=float)), clusters.sum()
    return guarded_estimate(
        totals.sum() / sizes.sum(),
        divide(without_each(totals), without_each(sizes)),
        n=len(clusters.index),
        guard=range_guard(scale[1] - scale[0], len(clusters)),
        limits=scale,
    )
