"""Turns items into tasks, in the study's stored random order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from itertools import accumulate, chain
from operator import attrgetter, itemgetter
from random import Random
from typing import NamedTuple

from evaluations.assignment import exercises, workload
from evaluations.assignment.carry_over import Carrier
from evaluations.assignment.screens import PlannedItem, Screens, TaskOutline, pair_items, retire_unused_pairs
from evaluations.assignment.seats import SEAT_FIELDS, UNFINISHED, update_vacancy
from evaluations.assignment.spared_outputs import Sparing, is_spared
from evaluations.assignment.voided_locks import void_locks
from evaluations.corpus.chunks import chunks, steps
from evaluations.corpus.example_cases import example_horizons, is_given_away
from evaluations.corpus.item_status import recompute
from evaluations.corpus.items import item_counter
from evaluations.corpus.sampled_items import follow_sample
from evaluations.corpus.work_horizons import OutputAges
from evaluations.models import Answer, Assignment, Case, Item, NamedSeat, Reviewer, Study, Task
from evaluations.models.bulk import among, as_records, insert, update
from evaluations.studies.overlap import Overlap
from evaluations.studies.tool_versions import has_versions
from evaluations.studies.transactions import study_transaction
from evaluations.studies.work_counts import recounting

NOBODY: frozenset[int] = frozenset()


class PlannedCase(NamedTuple):
    """What planning needs to know of a case."""

    pk: int
    family: str
    document: int | None
    exclusion: str
    exercise: str
    deal_order: int
    repeats: int | None


def plan_tasks(
    study: Study, case_ids: Iterable[int], prepare: Callable[[Study, list[int]], None] | None = None
) -> None:
    """Bring these cases' tasks in line with their items, imported answers and exclusions.

    It takes many short transactions, so reviewers are not held up, and it can be run again after an interruption.
    `prepare` is called with each step's cases, first thing in its transaction.
    """
    ordered = _in_deal_order(study, case_ids)
    screens, items_in = Screens(study, ordered), item_counter(study, ordered)
    # A reviewer's cursor would miss a task that appeared behind it. Before there can be any, the cases are taken in
    # the order of their rows, which the database reads and writes much sooner.
    reserved = _reserve_positions(study, ordered, screens) if is_first_plan(study) else {}
    for chunk in steps(sorted(reserved) or ordered, lambda case_id: items_in(case_id) + screens.count_pairs(case_id)):
        with study_transaction(study):
            if prepare:
                prepare(study, chunk)
            with recounting(study, sorted(chunk)):
                _plan_cases(study, chunk, screens, reserved)
    with study_transaction(study):
        exercises.recount_exercises(study)


def is_first_plan(study: Study) -> bool:
    """Whether the study has had no task yet, and is still hidden from its members."""
    return study.state == Study.State.IMPORTING and not study.last_position


def _reserve_positions(study: Study, in_deal_order: list[int], screens: Screens) -> dict[int, int]:
    """Keep room at the end of the line for these cases' tasks, and give the position of each case's first."""
    with study_transaction(study):
        *firsts, end = accumulate(map(screens.count_most_tasks, in_deal_order), initial=study.last_position + 1)
        study.last_position = end - 1
        study.save(update_fields=["last_position"])
    return dict(zip(in_deal_order, firsts, strict=True))


def _in_deal_order(study: Study, case_ids: Iterable[int]) -> list[int]:
    """Families in the study's stored order, and each family's cases together, in random order."""
    found: list[tuple[int, int, str]] = []
    for chunk in chunks(sorted(case_ids), 10_000):
        cases = Case.with_exercises.filter(pk__in=among(chunk)).order_by("pk")
        found += cases.values_list("pk", "deal_order", "family")
    is_each_alone = len(set(map(itemgetter(1), found))) == len(found)
    found.sort(key=itemgetter(1))
    if is_each_alone:
        return list(map(itemgetter(0), found))
    families: dict[tuple[int, str], list[int]] = defaultdict(list)
    for pk, place, family in found:
        families[place, family].append(pk)
    random = Random(f"{study.seed}:{study.last_position}")
    for members in families.values():
        random.shuffle(members)
    return list(chain.from_iterable(families.values()))


def review_task(item: Item) -> Task | None:
    tasks = Task.objects.filter(case=item.case_id, purpose=Task.Purpose.REVIEW, closed=False)
    return next((task for task in tasks if item.pk in task.item_ids), None)


def _plan_cases(study: Study, in_order: list[int], screens: Screens, reserved: Mapping[int, int]) -> None:
    """Plan some cases. New tasks take the positions that are `reserved` for them, or else join the line in order."""
    # The database looks up sorted ids much sooner.
    case_ids = sorted(in_order)
    follow_sample(study, case_ids)
    these = among(case_ids)
    found = Case.with_exercises.filter(pk__in=these).values_list(*PlannedCase._fields)
    cases = {case.pk: case for case in as_records(PlannedCase, found)}
    existing = list(Task.objects.filter(case__in=these))
    reviews: dict[int, list[Task]] = defaultdict(list)
    for task in existing:
        if task.purpose == Task.Purpose.REVIEW:
            reviews[task.case_id].append(task)
    carrier = Carrier(study, case_ids, existing)
    items = _link_and_read_items(study, case_ids, screens, reviews, carrier)
    seating = _Seating(study, case_ids, existing)
    if seating.seated:
        void_locks(study, case_ids)

    sparing = Sparing(study, case_ids)
    for case_id, tasks in reviews.items():
        sparing.give_back(tasks, seating.touched, items[case_id])

    outlines = _outline(study, screens, items, reviews, seating)

    new, changed, named, ages = [], [], {}, OutputAges(case_ids)
    for case_id in in_order:
        case, asked = cases[case_id], items[case_id]
        coming, planned = outlines.get(case_id, ()), reviews.get(case_id, ())
        together = (*coming, *planned)
        if not (first := reserved.get(case_id)):
            first = study.last_position + 1
            study.last_position += len(coming)
        for position, outline in enumerate(coming, first):
            item_ids, _, slots, repeat_ids = outline
            spared = sparing.choose(case_id, outline, together, asked, seating.imported)
            seats, taken, closed = seating.count(None, item_ids, case, asked, spared)
            if case_id in seating.heirs and (heirs := seating.heirs[case_id][: max(seats - taken, 0)]):
                named[position], taken = heirs, taken + len(heirs)
            vacant, queued = not closed and taken < seats, position if taken else None
            newest = ages.find_newest(slots, (asked[pk].output for pk in item_ids)) if slots else 0
            shown = (case_id, case.document, case.family, item_ids, repeat_ids, slots, spared)
            new.append((*shown, case.repeats or case_id, newest, position, queued, seats, taken, closed, vacant))
        for task in planned:
            if not seating.touched(task):
                sparing.change(task, sparing.choose(case_id, task, together, asked, seating.imported))
            counted = seating.count(task.pk, task.item_ids, case, asked, task.spared)
            if counted != (task.seats, task.taken, task.closed):
                task.seats, task.taken, task.closed = counted
                update_vacancy(study, task)
                changed.append(task)
    for task in existing:
        if task.purpose != Task.Purpose.REVIEW:
            task.closed = bool(cases[task.case_id].exclusion) or items[task.case_id].keys().isdisjoint(task.item_ids)
            if task.purpose in Task.SECOND_REVIEWS:
                task.closed = seating.count(task.pk, task.item_ids, cases[task.case_id], items[task.case_id], None)[2]
            update_vacancy(study, task)
            changed.append(task)
    columns = (
        "case",
        "document",
        "family",
        "item_ids",
        "repeat_ids",
        "slots",
        "spared",
        "newest_case",
        "newest_output",
    )
    # In the order of their cases, the rows reach the indexes in one pass.
    seats_and_place = ("position", "queued", "seats", "taken", "closed", "vacant")
    insert(Task, (*columns, *seats_and_place), sorted(new, key=itemgetter(0)), study=study.pk)
    if named:
        made = Task.objects.filter(case__in=these, position__in=among(named)).order_by("position")
        NamedSeat.objects.bulk_create(
            NamedSeat(study=study, task_id=pk, reviewer_id=heir)
            for pk, position in made.values_list("pk", "position")
            for heir in named[position]
        )
    update(Task, SEAT_FIELDS, list(map(attrgetter(*SEAT_FIELDS, "pk"), changed)))
    sparing.store()
    study.save(update_fields=["last_position"])
    # What an example leaves unanswered goes to a lead, and so does whatever is asked of its family later.
    if ended := [pk for case in cases.values() if case.family in seating.examples for pk in items[case.pk]]:
        recompute(study, ended)
    if bereft := carrier.find_bereft_cases():
        _plan_cases(study, bereft, screens, {})


def _link_and_read_items(
    study: Study, case_ids: list[int], screens: Screens, tasks: dict[int, list[Task]], carrier: Carrier
) -> dict[int, dict[int, PlannedItem]]:
    """Link what can be carried over, with the pairs that new screens would ask about, and read the cases' items."""
    carrier.link_items()
    items = _read_items(case_ids)
    pairs = [
        pair
        for case_id in sorted(carrier.cases)
        for outline in screens.outlines(case_id, items[case_id].values(), _covered(tasks.get(case_id, [])))
        for pair in outline.pairs
    ]
    if not pairs:
        return items
    ids = pair_items(study, pairs)
    carrier.link_items(coming=[ids[pair] for pair in pairs])
    return _read_items(case_ids)


