"""Reviewers' ratings in long form, indexed once for all the agreement coefficients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from evaluations.stats.clusters import Cells, Floats, Groups, Mask, cross, group, guarded_estimate, too_few
from evaluations.stats.estimate import Estimate

MIN_VARIED_FAMILIES = 5
NO_PAIRS = "Nothing has answers from two reviewers."
NO_VARIATION = "Every answer is the same, so agreement beyond chance is undefined."


@dataclass(frozen=True)
class Ratings:
    """One row for each reviewer's answer to a unit. A unit lies in one family."""

    unit: Groups
    reviewer: Groups
    value: Groups
    family: Groups

    @classmethod
    def of(cls, units: ArrayLike, reviewers: ArrayLike, values: ArrayLike, families: ArrayLike) -> "Ratings":
        return cls(group(units), group(reviewers), group(values), group(families))

    def where(self, keep: Mask) -> "Ratings":
        if keep.all():
            return self

        def narrow(groups: Groups) -> Groups:
            kept = group(groups.index[keep])
            return Groups(groups.keys[kept.keys], kept.index)

        return Ratings(narrow(self.unit), narrow(self.reviewer), narrow(self.value), narrow(self.family))

    @cached_property
    def raters(self) -> Floats:
        """For each rating, how many ratings its unit has."""
        return self.unit.sum()[self.unit.index]

    @cached_property
    def by_unit(self) -> Cells:
        return cross(self.unit, self.value)

    @cached_property
    def by_family(self) -> Cells:
        return cross(self.family, self.value)

    @cached_property
    def agreeing(self) -> Floats:
        """For each rating, the share of its unit's other ratings that equal it."""
        cells = self.by_unit.groups
        return (cells.sum()[cells.index] - 1) / np.maximum(self.raters - 1, 1)

    def category_sums(self, first: Floats, second: Floats) -> tuple[float, Floats]:
        """Σ over categories of the product of two per-rating weights' totals, then the same without each family."""
        cells = self.by_family
        a, b = self.value.sum(first), self.value.sum(second)
        own_a, own_b = cells.groups.sum(first), cells.groups.sum(second)
        lost = own_a * b[cells.column] + own_b * a[cells.column] - own_a * own_b
        return float(a @ b), a @ b - np.bincount(cells.row, lost)

    def coefficient(self, value: float, replicates: Floats, paired: "Ratings") -> Estimate:
        """The interval of a chance-corrected coefficient, which rests on the families with an uncommon rating."""
        cells, totals = self.by_family, self.value.sum()
        varied = min(len(group(cells.row[cells.column != totals.argmax()])), len(paired.family))
        refusal = too_few(len(paired.family))
        if not refusal and varied < MIN_VARIED_FAMILIES:
            refusal = (
                f"No interval: fewer than {MIN_VARIED_FAMILIES} unrelated cases have any but the commonest answer."
            )
        categories_left = len(totals) - np.bincount(cells.row, cells.groups.sum() == totals[cells.column])
        replicates = np.where(categories_left > 1, replicates, np.nan)
        n = len(paired.unit)
        return guarded_estimate(value, replicates, n=n, guard=0.5 / varied**2, limits=(-1, 1), refusal=refusal)

    def undefined(self, reason: str) -> Estimate:
        return Estimate(n=len(self.unit), families=len(self.family), reason=reason)
