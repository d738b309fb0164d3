"""Verdicts on one claim: that a lead exceeds a margin, that a score clears a threshold, or that an error is rare.

A claim holds only with all that is unknown at its worst. It gets one final look, and the test by betting at any time.
`winner` builds on this for several tools.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from evaluations.stats.betting import MOST_FAMILIES, ROUNDING, families_to_show, leading_cases, usual_size
from evaluations.stats.clusters import MIN_FAMILIES, Floats, Ints, group
from evaluations.stats.estimate import Bounds, Estimate
from evaluations.stats.proportions import proportion, proportion_of_sums
from evaluations.stats.table import Evidence, Table

SIGNIFICANCE = 0.05
POWER = 0.8
TO_CLEAR = 2 / SIGNIFICANCE
# More families than this cannot each stand out enough to widen an interval by more than they move it.
OUTLIERS = 8

Result = Literal["fails", "lacks_evidence", "passes"]
# A score with its interval, from each case's value and family.
Estimator = Callable[[Floats, Ints], Estimate]


@dataclass(frozen=True)
class Proof:
    """How a claim was shown, and the cases that it rests on. It was reached in `round`, and has stood since."""

    method: Literal["final_look", "betting"]
    cases: Table
    round: int

    @property
    def families(self) -> int:
        return len(group(self.cases.family))


@dataclass(frozen=True)
class Verdict:
    """Whether a claim holds.

    `limits` run from the lower limit of the worst case to the upper limit of the best.

    Where evidence is lacking, `more_families` is about how many more would settle it, if any practical number would.
    """

    result: Result
    limits: Bounds | None
    proof: Proof | None = None
    more_families: int | None = None


def prove(
    leads: Table, margin: float, needed: float, final: Table | None = None, opposite: float | None = None
) -> Proof | None:
    """Whether the mean lead exceeds `margin`. `final` is the cases of a final look that showed it, if one did.

    The earliest proof stands when cases are added, until betting on the added cases shows the opposite: that the other
    side's lead exceeds `opposite`, which is by default as large as the margin.
    """
    size, opposite = usual_size(leads), abs(margin) if opposite is None else opposite

    def stands(number: int) -> bool:
        added = leads.where(leads.round > number)
        return leading_cases(added.mirrored(), opposite, needed, size) is None

    if final is not None and stands(0):
        return Proof("final_look", final, 0)
    for table in leads.growth():
        number = int(table.round.max())
        if (cases := leading_cases(table, margin, needed, size)) is not None and stands(number):
            return Proof("betting", cases, number)
    return None


def worst_cases(table: Table) -> Iterator[Floats]:
    """The values that a final look must hold for: `lowest`, and then with ever more families at their `highest`.

    A worse value can narrow an interval by more than it lowers it: by pulling in a family far above the rest, or as the
    first error among large families. At `lowest` alone, an abstention could therefore earn a verdict.
    So families are raised from the highest down, and again from the smallest up.
    """
    yield table.lowest
    families = group(table.family)
    unsure = np.flatnonzero(families.sum(table.lowest < table.highest))
    if not unsure.size:
        return
    above = families.sum((table.lowest + table.highest) / 2 - table.lowest.mean()).round(9)
    by_height = unsure[np.lexsort((table.order[families.members()][unsure], -above[unsure]))]
    by_size = by_height[np.argsort(families.sum()[by_height], kind="stable")]
    for ranked in [by_height] if (by_size == by_height).all() else [by_height, by_size]:
        rank = np.zeros(len(families), np.int64)
        rank[ranked] = np.arange(len(ranked))
        for raised in range(1, len(ranked) + 1):
            if min(raised, len(ranked) - raised) <= OUTLIERS:
                yield np.where(rank[families.index] < raised, table.highest, table.lowest)


def limits_of(table: Table, estimator: Estimator) -> Bounds | None:
    """From the lower limit with the unknown at its worst to the upper limit with it at its best."""
    lows = [estimator(values, table.family).low for values in worst_cases(table)]
    highs = [estimator(-values, table.family).high for values in worst_cases(table.mirrored())]
    limits = np.array(lows, float).min(), np.array(highs, float).max()
    return None if np.isnan(limits).any() else (float(limits[0]), float(limits[1]))


def hold_to_threshold(scores: Evidence, threshold: float, estimator: Estimator, *, paired: bool = False) -> Verdict:
    """Whether a tool's score, or its `paired` lead over another, is at least the threshold."""
    looks = [limits_of(table, estimator) if _is_enough(table) else None for table in scores.final]
    spans = [each for each in looks if each]
    limits = (min(low for low, _ in spans), max(high for _, high in spans)) if spans and all(looks) else None
    final = scores.final[0] if limits else None
    leads, margin = (scores.planned, threshold) if paired else (scores.planned.minus(threshold), 0)
    above, below = limits and limits[0] >= threshold - ROUNDING, limits and limits[1] < threshold - ROUNDING
    passed = prove(leads, margin, TO_CLEAR, final if above else None, -margin)
    failed = prove(leads.mirrored(), -margin, TO_CLEAR, final if below else None, margin)
    if proof := failed or passed:
        shown = limits if proof.method == "final_look" else None
        return Verdict("fails" if failed else "passes", shown, proof)
    more = _to_settle(scores.shown, threshold, margin)
    return Verdict("lacks_evidence", limits_of(scores.shown, estimator), None, more)


