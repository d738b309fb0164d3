"""Every object is fetched through the caller's membership: not found for an outsider, forbidden for the wrong role."""

from uuid import UUID

from django.db.models import QuerySet

from evaluations.errors import Forbidden, NotFound
from evaluations.models import Assignment, Case, Item, Reviewer, Role, Study, User

UNSEEN = (Study.State.IMPORTING, Study.State.DELETING)


def memberships(user: User) -> QuerySet[Reviewer]:
    return Reviewer.objects.filter(user=user, active=True).exclude(study__state__in=UNSEEN).select_related("study")


def require(member: Reviewer, role: str) -> None:
    if not member.holds(role):
        raise Forbidden(f"Only a study's {role}s can do this.")


def membership(user: User, slug: str, role: str = Role.ANNOTATOR) -> Reviewer:
    return _holding(memberships(user).filter(study__slug=slug).first(), role, "study")


def own_assignment(user: User, uid: UUID) -> Assignment:
    assignment = (
        Assignment.objects.filter(uid=uid, reviewer__user=user, reviewer__active=True)
        .exclude(study__state__in=UNSEEN)
        .select_related("study", "reviewer")
        .first()
    )
    if assignment is None:
        raise NotFound("You have no such assignment.")
    assignment.reviewer.study = assignment.study
    return assignment


def led_item(user: User, uid: UUID) -> tuple[Reviewer, Item]:
    """An item, with the caller's membership as a lead of its study."""
    item = Item.objects.filter(uid=uid).select_related("case", "question").first()
    if item is None:
        raise NotFound("There is no such item.")
    return _holding(memberships(user).filter(study=item.study_id).first(), Role.LEAD, "item"), item


def led_case(user: User, uid: UUID) -> tuple[Reviewer, Case]:
    case = Case.objects.filter(uid=uid).first()
    if case is None:
        raise NotFound("There is no such case.")
    return _holding(memberships(user).filter(study=case.study_id).first(), Role.LEAD, "case"), case


def _holding(member: Reviewer | None, role: str, wanted: str) -> Reviewer:
    if member is None:
        raise NotFound(f"There is no such {wanted}.")
    require(member, role)
    return member
