"""What a reviewer does next.

Given a `Lock`, each function stores it first and in the same transaction, so that the reviewer waits for one commit.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple
from uuid import UUID

from evaluations.assignment import dealing, workload
from evaluations.blinding.layout import Layout, progress
from evaluations.blinding.values import GuessSheet, NoWork, Progress, Sheet
from evaluations.models import Assignment, Reviewer, Study
from evaluations.review import answering, grading, trial_seats
from evaluations.review.guessing import awaiting_guess, guess_sheet
from evaluations.review.reveal import awaiting_reveal
from evaluations.review.turns import reviewers_turn
from evaluations.schemes.answers import Submission


class Lock(NamedTuple):
    assignment: Assignment
    submission: Submission


class RevealDue(NamedTuple):
    assignment: UUID


class FeedbackDue(NamedTuple):
    assignment: UUID


def next_assignment(reviewer: Reviewer, lock: Lock | None = None) -> Sheet | NoWork:
    """Their open assignment, or a new one."""
    with _turn(reviewer, lock):
        assignment = _deal(reviewer, dealing.continue_work) or _deal(reviewer, dealing.start_work)
    return _shown(reviewer, assignment)


def next_step(reviewer: Reviewer, lock: Lock | None = None) -> Sheet | NoWork | GuessSheet | RevealDue | FeedbackDue:
    """As `next_assignment`, but it stops for feedback on practice, and between families for guesses and suggestions."""
    with _turn(reviewer, lock):
        if lock and grading.has_feedback(lock.assignment):
            return FeedbackDue(lock.assignment.uid)
        step = _deal(reviewer, dealing.continue_work) or _due(reviewer) or _deal(reviewer, dealing.start_work)
    return step if isinstance(step, GuessSheet | RevealDue) else _shown(reviewer, step)


def _turn(reviewer: Reviewer, lock: Lock | None) -> AbstractContextManager[None]:
    return answering.locking(*lock) if lock else reviewers_turn(reviewer)


def _deal(reviewer: Reviewer, find: Callable[[Reviewer], Assignment | None]) -> Assignment | None:
    assignment = find(reviewer) if reviewer.study.state == Study.State.OPEN else None
    if assignment:
        assignment.study, assignment.reviewer = reviewer.study, reviewer
        trial_seats.note_dealt(assignment)
    return assignment


def _due(reviewer: Reviewer) -> GuessSheet | RevealDue | None:
    if reviewer.study.state != Study.State.OPEN:
        return None
    if guessed := awaiting_guess(reviewer):
        return guess_sheet(guessed)
    revealed = awaiting_reveal(reviewer)
    return RevealDue(revealed.uid) if revealed else None


def _shown(reviewer: Reviewer, assignment: Assignment | None) -> Sheet | NoWork:
    if assignment:
        return Layout(assignment).sheet()
    if reviewer.study.state != Study.State.OPEN:
        return NoWork(reviewer.study.state, progress(reviewer))
    if workload.failed_practice(reviewer):
        return NoWork("practice", progress(reviewer))
    if wait := dealing.seconds_until_a_lease_ends(reviewer):
        return NoWork("held", progress(reviewer), wait)
    return NoWork("finished", Progress(reviewer.locked_count, reviewer.locked_count))