def _read_items(case_ids: list[int]) -> dict[int, dict[int, PlannedItem]]:
    items: dict[int, dict[int, PlannedItem]] = {case_id: {} for case_id in case_ids}
    live = Item.with_exercises.filter(case__in=among(case_ids), retired=False, unsampled=False).order_by("pk")
    for item in as_records(PlannedItem, live.values_list(*PlannedItem._fields)):
        items[item.case][item.pk] = item
    return items


def _outline(
    study: Study,
    screens: Screens,
    items: dict[int, dict[int, PlannedItem]],
    tasks: dict[int, list[Task]],
    seating: "_Seating",
) -> dict[int, list[TaskOutline]]:
    """The new tasks of each case in `items`, which gains their pairs. `tasks` loses the ones that they replace."""
    outlines, replaced = {}, []
    for case_id, asked in items.items():
        if case_id not in tasks:
            outlines[case_id] = screens.outlines(case_id, asked.values(), ())
        elif screens.outlines(case_id, asked.values(), _covered(tasks[case_id])) or any(
            screens.has_other_rival(case_id, task.slots) for task in tasks[case_id] if not seating.touched(task)
        ):
            seating.vacate(case_id, tasks[case_id])
            # Outputs or questions that arrive later join a task that nobody has seen yet.
            replaced += [task for task in tasks[case_id] if not seating.touched(task)]
            tasks[case_id] = [task for task in tasks[case_id] if seating.touched(task)]
            outlines[case_id] = screens.outlines(case_id, asked.values(), _covered(tasks[case_id]))
    every = list(chain.from_iterable(outlines.values()))
    comparing = [outline for outline in every if outline.pairs]
    ids = pair_items(study, [pair for outline in comparing for pair in outline.pairs])
    for outline in comparing:
        for pair in outline.pairs:
            outline.item_ids.append(ids[pair])
            items[pair.case][ids[pair]] = PlannedItem(ids[pair], *pair, "")
    if replaced:
        retire_unused_pairs(_covered(replaced) - {pk for outline in every for pk in outline.item_ids})
        Task.objects.filter(pk__in=[task.pk for task in replaced]).delete()
    return outlines


