"""Suggestions, after the lock."""

from django.db.models import QuerySet
from django.utils import timezone

from evaluations.assignment.next_task import has_work_in
from evaluations.blinding.layout import Layout
from evaluations.blinding.values import Reveal
from evaluations.errors import Forbidden
from evaluations.models import Answer, Assignment, Reviewer
from evaluations.models.statements import Prepared
from evaluations.review import entries
from evaluations.review.conditions import conditions_of
from evaluations.review.transactions import assignment_transaction


def reveal(assignment: Assignment) -> Reveal:
    """Show the suggestions for a locked assignment, which ends its reviewer's blind work in the family."""
    layout = Layout(assignment)
    conditions = conditions_of(layout)
    with assignment_transaction(assignment):
        study, reviewer = assignment.study, assignment.reviewer
        if study.protocol.suggestions == "never":
            raise Forbidden("This study never shows suggestions.")
        if (offered := layout.offered()) and offered.suggestions:
            return offered
        if assignment.state != Assignment.State.LOCKED or has_work_in(reviewer, layout.task.family):
            raise Forbidden("Suggestions appear once you have locked your answers to this case and any related ones.")
        conditions.require_revealable()
        shown = layout.masked(conditions.build_reveal())
        if not (shown.suggestions or shown.passages):
            return shown
        conditions.note_suggestions_seen()
        _carry_answers_over(layout, shown)
        if assignment.revealed_at is None:
            assignment.revealed_at = timezone.now()
            assignment.save(update_fields=["revealed_at"])
            conditions.note_progress()
    return shown


def _carry_answers_over(layout: Layout, shown: Reveal) -> None:
    """Store each final answer beside what was suggested. Until a reviewer revises, that is their blind one."""
    before = entries.read_stored(layout)
    suggested = {at: label for at, label in entries.suggested_in(layout, shown).items() if at not in before.suggested}
    if suggested:
        standing = {address: before.final[address] for address in suggested}
        entries.store(layout, standing, Answer.Stage.REVISED, earlier={}, suggested=suggested)


def has_anything_to_reveal(layout: Layout) -> bool:
    conditions = conditions_of(layout)
    return layout.assignment.study.protocol.suggestions != "never" and conditions.is_news(conditions.build_reveal())


def awaiting_reveal(reviewer: Reviewer) -> Assignment | None:
    """Their oldest locked assignment whose suggestions are due. Call it within `study_transaction`."""
    if reviewer.study.protocol.suggestions == "never":
        return None
    return next((each for each in _awaiting(reviewer) if not has_work_in(reviewer, each.task.family)), None)


@Prepared
def _awaiting(reviewer: Reviewer) -> QuerySet[Assignment]:
    return Assignment.objects.filter(reviewer=reviewer, awaiting=True).select_related("task").order_by("ended_at")[:50]
