"""What a reviewer does next."""

from uuid import UUID

from evaluations.assignment import dealing, workload
from evaluations.blinding.layout import Layout, progress
from evaluations.blinding.values import GuessSheet, NoWork, Progress, Sheet
from evaluations.models import Assignment, Reviewer, Study
from evaluations.review import trial_seats
from evaluations.review.guessing import awaiting_guess, guess_sheet
from evaluations.review.reveal import awaiting_reveal
from evaluations.review.turns import reviewers_turn


def next_assignment(reviewer: Reviewer) -> Sheet | NoWork:
    """Their open assignment, or a new one."""
    with reviewers_turn(reviewer):
        if reviewer.study.state != Study.State.OPEN:
            return NoWork(reviewer.study.state, progress(reviewer))
        assignment = dealing.continue_work(reviewer) or dealing.start_work(reviewer)
        _hand_over(reviewer, assignment)
    return _shown(reviewer, assignment)


def next_step(reviewer: Reviewer) -> Sheet | NoWork | GuessSheet | UUID:
    """As `next_assignment`, but between families it stops wherever guesses and then suggestions are due."""
    with reviewers_turn(reviewer):
        if reviewer.study.state != Study.State.OPEN:
            return NoWork(reviewer.study.state, progress(reviewer))
        assignment = dealing.continue_work(reviewer)
        if assignment is None and (due := awaiting_guess(reviewer)):
            return guess_sheet(due)
        if assignment is None and (due := awaiting_reveal(reviewer)):
            return due.uid
        assignment = assignment or dealing.start_work(reviewer)
        _hand_over(reviewer, assignment)
    return _shown(reviewer, assignment)


def _hand_over(reviewer: Reviewer, assignment: Assignment | None) -> None:
    if assignment:
        assignment.study, assignment.reviewer = reviewer.study, reviewer
        trial_seats.note_dealt(assignment)


def _shown(reviewer: Reviewer, assignment: Assignment | None) -> Sheet | NoWork:
    if assignment:
        return Layout(assignment).sheet()
    if workload.failed_practice(reviewer):
        return NoWork("practice", progress(reviewer))
    if wait := dealing.seconds_until_a_lease_ends(reviewer):
        return NoWork("held", progress(reviewer), wait)
    return NoWork("finished", Progress(reviewer.locked_count, reviewer.locked_count))
