"""Tasks that ask again what has been answered. They stand in the shared lines, with one seat each.

One starts as `AGAIN`, which only someone who is still blind on it can take. When no such person is left it becomes a
`REVISION`, which anyone can take. Its items keep their status meanwhile, so one that nobody takes leaves nothing open.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from evaluations.assignment import workload
from evaluations.assignment.extra_seats import find_unanswerable
from evaluations.assignment.seats import eligible_tasks, still_blind_tasks
from evaluations.corpus.chunks import chunks
from evaluations.models import Answer, Assignment, FirstReviewer, Item, Remark, Reviewer, Role, Study, Task
from evaluations.models.bulk import among, update
from evaluations.models.studies import EVERY_CASE
from evaluations.models.work import SECOND_REVIEW_WAITS
from evaluations.schemes.status import Status
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.members import reviewing_members
from evaluations.studies.transactions import mark_changed, study_transaction
from evaluations.studies.work_counts import recounting

AGAIN, REVISION = Task.SECOND_REVIEWS
# A revision's horizon lies beyond every bar and unblinding, so that they shut out nobody but a viewer.
BEYOND_SIGHT = EVERY_CASE - 1
TASKS_AT_ONCE = 200


@dataclass(frozen=True)
class ScreenPart:
    """The part of a screen that is asked again, and who has answered it or has it open."""

    screen: Task
    item_ids: list[int]
    slots: list[list[int]]
    reviewers: set[int]

    @property
    def own_ids(self) -> list[int]:
        """Without the items that are asked only so that two outputs look alike."""
        return [pk for pk in self.item_ids if pk not in self.screen.repeat_ids]


def answered_items(study: Study) -> QuerySet[Item]:
    """The items that can be sent back: those that are settled or pending, and counted ones that have an answer."""
    voted = Answer.objects.filter(
        item__case=OuterRef("case"), item__question=OuterRef("question"), stage=Answer.Stage.BLIND
    )
    judged = ~Q(status__in=("", Status.OPEN)) | Q(Exists(voted), status="")
    return Item.objects.filter(judged, study=study, retired=False, unsampled=False, case__exclusion="")


def find_screen_parts(items: QuerySet[Item]) -> list[ScreenPart]:
    """Group items by the screens that asked them, so that the same outputs meet again."""
    found = {pk: (case, shown) for pk, case, *shown in items.values_list("pk", "case", "output", "other")}
    tasks = Task.objects.filter(case__in=among({case for case, _ in found.values()}))
    reviewers: dict[int, set[int]] = defaultdict(set)
    for item, reviewer in Answer.everything.filter(item__in=among(found)).values_list("item", "reviewer"):
        reviewers[item].add(reviewer)
    begun = Assignment.objects.filter(task__in=tasks, state__in=(Assignment.State.OPEN, Assignment.State.LOCKED))
    for reviewer, item_ids in begun.values_list("reviewer", "item_ids"):
        for item in item_ids:
            reviewers[item].add(reviewer)
    parts = []
    for screen in tasks.filter(purpose=Task.Purpose.REVIEW, closed=False).order_by("position"):
        spared = set(screen.spared or ())
        item_ids = [pk for pk in screen.item_ids if pk in found and spared.isdisjoint(found[pk][1])]
        outputs = {output for pk in item_ids for output in found[pk][1]}
        slots = [kept for slot in screen.slots if (kept := [pk for pk in slot if pk in outputs])]
        # A screen that nobody has begun will be answered under today's guidance as it is.
        if seen_by := {reviewer for pk in item_ids if pk not in screen.repeat_ids for reviewer in reviewers[pk]}:
            parts.append(ScreenPart(screen, item_ids, slots, seen_by))
    return parts


def able_reviewers(study: Study) -> list[Reviewer]:
    """The members who can be dealt shared work."""
    members = reviewing_members(study).select_related("study").order_by("name")
    return [each for each in members if workload.is_below_quota(each) and not workload.failed_practice(each)]


def is_awaited(member: Reviewer) -> bool:
    """Whether a second review waits for this member while they are blind. A lead who never reviews would stall it."""
    return member.role == Role.ANNOTATOR or member.locked_count > 0


def add_second_reviews(study: Study, parts: Sequence[ScreenPart], anyone: bool = False) -> None:
    """Ask for second reviews. With `anyone`, none waits for a reviewer who is blind.

    Call it within `study_transaction`.
    """
    for_the_blind = _add_tasks(study, parts)
    _open_to_anyone(study, for_the_blind if anyone else _without_blind_reviewer(study, for_the_blind))


def _add_tasks(study: Study, parts: Sequence[ScreenPart]) -> set[int]:
    """Make a task for whatever no waiting one asks. Gives these cases' tasks that wait for someone blind."""
    case_ids = {each.screen.case_id for each in parts}
    locked = Assignment.objects.filter(task=OuterRef("pk"), state=Assignment.State.LOCKED)
    waiting = Task.objects.filter(~Exists(locked), case__in=among(case_ids), purpose__in=Task.SECOND_REVIEWS, seats=1)
    asked = {pk for ids, alike in waiting.values_list("item_ids", "repeat_ids") for pk in {*ids} - {*alike}}
    new = [(_new_task(study, each, asked), each.reviewers) for each in parts if not asked.issuperset(each.own_ids)]
    with recounting(study, case_ids):
        Task.objects.bulk_create(task for task, _ in new)
        FirstReviewer.objects.bulk_create(
            FirstReviewer(study=study, task=task, reviewer_id=pk) for task, first in new for pk in sorted(first)
        )
    study.save(update_fields=["last_position"])
    return set(waiting.filter(purpose=AGAIN, vacant=True).values_list("pk", flat=True))


