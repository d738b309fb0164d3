"""The tables that verdicts on tools are read from, as the study stands or without the acts made after unblinding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, combinations_with_replacement

import numpy as np
from django.db.models import Q

from evaluations.corpus.flags import flags
from evaluations.models import Item
from evaluations.models.bulk import among
from evaluations.reports.reading.columns import integers, positions
from evaluations.reports.reading.earlier import read_rulings, settle_again, without_answers
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.reference import Reference
from evaluations.reports.reading.rows import Rows
from evaluations.reports.reading.timeline import Closing, Timeline, read_timeline
from evaluations.reports.scopes import Scope, question_scopes
from evaluations.reports.sections.tools.grades import Grades, grade
from evaluations.reports.sections.tools.votes import Ballots, read_ballots
from evaluations.schemes.decision import Rules, TagGate, default_primary
from evaluations.stats.clusters import Ints, Mask
from evaluations.stats.comparison import UNKNOWN
from evaluations.stats.table import Evidence, Table
from evaluations.studies.tool_sight import AFTER_UNBLINDING
from evaluations.studies.tool_versions import ToolVersions, read_tool_versions

STATES = ["waiting", "confirmed", "dismissed"]


@dataclass(frozen=True)
class LeftOut:
    """What leaving out the late acts means beyond the rows themselves.

    The `restored` cases are back, but nobody will review them. The labels of the `hidden` ones are not known.
    The `extra_runs` are left out.
    """

    restored: Mask
    hidden: Mask
    extra_runs: Mask
    # The rulings and tag checks that are left out.
    late: Q


@dataclass(frozen=True)
class GateFlags:
    """The tags that would trip one gate: each one's item id, output, place in STATES, and whether checked late."""

    item: Ints
    output: Ints
    state: Ints
    late: Ints


@dataclass(frozen=True)
class AtClosing:
    """The rows without the answers given after a reopening, the items that lose one, and the rulings by item."""

    rows: Rows
    answered_since: Ints
    rulings: dict[int, int]


