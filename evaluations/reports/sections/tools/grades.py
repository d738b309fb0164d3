"""What one question makes of each item, from 0 to 1 where higher is better, and the tables that follow."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evaluations.models import Answer
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.reference import Reference
from evaluations.reports.reading.rows import Answers, Rows
from evaluations.reports.scopes import Scope
from evaluations.reports.sections.tools.votes import Ballots, count_votes
from evaluations.schemes.questions import VOTES, Scheme
from evaluations.stats.clusters import Floats, Groups, Ints, Mask, cross, divide, group
from evaluations.stats.codes import NONE
from evaluations.stats.comparison import UNKNOWN, Cases, Judgments, Runs, Scoreboard
from evaluations.stats.estimate import Bounds, Estimate
from evaluations.stats.means import mean
from evaluations.stats.proportions import proportion
from evaluations.stats.table import Table

NO_ITEM = -1


@dataclass(frozen=True)
class ScoreUnits:
    """Turns a question's own units into the table's, and back. A rate's are the same."""

    worst: float = 0
    best: float = 1
    is_rate: bool = True

    @classmethod
    def of(cls, scheme: Scheme) -> "ScoreUnits":
        return cls(*scheme.ends, is_rate=not scheme.numeric)

    @property
    def step(self) -> float:
        """What the whole table spans. It is negative where lower is better."""
        return self.best - self.worst

    def share(self, score: NDArray | float) -> NDArray:
        return (np.asarray(score) - self.worst) / self.step + 0

    def score(self, share: float) -> float:
        """Rounded, or a rating of 4 would come back as 3.9999999999999996."""
        return round(self.worst + self.step * float(share), 12) + 0

    def span(self, shares: Bounds) -> Bounds:
        low, high = sorted(map(self.score, shares))
        return low, high

    def estimate(self, shares: Floats, families: Ints) -> Estimate:
        """Estimate a mean, in the table's units."""
        return proportion(shares, families) if self.is_rate else mean(shares, families, (0, 1))

    def mean_of(self, table: Table) -> Estimate:
        """A tool's score in the question's units, over the cases whose value is known."""
        known = table.known()
        return self.converted(self.estimate(known.value, known.family))

    def converted(self, shares: Estimate, *, difference: bool = False) -> Estimate:
        if self.is_rate or shares.value is None:
            return shares
        units = ScoreUnits(0, self.step) if difference else self
        low, high = (None, None) if shares.low is None or shares.high is None else units.span((shares.low, shares.high))
        return replace(shares, value=units.score(shares.value), low=low, high=high)


@dataclass(frozen=True)
class Results:
    """One tool's items whose review has begun, and the failed runs that count so far, which have NO_ITEM."""

    scheme: Scheme
    outputs: Outputs
    item: Ints
    output: Ints
    label: Ints
    scores: Floats

    @property
    def value(self) -> Floats:
        return self.scores[0]

    def where(self, keep: NDArray) -> "Results":
        kept = self.item[keep], self.output[keep], self.label[keep], self.scores[:, keep]
        return Results(self.scheme, self.outputs, *kept)

    def in_every_field(self, runs: Groups, holds: Mask) -> Mask:
        """Of these rows grouped by output, the runs with no field unjudged and no row for which `holds` is false."""
        items = np.bincount(cross(runs, group(self.item)).row, minlength=len(runs))
        return (runs.sum(~holds) == 0) & (items >= len(self.scheme.fields))


@dataclass(frozen=True)
class Grades:
    """One question's judgments of the tools.

    `item` and `label` go with the rows of the board's judgments. An output that has no item yet has NO_ITEM.
    """

    scheme: Scheme
    outputs: Outputs
    item: Ints
    label: Ints
    given: Answers
    board: Scoreboard

    @cached_property
    def units(self) -> ScoreUnits:
        return ScoreUnits.of(self.scheme)

    def sides(self, tool: int) -> Mask:
        """The judgments of a tool's outputs."""
        judgments, own = self.board.judgments, self.outputs.tool == tool
        return own[judgments.run] | (self.board.votes & own[judgments.other])

    def results(self, tool: int) -> Results:
        """List a tool's results, with each vote as this tool sees it."""
        judgments, outputs = self.board.judgments, self.outputs
        rows = np.flatnonzero(self.sides(tool) & judgments.begun & (self.item != NO_ITEM))
        turned, scores = outputs.tool[judgments.run[rows]] != tool, judgments.scores[:, rows]
        counts = np.isin(outputs.case, self.board.of_tool(tool).known().case) & self.board.runs.counted
        failed = np.flatnonzero((outputs.tool == tool) & outputs.failed & counts)
        none = np.full(len(failed), NO_ITEM)
        return Results(
            self.scheme,
            outputs,
            np.r_[self.item[rows], none],
            np.r_[np.where(turned, judgments.other[rows], judgments.run[rows]), failed],
            np.r_[self.label[rows], none],
            np.c_[np.where(turned, 1 - scores[[0, 2, 1]], scores), np.zeros((3, len(failed)))],
        )

    def of_runs(self, keep: Mask) -> Scoreboard:
        """The board as if only these outputs had been made."""
        return replace(self.board, runs=replace(self.board.runs, counted=self.board.runs.counted & keep))

    def of_items(self, keep: Mask) -> Scoreboard:
        """The board as if only these items were asked."""
        return replace(self.board, judgments=self.board.judgments.where(keep))


