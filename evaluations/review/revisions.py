"""Changing answers after the lock. Nothing is overwritten: a change is a new answer."""

from evaluations.blinding import exposures
from evaluations.blinding.layout import Layout
from evaluations.corpus.example_cases import is_closed_by_example
from evaluations.errors import Forbidden
from evaluations.models import Answer, Assignment
from evaluations.review import entries, exercise_scores, messages
from evaluations.review.advice import advised_since
from evaluations.review.conditions import conditions_of
from evaluations.review.transactions import assignment_transaction, require_not_closed
from evaluations.schemes.answers import Submission


def revise(assignment: Assignment, submission: Submission) -> None:
    """Keep changed answers beside the blind ones. With no answers, it keeps them all and moves on."""
    _change(assignment, submission, blind_if_possible=False)


def amend(assignment: Assignment, submission: Submission) -> str:
    """Correct a slip. Gives the stage that it was stored at: blind while that is still true, and else revised."""
    return _change(assignment, submission, blind_if_possible=True)


def amendable(layout: Layout, before: entries.StoredEntries) -> bool:
    assignment = layout.assignment
    if not conditions_of(layout).allows_amending or is_closed_by_example(layout.task):
        return False
    # What they answered alone stays in agreement, and a change after a lead's reply stands beside it.
    advised = advised_since(assignment.reviewer, layout.task.case_id)
    if advised and assignment.ended_at and advised >= assignment.ended_at:
        return False
    return (
        assignment.state == Assignment.State.LOCKED and not before.revised and exposures.nothing_seen_since(assignment)
    )


def _change(assignment: Assignment, submission: Submission, blind_if_possible: bool) -> str:
    layout = Layout(assignment)
    conditions = conditions_of(layout)
    with assignment_transaction(assignment):
        if assignment.state != Assignment.State.LOCKED:
            raise Forbidden("Lock your answers first.")
        before = entries.read_stored(layout)
        stage = Answer.Stage.BLIND if blind_if_possible and amendable(layout, before) else Answer.Stage.REVISED
        checked = entries.check(layout, submission.answers, complete=False)
        final = before.final
        if conditions.times_revision and assignment.awaiting and not blind_if_possible and assignment.seconds:
            assignment.seconds += submission.seconds or 0
        changed = {address: new for address, new in checked.items() if new != final.get(address, entries.Entry(""))}
        if changed:
            require_not_closed(assignment.study)
            conditions.require_changeable()
            entries.store(layout, changed, stage, earlier=final, suggested=before.suggested)
            messages.send_notes(layout, changed, earlier=final)
            if stage == Answer.Stage.BLIND:
                exercise_scores.note_amendment(layout)
        if assignment.awaiting and not blind_if_possible:
            assignment.awaiting = False
            assignment.save(update_fields=["awaiting", "seconds"])
            conditions.note_progress()
    return stage.value
