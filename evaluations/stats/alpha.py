"""Krippendorff's alpha, with its value without each family worked out from sums over the ratings."""

from typing import Literal

import numpy as np

from evaluations.stats.clusters import Floats, Groups, cross, divide, group, pairs_within, without_each
from evaluations.stats.estimate import Estimate
from evaluations.stats.ratings import NO_PAIRS, NO_VARIATION, Ratings

Level = Literal["nominal", "ordinal", "interval"]

# Observed and expected disagreement: of all the ratings, and without each family.
Disagreement = tuple[float, float, Floats, Floats]

MAX_BANDS = 1024


def alpha(paired: Ratings, level: Level) -> Estimate:
    """Alpha over units that all have two ratings or more."""
    if len(paired.value) < 2:
        return paired.undefined(NO_VARIATION if paired.value else NO_PAIRS)
    disagreement = {"nominal": _nominal, "ordinal": _ordinal, "interval": _interval}[level]
    observed, expected, observed_without, expected_without = disagreement(paired)
    sizes = paired.family.sum()
    value = 1 - (sizes.sum() - 1) * observed / expected
    replicates = 1 - (without_each(sizes) - 1) * divide(observed_without, expected_without)
    return paired.coefficient(value, replicates, paired)


def _coincidences(paired: Ratings, categories: Groups) -> Floats:
    """The coincidence matrix off its diagonal: each unit's pairs of unlike ratings, weighted by 1 / (ratings − 1)."""
    cells, size = cross(paired.unit, categories), len(categories)
    counts, others = cells.groups.sum(), paired.unit.sum()[cells.row] - 1
    upper = np.zeros(size * size)
    for i, j in pairs_within(cells.row):
        upper += np.bincount(cells.column[i] * size + cells.column[j], counts[i] * counts[j] / others[i], size * size)
    return upper.reshape(size, size) + upper.reshape(size, size).T


def _nominal(ratings: Ratings) -> Disagreement:
    observed, sizes = ratings.family.sum(1 - ratings.agreeing), ratings.family.sum()
    ones = np.ones_like(ratings.raters)
    alike, alike_without = ratings.category_sums(ones, ones)
    return observed.sum(), sizes.sum() ** 2 - alike, without_each(observed), without_each(sizes) ** 2 - alike_without


def _interval(ratings: Ratings) -> Disagreement:
    position = ratings.value.keys.astype(float)[ratings.value.index]
    position -= position.mean()
    observed = _squared_gaps(ratings, position)
    sizes, sums, squares = (ratings.family.sum(values) for values in (None, position, position**2))
    expected_without = 2 * (without_each(sizes) * without_each(squares) - without_each(sums) ** 2)
    return observed.sum(), 2 * sizes.sum() * squares.sum(), without_each(observed), expected_without


def _ordinal(ratings: Ratings) -> Disagreement:
    """The disagreement of ordinal ratings, with and without each family.

    Ordinal alpha is interval alpha on mid-ranks, and leaving a family out lowers every rank above its ratings.

    Observed disagreement is quadratic in the ranks, so its new value is exactly the old one, less a linear term in that
    shift, plus a quadratic term, less what the family's own units add at the new ranks.
    """
    cells, totals, sizes = ratings.by_family, ratings.value.sum(), ratings.family.sum()
    own = cells.groups.sum()
    rank = (np.cumsum(totals) - totals / 2)[ratings.value.index]
    rank_in_family = (np.cumsum(own) - own / 2 - (np.cumsum(sizes) - sizes)[cells.row])[cells.groups.index]

    observed = _squared_gaps(ratings, rank).sum()
    slope = ratings.value.sum(4 * ratings.raters / (ratings.raters - 1) * _from_unit_mean(ratings, rank))
    linear = ratings.family.sum(_above(slope)[ratings.value.index])
    observed_without = observed - linear + _shift_gaps(ratings, rank) - _squared_gaps(ratings, rank - rank_in_family)

    n, n_without, ties = sizes.sum(), without_each(sizes), np.sum(totals**3)
    ties_without = ties - np.bincount(cells.row, totals[cells.column] ** 3 - (totals[cells.column] - own) ** 3)
    return observed, n * (n**3 - ties) / 6, observed_without, n_without * (n_without**3 - ties_without) / 6


def _shift_gaps(ratings: Ratings, rank: Floats) -> Floats:
    """For each family, the quadratic term: the disagreement of all units when a rating's position is its shift.

    It needs a table of values by values. Past MAX_BANDS distinct values, neighbours share a band in this term alone,
    which is the smallest of the four and only reaches the interval.
    """
    bands = ratings.value
    if len(bands) > MAX_BANDS:
        bands = group((rank * MAX_BANDS / len(rank)).astype(np.int64))
    pairs = _coincidences(ratings, bands)
    table = _above(_above(2 * (np.diag(pairs.sum(axis=0)) - pairs)).T)
    cells = cross(ratings.family, bands)
    own = cells.groups.sum()
    gaps = own**2 * table[cells.column, cells.column]
    for i, j in pairs_within(cells.row):
        gaps[i] += 2 * own[i] * own[j] * table[cells.column[i], cells.column[j]]
    return np.bincount(cells.row, gaps).astype(float)


def _above(values: Floats) -> Floats:
    """Along the first axis, the sum of what lies above each place plus half of what lies at it."""
    return np.cumsum(values[::-1], axis=0)[::-1] - values / 2


def _from_unit_mean(ratings: Ratings, position: Floats) -> Floats:
    return position - ratings.unit.sum(position)[ratings.unit.index] / ratings.raters


def _squared_gaps(ratings: Ratings, position: Floats) -> Floats:
    """For each family, the squared gaps between the ratings of each unit, weighted as coincidences."""
    return ratings.family.sum(2 * ratings.raters / (ratings.raters - 1) * _from_unit_mean(ratings, position) ** 2)
