"""The table that every verdict is read from: a row for each planned case, with what is known and what could be."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evaluations.stats.clusters import Floats, Groups, Ints, Mask, divide, group


@dataclass(frozen=True)
class Table:
    """A tool's scores from 0 to 1, or one tool's leads over another from −1 to 1. Higher is better.

    `scores` has three rows: the value, which is NaN where it is not known, and the lowest and highest that it could
    become. `order` is the family's place in the stored random order. `round` is 0 for the cases that were planned
    before anyone saw these results, and rises with each addition since. An `open` case still waits for an answer.
    """

    case: Ints
    family: Ints
    order: Ints
    round: Ints
    open: Mask
    scores: Floats

    @classmethod
    def of(cls, family: ArrayLike, value: ArrayLike, lowest: ArrayLike, highest: ArrayLike, **columns: NDArray) -> Self:
        """Build a table. By default it is one finished round, with the families in the order of their codes."""
        family = np.asarray(family, np.int64)
        size = len(family)
        plain = {"case": np.arange(size), "order": family, "round": np.zeros(size, int), "open": np.zeros(size, bool)}
        return cls(family=family, scores=np.array([value, lowest, highest], float), **plain | columns)

    def __len__(self) -> int:
        return len(self.case)

    @property
    def value(self) -> Floats:
        return self.scores[0]

    @property
    def lowest(self) -> Floats:
        return self.scores[1]

    @property
    def highest(self) -> Floats:
        return self.scores[2]

    def where(self, keep: NDArray) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[..., keep] for field in fields(self)})

    def known(self) -> Self:
        return self.where(~np.isnan(self.value))

    def minus(self, amount: float) -> Self:
        return replace(self, scores=self.scores - amount)

    def mirrored(self) -> Self:
        """The same leads as the other side has them."""
        return replace(self, scores=-self.scores[[0, 2, 1]])

    def growth(self) -> list[Self]:
        """The table as it was planned, and then as it stood after each addition."""
        return [self.where(self.round <= number) for number in np.unique(self.round)]


def known_means(groups: Groups, scores: Floats) -> Floats:
    """For each row of `scores`, each group's mean of the scores that are not NaN."""
    return np.array([divide(groups.sum(np.nan_to_num(row)), groups.sum(~np.isnan(row))) for row in scores])


def averaged(tables: Sequence[Table]) -> Table:
    """Several questions' tables as one, in which a case has the mean of its rows."""
    if len(tables) == 1:
        return tables[0]
    every = Table(*(np.concatenate([getattr(each, field.name) for each in tables], axis=-1) for field in fields(Table)))
    cases = group(every.case)
    return replace(
        every.where(cases.members()), open=cases.sum(every.open) > 0, scores=known_means(cases, every.scores)
    )


@dataclass(frozen=True)
class Evidence:
    """What the verdicts on one tool, or one pair, are read from.

    `planned` holds every case, for the test by betting. Figures are the means of `shown`. A claim holds at the final
    look if it does on each table of `final`, which is empty until that look is due.
    """

    planned: Table
    final: tuple[Table, ...]
    shown: Table

    @classmethod
    def of(cls, planned: Table, at_closing: Table | None = None, since_reopening: Table | None = None) -> Self:
        """Choose the tables that verdicts are read from.

        The final look is due once the first round is reviewed, or at a closing that nobody's look came before.

        After a reopening it must also hold on the same cases as they stand now, so that later answers can undo it.
        """
        if at_closing is None:
            first = planned.where(planned.round == 0)
            return cls(planned, () if first.open.any() else (first,), planned)
        if since_reopening is None:
            return cls(planned, (at_closing,), at_closing)
        return cls(planned, (at_closing, since_reopening), planned)