def given_answers(rows: Rows, reference: Reference, scope: Scope) -> Answers:
    """The answers behind this reference. Votes and tags, which make no reference, fall back."""
    imported = scope.own(rows, rows.answers.at(Answer.Stage.REFERENCE)) if not reference.from_answers else None
    return imported if imported and (imported.item.size or scope.scheme.adjudicated) else scope.own(rows, rows.blind)


def label_values(rows: Rows, scheme: Scheme, labels: Ints) -> Floats:
    """What each label is worth, from 0 to 1. NaN where there is none."""
    distinct, index = np.unique(labels, return_inverse=True)
    values = [scheme.label_value(rows.labels.names[code]) if code >= 0 else np.nan for code in distinct]
    return np.array(values, float)[index]


def grade(
    rows: Rows, reference: Reference, outputs: Outputs, scope: Scope, ballots: Ballots | None, *, closed: bool = False
) -> Grades:
    """Grade a question's items, with its `ballots` if it is a preference.

    Once `closed`, an item that has any answer waits for no more.
    """
    own = given_answers(rows, reference, scope)
    scheme, given, item = scope.scheme, rows.with_carried(own), scope.at
    one = np.ones(len(rows.items), np.int64)
    wanted = rows.wanted if reference.from_answers else one
    said, value, rejected = given.item, label_values(rows, scheme, given.label), np.zeros(len(rows.items))
    if ballots:
        votes = count_votes(rows, outputs, scope, ballots, own, wanted)
        item, rejected = votes.items, votes.rejected
        said, value = np.r_[said, votes.ties], np.r_[value, np.full(len(votes.ties), VOTES["tie"])]
    scores, is_open = _item_scores(rows, reference, scheme, item, said, value, one if closed else wanted)
    run, other = outputs.of_item[item], outputs.other_of_item[item]
    counted = np.ones(len(outputs), bool)
    if scheme.paired:
        identical = outputs.text[run] == outputs.text[other]
        scores[:, identical] = np.where(np.isnan(scores[:, identical]), np.nan, VOTES["tie"])
    elif scheme.judges == "retrieval":
        asked = np.bincount(run, minlength=len(outputs)) > 0
        counted = asked | (outputs.failed & np.isin(outputs.tool, outputs.tool[run]))
    elif (bare := np.flatnonzero((np.bincount(run, minlength=len(outputs)) == 0) & ~outputs.failed)).size:
        none = np.full(len(bare), NO_ITEM)
        item, run, other, is_open = np.r_[item, none], np.r_[run, bare], np.r_[other, none], np.r_[is_open, none < 0]
        scores = np.c_[scores, np.repeat(UNKNOWN, len(bare), axis=1)]
    board = Scoreboard(
        planned_cases(rows),
        Runs(outputs.tool, outputs.case, outputs.failed, outputs.text, counted),
        Judgments(
            run, other, scores, is_open, np.append(rejected, 0)[item], np.append(rows.items.carried, False)[item]
        ),
        len(outputs.tools),
        votes=scheme.paired,
        closed=closed,
    )
    return Grades(scheme, outputs, item, np.append(reference.label, NONE)[item], given, board)


def planned_cases(rows: Rows) -> Cases:
    """List the cases in the study's random order. A merged family stands at the earliest of its places."""
    families = group(rows.cases.family)
    order = np.full(len(families), np.iinfo(np.int64).max)
    np.minimum.at(order, families.index, rows.cases.order)
    return Cases(rows.cases.family, order[families.index], np.ones(len(rows.cases.id), bool))


def _item_scores(
    rows: Rows, reference: Reference, scheme: Scheme, item: Ints, said: Ints, value: Floats, wanted: Ints
) -> tuple[Floats, Mask]:
    """Each item's value, lowest and highest, and whether it is open. `said` holds the item of each answer.

    An item that is open, or that anyone could not judge, spans the whole range. So does a pending choice, which a
    ruling can take anywhere. A pending rating counts at the mean of those given, and lies between their extremes.
    """
    size, known = len(rows.items), ~np.isnan(value)
    answers, judged = np.bincount(said, minlength=size)[item], np.bincount(said[known], minlength=size)[item]
    average = divide(np.bincount(said[known], value[known], size)[item], judged)
    is_open, scores = answers < wanted[item], np.tile(average, (3, 1))
    unknown = is_open | (judged < answers)
    if not scheme.adjudicated:
        scores[1:, unknown] = UNKNOWN[1:]
        return scores, is_open
    pending, settled = reference.pending[item], reference.label[item] >= 0
    if scheme.numeric:
        extremes = np.full((2, size), np.nan)
        np.fmin.at(extremes[0], said, value)
        np.fmax.at(extremes[1], said, value)
        scores[1:] = np.where(unknown, UNKNOWN[1:], extremes[:, item])
    scores[:, ~pending | (not scheme.numeric)] = UNKNOWN
    scores[:, settled] = label_values(rows, scheme, reference.label[item[settled]])
    return scores, ~settled & (is_open | ~pending)
