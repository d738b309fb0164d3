"""Practice and check tasks. Every function that writes runs within `study_transaction`.

Such a case is planned like any other, but its tasks are closed. They serve as patterns: each reviewer is dealt a
copy of their own. Finding one reads the practice or check cases alone, whatever the size of the study.

Checks are planned in blocks of `check_every` screens, one in each, and are counted in the total from the start.
Locking or skipping one therefore moves the progress bar exactly as any other case does.
"""

from math import ceil
from random import Random

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from evaluations.assignment import workload
from evaluations.assignment.seats import undealt_tasks, unfinished_assignments
from evaluations.corpus.predictions import find_telling_checks
from evaluations.models import Answer, Case, Exercise, Item, Reviewer, Role, Study, Task
from evaluations.models.statements import Prepared
from evaluations.schemes.status import Status

Practice = Reviewer.Practice


def has_right_answers() -> Exists:
    """For a query of cases: whether one has a label at stage `reference`, or a ruling."""
    known = Exists(Answer.objects.filter(item=OuterRef("pk"), stage=Answer.Stage.REFERENCE))
    return Exists(Item.with_exercises.filter(known | Q(status=Status.ADJUDICATED), case=OuterRef("pk"), retired=False))


def exercise_cases(study: Study) -> QuerySet[Case]:
    # Worded as the condition of their index is.
    return Case.with_exercises.filter(study=study, exercise__gt="")


def count_without_right_answers(study: Study) -> int:
    """The practice and check cases in use that cannot be dealt, as after an edit that voided their right answers."""
    return exercise_cases(study).filter(~has_right_answers(), exclusion="").count()


def pattern_tasks(study: Study, kind: str) -> QuerySet[Task]:
    cases = exercise_cases(study).filter(has_right_answers(), exercise=kind, exclusion="")
    return Task.objects.filter(case__in=cases, purpose=Task.Purpose.REVIEW, seats__gt=0)


def recount_exercises(study: Study) -> None:
    """Count the practice and check tasks again, after a change to their cases or to the pass mark."""
    checks = pattern_tasks(study, Case.Exercise.CHECK).count()
    if checks > study.check_count:
        # Work done while there was no check to give is not made up for by a run of them.
        Reviewer.objects.filter(study=study, unchecked_count__gt=0).update(unchecked_count=0)
    study.practice_count, study.check_count = pattern_tasks(study, Case.Exercise.PRACTICE).count(), checks
    study.save(update_fields=["practice_count", "check_count"])
    for reviewer in Reviewer.objects.filter(study=study, practice=Practice.FAILED):
        reviewer.study = study
        _mark_round(reviewer)


def next_check(reviewer: Reviewer, family: str | None = None) -> Task | None:
    """A check if one is due. With a family, its next check whether due or not, as real families come together."""
    pattern = check_pattern(reviewer, family)
    return _copy(pattern, reviewer, Task.Purpose.CHECK, 0) if pattern else None


def check_pattern(reviewer: Reviewer, family: str | None) -> Task | None:
    found = [pk for pk, own in _unused_checks(reviewer) if family in (None, own)]
    if not (found and workload.has_room(reviewer)):
        return None
    unchecked = _count_unchecked(reviewer, workload.count_waiting_screens(reviewer))
    if not unchecked or (family is None and reviewer.unchecked_count < _place_of_check(reviewer, unchecked)):
        return None
    return Task.objects.get(pk=found[0])


def count_checks_left(reviewer: Reviewer, lines: workload.WaitingScreens) -> int:
    """The checks that they have yet to be dealt, if no quota stops them."""
    unused = len(_unused_checks(reviewer))
    return unused and min(unused, ceil(_count_unchecked(reviewer, lines) / _real_per_check(reviewer)))


def note_dealt(reviewer: Reviewer, task: Task) -> None:
    """Move a reviewer on in their block. The caller stores `checks_dealt` and `unchecked_count`."""
    if task.purpose == Task.Purpose.CHECK:
        reviewer.checks_dealt += 1
        reviewer.unchecked_count -= _real_per_check(reviewer)
    elif task.reserved_for_id is None:
        reviewer.unchecked_count += 1


def _real_per_check(reviewer: Reviewer) -> int:
    return reviewer.study.protocol.check_every - 1


