"""What dealing would give a reviewer from now on. Every page and reply that speaks of work left asks here."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import F, Sum

from evaluations.assignment import exercises, workload
from evaluations.assignment.extra_seats import return_stalled_items
from evaluations.assignment.seats import reclaim_leases, undealt_tasks, unfinished_trial_work
from evaluations.assignment.second_reviews import open_stalled_reviews
from evaluations.models import Assignment, NamedSeat, Reviewer, Study, Task
from evaluations.studies.horizons import list_least_unblinded, unblinded_horizon
from evaluations.studies.stopping import is_decided
from evaluations.studies.tool_versions import has_versions
from evaluations.studies.transactions import study_transaction


@dataclass(frozen=True)
class WorkLeft:
    done: int
    # With the one that they hold, if no colleague takes a seat meanwhile, and once they are through practice.
    screens: int
    # Practice screens, which come first and count towards nothing.
    practice: int = 0

    @property
    def total(self) -> int:
        return self.done + self.screens

    @property
    def any(self) -> bool:
        return bool(self.screens or self.practice)


def count_work_left(reviewer: Reviewer) -> WorkLeft:
    """Count what an open study would deal to this reviewer, in constant time."""
    lines = workload.count_waiting_screens(reviewer)
    if lines.overdue:
        with study_transaction(reviewer.study):
            reclaim_leases(reviewer.study)
        lines = workload.count_waiting_screens(reviewer)
    if is_decided(reviewer.study):
        return WorkLeft(workload.screens_done(reviewer), lines.reserved + unfinished_trial_work(reviewer).count())
    done, practising = workload.screens_done(reviewer), workload.must_practise(reviewer)
    practice = exercises.count_practice_left(reviewer) if practising else 0
    if workload.failed_practice(reviewer) or (practising and not practice and not exercises.passes(reviewer)):
        return WorkLeft(done, lines.held)
    own, shared = lines.held + lines.promised, lines.shared + exercises.count_checks_left(reviewer, lines)
    if (most := workload.quota(reviewer)) is not None:
        shared = min(shared, max(most - done - own, 0))
    return WorkLeft(done, own + shared, practice)


def count_reviews_left(study: Study) -> int:
    """As `count_unanswered_seats`, after closing the extra seats that nobody can take."""
    return_stalled_items(study)
    if is_decided(study):
        return 0
    open_stalled_reviews(study)
    return count_unanswered_seats(study)


def count_unanswered_seats(study: Study) -> int:
    """The seats on shared tasks that still lack an answer: free, leased or named, less any beyond a task's need."""
    shared = {"study": study, "task__closed": False, "task__reserved_for": None}
    columns = "task", "task__taken", "task__seats", "task__extra_seats"
    held = Counter(Assignment.objects.filter(state=Assignment.State.OPEN, **shared).values_list(*columns))
    held.update(NamedSeat.objects.filter(**shared).values_list(*columns))
    needed = (max(count - max(taken - seats - extra, 0), 0) for (_, taken, seats, extra), count in held.items())
    return study.free_seats + sum(needed) - _count_seats_left_behind(study)


def _count_seats_left_behind(study: Study) -> int:
    """The free seats of earlier weeks that no member can take, since they have unblinded. They hold up no version."""
    members = list_least_unblinded(study) if study.free_seats and has_versions(study) else []
    if not members or not (reach := unblinded_horizon(members.pop())).case:
        return 0
    tasks = Task.objects.filter(study=study, vacant=True, reserved_for=None, purpose=Task.Purpose.REVIEW)
    tasks = tasks.filter(newest_case__lte=reach.case, newest_output__lte=reach.output)
    for member in members:
        tasks = tasks.exclude(pk__in=undealt_tasks(member).values("pk"))
    return int(tasks.aggregate(free=Sum(F("seats") + F("extra_seats") - F("taken"), default=0))["free"])
