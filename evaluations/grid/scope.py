"""A view as one member may have it: checked against their sight, with its questions, labels and columns settled."""

from dataclasses import dataclass
from functools import cached_property

from evaluations.blinding import exposures
from evaluations.blinding.masking import tool_names
from evaluations.errors import Invalid
from evaluations.grid.changes import Changes, read_changes
from evaluations.grid.counted import Counted, read_counted
from evaluations.grid.view import META, QUESTIONS, TOOLS, GridView
from evaluations.models import Answer, Item, Question, Reviewer, Study
from evaluations.reports.reading.reference import IMPORTED, REVIEW
from evaluations.schemes.status import Status
from evaluations.studies.questions import current_questions, questions_by_id


@dataclass(frozen=True)
class Column:
    """A question, or one tool on a question. `id` is the question's key or the tool's name."""

    id: str
    title: str
    question: Question
    tool: str | None = None

    def holds(self, question: Question, tool: str) -> bool:
        return question.pk == self.question.pk and self.tool in (None, tool)


class Grid:
    """Whatever reads a grid starts here, so nothing is read for someone who may not see it."""

    def __init__(self, member: Reviewer, view: GridView) -> None:
        exposures.log_results_seen(member)
        if view.needs_unblinding:
            exposures.require_full_sight(member)
        self.member, self.view = member, view
        self.study: Study = member.study
        self.protocol = self.study.protocol
        self.unblinded = exposures.is_unblinded(member)
        self.counted: Counted | None = read_counted(member, view.report, view.counted) if view.report else None
        self.questions = self._read_questions()
        self.filtered = [self._find_question(view.question)] if view.question else self.questions

    def _read_questions(self) -> list[Question]:
        # Cases on which runs failed can be counted with no item among them.
        if self.counted and (self.counted.question_ids or not self.counted.version):
            return [each for pk, each in questions_by_id(self.study.pk).items() if pk in self.counted.question_ids]
        # A blind lead's cells hold statuses, which counted questions do not have.
        return [each for each in current_questions(self.study) if self.unblinded or each.scheme.adjudicated]

    def _find_question(self, key: str) -> Question:
        if found := next((each for each in self.questions if each.key == key), None):
            return found
        raise Invalid("This view names a question that it cannot show. It may have been removed.")

    @cached_property
    def source(self) -> str:
        """Whose labels the cells hold. Imported ones stand in for a review that has settled nothing."""
        if self.counted:
            return self.counted.snapshot.reference
        if not self.unblinded:
            return REVIEW
        if (chosen := self.view.reference or self.protocol.reference) != REVIEW or self.view.reference:
            return chosen
        ruled_on = [each.pk for each in self.questions if each.scheme.adjudicated]
        begun = [status for status in Status if status != Status.OPEN]
        if not ruled_on or Item.everything.filter(question__in=ruled_on, status__in=begun).exists():
            return REVIEW
        return IMPORTED if has_imported_labels(self.study) else REVIEW

    def is_sealed(self, split: str) -> bool:
        """Whether a split's answers stay unread. A report on the sealed splits was its opener's look, and counted."""
        return self.protocol.is_sealed(split) and not (self.counted and self.counted.snapshot.opening_id)

    @cached_property
    def tools(self) -> tuple[str, ...]:
        return tool_names(self.study) if self.unblinded else ()

    @cached_property
    def changes(self) -> Changes | None:
        """Reading them asks for a report if the study has moved on."""
        return read_changes(self.member, self.view, self.tools, self.counted) if self.unblinded else None

    @cached_property
    def pair(self) -> tuple[str, ...]:
        """The baseline and a version, if the view sets them side by side. No other tool is then shown."""
        asked = self.view.compares_versions or (self.counted and self.counted.version)
        return (self.changes.baseline, self.changes.version) if asked and self.changes else ()

    @property
    def awaits_changes(self) -> bool:
        """Whether it filters on changes that no report has yet."""
        return bool(self.view.filters_changes and self.changes and self.changes.job and not self.changes.reported)

    def shows(self, *tools: str | None) -> bool:
        """Whether what is about these tools belongs in the view."""
        return not self.pair or all(tool in self.pair for tool in tools if tool)

    @cached_property
    def chosen(self) -> set[int] | None:
        """The ids of the only cases that a report's count and the filters on changes allow. None if there are none."""
        found = [self.counted.case_ids] if self.counted else []
        if self.view.filters_changes and self.changes:
            found.append(set(self.changes.select(self.view).tolist()))
        return set.intersection(*found) if found else None

    @cached_property
    def on_outputs(self) -> list[Question]:
        """The questions on which tools can stand side by side."""
        return [each for each in self.questions if each.scheme.about == "output" or each.scheme.paired]

    @cached_property
    def compared(self) -> Question | None:
        """The question whose tools are the columns. None where the columns are questions."""
        if self.view.columns.startswith(TOOLS):
            question = self._find_question(self.view.columns.removeprefix(TOOLS))
            return question if question in self.on_outputs and self.tools else None
        if self.view.columns == QUESTIONS or len(self.tools) < 2:
            return None
        offered = [each for each in self.filtered if each in self.on_outputs]
        if self.pair and self.changes and (reported := self.changes.reported) and not self.view.filters_items:
            keys = [*(reported.gated if self.view.new_error else ()), reported.question]
            if found := [each for key in keys for each in offered if each.key == key]:
                return found[0]
        # One question's columns would hide the cells that a filter or a report found in another.
        if len(self.filtered) > 1 and (self.view.filters_items or self.counted):
            return None
        return max(offered, key=lambda each: (each.scheme.primary, each.scheme.scores_tools), default=None)

    @cached_property
    def columns(self) -> list[Column]:
        if self.compared:
            return [Column(tool, tool, self.compared, tool) for tool in self.pair or self.tools]
        # The question that is filtered on comes first, or it could be far off the screen.
        ordered = sorted(self.questions, key=lambda each: each.key != self.view.question)
        return [Column(each.key, each.written.prompt, each) for each in ordered]

    @cached_property
    def shown_metadata(self) -> list[str]:
        sorted_by = [self.view.sort.removeprefix(META)] if self.view.sort.startswith(META) else []
        return list(dict.fromkeys([*self.view.show, *self.view.meta, *sorted_by]))


def has_imported_labels(study: Study) -> bool:
    return Answer.objects.filter(study=study, stage=Answer.Stage.REFERENCE).exists()
