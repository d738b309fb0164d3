"""How far reviewers agree. Callers leave abstentions out: they are missing answers, never a category."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evaluations.stats.alpha import Level, alpha
from evaluations.stats.clusters import (
    Floats,
    Ints,
    cross,
    divide,
    group,
    guarded_estimate,
    pairs_within,
    too_few,
    without_each,
)
from evaluations.stats.estimate import Estimate
from evaluations.stats.proportions import proportion_of_sums
from evaluations.stats.ratings import NO_PAIRS, NO_VARIATION, Ratings

MAX_CONFUSIONS = 20


@dataclass(frozen=True)
class Confusion:
    """Two values, the lower first, and the number of units that were given both."""

    first: float
    second: float
    units: int


@dataclass(frozen=True)
class Agreement:
    """The agreement coefficients of one set of ratings.

    In each coefficient `n` counts the units with two ratings or more.

    `confusions` holds the commonest pairs first. `reviewers` gives, for each reviewer's code, the share of the other
    answers to the same unit that equal theirs, averaged over their units.
    """

    raw: Estimate
    alpha: Estimate
    cohen: Estimate
    fleiss: Estimate
    ac1: Estimate
    confusions: tuple[Confusion, ...]
    reviewers: dict[int, Estimate]


def agreement(
    units: ArrayLike,
    reviewers: ArrayLike,
    values: ArrayLike,
    families: ArrayLike,
    *,
    level: Level = "nominal",
    categories: int,
) -> Agreement:
    """Agreement from one row for each reviewer and unit.

    `values` are label codes, or the ratings themselves on a scale. `categories` is how many the question declares.
    Only alpha uses `level`: the other coefficients ask whether answers are equal.
    """
    rated = Ratings.of(units, reviewers, values, families)
    paired = rated.where(rated.raters > 1)
    fleiss, ac1 = _fleiss_and_ac1(rated, paired, categories)
    return Agreement(
        raw=proportion_of_sums(*_agreeing_units(paired), if_empty=NO_PAIRS),
        alpha=alpha(paired, level),
        cohen=_cohen(paired),
        fleiss=fleiss,
        ac1=ac1,
        confusions=_confusions(paired),
        reviewers=dict.fromkeys(rated.reviewer.keys.tolist(), Estimate(reason=NO_PAIRS, count=0)) | _reviewers(paired),
    )


def preference_agreement(units: Ints, reviewers: Ints, leads: Ints, families: Ints) -> Agreement:
    """Agreement on pairs of outputs, where `leads` is 1, 0 or −1 as the first wins, ties or loses.

    Which output is first is arbitrary, so the coefficients count each pair in both directions. `n` stays the number
    of pairs.
    """
    mirrored = np.r_[2 * units, 2 * units + 1], np.tile(reviewers, 2), 1 + np.r_[leads, -leads], np.tile(families, 2)
    once, twice = agreement(units, reviewers, 1 + leads, families, categories=3), agreement(*mirrored, categories=3)
    alpha, cohen, fleiss, ac1 = (
        replace(each, n=each.n // 2) for each in (twice.alpha, twice.cohen, twice.fleiss, twice.ac1)
    )
    return Agreement(once.raw, alpha, cohen, fleiss, ac1, (), once.reviewers)


def _agreeing_units(ratings: Ratings) -> tuple[Floats, Floats]:
    """For each family, its units' summed shares of agreeing pairs, and how many of its units have a pair."""
    family = ratings.family.index[ratings.unit.members()]
    raters = ratings.unit.sum()
    shares = ratings.unit.sum(ratings.agreeing) / raters
    return np.bincount(family, shares).astype(float), np.bincount(family, raters > 1).astype(float)


def _beyond_chance(observed: Floats, chance: Floats) -> Floats:
    return divide(observed - chance, 1 - chance)


def _cohen(paired: Ratings) -> Estimate:
    if len(paired.reviewer) > 2:
        return paired.undefined(f"Cohen's kappa is for two fixed reviewers, and {len(paired.reviewer)} took part.")
    if len(paired.value) < 2:
        return paired.undefined(NO_VARIATION if paired.value else NO_PAIRS)
    agreed, units = _agreeing_units(paired)
    second = paired.reviewer.index.astype(float)
    alike, alike_without = paired.category_sums(1 - second, second)
    value = _beyond_chance(agreed.sum() / units.sum(), alike / units.sum() ** 2)
    left = without_each(units)
    replicates = _beyond_chance(divide(without_each(agreed), left), divide(alike_without, left**2))
    return paired.coefficient(float(value), replicates, paired)


def _fleiss_and_ac1(rated: Ratings, paired: Ratings, categories: int) -> tuple[Estimate, Estimate]:
    """Fleiss's kappa and Gwet's AC1.

    Both take their chance term from every rated unit, but only families with a pair can justify an interval.
    """
    if not paired.unit:
        return paired.undefined(NO_PAIRS), paired.undefined(NO_PAIRS)
    agreed, pairable = _agreeing_units(rated)
    share = 1 / rated.raters
    units, (alike, alike_without) = rated.family.sum(share), rated.category_sums(share, share)
    # The first place holds the figure for all families, and the rest hold it without each.
    observed = divide(np.r_[agreed.sum(), without_each(agreed)], np.r_[pairable.sum(), without_each(pairable)])
    chance = divide(np.r_[alike, alike_without], np.r_[units.sum(), without_each(units)] ** 2)

    fleiss = paired.undefined(NO_VARIATION)
    if len(rated.value) > 1:
        kappas = _beyond_chance(observed, chance)
        fleiss = rated.coefficient(kappas[0], kappas[1:], paired)
    categories = max(categories, len(rated.value))
    if categories < 2:
        return fleiss, paired.undefined("AC1 needs a question with two labels or more.")
    ac1s, support = _beyond_chance(observed, (1 - chance) / (categories - 1)), len(paired.family)
    return fleiss, guarded_estimate(
        ac1s[0], ac1s[1:], n=len(paired.unit), guard=0.5 / support**2, limits=(-1, 1), refusal=too_few(support)
    )


def _confusions(paired: Ratings) -> tuple[Confusion, ...]:
    cells, values = paired.by_unit, paired.value.keys
    batches = [
        np.unique(cells.column[i] * len(values) + cells.column[j], return_counts=True)
        for i, j in pairs_within(cells.row)
    ]
    if not batches:
        return ()
    keys, counts = np.concatenate(batches, axis=1)
    pairs = group(keys)
    units = pairs.sum(counts)
    commonest = np.argsort(-units, kind="stable")[:MAX_CONFUSIONS]
    first, second = np.divmod(pairs.keys[commonest], len(values))
    return tuple(map(Confusion, values[first].tolist(), values[second].tolist(), map(int, units[commonest])))


def _reviewers(paired: Ratings) -> dict[int, Estimate]:
    cells = cross(paired.reviewer, paired.family)
    starts = np.flatnonzero(np.diff(cells.row)) + 1
    agreed, rows = np.split(cells.groups.sum(paired.agreeing), starts), np.split(cells.groups.sum(), starts)
    return {code: proportion_of_sums(agreed[i], rows[i]) for i, code in enumerate(paired.reviewer.keys.tolist())}
