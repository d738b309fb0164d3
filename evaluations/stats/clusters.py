"""What a cluster is, and the jackknife over clusters.

A cluster is a family that contributes at least one row to the figure. Runs and reviewers add rows, never clusters.
Each metric works out its value without each cluster from sums, so nothing here is refitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from evaluations.stats.estimate import Bounds, Estimate

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MIN_FAMILIES = 10


@dataclass(frozen=True)
class Groups:
    """Rows grouped by a key: the distinct `keys` in order, and each row's position among them."""

    keys: NDArray
    index: Ints

    def __len__(self) -> int:
        return len(self.keys)

    def sum(self, values: ArrayLike | None = None) -> Floats:
        """Each group's sum of `values`, or its number of rows."""
        return np.bincount(self.index, values, len(self)).astype(float, copy=False)

    def members(self) -> Ints:
        """One row of each group, for looking up what all its rows have in common."""
        rows = np.empty(len(self), np.int64)
        rows[self.index] = np.arange(len(self.index))
        return rows


def group(keys: ArrayLike) -> Groups:
    """Group rows by key. Compact integer codes, the usual case, are looked up rather than sorted."""
    keys = np.asarray(keys)
    if keys.size and keys.dtype.kind in "iu" and keys.min() >= 0 and keys.max() < 8 * keys.size:
        present = np.zeros(int(keys.max()) + 1, bool)
        present[keys] = True
        distinct, position = np.flatnonzero(present), np.empty(len(present), np.int64)
        position[distinct] = np.arange(len(distinct))
        return Groups(distinct, position[keys])
    return Groups(*np.unique(keys, return_inverse=True))


@dataclass(frozen=True)
class Cells:
    """The occupied cells of a cross-table, in row order. The full table can be far too large to hold."""

    row: Ints
    column: Ints
    groups: Groups


def cross(rows: Groups, columns: Groups) -> Cells:
    width = max(len(columns), 1)
    groups = group(rows.index * width + columns.index)
    return Cells(groups.keys // width, groups.keys % width, groups)


def pairs_within(sorted_keys: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Every pair of positions i < j that share a key, in batches no larger than the input."""
    first, step = np.arange(len(sorted_keys)), 1
    while True:
        first = first[first + step < len(sorted_keys)]
        first = first[sorted_keys[first] == sorted_keys[first + step]]
        if not first.size:
            return
        yield first, first + step
        step += 1


def without_each(sums: Floats) -> Floats:
    """The total with each cluster left out in turn."""
    return sums.sum() - sums


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """A quotient that is NaN, without a warning, where there is nothing to divide by."""
    return np.asarray(top) / np.where(np.asarray(bottom) == 0, np.nan, bottom)


def jackknife(replicates: Floats) -> float:
    """The variance of a figure, from its value without each cluster. NaN if any of those is undefined."""
    return float((len(replicates) - 1) * replicates.var())


def ratio_variance(totals: Floats, sizes: Floats) -> float:
    """The jackknife variance of a pooled mean. One cluster shows no variation, so it gives zero."""
    return jackknife(without_each(totals) / without_each(sizes)) if len(sizes) > 1 else 0.0


def t_quantile(degrees: float) -> float:
    return float(special.stdtrit(degrees, 0.975))


def t_interval(value: float, variance: float, degrees: int, limits: Bounds) -> Bounds:
    half = t_quantile(degrees) * variance**0.5
    return float(max(value - half, limits[0])), float(min(value + half, limits[1]))


def too_few(families: int) -> str | None:
    if families >= MIN_FAMILIES:
        return None
    return f"There are too few documents to conclude: it takes {MIN_FAMILIES} unrelated ones and this has {families}."


def guarded_estimate(
    value: float, replicates: Floats, *, n: int, guard: float, limits: Bounds, refusal: str | None = None
) -> Estimate:
    """A value with its guarded jackknife interval, or with the reason why an interval would mislead."""
    families, variance = len(replicates), jackknife(replicates)
    reason = too_few(families) or refusal
    if not reason and np.isnan(variance):
        reason = "No interval: the figure is undefined once one case is left out, with any related to it."
    if reason:
        return Estimate(float(value), n=n, families=families, reason=reason)
    return Estimate(float(value), *t_interval(value, variance + guard, families - 1, limits), n, families)