def _count_unchecked(reviewer: Reviewer, lines: workload.WaitingScreens) -> int:
    """Their real screens, past and to come, in blocks whose check is still to be dealt."""
    return max(reviewer.unchecked_count + lines.named + lines.shared, 0)


def _place_of_check(reviewer: Reviewer, unchecked: int) -> int:
    """How many of this block's real screens come before its check. The study's secret seed picks it."""
    random = Random(f"{reviewer.study.seed}:{reviewer.name}:check:{reviewer.checks_dealt}")
    return int(random.random() * (min(_real_per_check(reviewer), unchecked) + 1))


def _unused_checks(reviewer: Reviewer) -> list[tuple[int, str]]:
    """The pattern and family of each check that they have not had. Leads choose them, so only annotators get any."""
    if reviewer.role != Role.ANNOTATOR or not reviewer.study.check_count:
        return []
    checks = _uncopied_checks(reviewer, reviewer.study_id)
    telling = find_telling_checks(reviewer.study, {case for _, _, case in checks})
    return [(pk, family) for pk, family, case in checks if case not in telling]


@Prepared
def _uncopied_checks(reviewer: Reviewer, study: Study) -> QuerySet[Task, tuple[int, str, int]]:
    unseen = pattern_tasks(study, Case.Exercise.CHECK) & undealt_tasks(reviewer)
    return _without_copy(reviewer, unseen, 0).values_list("pk", "family", "case")


def count_practice_left(reviewer: Reviewer) -> int:
    """Count the tasks left in their practice round, with the one that they hold."""
    held = unfinished_assignments(reviewer).filter(task__purpose=Task.Purpose.PRACTICE, task__closed=False)
    return held.count() + _practice_left(reviewer).count()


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
    if reviewer.practice == Practice.PRACTISING and not _practice_left(reviewer).exists():
        _mark_round(reviewer)


def passes(reviewer: Reviewer) -> bool:
    """Whether their latest round, as it stands, reaches the pass mark."""
    right, asked = practice_score(reviewer)
    return 100 * right >= (reviewer.study.protocol.pass_mark or 0) * asked


def _mark_round(reviewer: Reviewer) -> None:
    """Store whether a reviewer passed their round.

    Someone none of whose practice cases counts any more has neither passed nor failed.
    """
    if not practice_done(reviewer):
        reviewer.practice = Practice.EXCUSED
    else:
        reviewer.practice = Practice.PASSED if passes(reviewer) else Practice.FAILED
    reviewer.save(update_fields=["practice"])


def graded_exercises() -> QuerySet[Exercise]:
    """The practice and check tasks that have a score.

    A case that was taken out of use, as for a wrong answer key, counts against nobody.
    """
    return Exercise.objects.filter(asked__isnull=False, task__case__exclusion="")


def this_round(reviewer: Reviewer) -> QuerySet[Exercise]:
    return graded_exercises().filter(reviewer=reviewer, round=reviewer.practice_round)


def practice_done(reviewer: Reviewer) -> int:
    return this_round(reviewer).count()


def practice_score(reviewer: Reviewer) -> tuple[int, int]:
    """Right answers and questions asked, in their latest round."""
    sums = this_round(reviewer).aggregate(got=Sum("right", default=0), of=Sum("asked", default=0))
    return sums["got"], sums["of"]


def _practice_left(reviewer: Reviewer) -> QuerySet[Task]:
    return _without_copy(reviewer, pattern_tasks(reviewer.study, Case.Exercise.PRACTICE), reviewer.practice_round)


def _without_copy(reviewer: Reviewer, tasks: QuerySet[Task], round_number: int) -> QuerySet[Task]:
    copied = Exercise.objects.filter(reviewer=reviewer, round=round_number).values("task__position")
    return tasks.exclude(position__in=copied).order_by("position")


def _copy(pattern: Task, reviewer: Reviewer, purpose: str, round_number: int) -> Task:
    same = (
        "study_id",
        "case_id",
        "document_id",
        "family",
        "item_ids",
        "repeat_ids",
        "slots",
        "spared",
        "newest_case",
        "newest_output",
        "position",
    )
    task = Task.objects.create(
        **{name: getattr(pattern, name) for name in same}, purpose=purpose, reserved_for=reviewer, seats=1
    )
    Exercise.objects.create(study_id=task.study_id, task=task, reviewer=reviewer, round=round_number)
    return task