@dataclass(frozen=True)
class Gradebook:
    """Grades each question that scores tools, and gives any tool's or pair's evidence. It makes no query."""

    rows: Rows
    reference: Reference
    outputs: Outputs
    rules: Rules | None
    timeline: Timeline
    left_out: LeftOut | None
    ballots: dict[str, Ballots]
    closings: dict[Closing, AtClosing]
    # For each gate whose tag is still asked about.
    flags: dict[TagGate, GateFlags]
    # As the study stands, since they say which tools met in review. The `baseline` is that of these rules, or empty.
    versions: ToolVersions
    baseline: str
    _graded: dict[tuple[str, Closing | None], Grades] = field(default_factory=dict, init=False)

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        """The questions that score tools."""
        return _scoring_scopes(self.rows)

    @cached_property
    def primary(self) -> tuple[str | None, str | None]:
        """Its key, and what made it primary: "rules", "study", or "only" where there was no other."""
        if self.rules:
            return (self.rules.primary, "rules") if self.rules.primary in self.scopes else (None, None)
        scheme = default_primary([question.scheme for question in self.rows.questions])
        return (scheme.key, "study" if scheme.primary else "only") if scheme else (None, None)

    @cached_property
    def leading(self) -> str:
        """The primary question. Without one, the first that rates outputs is shown, and names no winner."""
        return self.primary[0] or min(self.scopes, key=lambda key: self.scopes[key].scheme.tagged)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The tools that are compared. A version stays compared with the baseline that it met."""
        names, met = self.outputs.tools, {frozenset(both) for both in self.versions.held_against.items()}
        return [
            (first, second)
            for (first, one), (second, other) in combinations(enumerate(names), 2)
            if self.versions.are_compared(one, other) or {one, other} in met
        ]

    @cached_property
    def first_addition(self) -> Ints:
        """By tool and case, the addition that brought its first output there."""
        return _first_addition(self.rows, self.outputs, self.timeline)

    def grades(self, key: str, closing: Closing | None = None) -> Grades:
        if (key, closing) not in self._graded:
            grades = self._at_closing(key, closing) if closing else self._as_planned(key)
            apart = frozenset(combinations(range(len(self.outputs.tools)), 2)) - frozenset(self.pairs)
            grades = replace(grades, board=replace(grades.board, apart=apart))
            self._graded[key, closing] = self._without_late_acts(grades, self.left_out) if self.left_out else grades
        return self._graded[key, closing]

    def shown(self, key: str, *tools: int) -> Grades:
        """The grades that these tools' figures are the means of."""
        closing = self.timeline.blind_closing(self._names(tools))
        return self.grades(key, closing if closing and closing.reopened_at is None else None)

    def of_tool(self, key: str, tool: int, read: Callable[[Grades], Table]) -> Evidence:
        """Give a tool's evidence. `read` gives the tool's table from a question's grades."""
        return self._evidence(key, [tool], read, self.timeline.case_addition)

    def of_pair(self, key: str, first: int, second: int) -> Evidence:
        added = self.first_addition[[first, second]].max(axis=0)
        return self._evidence(key, [first, second], lambda grades: grades.board.of_pair(first, second), added)

    def against_baseline(self, key: str, tool: int, baseline: int) -> Evidence:
        """Give a tool's lead on every case of the baseline. Holding an output back for later makes no new round."""
        added = np.maximum(self.first_addition[baseline], self.first_addition[tool].min())
        came_apart = len(set(map(self.versions.round_of, self._names([tool, baseline])))) > 1

        def read(grades: Grades) -> Table:
            return grades.board.against_baseline(tool, baseline, must_meet=came_apart)

        return self._evidence(key, [tool, baseline], read, added)

    def in_rounds(self, table: Table, tools: Sequence[int], added: Ints) -> Table:
        """Number a table's rounds. `added` gives the addition that brought each case into the table."""
        return replace(table, round=self.timeline.rounds(self._names(tools))[added[table.case]])

    def _evidence(self, key: str, tools: list[int], read: Callable[[Grades], Table], added: Ints) -> Evidence:
        planned = self.in_rounds(read(self.grades(key)), tools, added)
        if (closing := self.timeline.blind_closing(self._names(tools))) is None:
            return Evidence.of(planned)
        now = read(self.grades(key, replace(closing, reopened_at=None))) if closing.reopened_at else None
        return Evidence.of(planned, read(self.grades(key, closing)), now)

    def _names(self, tools: Sequence[int]) -> list[str]:
        return [self.outputs.tools[tool] for tool in tools]

    def _as_planned(self, key: str) -> Grades:
        return grade(self.rows, self.reference, self.outputs, self.scopes[key], self.ballots.get(key))

    def _at_closing(self, key: str, closing: Closing) -> Grades:
        """Grade the cases, outputs and answers of that time, with open items settled at the answers they had."""
        then, reference, scope = self.closings[closing], self.reference, self.scopes[key]
        unsettled = scope.at[(reference.label[scope.at] < 0) & ~reference.pending[scope.at]]
        unsettled = np.union1d(unsettled, np.intersect1d(scope.at, then.answered_since))
        if reference.from_answers:
            reference = settle_again(then.rows, reference, unsettled, then.rulings, wanted=1)
        grades = grade(then.rows, reference, self.outputs, scope, self.ballots.get(key), closed=True)
        board = grades.of_runs(self.timeline.output_addition <= closing.additions)
        cases = replace(board.cases, planned=self.timeline.case_addition <= closing.additions)
        return replace(grades, board=replace(board, cases=cases))

    def _without_late_acts(self, grades: Grades, left_out: LeftOut) -> Grades:
        board = grades.of_runs(~left_out.extra_runs)
        judgments, case = board.judgments, self.outputs.case[board.judgments.run]
        scores = np.where(left_out.hidden[case], UNKNOWN, judgments.scores)
        judgments = replace(
            judgments, scores=scores, open=judgments.open & ~(left_out.restored | left_out.hidden)[case]
        )
        return replace(grades, board=replace(board, judgments=judgments))