def hold_to_rate(clean: Evidence, most: float, *, stopped: bool = False) -> Verdict:
    """Whether an error's rate is at most `most`, by its upper limit. It never fails: what does is the caller's rule.

    `clean` holds the share of each case's runs that are free of the error. An open case could still show one, so a
    pass rests on rounds that are wholly reviewed or, once the review has `stopped`, on the leading families.
    """
    reviewed = [table for table in clean.planned.growth() if not table.open.any()]
    reviewed += [_leading_families(clean.planned)] if stopped and clean.planned else []
    for tables in filter(None, [clean.final, *((table,) for table in reviewed)]):
        if all(map(_is_enough, tables)) and (high := max(map(_highest_rate, tables))) <= most:
            return Verdict("passes", (0, high), Proof("final_look", tables[0], int(tables[0].round.max())))
    shown = clean.shown
    limits = (0, _highest_rate(shown)) if shown else None
    return Verdict("lacks_evidence", limits, None, _clean_families_needed(shown, most))


def _leading_families(clean: Table) -> Table:
    """The start of the stored order on which an error's rate has its lowest Wilson limit. The unknown are errors."""
    families, z = group(clean.family), special.ndtri(1 - SIGNIFICANCE / 2)
    order, size = np.argsort(clean.order[families.members()], kind="stable"), np.arange(1, len(families) + 1)
    errors = (families.sum(1 - clean.lowest) / families.sum())[order].cumsum()
    limits = (errors + z**2 / 2 + z * (errors * (1 - errors / size) + z**2 / 4) ** 0.5) / (size + z**2)
    return clean.where(np.isin(families.index, order[: limits.argmin() + 1]))


def _is_enough(table: Table) -> bool:
    return len(group(table.family)) >= MIN_FAMILIES


def _highest_rate(clean: Table) -> float:
    return max(proportion(1 - values, clean.family).high or 1 for values in worst_cases(clean))


def _to_settle(scores: Table, threshold: float, margin: float) -> int | None:
    """Estimate how many more families would settle a threshold, if they score as these did.

    It is by betting, since whoever reads this has had the final look.
    """
    known = scores.known()
    families = group(known.family)
    if len(families) < 2:
        return None
    leads = families.sum(known.value) / families.sum() - threshold
    leads /= 1 + margin if leads.mean() > 0 else 1 - margin
    total = families_to_show(abs(leads.mean()), float(leads.var(ddof=1)), TO_CLEAR, POWER)
    return None if total is None else max(total - len(families), 1)


def _clean_families_needed(clean: Table, most: float) -> int | None:
    """The further families, each of one case with no error, that would bring the upper limit down to `most`."""
    families = group(clean.family)
    errors, sizes = families.sum(np.where(clean.open, 1 - clean.highest, 1 - clean.lowest)), families.sum()

    def enough(more: int) -> bool:
        rate = proportion_of_sums(np.r_[errors, np.zeros(more)], np.r_[sizes, np.ones(more)])
        return rate.families >= MIN_FAMILIES and rate.high is not None and rate.high <= most

    limit = 16
    while not enough(limit):
        if (limit := 4 * limit) > MOST_FAMILIES / 4:
            return None
    return bisect_left(range(limit), True, key=enough)
