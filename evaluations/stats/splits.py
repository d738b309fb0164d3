"""Splits and folds. Both deal whole families, so no family can be on two sides."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evaluations.stats.clusters import Ints, cross, group


def deal_splits(sizes: ArrayLike, families: ArrayLike, labels: ArrayLike, shares: Sequence[float], seed: int) -> Ints:
    """A split for each family. `sizes` counts each family's cases; `families` and `labels` code the labelled rows.

    Families that hold much of some label go first, in an order that the seed stirs. Each goes to the split that is
    furthest below its share of that family's labels and of the cases, which count as much as all labels together.
    """
    size, share = np.asarray(sizes, float), np.asarray(shares, float) / sum(shares)
    family, label = np.asarray(families, np.int64), group(np.asarray(labels, np.int64))
    by_family = group(family)
    cells = cross(by_family, label)
    owner, part = by_family.keys[cells.row], cells.groups.sum() / label.sum()[cells.column]
    starts = np.searchsorted(owner, np.arange(len(size) + 1))
    case_part, case_weight = size / size.sum(), max(len(label), 1)

    largest = case_part.copy()
    np.maximum.at(largest, owner, part)
    order = np.argsort(-largest * np.random.default_rng(seed).uniform(0.25, 1, len(size)), kind="stable")
    held, cases, dealt = np.zeros((len(label), len(share))), np.zeros(len(share)), np.empty(len(size), np.int64)
    for done, each in enumerate(order.tolist()):
        columns, parts = cells.column[starts[each] : starts[each + 1]], part[starts[each] : starts[each + 1]]
        cost = parts @ (2 * held[columns] + parts[:, None])
        cost = (cost + case_weight * case_part[each] * (2 * cases + case_part[each])) / share
        if len(size) - done <= np.count_nonzero(cases == 0):
            cost[cases > 0] = np.inf
        dealt[each] = split = cost.argmin()
        held[columns, split] += parts
        cases[split] += case_part[each]
    return dealt


def deal_folds(families: ArrayLike, labels: ArrayLike, folds: int, seed: int) -> Ints:
    """A fold for each row, with families spread evenly by their commonest label. A negative label is none."""
    by_family, label = group(families), np.asarray(labels, np.int64)
    cells = cross(by_family, group(label))
    named = np.unique(label)[cells.column]
    commonest = np.empty(len(by_family), np.int64)
    order = np.lexsort((cells.groups.sum(), named >= 0))
    commonest[cells.row[order]] = named[order]
    place = np.argsort(np.lexsort((np.random.default_rng(seed).random(len(by_family)), commonest)))
    return (place % folds)[by_family.index]
