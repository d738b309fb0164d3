"""The stratified sample of outputs that people review in order to audit automatic scorers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evaluations.errors import Invalid
from evaluations.stats.clusters import Ints
from evaluations.stats.strata import STRATA

MIN_PER_STRATUM = 10

# People's verdicts are assumed to vary twice as much where scorers disagree, and a sample follows that spread.
SPREAD = np.array([1, 2, 1, 2, 2])


def stratify(verdicts: ArrayLike, others: Sequence[ArrayLike] = ()) -> Ints:
    """Each output's place in STRATA, from the named scorer's verdicts and the other scorers'.

    A verdict is 1 for a pass, 0 for a failure and negative where the scorer gave none, which disputes nothing.
    """
    named = np.asarray(verdicts, np.int64)
    disputed = np.zeros(len(named), bool)
    for other in others:
        disputed |= np.asarray(other) == 1 - named
    return np.where(named < 0, STRATA.index("no_verdict"), 2 * named + disputed)


def allocate(sizes: ArrayLike, budget: int, taken: ArrayLike = 0) -> Ints:
    """How many more outputs to draw from each of STRATA, with `budget` new reviews and `taken` drawn already."""
    size = np.asarray(sizes, np.int64)
    already = np.broadcast_to(taken, size.shape)
    target = np.maximum(already, np.minimum(size, MIN_PER_STRATUM))
    needed = int((target - already).sum())
    if budget < needed:
        raise Invalid(
            f"A budget of {budget} is too small: {needed} reviews are needed to take {MIN_PER_STRATUM} outputs "
            "from each group of verdicts, or all of a smaller group."
        )
    # Each further place in a stratum is worth less than the one before. The budget buys the most valuable places.
    places = [np.arange(start, min(end, start + budget)) for start, end in zip(target, size, strict=True)]
    stratum = np.repeat(np.arange(len(size)), [len(run) for run in places])
    worth = (size * SPREAD)[stratum] / (np.concatenate(places) + 0.5)
    bought = stratum[np.argsort(-worth, kind="stable")[: budget - needed]]
    return target - already + np.bincount(bought, minlength=len(size))


def draw(strata: ArrayLike, budget: int, seed: int, sampled: ArrayLike = ()) -> Ints:
    """The rows to review next, in an order that hides their strata. Pass the rows `sampled` before to top up."""
    stratum = np.asarray(strata, np.int64)
    free = np.ones(len(stratum), bool)
    free[np.asarray(sampled, np.int64)] = False
    sizes, taken = (np.bincount(rows, minlength=len(STRATA)) for rows in (stratum, stratum[~free]))
    rng = np.random.default_rng(seed)
    picks = [
        rng.choice(np.flatnonzero(free & (stratum == code)), count, replace=False)
        for code, count in enumerate(allocate(sizes, budget, taken))
    ]
    return rng.permutation(np.concatenate(picks))
