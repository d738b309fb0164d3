"""Blind work on an assignment: its draft, and the lock or skip that ends it."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from django.utils import timezone

from evaluations.assignment import next_task, seats, second_reviews, workload
from evaluations.blinding.layout import Layout
from evaluations.corpus.example_cases import is_closed_by_example
from evaluations.errors import Conflict
from evaluations.models import Answer, Assignment, Task
from evaluations.models.statements import by_id, write
from evaluations.review import entries, exercise_scores, messages, pace
from evaluations.review.conditions import conditions_of
from evaluations.review.notices import EXAMPLE, OUTDATED, is_outdated, why_ended
from evaluations.review.reveal import has_anything_to_reveal
from evaluations.review.transactions import assignment_transaction, require_not_closed
from evaluations.schemes.answers import Submission
from evaluations.studies.events import EventKey, emit

SHORTEST_SECONDS = 1.0


class NewerDraft(Conflict):
    """The stored draft holds work that the sender has not seen."""

    def __init__(self, assignment: Assignment) -> None:
        super().__init__("These answers were changed in another tab or browser. Look them over, then go on.")
        self.number, self.answers = assignment.draft_number, assignment.draft


def save_draft(assignment: Assignment, submission: Submission) -> None:
    """Keep unchecked work and renew the lease. A draft that a newer one has overtaken is dropped.

    If an edit has outdated the case, the draft is kept and the call then refused, so that its sender learns of it.
    """
    with assignment_transaction(assignment):
        _require_unfinished(assignment)
        _require_seen_draft(assignment, submission)
        number = assignment.draft_number + 1 if submission.number is None else submission.number
        if number > assignment.draft_number:
            assignment.draft = [given.model_dump(mode="json") for given in submission.answers]
            assignment.draft_number = min(number, 2**62)
        assignment.seconds = max(assignment.seconds or 0, submission.seconds or 0) or None
        assignment.expires_at = seats.lease_end()
        write(assignment, "draft", "draft_number", "seconds", "expires_at")
    if is_outdated(assignment):
        raise Conflict(OUTDATED)


def lock(assignment: Assignment, submission: Submission) -> None:
    """Store blind answers for good. The same answers again succeed, so a lock can be retried safely."""
    with lock_transaction(assignment, submission):
        pass


@contextmanager
def lock_transaction(assignment: Assignment, submission: Submission) -> Iterator[None]:
    """As `lock`, with more to do in the same transaction."""
    layout = Layout(assignment)
    checked = entries.check(layout, submission.answers, complete=True)
    digest = sha256(repr(sorted(checked.items())).encode()).hexdigest()
    with assignment_transaction(assignment):
        if assignment.digest != digest:
            _require_seen_draft(assignment, submission)
            _end_with_lock(layout, digest, submission.seconds)
            _store(layout, checked)
            emit(assignment.study, assignment.reviewer, EventKey.ASSIGNMENT_LOCKED, assignment=str(assignment.uid))
        yield


def _require_seen_draft(assignment: Assignment, submission: Submission) -> None:
    if assignment.draft and submission.builds_on is not None and assignment.draft_number not in submission.builds_on:
        raise NewerDraft(assignment)


def _end_with_lock(layout: Layout, digest: str, seconds: float | None) -> None:
    assignment, study = layout.assignment, layout.assignment.study
    _require_unfinished(assignment)
    require_not_closed(study)
    if any(item.retired for items in layout.items.values() for item in items):
        raise Conflict(OUTDATED)
    # The layout's copy was read before the transaction.
    task = assignment.task = by_id(Task, assignment.task_id)
    if is_closed_by_example(task):
        raise Conflict(EXAMPLE)
    if assignment.state == Assignment.State.EXPIRED:
        # Someone else may have the seat by now. Both answers are kept.
        seats.change_seats(study, task, taken=1)

    seconds = assignment.seconds if seconds is None else seconds
    assignment.seconds = None if seconds is None else max(seconds, SHORTEST_SECONDS)
    assignment.state, assignment.digest, assignment.draft = Assignment.State.LOCKED, digest, []
    assignment.ended_at = timezone.now()
    practice = task.purpose == Task.Purpose.PRACTICE
    assignment.awaiting = not practice and has_anything_to_reveal(layout)
    guessing = study.protocol.guess_tools and conditions_of(layout).allows_guessing
    assignment.guess_due = not practice and guessing and bool(assignment.slots)
    write(assignment, "seconds", "state", "digest", "draft", "ended_at", "awaiting", "guess_due")


def _store(layout: Layout, checked: entries.Entries) -> None:
    assignment, reviewer = layout.assignment, layout.assignment.reviewer
    suggested = entries.suggested_in(layout, layout.offered())
    entries.store(layout, checked, Answer.Stage.BLIND, earlier={}, suggested=suggested)
    messages.send_notes(layout, checked, earlier={})
    conditions_of(layout).note_progress()
    reviewer.last_locked_at = assignment.ended_at
    exercise_scores.note_lock(layout)
    if assignment.task.purpose != Task.Purpose.PRACTICE:
        pace.count_lock(layout)
    write(reviewer, *pace.FIELDS, "last_locked_at")


def skip(assignment: Assignment, reason: str = "") -> None:
    """Give the seat to someone else."""
    with assignment_transaction(assignment):
        if assignment.state == Assignment.State.SKIPPED:
            return
        _require_unfinished(assignment)
        if assignment.task.purpose == Task.Purpose.PRACTICE:
            raise Conflict('A practice case cannot be skipped. If you are unsure, choose "Can\'t judge".')
        assignment.reviewer.skips_in_a_row += 1
        assignment.reviewer.save(update_fields=["skips_in_a_row"])
        assignment.skip_reason = reason
        assignment.save(update_fields=["skip_reason"])
        messages.send_skip_reason(assignment)
        seats.release_assignments(assignment.study, [assignment], Assignment.State.SKIPPED)
        if assignment.task.purpose == Task.Purpose.AGAIN:
            second_reviews.pass_on_if_stalled(assignment.study, [assignment.task_id])


def take_back(assignment: Assignment) -> None:
    """Return to a skipped case, if its seat is still free."""
    with assignment_transaction(assignment):
        if assignment.state == Assignment.State.OPEN:
            return
        if assignment.state not in (Assignment.State.SKIPPED, Assignment.State.EXPIRED):
            raise Conflict(why_ended(assignment))
        task = seats.still_blind_tasks(assignment.reviewer).filter(pk=assignment.task_id, vacant=True).first()
        if task is None or not _may_take_back(assignment, task):
            raise Conflict("This case no longer has a seat for you.")
        next_task.switch_to(assignment.reviewer, task)


def _may_take_back(assignment: Assignment, task: Task) -> bool:
    if assignment.state == Assignment.State.EXPIRED:
        return next_task.may_return_to(assignment.reviewer, task)
    return task.purpose == Task.Purpose.TRIAL or workload.has_room(assignment.reviewer)


def _require_unfinished(assignment: Assignment) -> None:
    if assignment.state not in seats.UNFINISHED:
        raise Conflict(why_ended(assignment))
