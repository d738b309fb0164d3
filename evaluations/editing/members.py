"""An admin's changes to a study's members."""

from django.db.models import QuerySet
from django.db.models.functions import Lower

from evaluations.access.accounts import find_user
from evaluations.access.scope import require_role
from evaluations.assignment.named_seats import free_all_seats
from evaluations.assignment.seats import release_assignments
from evaluations.errors import NotFound
from evaluations.models import Assignment, Reviewer, Role, Study
from evaluations.studies.events import EventKey, emit
from evaluations.studies.invitations import may_have_link, shut_out_member
from evaluations.studies.members import add_member, keep_an_admin, reviewing_members
from evaluations.studies.transactions import study_transaction


def members(study: Study) -> QuerySet[Reviewer]:
    """Everyone with an account, the deactivated last."""
    return (
        Reviewer.objects.filter(study=study)
        .exclude(user=None)
        .select_related("user")
        .order_by("-active", Lower("name"))
    )


def team(study: Study) -> QuerySet[Reviewer]:
    """The members who can be given work, by name."""
    return reviewing_members(study).select_related("user").order_by(Lower("name"))


def member_named(study: Study, name: str) -> Reviewer:
    if member := members(study).filter(user=find_user(name)).first():
        return member
    raise NotFound(f'This study has no member named "{name}".')


def change_member(
    admin: Reviewer, name: str, role: str | None = None, active: bool | None = None, sign_out: bool | None = None
) -> Reviewer:
    """Give a member another role, or deactivate or reactivate them. What is None stays as it is.

    `sign_out` says whether deactivating also closes every way into their account; None leaves it to `signs_out`.
    """
    require_role(admin, Role.ADMIN)
    with study_transaction(admin.study):
        member = member_named(admin.study, name)
        assert member.user
        leaving = member.active and active is False
        active = member.active if active is None else active
        if (role or member.role) != member.role or (active and not member.active):
            member = add_member(admin.study, member.user, role or member.role, admin)
        if member.active and not active:
            deactivate_member(member, admin)
        if leaving and (signs_out(member, admin) if sign_out is None else sign_out):
            shut_out_member(member, admin)
    return member


def signs_out(member: Reviewer, admin: Reviewer) -> bool:
    """Say whether deactivating shuts a member out by default: not if that would reach into another study."""
    elsewhere = Reviewer.objects.filter(user=member.user, active=True).exclude(pk=member.pk)
    return member != admin and may_have_link(member, admin) and not elsewhere.exists()


def deactivate_member(member: Reviewer, by: Reviewer) -> None:
    """Deactivate a member and free their seats, within `study_transaction`.

    Their answers stay and count. The seat that they hold goes as if its lease had run out, so its draft is kept.
    """
    keep_an_admin(member)
    held = Assignment.objects.filter(reviewer=member, state=Assignment.State.OPEN)
    release_assignments(by.study, held, Assignment.State.EXPIRED)
    member.study = by.study
    free_all_seats(member)
    member.active = False
    member.save(update_fields=["active"])
    emit(by.study, by, EventKey.MEMBER_DEACTIVATED, name=member.name)
