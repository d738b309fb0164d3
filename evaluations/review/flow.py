"""What a reviewer does next.

Given a `Lock`, each function stores it first and in the same transaction, so that the reviewer waits for one commit.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple
from uuid import UUID

from evaluations.assignment import next_task, seats, workload
from evaluations.blinding import news
from evaluations.blinding.layout import Layout, progress
from evaluations.blinding.values import GuessSheet, NoWork, Sheet
from evaluations.models import Assignment, Reviewer, Study
from evaluations.review import blind_answers, exercise_scores
from evaluations.review.conditions import note_dealt
from evaluations.review.news import attach_news
from evaluations.review.reveal import awaiting_reveal
from evaluations.review.tool_guesses import awaiting_guess, guess_sheet
from evaluations.review.transactions import reviewer_transaction
from evaluations.schemes.answers import Submission
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.stopping import ask_for_look, is_decided

# How soon to ask again while a change to the study is being applied.
UPDATE_SECONDS = 1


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
        assignment = _deal(reviewer, next_task.continue_work) or _deal(reviewer, _start_work)
    return _shown(reviewer, assignment)


def next_step(reviewer: Reviewer, lock: Lock | None = None) -> Sheet | NoWork | GuessSheet | RevealDue | FeedbackDue:
    """As `next_assignment`, but it stops for feedback on practice, and between families for guesses and suggestions."""
    with _turn(reviewer, lock):
        if lock and exercise_scores.has_feedback(lock.assignment):
            return FeedbackDue(lock.assignment.uid)
        step = _deal(reviewer, next_task.continue_work) or _due(reviewer) or _deal(reviewer, _start_work)
    return step if isinstance(step, GuessSheet | RevealDue) else _shown(reviewer, step)


def _start_work(reviewer: Reviewer) -> Assignment | None:
    """Start on another family. Someone who runs out of work may have given the last answer that will come."""
    if (assignment := next_task.start_work(reviewer)) is None:
        ask_for_look(reviewer.study)
    return assignment


def _turn(reviewer: Reviewer, lock: Lock | None) -> AbstractContextManager[None]:
    return blind_answers.lock_transaction(*lock) if lock else reviewer_transaction(reviewer)


def _deal(reviewer: Reviewer, find: Callable[[Reviewer], Assignment | None]) -> Assignment | None:
    study = reviewer.study
    # While dealing is held, they keep only what they have open.
    may_deal = (
        not study.dealing_held or seats.unfinished_assignments(reviewer).filter(state=Assignment.State.OPEN).exists()
    )
    find = next_task.continue_trial if is_decided(study) else find
    assignment = find(reviewer) if study.state == Study.State.OPEN and may_deal else None
    if assignment:
        assignment.study, assignment.reviewer = reviewer.study, reviewer
        note_dealt(assignment)
        attach_news(assignment)
    return assignment


def _due(reviewer: Reviewer) -> GuessSheet | RevealDue | None:
    # Suggestions end blind work in a family, of which a held deal may have left some over.
    if reviewer.study.state != Study.State.OPEN or reviewer.study.dealing_held or is_decided(reviewer.study):
        return None
    if guessed := awaiting_guess(reviewer):
        return guess_sheet(guessed)
    revealed = awaiting_reveal(reviewer)
    return RevealDue(revealed.uid) if revealed else None


def _shown(reviewer: Reviewer, assignment: Assignment | None) -> Sheet | NoWork:
    if assignment:
        return Layout(assignment).sheet()
    replies = news.show_messages(news.unread_replies(reviewer)[: news.MOST_SHOWN]) if reviewer.has_messages else ()
    return replace(_why_no_work(reviewer), replies=replies)


def _why_no_work(reviewer: Reviewer) -> NoWork:
    if reviewer.study.state != Study.State.OPEN:
        return NoWork(reviewer.study.state, progress(reviewer))
    if is_decided(reviewer.study):
        return NoWork("decided", progress(reviewer))
    if workload.failed_practice(reviewer):
        return NoWork("practice", progress(reviewer))
    if reviewer.study.dealing_held or is_half_applied(reviewer.study):
        return NoWork("updating", progress(reviewer), UPDATE_SECONDS)
    if wait := next_task.seconds_until_a_lease_ends(reviewer):
        return NoWork("held", progress(reviewer), wait)
    return NoWork("finished", progress(reviewer))
