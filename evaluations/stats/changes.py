"""A version against the baseline: how each case changed, and whether its score stays within a drop."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from evaluations.stats.betting import ROUNDING
from evaluations.stats.clusters import Ints
from evaluations.stats.codes import NONE
from evaluations.stats.comparison import Scoreboard
from evaluations.stats.table import Evidence, Table
from evaluations.stats.verdicts import Verdict, hold_to_threshold
from evaluations.stats.winner import MARGIN, estimate_lead

Change = Literal["improved", "regressed", "unchanged", "unknown"]
CHANGES: tuple[Change, ...] = get_args(Change)


def classify_changes(board: Scoreboard, version: int, baseline: int) -> Ints:
    """For each case, its place in CHANGES, or NONE if neither tool ran on it.

    A change is unknown unless the lead's bounds settle it. Identical outputs are unchanged without any review.
    """
    leads = board.of_pair(version, baseline)
    lowest, highest = np.full((2, len(board.cases.family)), np.nan)
    lowest[leads.case], highest[leads.case] = leads.lowest, leads.highest
    same = board.identical(version, baseline)
    lowest[same] = highest[same] = 0
    found = [lowest > ROUNDING, highest < -ROUNDING, (lowest >= -ROUNDING) & (highest <= ROUNDING)]
    return np.select([*found, board.attempted(version) | board.attempted(baseline)], range(len(CHANGES)), NONE)


def hold_to_drop(leads: Evidence, drop: float) -> Verdict:
    """Whether a version's mean lead over the baseline is at least minus `drop`, a share of the range."""
    planned, shown = without_moot_reviews(leads.planned), without_moot_reviews(leads.shown)
    final = leads.final or Evidence.of(planned).final
    return hold_to_threshold(Evidence(planned, final, shown), -min(drop, 1 - MARGIN), estimate_lead, paired=True)


def without_moot_reviews(leads: Table) -> Table:
    """Take a lead that no answer could move, as between identical outputs, as known and reviewed."""
    certain, scores = leads.lowest == leads.highest, leads.scores.copy()
    scores[0, certain & leads.open] = leads.lowest[certain & leads.open]
    return replace(leads, open=leads.open & ~certain, scores=scores)
