"""What one question makes of each output, as numbers in which higher is better."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evaluations.models import Answer
from evaluations.reports.figures.scopes import Scope
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.reference import Reference
from evaluations.reports.reading.rows import Answers, Rows
from evaluations.schemes.questions import Choice, Preference, Scale, Scheme, Tags
from evaluations.stats.clusters import Floats, Groups, Ints, Mask, cross, divide, group
from evaluations.stats.comparison import Comparison, Judgments, compare
from evaluations.stats.estimate import Estimate
from evaluations.stats.preferences import Votes, compare_preferences
from evaluations.stats.proportions import proportion

VOTES = {"win": 1, "tie": 0, "loss": -1}
NO_ITEM = -1


@dataclass(frozen=True)
class Grades:
    """One row for each settled or pending item, vote, or failed run, which has NO_ITEM.

    `output` and `other` are positions in `outputs`. `scores` has three rows: the value, and the lowest and highest
    that it could become. The value is NaN for a pending item that has no mean.
    """

    scheme: Scheme
    outputs: Outputs
    item: Ints
    output: Ints
    other: Ints
    scores: Floats

    @property
    def value(self) -> Floats:
        return self.scores[0]

    def where(self, keep: NDArray) -> "Grades":
        return Grades(
            self.scheme, self.outputs, self.item[keep], self.output[keep], self.other[keep], self.scores[:, keep]
        )

    def of_tool(self, code: int) -> "Grades":
        """A tool's rows, with each vote as that tool sees it."""
        own = self.where(self.outputs.tool[self.output] == code)
        if not isinstance(self.scheme, Preference):
            return own
        faced = self.where(self.outputs.tool[self.other] == code)
        return joined([own, replace(faced, output=faced.other, other=faced.output, scores=-faced.scores)])

    def in_every_field(self, runs: Groups, holds: Mask) -> Mask:
        """Of these rows grouped by output, the runs with no field unjudged and no row for which `holds` is false."""
        items = np.bincount(cross(runs, group(self.item)).row, minlength=len(runs))
        return (runs.sum(~holds) == 0) & (items >= len(self.scheme.fields))

    def compared(self) -> Comparison:
        outputs = self.outputs
        if isinstance(self.scheme, Preference):
            sides = outputs.tool[self.output], outputs.tool[self.other]
            votes = Votes(*sides, outputs.case[self.output], outputs.family[self.output], self.value)
            return compare_preferences(votes, outputs.tools)
        return self._compare(outputs.tool[self.output], outputs.tools)

    def score(self) -> Estimate:
        """Of rows that all belong to one tool."""
        if isinstance(self.scheme, Preference):
            return proportion((self.value + 1) / 2, self.outputs.family[self.output])
        return self._compare(np.zeros(len(self.output), np.int64), [""]).tools[""].score

    def _compare(self, tool: Ints, names: list[str]) -> Comparison:
        outputs, at, scheme = self.outputs, self.output, self.scheme
        judgments = Judgments(tool, outputs.case[at], outputs.run[at], outputs.family[at], *self.scores)
        return compare(judgments, names, (scheme.min, scheme.max) if isinstance(scheme, Scale) else None)


def joined(parts: Sequence[Grades]) -> Grades:
    columns = [(part.item, part.output, part.other, part.scores) for part in parts]
    stacked = (np.concatenate(column, axis=-1) for column in zip(*columns, strict=True))
    return Grades(parts[0].scheme, parts[0].outputs, *stacked)


def given_answers(rows: Rows, reference: Reference, scope: Scope) -> Answers:
    """The answers behind this reference. Votes and tags, which make no reference, fall back."""
    imported = scope.own(rows, rows.answers.at(Answer.Stage.REFERENCE)) if not reference.from_answers else None
    return imported if imported and (imported.item.size or scope.scheme.adjudicated) else scope.own(rows, rows.blind)


def voters(rows: Rows, given: Answers) -> Ints:
    """For each case, the number of reviewers who gave any of these answers."""
    width = max(len(rows.reviewers), 1)
    cases = group(rows.items.case[given.item] * width + given.reviewer).keys // width
    return np.bincount(cases, minlength=len(rows.cases.id))


