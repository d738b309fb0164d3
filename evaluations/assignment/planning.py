"""Turns items into tasks, in an order that the study's seed shuffles."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from random import Random
from typing import NamedTuple

from django.db.models import Count, F, Sum
from django.db.models.functions import Greatest

from evaluations.assignment.seats import SEAT_FIELDS, update_vacancy
from evaluations.corpus.bulk import among, insert, update
from evaluations.corpus.chunks import chunks, with_pauses
from evaluations.corpus.selection import follow_sample
from evaluations.models import Answer, Assignment, Case, Item, Output, Study, Task
from evaluations.studies.turns import turn

NEW_FIELDS = ("case_id", "document_id", "family", "item_ids", "slots", "position", *SEAT_FIELDS)


class Subject(NamedTuple):
    """What planning needs to know of a case."""

    pk: int
    family: str
    document: int | None
    exclusion: str


class Asked(NamedTuple):
    """What planning needs to know of an item."""

    pk: int
    output: int | None
    other: int | None
    status: str


def plan(study: Study, case_ids: Iterable[int]) -> None:
    """Bring these cases' tasks in line with their items, imported answers and exclusions.

    It takes many short turns, so reviewers are not held up, and it can be run again after an interruption.
    """
    families: dict[str, list[int]] = defaultdict(list)
    for chunk in chunks(sorted(case_ids)):
        for pk, family in Case.objects.filter(pk__in=among(chunk)).order_by("pk").values_list("pk", "family"):
            families[family].append(pk)
    random = Random(f"{study.seed}:{study.last_position}")
    groups = random.sample(list(families.values()), len(families))
    for chunk in with_pauses(chunks(pk for group in groups for pk in random.sample(group, len(group)))):
        with turn(study):
            _plan_cases(study, chunk)
    with turn(study):
        _count_for_progress(study)


def review_task(item: Item) -> Task | None:
    tasks = Task.objects.filter(case=item.case_id, purpose=Task.Purpose.REVIEW, closed=False)
    return next((task for task in tasks if item.pk in task.item_ids), None)


def _plan_cases(study: Study, case_ids: list[int]) -> None:
    follow_sample(study, case_ids)
    found = Case.objects.filter(pk__in=among(case_ids)).values_list(*Subject._fields)
    cases = {values[0]: Subject(*values) for values in found}
    items: dict[int, dict[int, Asked]] = defaultdict(dict)
    live = Item.objects.filter(case__in=among(case_ids), retired=False, unsampled=False).order_by("pk")
    for case_id, pk, output, other, status in live.values_list("case", "pk", "output", "other", "status"):
        items[case_id][pk] = Asked(pk, output, other, status)
    texts = dict(Output.objects.filter(case__in=among(case_ids)).values_list("pk", "text"))
    tasks: dict[int, list[Task]] = defaultdict(list)
    for task in Task.objects.filter(case__in=among(case_ids), purpose=Task.Purpose.REVIEW):
        tasks[task.case_id].append(task)
    seating = _Seating(study, case_ids)

    new, changed, replaced = [], [], []
    for case_id in case_ids:
        case, asked, kept = cases[case_id], items[case_id], tasks[case_id]
        if _uncovered(asked, kept):
            # Outputs or questions that arrive later join a task that nobody has seen yet.
            replaced += [task.pk for task in kept if not seating.touched(task)]
            kept = [task for task in kept if seating.touched(task)]
            for task in _tasks_for(case, _uncovered(asked, kept), texts):
                study.last_position += 1
                task.position = study.last_position
                seating.count(task, case, asked)
                task.vacant = not task.closed and task.taken < task.seats
                task.queued = task.position if task.taken else None
                new.append(attrgetter(*NEW_FIELDS)(task))
        for task in kept:
            if seating.count(task, case, asked):
                update_vacancy(study, task)
                changed.append(attrgetter(*SEAT_FIELDS, "pk")(task))
    for task in Task.objects.filter(case__in=among(case_ids)).exclude(purpose=Task.Purpose.REVIEW):
        task.closed = bool(cases[task.case_id].exclusion) or items[task.case_id].keys().isdisjoint(task.item_ids)
        update_vacancy(study, task)
        changed.append(attrgetter(*SEAT_FIELDS, "pk")(task))
    Task.objects.filter(pk__in=replaced).delete()
    insert(Task, [name.removesuffix("_id") for name in NEW_FIELDS], new, study=study.pk)
    update(Task, SEAT_FIELDS, changed)
    study.save(update_fields=["last_position"])


def _uncovered(asked: dict[int, Asked], tasks: list[Task]) -> list[Asked]:
    covered = {pk for task in tasks for pk in task.item_ids}
    return [item for item in asked.values() if item.pk not in covered]


def _tasks_for(case: Subject, items: list[Asked], texts: dict[int, str]) -> list[Task]:
    slots: dict[str, list[int]] = defaultdict(list)
    for pk in sorted({pk for item in items for pk in (item.output, item.other) if pk}):
        slots[texts[pk]].append(pk)
    return [
        Task(
            case_id=case.pk,
            document_id=case.document,
            family=case.family,
            item_ids=[item.pk for item in items],
            slots=list(slots.values()),
            seats=0,
        )
    ]


class _Seating:
    """Who sits on some cases' tasks, through an assignment or through imported answers."""

    def __init__(self, study: Study, case_ids: list[int]) -> None:
        protocol = study.protocol
        self.seats = protocol.reviewers
        self.seated: dict[int, set[int]] = {}
        for task_id, reviewer_id, state in Assignment.objects.filter(task__case__in=among(case_ids)).values_list(
            "task", "reviewer", "state"
        ):
            seated = self.seated.setdefault(task_id, set())
            if state in (Assignment.State.OPEN, Assignment.State.LOCKED):
                seated.add(reviewer_id)
        self.imported: dict[int, set[int]] = defaultdict(set)
        answers = Answer.objects.filter(
            item__case__in=among(case_ids), stage=Answer.Stage.BLIND, origin__in=protocol.counted_origins
        )
        for item_id, reviewer_id, assignment_id in answers.values_list("item", "reviewer", "assignment"):
            if assignment_id is None:
                self.imported[item_id].add(reviewer_id)

    def touched(self, task: Task) -> bool:
        return task.pk in self.seated or task.extra_seats > 0

    def count(self, task: Task, case: Subject, asked: dict[int, Asked]) -> bool:
        """Set a task's seats, and say whether they changed. Imported answers fill one if they cover every item."""
        items = [asked[pk] for pk in task.item_ids if pk in asked]
        seated = self.seated.get(task.pk, set())
        answered = {item: len(self.imported[item.pk] - seated) for item in items}
        # Optional questions, and pairs that lost to a third output, are left unanswered in finished work too.
        filled = min(
            (count for item, count in answered.items() if item.status), default=max(answered.values(), default=0)
        )
        before = task.seats, task.taken, task.closed
        task.seats, task.taken, task.closed = self.seats, len(seated) + filled, bool(case.exclusion) or not items
        return before != (task.seats, task.taken, task.closed)


def _count_for_progress(study: Study) -> None:
    counts = Task.objects.filter(study=study, purpose=Task.Purpose.REVIEW, closed=False).aggregate(
        tasks=Count("pk"), free=Sum(Greatest(F("seats") - F("taken"), 0), default=0)
    )
    held = Assignment.objects.filter(
        study=study, state=Assignment.State.OPEN, task__purpose=Task.Purpose.REVIEW
    ).count()
    study.task_count, study.seats_left = counts["tasks"], counts["free"] + held
    study.save(update_fields=["task_count", "seats_left"])
