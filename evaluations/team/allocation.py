"""How much each person reviews, and which cases."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from pydantic import Field

from evaluations.access.scope import require_role
from evaluations.assignment import exercises, named_seats
from evaluations.assignment.seats import eligible_tasks, release_assignments
from evaluations.blinding import exposures
from evaluations.corpus.chunks import chunks
from evaluations.editing.members import member_named
from evaluations.errors import Conflict, Invalid, NamedProblem, Problem
from evaluations.models import Assignment, Case, NamedSeat, Reviewer, Role, Task, Worker
from evaluations.schemes.protocol import CheckEvery, Due, PassMark, Quota
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.backlog import caught_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.members import require_may_review
from evaluations.studies.transactions import study_transaction

MOST_NAMED = 1_000


class TeamRules(Strict):
    """The part of a study's protocol that is about its team."""

    quota: Quota | None = None
    pass_mark: PassMark | None = None
    check_every: CheckEvery = 10
    due: Due | None = None


class OwnQuota(Strict):
    name: str
    # None follows the study's. With 0, they get only the cases that are named for them.
    quota: Annotated[int, Field(ge=0, le=10_000_000)] | None


class Naming(Strict):
    """Cases by their ids, which any lead sees, or by their keys, which takes unblinding."""

    name: str
    cases: Annotated[tuple[UUID, ...], Field(max_length=MOST_NAMED)] = ()
    keys: Annotated[tuple[Text, ...], Field(max_length=MOST_NAMED)] = ()


class HeldSeat(Strict):
    name: str
    # As the team's list gives it. Without it, whichever seat they hold now.
    seat: UUID | None = None


def team_rules(member: Reviewer) -> TeamRules:
    return TeamRules(**member.study.protocol.model_dump(include=set(TeamRules.model_fields)))


def set_rules(admin: Reviewer, rules: TeamRules) -> None:
    """Change a study's team rules. What `rules` leaves unset stays as it is."""
    require_role(admin, Role.ADMIN)
    study, changes = admin.study, rules.model_dump(mode="json", exclude_unset=True)
    with study_transaction(study):
        study.settings |= changes
        study.save(update_fields=["settings"])
        exercises.recount_exercises(study)
        if "due" in changes:
            emit(study, admin, EventKey.DUE_DATE_SET, due=changes["due"])
        if changes.keys() != {"due"}:
            emit(study, admin, EventKey.TEAM_RULES_CHANGED, **team_rules(admin).model_dump(exclude={"due"}))


def set_quota(lead: Reviewer, wanted: OwnQuota) -> Reviewer:
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        member = member_named(lead.study, wanted.name)
        _require_takes_work(member)
        member.quota = wanted.quota
        member.save(update_fields=["quota"])
        emit(lead.study, lead, EventKey.QUOTA_SET, name=member.name, quota=wanted.quota)
    return member


def assign_cases(lead: Reviewer, wanted: Naming) -> int:
    """Keep a seat for one member on all of the cases or on none. Gives the number of cases that were not yet theirs."""
    require_role(lead, Role.LEAD)
    if wanted.keys:
        # Even a refusal would tell which keys exist, and naming one for oneself would tell which text it has.
        exposures.require_unblinded(lead)
    # Whether a case has a free seat tells how far it has come.
    exposures.log_results_seen(lead)
    with caught_up(lead.study), study_transaction(lead.study):
        member = member_named(lead.study, wanted.name)
        member.study = lead.study
        _require_takes_work(member)
        if not member.active:
            raise Conflict(f"{member.name} is deactivated. Reactivate them first.")
        tasks = _free_tasks(member, _find(lead, wanted))
        named_seats.name_many_seats(member, sorted(tasks, key=lambda task: task.position))
        count = len({task.case_id for task in tasks})
        emit(lead.study, lead, EventKey.CASES_ASSIGNED, name=member.name, cases=count)
    return count


def take_cases_back(lead: Reviewer, name: str) -> int:
    """Return to everyone the seats that a member has yet to be dealt."""
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        member = member_named(lead.study, name)
        member.study = lead.study
        emit(lead.study, lead, EventKey.CASES_TAKEN_BACK, name=member.name)
        return named_seats.free_all_seats(member)


def free_held_seat(lead: Reviewer, wanted: HeldSeat) -> bool:
    """End a member's lease now, and say whether they had one. Their draft is kept, and a late lock is still taken."""
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        member = member_named(lead.study, wanted.name)
        held = list(Assignment.objects.filter(reviewer=member, state=Assignment.State.OPEN))
        if wanted.seat and wanted.seat not in [each.uid for each in held]:
            raise Conflict(f"{member.name} has moved on from that case, so no seat was freed.")
        if held:
            release_assignments(lead.study, held, Assignment.State.EXPIRED)
            emit(lead.study, lead, EventKey.SEAT_FREED, name=member.name)
    return bool(held)


def _require_takes_work(member: Reviewer) -> None:
    require_may_review(member)
    if Worker.objects.filter(reviewer=member).exclude(finished_at=None).exists():
        raise Conflict(f"{member.name} has finished and was given their code, so they will take no more cases.")


def _find(lead: Reviewer, wanted: Naming) -> dict[int, UUID | str]:
    """Each case's id in the database, with the name that the lead gave it."""
    found: dict[int, UUID | str] = {}
    missing: list[UUID | str] = []
    named: dict[str, Sequence[UUID | str]] = {"uid": wanted.cases, "key": wanted.keys}
    for column, names in named.items():
        for chunk in chunks(names):
            ids = dict(Case.objects.filter(study=lead.study, **{f"{column}__in": chunk}).values_list(column, "pk"))
            found |= {pk: name for name, pk in ids.items()}
            missing += [name for name in chunk if name not in ids]
    if missing:
        raise Invalid(_about_case(name, "this study has no such case to review") for name in missing[:20])
    if not found:
        raise Invalid("Name at least one case.")
    return found


def _about_case(name: UUID | str, cause: str) -> Problem:
    """A page repeats a key, which the lead typed, and not an id, which they never saw."""
    return (Problem if isinstance(name, UUID) else NamedProblem)(cause, field=str(name))


def _free_tasks(member: Reviewer, cases: dict[int, UUID | str]) -> list[Task]:
    theirs = dict(NamedSeat.objects.filter(reviewer=member).values_list("task", "task__case"))
    free: dict[int, list[Task]] = defaultdict(list)
    for chunk in chunks(list(cases)):
        for task in eligible_tasks(member).filter(case__in=chunk, vacant=True, reserved_for=None):
            if task.pk not in theirs:
                free[task.case_id].append(task)
    # One cause for all, or a lead could ask who has answered a disputed case.
    if refused := [cases[pk] for pk in cases.keys() - free.keys() - set(theirs.values())]:
        cause = f"the case has no free seat that {member.name} can take"
        raise Invalid(_about_case(name, cause) for name in sorted(refused, key=str)[:20])
    return [task for tasks in free.values() for task in tasks]