def _new_task(study: Study, part: ScreenPart, asked: set[int]) -> Task:
    item_ids = [pk for pk in part.item_ids if pk not in asked or pk in part.screen.repeat_ids]
    study.last_position += 1
    same = ("study_id", "case_id", "document_id", "family", "newest_case", "newest_output")
    return Task(
        **{name: getattr(part.screen, name) for name in same},
        purpose=AGAIN,
        item_ids=item_ids,
        repeat_ids=[pk for pk in item_ids if pk in part.screen.repeat_ids],
        slots=part.slots,
        position=study.last_position,
        queued=study.last_position,
        seats=1,
    )


def open_stalled_reviews(study: Study) -> None:
    """Open to anyone the second reviews that nobody can give blind, and end those that nobody can give at all.

    A skip, a quota, a deactivation or something seen can each cause that, so whatever shows leads their work calls it.
    """
    if study.state not in (Study.State.OPEN, Study.State.PAUSED):
        return
    waiting = dict(Task.objects.filter(SECOND_REVIEW_WAITS, study=study).values_list("pk", "purpose"))
    if not waiting or study.decided_at or is_half_applied(study):
        return
    # An imported export has no reviewers until they are invited.
    if not Assignment.objects.filter(study=study).exists() and not any(map(is_awaited, reviewing_members(study))):
        return
    blind = {pk for pk, purpose in waiting.items() if purpose == AGAIN}
    for chunk in chunks(sorted(_without_blind_reviewer(study, blind)), TASKS_AT_ONCE):
        with study_transaction(study):
            pass_on_if_stalled(study, chunk)
    for chunk in chunks(sorted(_refused_by_all(study, waiting.keys() - blind)), TASKS_AT_ONCE):
        with study_transaction(study):
            tasks = Task.objects.filter(pk__in=among(_refused_by_all(study, chunk)), vacant=True)
            with recounting(study, set(tasks.values_list("case", flat=True))):
                tasks.update(seats=0, vacant=False)
            mark_changed(study)


def pass_on_if_stalled(study: Study, task_ids: Collection[int]) -> None:
    """Open these second reviews to anyone, where nobody can give them blind. Call it within `study_transaction`."""
    _open_to_anyone(study, _without_blind_reviewer(study, task_ids))


def _without_blind_reviewer(study: Study, task_ids: Collection[int]) -> set[int]:
    return find_unanswerable(study, task_ids, is_awaited) if task_ids else set()


def _refused_by_all(study: Study, task_ids: Collection[int]) -> set[int]:
    """The tasks that every member has skipped or is shut out of. A quota can be raised, and so ends none."""
    skipped = Assignment.objects.filter(task__in=among(task_ids), state=Assignment.State.SKIPPED)
    held = Assignment.objects.filter(task__in=among(task_ids), state=Assignment.State.EXPIRED, reviewer__active=True)
    left = set(skipped.exclude(task__in=held.values("task")).values_list("task", flat=True))
    for member in filter(is_awaited, reviewing_members(study) if left else ()):
        left -= set(eligible_tasks(member).filter(pk__in=among(left)).values_list("pk", flat=True))
    return left


