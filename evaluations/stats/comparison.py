"""From what reviewers said of each run to the table of each tool, and of each pair of tools.

Reviewers are averaged within a run and runs within a case, so a case's runs weigh alike, and so do cases.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from evaluations.stats.betting import ROUNDING
from evaluations.stats.clusters import Floats, Ints, Mask, divide, group
from evaluations.stats.table import Table, known_means

UNKNOWN = np.array([[np.nan], [0.0], [1.0]])


@dataclass(frozen=True)
class Cases:
    """Each case's family and the family's place in the stored order. Only those that are `planned` get a row."""

    family: Ints
    order: Ints
    planned: Mask


@dataclass(frozen=True)
class Runs:
    """Each output's tool and case. Identical outputs of a case share a `text` code. Only `counted` runs are scored."""

    tool: Ints
    case: Ints
    failed: Mask
    text: Ints
    counted: Mask


@dataclass(frozen=True)
class Judgments:
    """A row for each item: its value from 0 to 1, or NaN, then its lowest and its highest, in the rows of `scores`.

    `run` is a position in the runs. A vote is what `run` scored against `other`, and `rejected` is the share of its
    voters who found both unacceptable. An `open` item still waits for an answer, and a `carried` one takes
    those of an identical output.
    """

    run: Ints
    other: Ints
    scores: Floats
    open: Mask
    rejected: Floats
    carried: Mask

    @property
    def begun(self) -> Mask:
        return ~self.open | ~np.isnan(self.scores[0])

    def where(self, keep: Mask) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[..., keep] for field in fields(self)})


@dataclass(frozen=True)
class _Column:
    """A tool's or a pair's result on every case of the study. Its bounds are NaN where it has no row."""

    scores: Floats
    open: Mask

    @property
    def present(self) -> Mask:
        return ~np.isnan(self.scores[1])


