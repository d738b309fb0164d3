"""Suggestions, after the lock."""

from django.utils import timezone

from evaluations.assignment.dealing import has_work_in
from evaluations.blinding import sight
from evaluations.blinding.layout import Layout
from evaluations.blinding.suggestions import build_reveal
from evaluations.blinding.values import Reveal
from evaluations.errors import Forbidden
from evaluations.models import Answer, Assignment, Reviewer
from evaluations.review import entries
from evaluations.review.turns import assignments_turn


def reveal(assignment: Assignment) -> Reveal:
    """Show the suggestions for a locked assignment, which ends its reviewer's blind work in the family."""
    layout = Layout(assignment)
    with assignments_turn(assignment):
        study, reviewer = assignment.study, assignment.reviewer
        if study.protocol.suggestions == "never":
            raise Forbidden("This study never shows suggestions.")
        if assignment.state != Assignment.State.LOCKED or has_work_in(reviewer, layout.task.family):
            raise Forbidden("Suggestions appear once you have locked your answers to this case and any related ones.")
        shown = build_reveal(study, layout.items, layout.schemes)
        if not (shown.suggestions or shown.passages):
            return shown
        sight.see_suggestions(reviewer, layout.task.case)
        _carry_answers_over(layout, shown)
        if assignment.revealed_at is None:
            assignment.revealed_at = timezone.now()
            assignment.save(update_fields=["revealed_at"])
    return shown


def _carry_answers_over(layout: Layout, shown: Reveal) -> None:
    """Until they revise, a reviewer's final answer is their blind one. Store it beside what was suggested."""
    before = entries.stored(layout)
    suggested = {
        address: layout.read(address, suggestion.label)
        for suggestion in shown.suggestions
        if (address := (suggestion.question, suggestion.slot or "", suggestion.field or "")) not in before.suggested
    }
    if suggested:
        standing = {address: before.final[address] for address in suggested}
        entries.store(layout, standing, Answer.Stage.REVISED, earlier={}, suggested=suggested)


def has_anything_to_reveal(layout: Layout) -> bool:
    study = layout.assignment.study
    if study.protocol.suggestions == "never":
        return False
    shown = build_reveal(study, layout.items, layout.schemes)
    return bool(shown.suggestions or shown.passages)


def awaiting_reveal(reviewer: Reviewer) -> Assignment | None:
    """Their oldest locked assignment whose suggestions are due. Call it within the study's turn."""
    if reviewer.study.protocol.suggestions == "never":
        return None
    waiting = Assignment.objects.filter(reviewer=reviewer, awaiting=True).select_related("task").order_by("ended_at")
    return next((each for each in waiting[:50] if not has_work_in(reviewer, each.task.family)), None)
