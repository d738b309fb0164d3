"""All that the verdicts on tools are read from, as the study stands or without the acts made after unblinding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evaluations.reports.figures.scopes import Scope, question_scopes
from evaluations.reports.figures.tools.grades import Grades, grade
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.reference import Reference
from evaluations.reports.reading.rows import Rows
from evaluations.reports.reading.settling import read_rulings, settle_again, without_answers
from evaluations.reports.reading.timeline import Closing, Timeline, read_timeline
from evaluations.schemes.decision import Rules, default_primary, score_range
from evaluations.stats.clusters import Ints, Mask
from evaluations.stats.comparison import UNKNOWN
from evaluations.stats.table import Evidence, Table


@dataclass(frozen=True)
class Undone:
    """What leaving out the late acts means beyond the rows themselves.

    The `restored` cases are back, but nobody will review them. The labels of the `hidden` ones are not known.
    The `extra_runs` are left out.
    """

    restored: Mask
    hidden: Mask
    extra_runs: Mask


@dataclass(frozen=True)
class Grounds:
    rows: Rows
    reference: Reference
    outputs: Outputs
    rules: Rules | None
    undone: Undone | None = None
    _graded: dict[tuple[str, Closing | None], Grades] = field(default_factory=dict, init=False)

    @cached_property
    def timeline(self) -> Timeline:
        return read_timeline(self.rows, self.outputs)

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        """The questions that score tools."""
        return {scope.scheme.key: scope for scope in question_scopes(self.rows) if score_range(scope.scheme)}

    @cached_property
    def primary(self) -> tuple[str | None, str | None]:
        """Its key, and what made it primary: "rules", "study", or "only" where there was no other."""
        if self.rules:
            return (self.rules.primary, "rules") if self.rules.primary in self.scopes else (None, None)
        scheme = default_primary([question.scheme for question in self.rows.questions])
        return (scheme.key, "study" if scheme.primary else "only") if scheme else (None, None)

    @cached_property
    def first_addition(self) -> Ints:
        """By tool and case, the addition that brought its first output there."""
        first = np.full((len(self.outputs.tools), len(self.rows.cases.id)), len(self.timeline.seen))
        np.minimum.at(first, (self.outputs.tool, self.outputs.case), self.timeline.output_addition)
        return first

    def grades(self, key: str, closing: Closing | None = None) -> Grades:
        if (key, closing) not in self._graded:
            grades = self._at_closing(key, closing) if closing else self._as_planned(key)
            self._graded[key, closing] = self._with_undone(grades, self.undone) if self.undone else grades
        return self._graded[key, closing]

    def shown(self, key: str, *tools: int) -> Grades:
        """The grades that these tools' figures are the means of."""
        closing = self.timeline.blind_closing(self._names(tools))
        return self.grades(key, closing if closing and closing.reopened_at is None else None)

    def of_tool(self, key: str, tool: int, read: Callable[[Grades], Table]) -> Evidence:
        """`read` gives the tool's table from a question's grades."""
        return self._evidence(key, [tool], read, self.timeline.case_addition)

    def of_pair(self, key: str, first: int, second: int) -> Evidence:
        added = self.first_addition[[first, second]].max(axis=0)
        return self._evidence(key, [first, second], lambda grades: grades.board.of_pair(first, second), added)

    def in_rounds(self, table: Table, tools: Sequence[int], added: Ints) -> Table:
        """`added` gives the addition that brought each case into the table."""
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
        return grade(self.rows, self.reference, self.outputs, self.scopes[key])

    def _at_closing(self, key: str, closing: Closing) -> Grades:
        """With the cases, outputs and answers of that time, and open items settled at the answers that they had."""
        rows, reference, scope = self.rows, self.reference, self.scopes[key]
        unsettled = scope.at[(reference.label[scope.at] < 0) & ~reference.pending[scope.at]]
        if closing.reopened_at:
            rows, answered_since = without_answers(rows, closing.reopened_at)
            unsettled = np.union1d(unsettled, np.intersect1d(scope.at, answered_since))
        if reference.from_answers:
            rulings = read_rulings(rows, blind_only=self.undone is not None)
            reference = settle_again(rows, reference, unsettled, rulings, wanted=1)
        grades = grade(rows, reference, self.outputs, scope, closed=True)
        board = grades.of_runs(self.timeline.output_addition <= closing.additions)
        cases = replace(board.cases, planned=self.timeline.case_addition <= closing.additions)
        return replace(grades, board=replace(board, cases=cases))

    def _with_undone(self, grades: Grades, undone: Undone) -> Grades:
        board = grades.of_runs(~undone.extra_runs)
        judgments, case = board.judgments, self.outputs.case[board.judgments.run]
        scores = np.where(undone.hidden[case], UNKNOWN, judgments.scores)
        judgments = replace(judgments, scores=scores, open=judgments.open & ~(undone.restored | undone.hidden)[case])
        return replace(grades, board=replace(board, judgments=judgments))