def _covered(tasks: list[Task]) -> set[int]:
    return {pk for task in tasks for pk in task.item_ids}


class _Seating:
    """Who sits on some cases' tasks, through an assignment, a named seat or through imported answers."""

    def __init__(self, study: Study, case_ids: list[int], tasks: list[Task]) -> None:
        protocol, task_ids = study.protocol, among([task.pk for task in tasks])
        self.overlap = Overlap.of(study)
        self._same_seats = None if self.overlap.is_partial else self.overlap.reviewers
        self.examples = example_horizons(study)
        self._has_versions = has_versions(study)
        # By case, those for whom its new tasks keep a seat.
        self.heirs: dict[int, list[int]] = {}
        # By task. One whose assignments have all ended without a lock is here too, with nobody.
        self.seated: dict[int | None, set[int]] = {}
        assignments = Assignment.objects.filter(task__in=task_ids)
        held = assignments.values_list("task", "reviewer", "state", "reviewer__discarded_at")
        for task_id, reviewer_id, state, discarded_at in held:
            seated = self.seated.setdefault(task_id, set())
            if state in (Assignment.State.OPEN, Assignment.State.LOCKED) and not discarded_at:
                seated.add(reviewer_id)
        self.dealt = set(self.seated)
        self.named: dict[int, list[int]] = defaultdict(list)
        named = NamedSeat.objects.filter(task__in=task_ids).order_by("pk")
        for task_id, reviewer_id in named.values_list("task", "reviewer"):
            self.named[task_id].append(reviewer_id)
            self.seated.setdefault(task_id, set()).add(reviewer_id)
        self.locked = set(assignments.filter(state=Assignment.State.LOCKED).values_list("task", flat=True))
        # By item.
        self.imported: dict[int, set[int]] = defaultdict(set)
        if Answer.objects.filter(study=study).exists():
            answers = Answer.objects.filter(
                item__case__in=among(case_ids), stage=Answer.Stage.BLIND, origin__in=protocol.counted_origins
            )
            # SQLite would answer `assignment=None` from that column's index, which holds every imported answer.
            columns = ("item", "item__source", "reviewer", "assignment")
            for item_id, source_id, reviewer_id, assignment_id in answers.values_list(*columns):
                if assignment_id is None:
                    self.imported[source_id or item_id].add(reviewer_id)

    def touched(self, task: Task) -> bool:
        # Last week's task stays as it is if imported answers have filled it.
        is_filled = self._has_versions and task.taken >= task.seats and not (task.closed or task.pk in self.named)
        return task.pk in self.dealt or task.extra_seats > 0 or is_filled

    def vacate(self, case_id: int, tasks: list[Task]) -> None:
        """Prepare for a case's new tasks: they inherit its named seats, and what its outdated screens still ask."""
        heirs = [reviewer for task in tasks for reviewer in self.named.get(task.pk, ())]
        if not heirs and all(task.pk not in self.dealt or task.pk in self.locked for task in tasks):
            return
        retired = set(Item.everything.filter(case=case_id, retired=True).values_list("pk", flat=True))
        for task in tasks:
            if task.pk in self.dealt and not retired.isdisjoint(task.item_ids + task.repeat_ids):
                heirs += self._give_up_items(task, retired)
            if task.pk in self.named and (retired.issuperset(task.item_ids) or not self.touched(task)):
                NamedSeat.objects.filter(task=task).delete()
                self.seated[task.pk] -= set(self.named.pop(task.pk))
        self.heirs[case_id] = list(dict.fromkeys(heirs))

    def _give_up_items(self, task: Task, retired: set[int]) -> list[int]:
        """Empty a task that nobody has locked or can lock, so that its case stays on one screen.

        Gives those who have it open, and whose quota would keep them from being dealt it again.
        """
        if not retired.issuperset(task.item_ids):
            shown = task.assignments.filter(state__in=UNFINISHED).values_list("item_ids", flat=True)
            if task.pk in self.locked or task.extra_seats or any(map(retired.isdisjoint, shown)):
                return []
            task.item_ids = [pk for pk in task.item_ids if pk in retired]
            task.save(update_fields=["item_ids"])
        holders = Reviewer.objects.filter(assignments__task=task, assignments__state=Assignment.State.OPEN)
        return [each.pk for each in holders.select_related("study") if not workload.is_below_quota(each)]

    def count(
        self,
        task_id: int | None,
        item_ids: list[int],
        case: PlannedCase,
        asked: dict[int, PlannedItem],
        spared: list[int] | None,
    ) -> tuple[int, int, bool]:
        """A task's `seats`, `taken` and `closed`."""
        items = [item for item in map(asked.get, item_ids) if item and not item.carried]
        if spared:
            items = [item for item in items if not is_spared(item, spared)]
        seated = self.seated.get(task_id, NOBODY)
        taken = len(seated) + (self._filled(items, seated) if self.imported else 0)
        # A practice or check case's tasks are only patterns, and one with nothing left to ask has no seats.
        seats = 0 if case.exercise and not items else self._same_seats or self.overlap.answers_wanted(case.deal_order)
        horizon = self.examples.get(case.family)
        given_away = horizon is not None and is_given_away(horizon, ((item.output, item.other) for item in items))
        return seats, taken, bool(case.exclusion or case.exercise) or given_away or not items

    def _filled(self, items: list[PlannedItem], seated: Set[int]) -> int:
        """Count the seats that imported answers fill.

        Imported answers fill a seat if they cover every item that has a status.

        The others, optional questions and pairs that lost to a third output, are left unanswered in finished work too.
        """
        needed = [item for item in items if item.status]
        counts = [len(self.imported[item.pk] - seated) for item in needed or items]
        return min(counts) if needed else max(counts, default=0)
