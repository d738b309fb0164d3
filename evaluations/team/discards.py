"""Discarding an annotator's answers, and counting them again.

One column says so, and `Answer.objects` follows it. Statuses and seats catch up afterwards, in short steps.
"""

from typing import Annotated

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import Field

from evaluations.access.accounts import folded_name
from evaluations.access.scope import require_role
from evaluations.assignment.seats import change_seats, open_extra_seat, release_assignments, unfinished_assignments
from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.chunks import chunks
from evaluations.editing.item_updates import recompute_cases
from evaluations.editing.members import deactivate_member
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.models import Act, Answer, Assignment, Item, Remark, Reviewer, Role, Study, Task, TrialSeat
from evaluations.review.transactions import require_not_closed
from evaluations.schemes.status import Queue
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.acts import record_act
from evaluations.studies.backlog import apply_later
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction

SEATED = (Assignment.State.OPEN, Assignment.State.LOCKED)


class Discard(Strict):
    name: str
    reason: Annotated[Text, Field(max_length=2_000)]


def discard_answers(lead: Reviewer, discard: Discard) -> Reviewer:
    """Leave an annotator's answers out of every result, free their seats and deactivate them."""
    require_role(lead, Role.LEAD)
    if not (reason := discard.reason.strip()):
        raise Invalid(Problem("give a reason", field="reason"))
    study = lead.study
    with study_transaction(study):
        require_not_closed(study)
        member = _find_reviewer(study, discard.name)
        if member.discarded_at:
            return member
        if member.role != Role.ANNOTATOR:
            raise Conflict(f"Only an annotator's answers can be discarded, and {member.name} is not one.")
        release_assignments(study, unfinished_assignments(member), Assignment.State.WITHDRAWN)
        if member.active:
            deactivate_member(member, lead)
        # In a running trial their cases count as missing, until a lead hands them over.
        answered = TrialSeat.objects.filter(reviewer=member, trial__finished_at=None)
        answered.exclude(state=TrialSeat.State.WAITING).update(state=TrialSeat.State.OPENED, seconds=None)
        _store(lead, member, reason)
        emit(study, lead, EventKey.ANSWERS_DISCARDED, name=member.name, reason=reason)
    return member


def restore_answers(lead: Reviewer, name: str) -> Reviewer:
    """Count a reviewer's discarded answers again. They stay deactivated."""
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        require_not_closed(lead.study)
        member = _find_reviewer(lead.study, name)
        if member.discarded_at:
            _store(lead, member, "")
            emit(lead.study, lead, EventKey.ANSWERS_RESTORED, name=member.name)
    return member


def discarded_reviewers(study: Study) -> QuerySet[Reviewer]:
    return Reviewer.objects.filter(study=study).exclude(discarded_at=None).order_by("discarded_at")


def follow_discard(study: Study, reviewer: int) -> None:
    """Bring the statuses and seats of the cases that a reviewer answered in line with whether their answers count."""
    _follow_objections(study, reviewer)
    answered = Answer.with_discarded.filter(reviewer=reviewer).values_list("item__case", flat=True)
    locked = Assignment.objects.filter(reviewer=reviewer).values_list("task__case", flat=True)
    plan_tasks(study, {*answered.distinct(), *locked}, recompute_cases)
    _close_needless_seats(study, reviewer)
    # Planning counts the seats of first reviews only.
    again = Task.objects.filter(assignments__reviewer=reviewer, purpose__in=Task.SECOND_REVIEWS)
    for task_ids in chunks(list(again.values_list("pk", flat=True)), 100):
        with study_transaction(study):
            for task in Task.objects.filter(pk__in=task_ids):
                seated = task.assignments.filter(state__in=SEATED, reviewer__discarded_at=None).count()
                change_seats(study, task, taken=seated + task.named_seats.count() - task.taken)


def _follow_objections(study: Study, reviewer: int) -> None:
    """Keep a ruling in the leads' queue only for the objections of those who count."""
    own = Remark.objects.filter(reviewer=reviewer, kind=Remark.Kind.OBJECTION).values_list("item", flat=True)
    counted = Q(kind=Remark.Kind.OBJECTION, reviewer__discarded_at=None) | Q(kind=Remark.Kind.UPHELD)
    for item_ids in chunks(list(own), 100):
        with study_transaction(study):
            for pk in item_ids:
                last = Remark.objects.filter(counted, item=pk).order_by("pk").last()
                at = last.at if last and last.kind == Remark.Kind.OBJECTION else None
                Item.everything.filter(pk=pk).update(objected_at=at)


def _close_needless_seats(study: Study, reviewer: int) -> None:
    """Where a lead asked for one more reviewer, let a freed seat bring that one."""
    tasks = Task.objects.filter(assignments__reviewer=reviewer, extra_seats__gt=0, vacant=True)
    for task_ids in chunks(list(tasks.values_list("pk", flat=True)), 100):
        with study_transaction(study):
            for task in Task.objects.filter(pk__in=task_ids):
                free = max(task.seats + task.extra_seats - task.taken, 0)
                change_seats(study, task, extra=-min(task.extra_seats, free))
                if Item.everything.filter(pk__in=task.item_ids, queue=Queue.ASKED).exists():
                    open_extra_seat(study, task)


def _store(lead: Reviewer, member: Reviewer, reason: str) -> None:
    record_act(lead.study, lead, Act.Kind.DISCARD, {member.name: (not reason, bool(reason))})
    member.discarded_at, member.discard_reason = timezone.now() if reason else None, reason
    member.save(update_fields=["discarded_at", "discard_reason"])
    items = Answer.with_discarded.filter(reviewer=member).count()
    apply_later(lead.study, follow_discard, items, reviewer=member.pk)


def _find_reviewer(study: Study, name: str) -> Reviewer:
    """Find a member or, since an export brings discards with it, an imported reviewer."""
    wanted = folded_name(name)
    for pk, known in Reviewer.objects.filter(study=study).values_list("pk", "name"):
        if folded_name(known) == wanted:
            found = Reviewer.objects.get(pk=pk)
            found.study = study
            return found
    raise NotFound(f'This study has no reviewer named "{name}".')