def _open_to_anyone(study: Study, task_ids: Collection[int]) -> None:
    tasks = Task.objects.filter(pk__in=among(task_ids), purpose=AGAIN, vacant=True)
    if not (cases := dict(tasks.order_by("position").values_list("pk", "case"))):
        return
    with recounting(study, set(cases.values())):
        FirstReviewer.objects.filter(task__in=among(cases)).delete()
        tasks.update(purpose=REVISION, newest_case=BEYOND_SIGHT)
    # Cursors have passed their old numbers.
    update(Task, ["queued"], list(enumerate(cases, study.last_position + 1)))
    study.last_position += len(cases)
    study.save(update_fields=["last_position"])


def is_given_blind(assignment: Assignment, task: Task) -> bool:
    """Whether an assignment's answers are blind, or would be. Those of a second review may be revisions."""
    if task.purpose not in Task.SECOND_REVIEWS:
        return True
    reviewer, asked = assignment.reviewer, set(assignment.item_ids) - set(task.repeat_ids)
    given = Answer.everything.filter(assignment=assignment, item__in=among(asked)).order_by("pk")
    if assignment.digest and (first := given.first()):
        return first.stage == Answer.Stage.BLIND
    locks = Assignment.objects.filter(reviewer=reviewer, task__case=task.case_id, state=Assignment.State.LOCKED)
    if any(asked.intersection(each) for each in locks.exclude(pk=assignment.pk).values_list("item_ids", flat=True)):
        return False
    if Answer.everything.filter(item__in=among(asked), reviewer=reviewer).exists():
        return False
    return is_still_blind(reviewer, task)


def is_still_blind(reviewer: Reviewer, task: Task) -> bool:
    """Whether they have seen nothing hidden about a task. For a revision, the screen that it repeats must say."""
    if task.purpose != REVISION:
        return still_blind_tasks(reviewer).filter(pk=task.pk).exists()
    screens = still_blind_tasks(reviewer).filter(case=task.case_id, purpose=Task.Purpose.REVIEW, closed=False)
    own = set(task.item_ids) - set(task.repeat_ids)
    return any(own & ({*ids} - {*alike}) for ids, alike in screens.values_list("item_ids", "repeat_ids"))


def find_second_reviewers(item: Item) -> set[int]:
    """The ids of those who answered this item in a second review. It makes no query unless the item was sent back."""
    source = item.source or item
    given = Answer.everything.filter(item=source, assignment__task__purpose__in=Task.SECOND_REVIEWS)
    return set(given.values_list("reviewer", flat=True)) if source.sent_back_at else set()


def keep_out_second_reviewers(study: Study, screen: Task, item: Item) -> None:
    """Keep a further seat on a screen for someone new to this item. Call it within `study_transaction`."""
    if heard := find_second_reviewers(item):
        with recounting(study, [screen.case_id]):
            rows = [FirstReviewer(study=study, task=screen, reviewer_id=pk) for pk in sorted(heard)]
            FirstReviewer.objects.bulk_create(rows, ignore_conflicts=True)


def find_answered_before(assignment: Assignment, items: Iterable[Item]) -> set[int]:
    """Of a screen's items, those that its reviewer first answered in a second review. Nobody has two blind answers.

    It makes no query unless one was sent back.
    """
    if not (sent_back := [item.pk for item in items if item.sent_back_at]):
        return set()
    own = Answer.everything.filter(item__in=among(sent_back), reviewer=assignment.reviewer_id, stage=Answer.Stage.BLIND)
    before = own.filter(assignment__task__purpose__in=Task.SECOND_REVIEWS).exclude(assignment=assignment)
    return set(before.values_list("item", flat=True))


def was_asked_again(assignment: Assignment) -> bool:
    """Whether its reviewer has since been dealt its case for a second review, and so knows that it was sent back."""
    later = Assignment.objects.filter(reviewer=assignment.reviewer_id, pk__gt=assignment.pk)
    return later.filter(task__case=assignment.task.case_id, task__purpose__in=Task.SECOND_REVIEWS).exists()


def resume_second_reviews(study: Study, remarks: QuerySet[Remark]) -> None:
    """Make the tasks that an export could not carry: for each screen that has had no answer since it was sent back."""
    noted = remarks.filter(study=study, kind=Remark.Kind.SENT_BACK).values("item")
    sent = Item.objects.filter(pk__in=noted, retired=False)
    for case_ids in chunks(sorted(set(sent.values_list("case", flat=True))), TASKS_AT_ONCE):
        with study_transaction(study):
            these = sent.filter(case__in=among(case_ids))
            since = Answer.objects.filter(item__in=these, at__gt=F("item__sent_back_at")).exclude(suggestion__gt="")
            done = set(since.values_list("item", flat=True))
            _add_tasks(study, [each for each in find_screen_parts(these) if done.isdisjoint(each.own_ids)])