def read_gradebook(
    rows: Rows,
    reference: Reference,
    outputs: Outputs,
    rules: Rules | None,
    restored: Mask | None = None,
    hidden: Mask | None = None,
    late: Q = AFTER_UNBLINDING,
) -> Gradebook:
    """Read what grading needs. With the masks of `LeftOut`, it is without the acts made after unblinding."""
    timeline, scopes, left_out = read_timeline(rows, outputs), _scoring_scopes(rows), None
    if restored is not None and hidden is not None:
        left_out = LeftOut(restored, hidden, extra_runs(rows, outputs, timeline), late)
    blind = set(filter(None, map(timeline.blind_closing, combinations_with_replacement(outputs.tools, 2))))
    # After a reopening, a verdict is also held against the same cases with today's answers.
    blind |= {replace(closing, reopened_at=None) for closing in blind}
    rulings = read_rulings(rows, without=late if left_out else None) if blind and reference.from_answers else {}
    closings = {
        closing: AtClosing(*without_answers(rows, closing.reopened_at), rulings)
        if closing.reopened_at
        else AtClosing(rows, integers([]), rulings)
        for closing in blind
    }
    flagged = {
        gate: _read_flags(rows, outputs, left_out, gate)
        for gate in (rules.gates if rules else ())
        if gate.question in scopes and gate.tag in scopes[gate.question].scheme.vocabulary
    }
    ballots, versions = read_ballots(rows, scopes.values()), read_tool_versions(rows.study)
    baseline = read_tool_versions(rows.study, rules or Rules()).baseline
    return Gradebook(
        rows, reference, outputs, rules, timeline, left_out, ballots, closings, flagged, versions, baseline
    )


def extra_runs(rows: Rows, outputs: Outputs, timeline: Timeline) -> Mask:
    """Find the outputs that came in a later round than their tool's first on the case."""
    rounds = np.array([timeline.rounds([name]) for name in outputs.tools]).reshape(len(outputs.tools), -1)
    first = _first_addition(rows, outputs, timeline)[outputs.tool, outputs.case]
    return rounds[outputs.tool, timeline.output_addition] > rounds[outputs.tool, first]


def _first_addition(rows: Rows, outputs: Outputs, timeline: Timeline) -> Ints:
    first = np.full((len(outputs.tools), len(rows.cases.id)), len(timeline.seen))
    np.minimum.at(first, (outputs.tool, outputs.case), timeline.output_addition)
    return first


def _scoring_scopes(rows: Rows) -> dict[str, Scope]:
    return {scope.scheme.key: scope for scope in question_scopes(rows) if scope.scheme.scores_tools}


def _read_flags(rows: Rows, outputs: Outputs, left_out: LeftOut | None, gate: TagGate) -> GateFlags:
    restored = rows.cases.id[left_out.restored].tolist() if left_out else []
    found = list(
        flags(
            rows.study,
            gate,
            without=left_out.late if left_out else None,
            restored=restored,
            discarded=rows.were_discarded,
        )
    )
    made = dict(Item.with_exercises.filter(pk__in=among([flag.item_id for flag in found])).values_list("pk", "output"))
    item = integers([flag.item_id for flag in found])
    output = positions(outputs.id, integers([made[flag.item_id] for flag in found]))
    state = integers([STATES.index(flag.state) for flag in found])
    late = integers([bool(flag.check and flag.check.after_unblinding) for flag in found])
    keep = output >= 0
    if left_out:
        keep &= ~left_out.hidden[outputs.case[output]] | (state == STATES.index("confirmed"))
    return GateFlags(item[keep], output[keep], state[keep], late[keep])
