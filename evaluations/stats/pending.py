"""The worst and the best that scores and rates can become once their pending references are resolved."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evaluations.stats.clusters import Ints, Mask, divide, group
from evaluations.stats.estimate import Bounds
from evaluations.stats.proportions import bounded_proportion


@dataclass(frozen=True)
class ClassBounds:
    precision: Bounds | None
    recall: Bounds | None
    f1: Bounds | None


@dataclass(frozen=True)
class PendingBounds:
    """The range of each score over all that pending references could become.

    `accuracy_interval` runs from the worst case's lower limit to the best case's upper limit.
    """

    accuracy: Bounds
    accuracy_interval: Bounds
    macro_f1: Bounds | None
    classes: tuple[ClassBounds, ...]


def pending_bounds(reference: Ints, predicted: Ints, families: ArrayLike, classes: int) -> PendingBounds | None:
    """Bounds when each negative reference may resolve to any class. None if there are no rows."""
    pending, named = reference < 0, predicted >= 0
    right = named & (reference == predicted)
    accuracy = bounded_proportion(right, right | (pending & named), families)
    if accuracy is None:
        return None
    found, support, claimed, at_stake = (
        np.bincount(labels, minlength=classes).tolist()
        for labels in (reference[right], reference[~pending], predicted[~pending & named], predicted[pending & named])
    )
    unresolved = int(pending.sum())
    per_class = tuple(_class_bounds(found[c], support[c], claimed[c], at_stake[c], unresolved) for c in range(classes))
    tested = [bounds.f1 for bounds, rows in zip(per_class, support, strict=True) if rows and bounds.f1]
    untested = [bounds.f1[1] for bounds, rows in zip(per_class, support, strict=True) if not rows and bounds.f1]
    newcomers = sorted(untested, reverse=True)[:unresolved]
    return PendingBounds(*accuracy, _macro_bounds(tested, newcomers) if tested else None, per_class)


def rate_bounds(resolved: Mask, pending: Mask, items: ArrayLike) -> Bounds | None:
    """The range of a rate when each pending item may or may not join it, with all its answers. None without one.

    `resolved` and `pending` hold the answers' outcomes, and `items` the item of each pending answer.
    """
    if not pending.size:
        return None
    by_item = group(items)
    hits, sizes = by_item.sum(pending), by_item.sum()
    rising = np.argsort(hits / sizes)
    lowest, highest = (
        divide(np.cumsum(np.r_[resolved.sum(), hits[order]]), np.cumsum(np.r_[resolved.size, sizes[order]]))
        for order in (rising, rising[::-1])
    )
    return float(np.nanmin(lowest)), float(np.nanmax(highest))


def _macro_bounds(tested: list[Bounds], newcomers: list[float]) -> Bounds:
    """The range of macro-F1.

    `newcomers` holds the best F1 of each untested class that a ruling could bring in, the highest first.
    """
    lowest, highest = np.sum(tested, axis=0)
    classes = len(tested) + np.arange(len(newcomers) + 1)
    return float(lowest / classes[-1]), float(np.max(np.cumsum([highest, *newcomers]) / classes))


def _class_bounds(found: int, support: int, claimed: int, at_stake: int, pending: int) -> ClassBounds:
    """The range of one class's precision, recall and F1.

    `at_stake` pending rows were predicted as this class. At best only they belong to it, at worst only the rest.
    """
    best = found + at_stake
    precision = _span(found, claimed + at_stake, best, claimed + at_stake)
    if not support and not pending:
        return ClassBounds(precision, None, None)
    return ClassBounds(
        precision,
        recall=_span(found, support + pending - at_stake, best, support + at_stake),
        f1=_span(2 * found, support + claimed + pending, 2 * best, support + claimed + 2 * at_stake),
    )


def _span(worst: int, worst_of: int, best: int, best_of: int) -> Bounds | None:
    """The range of a ratio from its worst case to its best.

    An end with an empty denominator leaves the class untested, so the other end is the only value possible.
    """
    ends = [top / bottom for top, bottom in ((worst, worst_of), (best, best_of)) if bottom]
    return (ends[0], ends[-1]) if ends else None