@dataclass(frozen=True)
class Scoreboard:
    """Builds the tables of one question. `votes` says that it compares outputs rather than rating each.

    Once `closed`, the items that nobody began have left the plan, and the caller has settled the others.
    The votes of two tools that are kept `apart`, given with the lower code first, count in neither's score.
    """

    cases: Cases
    runs: Runs
    judgments: Judgments
    tools: int
    votes: bool = False
    closed: bool = False
    apart: frozenset[tuple[int, int]] = frozenset()

    def of_tool(self, tool: int, *, rejected_at_worst: bool = False) -> Table:
        """A row for every planned case. One that the tool has no output for could be anything.

        A vote that rejects both outputs is a tie. It is no sign that either will do, so a threshold asks for it at 0.
        """
        column = self._against_rivals(tool, rejected_at_worst) if self.votes else self._rated(tool)
        missing = self.cases.planned & ~self.attempted(tool)
        if self.closed:
            missing = self._in_step(missing, *self._progress(self._rows_of(tool)))
        return self._table(_Column(np.where(missing, UNKNOWN, column.scores), column.open))

    def of_pair(self, first: int, second: int) -> Table:
        """The first tool's lead on each case that both attempted."""
        return self._table(self._leads(first, second))

    def against_baseline(self, tool: int, baseline: int, *, must_meet: bool = False) -> Table:
        """As `of_pair`, with a row for each case that only the baseline attempted. The tool could be anything there.

        So it could on a case where it had its votes against another baseline, if the two `must_meet` on every case.
        """
        missing = self.attempted(baseline) & ~self.attempted(tool)
        if must_meet and self.votes:
            both_ran = self._counts[0, tool] * self._counts[0, baseline] > 0
            missing |= both_ran & ~self._cases_of(self._rows_of_pair(tool, baseline)) & ~self.identical(tool, baseline)
        missing &= self.cases.planned
        if self.closed:
            missing = self._in_step(missing, *self._progress(self._rows_of(tool)))
        theirs = UNKNOWN if self.votes else self._rated(baseline).scores
        unknown = UNKNOWN - np.where(np.isnan(theirs), UNKNOWN, theirs)[[0, 2, 1]]
        leads = self._leads(tool, baseline)
        return self._table(_Column(np.where(missing, unknown, leads.scores), leads.open & ~missing))

    def attempted(self, tool: int) -> Mask:
        """The cases on which a tool has a run."""
        return self._counts[:, tool].sum(axis=0) > 0

    def identical(self, first: int, second: int) -> Mask:
        """The cases on which two tools gave the same outputs, and failed as often."""
        return self.attempted(first) & (self._texts[first] == self._texts[second])

    def _leads(self, first: int, second: int) -> _Column:
        if self.votes:
            column = self._head_to_head(first, second)
            return replace(column, scores=2 * column.scores - 1)
        one, other = self._rated(first), self._rated(second)
        leads = one.scores - other.scores[[0, 2, 1]]
        # Any difference between the ratings of identical outputs is the reviewers', not the tools'.
        leads[self.identical(first, second) & ~np.isnan(leads)] = 0
        return _Column(leads, one.open | other.open)

    def _table(self, column: _Column) -> Table:
        at = np.flatnonzero(column.present & self.cases.planned)
        family, order = self.cases.family[at], self.cases.order[at]
        return Table(at, family, order, np.zeros(len(at), np.int64), column.open[at], column.scores[:, at])

    def _rated(self, tool: int) -> _Column:
        if tool not in self._columns:
            rows = self._rows_of(tool)
            judged, reviewable = self._reached(rows)
            rows = self._in_plan(rows)
            sums, runs = self._case_sums(self.judgments.run[rows], self.judgments.scores[:, rows])
            failed = self._counts[1, tool]
            scores = divide(sums, runs + failed)
            if reviewable.any() and not runs[0].any():
                scores[0] = np.nan
            self._columns[tool] = self._paced(scores, rows, judged, reviewable, (failed > 0) & ~reviewable)
        return self._columns[tool]

    def _head_to_head(self, first: int, second: int, rejected_at_worst: bool = False) -> _Column:
        """What the first tool scored against the second on each case.

        A failed run loses to each of the rival's outputs and ties with its failures.

        The pairs of outputs that met decide the rest, each weighing the same, so the two tools' values add up to 1.
        """
        rows = self._rows_of_pair(first, second)
        judged, met = self._reached(rows)
        rows = self._in_plan(rows)
        run, votes = self.judgments.run[rows], self.judgments.scores[:, rows]
        votes = np.where(self.runs.tool[run] != first, 1 - votes[[0, 2, 1]], votes)
        if rejected_at_worst:
            votes[1] = np.maximum(votes[1] - self.judgments.rejected[rows] / 2, 0)
        cases, voted = group(self.runs.case[run]), np.full((3, len(met)), np.nan)
        voted[:, cases.keys] = known_means(cases, votes)
        (usable, failed), (their_usable, their_failed) = self._counts[:, first], self._counts[:, second]
        both, pairs = usable * their_usable, (usable + failed) * (their_usable + their_failed)
        scores = divide(np.where(both > 0, both * voted, 0) + (usable + failed / 2) * their_failed, pairs)
        # Among many tools two meet on only some cases, and forfeits count on no larger a share of theirs.
        forfeits = (pairs > 0) & (both == 0)
        kept = self._spread(forfeits, met.sum() / np.count_nonzero(both) if both.any() else 1)
        scores[:, forfeits & ~kept] = np.nan
        return self._paced(scores, rows, judged, met, kept)

    def _against_rivals(self, tool: int, rejected_at_worst: bool) -> _Column:
        sums, rivals = np.zeros((2, 3, len(self.cases.family)))
        waiting = np.zeros(len(self.cases.family), bool)
        for rival in range(self.tools):
            if rival != tool and (min(tool, rival), max(tool, rival)) not in self.apart:
                column = self._head_to_head(tool, rival, rejected_at_worst)
                sums, rivals = sums + np.nan_to_num(column.scores), rivals + ~np.isnan(column.scores)
                waiting |= column.open
        return _Column(divide(sums, rivals), waiting)

    def _paced(self, scores: Floats, rows: Ints, judged: Mask, reviewable: Mask, decided: Mask) -> _Column:
        """Blank the scores of cases that the review has yet to reach.

        Failures are known from the start, and would swamp an unfinished review.

        So a case has a value once its review has begun, and those `decided` by failures alone keep in step.
        """
        reached = judged | self._in_step(decided, judged, reviewable)
        scores[slice(None) if self.closed else 0, ~reached] = np.nan
        return _Column(scores, self._cases_of(rows[self.judgments.open[rows]]))

    def _in_step(self, wanted: Mask, judged: Mask, reviewable: Mask) -> Mask:
        """As large a share of the `wanted` cases, which need no review, as is judged of those that do."""

        def share(part: Mask, whole: Mask, otherwise: float) -> float:
            return (part & whole).sum() / whole.sum() if whole.any() else otherwise

        any_judged, any_reviewable = self._overall_progress
        among_begun = self._spread(wanted & any_judged, share(judged, reviewable & any_judged, 1))
        overall = share(judged, reviewable, share(any_judged, any_reviewable, 1))
        return among_begun | self._spread(wanted & ~any_reviewable, overall)

    def _spread(self, among: Mask, share: float) -> Mask:
        """These cases in that share of their families, evenly spaced along the stored order.

        Families go whole, since the order within one is only that of the imported rows.
        """
        if share >= 1 or not among.any():
            return among
        places = np.unique(self.cases.order[among])
        taken = np.floor(np.arange(len(places) + 1) * share + 0.5 + ROUNDING)
        return among & np.isin(self.cases.order, places[np.diff(taken) > 0])

    def _case_sums(self, run: Ints, scores: Floats) -> tuple[Floats, Floats]:
        """For each case, the sum of its runs' means, and the number of runs in that sum."""
        runs, size = group(run), len(self.cases.family)
        means, case = known_means(runs, scores), self.runs.case[runs.keys]
        sums = np.array([np.bincount(case, np.nan_to_num(row), size) for row in means], float)
        return sums, np.array([np.bincount(case, ~np.isnan(row), size) for row in means], float)

    def _progress(self, rows: Ints) -> tuple[Mask, Mask]:
        """The cases in which any of these items is begun, and those that have any."""
        return self._cases_of(rows[self._begun[rows]]), self._cases_of(rows)

    def _reached(self, rows: Ints) -> tuple[Mask, Mask]:
        """As `_progress`, but a closing keeps no larger a share of the unchanged cases than of those that changed.

        They are known from the start, so a review that ended early would otherwise show too little change.
        """
        judged, reviewable = self._progress(rows)
        reviewed, changed = self._progress(rows[~self.judgments.carried[rows]])
        unchanged = reviewable & ~changed
        if not (self.closed and changed.any()):
            return judged, reviewable
        share = reviewed[changed].mean() / judged[unchanged].mean() if judged[unchanged].any() else 1
        return reviewed | self._spread(judged & unchanged, share), reviewable

    def _in_plan(self, rows: Ints) -> Ints:
        return rows[self._begun[rows]] if self.closed else rows

    def _cases_of(self, rows: Ints) -> Mask:
        return np.bincount(self.runs.case[self.judgments.run[rows]], minlength=len(self.cases.family)) > 0

    def _rows_of(self, tool: int) -> Ints:
        judgments, own = self.judgments, self.runs.tool == tool
        return np.flatnonzero(self._counted & (own[judgments.run] | (self.votes & own[judgments.other])))

    def _rows_of_pair(self, first: int, second: int) -> Ints:
        return self._rows_by_pair.get((min(first, second), max(first, second)), np.zeros(0, np.int64))

    @cached_property
    def _begun(self) -> Mask:
        return self.judgments.begun

    @cached_property
    def _counted(self) -> Mask:
        return self.runs.counted[self.judgments.run] & (self.runs.counted[self.judgments.other] | (not self.votes))

    @cached_property
    def _overall_progress(self) -> tuple[Mask, Mask]:
        return self._progress(np.flatnonzero(self._counted))

    @cached_property
    def _columns(self) -> dict[int, _Column]:
        return {}

    @cached_property
    def _counts(self) -> Ints:
        """The runs that gave an output, and those that failed, by tool and case."""
        runs, size = self.runs, len(self.cases.family)
        cell = (runs.failed * self.tools + runs.tool) * size + runs.case
        return np.bincount(cell[runs.counted], minlength=2 * self.tools * size).reshape(2, self.tools, size)

    @cached_property
    def _texts(self) -> Ints:
        """By tool and case, a number that is equal where two tools gave the same outputs."""
        runs, texts = self.runs, np.zeros((self.tools, len(self.cases.family)), np.int64)
        marks = np.random.default_rng(0).integers(2**62, size=runs.text.max(initial=0) + 2)
        mark = np.where(runs.failed, marks[-1], marks[runs.text])
        np.add.at(texts, (runs.tool[runs.counted], runs.case[runs.counted]), mark[runs.counted])
        return texts

    @cached_property
    def _rows_by_pair(self) -> dict[tuple[int, int], Ints]:
        rows = np.flatnonzero(self._counted)
        sides = np.sort([self.runs.tool[self.judgments.run[rows]], self.runs.tool[self.judgments.other[rows]]], axis=0)
        pairs = group(sides[0] * self.tools + sides[1])
        split = np.split(rows[np.argsort(pairs.index, kind="stable")], np.cumsum(pairs.sum()).astype(int))
        return {divmod(int(key), self.tools): own for key, own in zip(pairs.keys, split, strict=False)}
