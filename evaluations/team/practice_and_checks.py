"""Setting cases aside for practice and for checks, and deciding who practises."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Sum

from evaluations.access.scope import require_role
from evaluations.adjudication.exclusions import exclude_case
from evaluations.assignment import exercises
from evaluations.assignment.seats import UNFINISHED, end_leases_on, release_assignments
from evaluations.assignment.task_plan import plan_tasks
from evaluations.blinding import exposures
from evaluations.blinding.shown_values import excerpt
from evaluations.corpus.example_cases import example_families
from evaluations.corpus.item_status import recompute
from evaluations.corpus.predictions import find_telling_checks
from evaluations.editing.members import member_named
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.models import Act, Assignment, Case, Exercise, Item, Reviewer, Role, Task
from evaluations.review.transactions import require_not_closed
from evaluations.studies.acts import record_act
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction

PAGE = 50


@dataclass(frozen=True)
class ExerciseLine:
    id: UUID
    kind: str
    excerpt: str
    has_right_answers: bool
    # A check that a reviewer could tell after the lock, by the lack of the model's rationale. It is not dealt.
    stands_out: bool
    stopped: bool
    # Over everyone who has locked it. A case that most get wrong may have a wrong key.
    right: int
    asked: int


@dataclass(frozen=True)
class ExercisePage:
    results: list[ExerciseLine]
    more: bool


def mark_case(lead: Reviewer, case: Case, kind: str) -> None:
    """Set a case aside for practice or as a check.

    From now on it is in no status, queue, report, reference set or audit. Its answers so far are kept.
    """
    require_role(lead, Role.LEAD)
    if kind not in Case.Exercise.values:
        raise Invalid(Problem("choose practice or check", field="kind"))
    with study_transaction(lead.study):
        require_not_closed(lead.study)
        if not Case.objects.filter(exercises.has_right_answers(), pk=case.pk, exclusion="").exists():
            raise Conflict(
                "This case needs right answers, and must not be excluded. "
                "Rule on its questions, or import labels at stage reference for it."
            )
        if lead.study.protocol.is_sealed(case.split):
            raise Conflict("This case is sealed, and practice or checks would give its answers out.")
        if kind == Case.Exercise.CHECK and case.family in example_families(lead.study):
            raise Conflict("This case or a related one is an example in the guidance, so it can check nobody.")
        if Task.objects.filter(case=case, purpose=Task.Purpose.TRIAL).exists():
            raise Conflict("This case is part of a trial, whose results need it.")
        # Whatever a scorer's sample made of it, all of it is asked from now on.
        Item.everything.filter(case=case).update(unsampled=False)
        end_leases_on(lead.study, case)
        _set_kind(lead, case, kind)
        emit(lead.study, lead, EventKey.CASE_SET_ASIDE, case=str(case.uid), use=kind)


def unmark_case(lead: Reviewer, uid: UUID) -> bool:
    """Stop using a practice or check case, and say whether it went back to ordinary work.

    One that has been dealt is only stopped, since its answers were not all blind and filled no seats.
    """
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        require_not_closed(lead.study)
        case = exercises.exercise_cases(lead.study).filter(uid=uid).first()
        if case is None:
            raise NotFound("There is no such practice or check case.")
        if Exercise.objects.filter(task__case=case).exists():
            exclude_case(lead, case, "No longer used for practice or checks.")
            return False
        _set_kind(lead, case, "")
        emit(lead.study, lead, EventKey.CASE_RETURNED, case=str(case.uid))
        return True


def _set_kind(lead: Reviewer, case: Case, kind: str) -> None:
    record_act(lead.study, lead, Act.Kind.EXERCISE, {case.key: (bool(case.exercise), bool(kind))})
    case.exercise = kind
    case.save(update_fields=["exercise"])
    recompute(lead.study, list(Item.with_exercises.filter(case=case).values_list("pk", flat=True)))
    plan_tasks(lead.study, [case.pk])


def list_exercises(lead: Reviewer, after: UUID | None = None) -> ExercisePage:
    exposures.log_results_seen(lead)
    cases = exercises.exercise_cases(lead.study).order_by("uid")
    cases = cases.filter(uid__gt=after) if after else cases
    rows = list(
        cases.values_list("pk", "uid", "exercise", excerpt(), exercises.has_right_answers(), "exclusion")[: PAGE + 1]
    )
    done = Exercise.objects.filter(task__case__in=[row[0] for row in rows]).values_list("task__case")
    scores = {pk: score for pk, *score in done.annotate(got=Sum("right", default=0), of=Sum("asked", default=0))}
    odd = find_telling_checks(lead.study, {pk for pk, _, kind, *_ in rows if kind == Case.Exercise.CHECK})
    lines = [
        ExerciseLine(uid, kind, words, ready, pk in odd, bool(exclusion), *scores.get(pk, (0, 0)))
        for pk, uid, kind, words, ready, exclusion in rows[:PAGE]
    ]
    return ExercisePage(lines, len(rows) > PAGE)


def decide_practice(lead: Reviewer, name: str, again: bool) -> Reviewer:
    """Have an annotator take a new round, or let them into real work without passing one."""
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        member = member_named(lead.study, name)
        if member.role != Role.ANNOTATOR:
            raise Conflict("Only annotators practise.")
        if again and not lead.study.practice_count:
            raise Conflict("This study has no practice cases.")
        held = Assignment.objects.filter(reviewer=member, state__in=UNFINISHED, task__purpose=Task.Purpose.PRACTICE)
        release_assignments(lead.study, held, Assignment.State.WITHDRAWN)
        if again:
            exercises.begin_round(member)
        else:
            member.practice = Reviewer.Practice.EXCUSED
            member.save(update_fields=["practice"])
        emit(lead.study, lead, EventKey.PRACTICE_ASKED if again else EventKey.PRACTICE_EXCUSED, name=member.name)
    return member
