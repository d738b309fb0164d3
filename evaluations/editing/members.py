"""An admin's changes to a study's members."""

from django.db.models import QuerySet
from django.db.models.functions import Lower

from evaluations.access.accounts import find_user
from evaluations.access.scope import require
from evaluations.assignment.naming import free_seats
from evaluations.assignment.seats import release
from evaluations.errors import NotFound
from evaluations.models import Assignment, Reviewer, Role, Study
from evaluations.studies.log import record
from evaluations.studies.members import add_member, keep_an_admin
from evaluations.studies.turns import turn


def members(study: Study) -> QuerySet[Reviewer]:
    """Everyone with an account, the deactivated last."""
    return (
        Reviewer.objects.filter(study=study)
        .exclude(user=None)
        .select_related("user")
        .order_by("-active", Lower("name"))
    )


def member_named(study: Study, name: str) -> Reviewer:
    if member := members(study).filter(user=find_user(name)).first():
        return member
    raise NotFound(f'This study has no member named "{name}".')


def change_member(admin: Reviewer, name: str, role: str | None = None, active: bool | None = None) -> Reviewer:
    """Give a member another role, or deactivate or reactivate them. What is None stays as it is."""
    require(admin, Role.ADMIN)
    with turn(admin.study):
        member = member_named(admin.study, name)
        assert member.user
        active = member.active if active is None else active
        if (role or member.role) != member.role or (active and not member.active):
            member = add_member(admin.study, member.user, role or member.role, admin)
        if member.active and not active:
            _deactivate(member, admin)
    return member


def _deactivate(member: Reviewer, admin: Reviewer) -> None:
    """Their answers stay and count. The seat that they hold goes as if its lease had run out, so its draft is kept."""
    keep_an_admin(member)
    held = Assignment.objects.filter(reviewer=member, state=Assignment.State.OPEN)
    release(admin.study, held, Assignment.State.EXPIRED)
    member.study = admin.study
    free_seats(member)
    member.active = False
    member.save(update_fields=["active"])
    record(admin.study, admin, "member deactivated", name=member.name)
