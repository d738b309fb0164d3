"""Practice and check tasks. Every function that writes runs within the study's turn.

Such a case is planned like any other, but its tasks are closed. They serve as patterns: each reviewer is dealt a
copy of their own. Finding one reads the practice or check cases alone, whatever the size of the study.
"""

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Greatest

from evaluations.assignment import workload
from evaluations.assignment.seats import undealt
from evaluations.models import Answer, Case, Exercise, Item, Reviewer, Study, Task
from evaluations.schemes.status import Status

Practice = Reviewer.Practice


def has_right_answers() -> Exists:
    """For a query of cases: whether one has a label at stage `reference`, or a ruling."""
    known = Exists(Answer.objects.filter(item=OuterRef("pk"), stage=Answer.Stage.REFERENCE))
    return Exists(Item.with_exercises.filter(known | Q(status=Status.ADJUDICATED), case=OuterRef("pk"), retired=False))


def set_aside(study: Study) -> QuerySet[Case]:
    # Worded as the condition of their index is.
    return Case.with_exercises.filter(study=study, exercise__gt="")


def patterns(study: Study, kind: str) -> QuerySet[Task]:
    cases = set_aside(study).filter(has_right_answers(), exercise=kind, exclusion="")
    return Task.objects.filter(case__in=cases, purpose=Task.Purpose.REVIEW, seats__gt=0)


def recount(study: Study) -> None:
    checks = patterns(study, Case.Exercise.CHECK).count()
    if checks > study.check_count:
        # Work done while there was no check to give is not made up for by a run of them.
        done = F("locked_count") - F("checks_locked")
        Reviewer.objects.filter(study=study).update(checked_through=Greatest("checked_through", done))
    study.practice_count, study.check_count = patterns(study, Case.Exercise.PRACTICE).count(), checks
    study.save(update_fields=["practice_count", "check_count"])


def next_check(reviewer: Reviewer, family: str | None = None) -> Task | None:
    """A check if one is due. With a family, its next check whether due or not, as real families come together."""
    pattern = check_pattern(reviewer, family) if family is not None or workload.check_is_due(reviewer) else None
    return _copy(pattern, reviewer, Task.Purpose.CHECK, 0) if pattern else None


def check_pattern(reviewer: Reviewer, family: str | None) -> Task | None:
    if not (workload.checks_left(reviewer) and workload.has_room(reviewer)):
        return None
    unseen = _without_copy(reviewer, patterns(reviewer.study, Case.Exercise.CHECK) & undealt(reviewer), 0)
    return (unseen if family is None else unseen.filter(family=family)).first()


def next_practice(reviewer: Reviewer) -> Task | None:
    """The next task of their round. With none left, the round is marked."""
    if not reviewer.practice:
        begin_round(reviewer)
    if pattern := _practice_left(reviewer).first():
        return _copy(pattern, reviewer, Task.Purpose.PRACTICE, reviewer.practice_round)
    end_round_if_over(reviewer)
    return None


def begin_round(reviewer: Reviewer) -> None:
    reviewer.practice, reviewer.practice_round = Practice.PRACTISING, reviewer.practice_round + 1
    reviewer.save(update_fields=["practice", "practice_round"])


def end_round_if_over(reviewer: Reviewer) -> None:
    if reviewer.practice != Practice.PRACTISING or _practice_left(reviewer).exists():
        return
    right, asked = practice_score(reviewer)
    passed = 100 * right >= (reviewer.study.protocol.pass_mark or 0) * asked
    reviewer.practice = Practice.PASSED if passed else Practice.FAILED
    reviewer.save(update_fields=["practice"])


def graded() -> QuerySet[Exercise]:
    """A case that was taken out of use, as for a wrong answer key, counts against nobody."""
    return Exercise.objects.filter(asked__isnull=False, task__case__exclusion="")


def this_round(reviewer: Reviewer) -> QuerySet[Exercise]:
    return graded().filter(reviewer=reviewer, round=reviewer.practice_round)


def practice_done(reviewer: Reviewer) -> int:
    return this_round(reviewer).count()


def practice_score(reviewer: Reviewer) -> tuple[int, int]:
    """Right answers and questions asked, in their latest round."""
    sums = this_round(reviewer).aggregate(got=Sum("right", default=0), of=Sum("asked", default=0))
    return sums["got"], sums["of"]


def _practice_left(reviewer: Reviewer) -> QuerySet[Task]:
    return _without_copy(reviewer, patterns(reviewer.study, Case.Exercise.PRACTICE), reviewer.practice_round)


def _without_copy(reviewer: Reviewer, tasks: QuerySet[Task], round_number: int) -> QuerySet[Task]:
    copied = Exercise.objects.filter(reviewer=reviewer, round=round_number).values("task__position")
    return tasks.exclude(position__in=copied).order_by("position")


def _copy(pattern: Task, reviewer: Reviewer, purpose: str, round_number: int) -> Task:
    same = ("study_id", "case_id", "document_id", "family", "item_ids", "slots", "position")
    task = Task.objects.create(
        **{name: getattr(pattern, name) for name in same}, purpose=purpose, reserved_for=reviewer, seats=1
    )
    Exercise.objects.create(study_id=task.study_id, task=task, reviewer=reviewer, round=round_number)
    return task