def label_values(rows: Rows, scheme: Scheme, labels: Ints) -> Floats:
    """A rating; a vote; or 1 for a pass, or for having no error tag, and otherwise 0. NaN where there is no label."""
    if isinstance(scheme, Scale):
        return rows.ratings(labels)
    good = dict.fromkeys(scheme.passing if isinstance(scheme, Choice) else ["[]"], 1)
    worth = VOTES if isinstance(scheme, Preference) else good
    distinct, index = np.unique(labels, return_inverse=True)
    return np.array([worth.get(rows.labels.names[code], 0) if code >= 0 else np.nan for code in distinct], float)[index]


def grade(rows: Rows, reference: Reference, outputs: Outputs, scope: Scope) -> Grades:
    """Items that still wait for answers have no label, and so no row."""
    scheme, given = scope.scheme, given_answers(rows, reference, scope)
    given = given.where(given.label >= 0)
    if isinstance(scheme, Preference | Tags):
        item, scores = given.item, np.tile(label_values(rows, scheme, given.label), (3, 1))
    else:
        item = scope.at[(reference.label[scope.at] >= 0) | reference.pending[scope.at]]
        scores = _settled_or_bounded(rows, scheme, item, reference.label[item], given)
    judged = Grades(scheme, outputs, item, outputs.of_item[item], outputs.other_of_item[item], scores)
    failed = _failures_that_count(rows, outputs, scope, item)
    if isinstance(scheme, Preference):
        rivals = outputs.tool[judged.output] != outputs.tool[judged.other]
        return joined([judged.where(rivals), _forfeits(rows, outputs, scheme, failed, given)])
    at, none = np.flatnonzero(failed), np.full(failed.sum(), NO_ITEM)
    worst = np.full((3, len(at)), scheme.min if isinstance(scheme, Scale) else 0.0)
    return joined([judged, Grades(scheme, outputs, none, at, none, worst)])


def _settled_or_bounded(rows: Rows, scheme: Scheme, item: Ints, labels: Ints, given: Answers) -> Floats:
    """A pending rating counts at the mean of those given, and lies between the lowest and the highest of them."""
    scores = np.tile(label_values(rows, scheme, labels), (3, 1))
    if isinstance(scheme, Scale):
        size, ratings = len(rows.items), rows.ratings(given.label)
        spread = np.full((3, size), np.nan)
        spread[0] = divide(np.bincount(given.item, ratings, size), np.bincount(given.item, minlength=size))
        np.fmin.at(spread[1], given.item, ratings)
        np.fmax.at(spread[2], given.item, ratings)
        scores = np.where(labels >= 0, scores, spread[:, item])
    low, high = (scheme.min, scheme.max) if isinstance(scheme, Scale) else (0, 1)
    return np.array([scores[0], np.nan_to_num(scores[1], nan=low), np.nan_to_num(scores[2], nan=high)])


def _failures_that_count(rows: Rows, outputs: Outputs, scope: Scope, judged: Ints) -> Mask:
    """Failures are known from the start, and would swamp an unfinished review or even win it.

    So one counts once its case is judged. Cases that failures left with nothing to judge keep pace with the others.
    """
    asked, counted = group(rows.items.case[scope.at]).keys, group(rows.items.case[judged]).keys
    bare = np.setdiff1d(outputs.case[outputs.failed], asked)
    due = math.ceil(len(bare) * len(counted) / len(asked)) if len(asked) else len(bare)
    failed = outputs.failed & np.isin(outputs.case, np.r_[counted, bare[:due]])
    if scope.scheme.judges == "retrieval":
        failed &= np.isin(outputs.tool, outputs.tool[outputs.of_item[scope.at]])
    return failed


def _forfeits(rows: Rows, outputs: Outputs, scheme: Scheme, failed: Mask, given: Answers) -> Grades:
    """A failed run loses to every other tool's output, and ties with its failures, once for each voter on its case."""
    times = np.maximum(voters(rows, given), 1)
    by_case = defaultdict(list)
    for output in np.flatnonzero(np.isin(outputs.case, outputs.case[failed])):
        by_case[outputs.case[output]].append(output)
    pairs = [
        (loser, rival)
        for loser in np.flatnonzero(failed)
        for rival in by_case[outputs.case[loser]]
        if outputs.tool[rival] != outputs.tool[loser] and not (outputs.failed[rival] and rival < loser)
    ]
    once = np.array(pairs, np.int64).reshape(-1, 2)
    losers, rivals = np.repeat(once, times[outputs.case[once[:, 0]]], axis=0).T
    scores = np.tile(outputs.failed[rivals] - 1.0, (3, 1))
    return Grades(scheme, outputs, np.full(len(losers), NO_ITEM), losers, rivals, scores)
