"""Fetches each object through the caller's membership: not found for an outsider, forbidden for the wrong role."""

from uuid import UUID

from django.db.models import QuerySet

from evaluations.errors import Forbidden, NotFound
from evaluations.models import Assignment, Case, Item, Message, Reviewer, Role, Study, User
from evaluations.models.statements import Prepared

UNSEEN = (Study.State.IMPORTING, Study.State.DELETING)
ANY_ROLE = (Role.ANNOTATOR, Role.VIEWER)
GRID_READERS = (Role.LEAD, Role.VIEWER)


def memberships(user: User) -> QuerySet[Reviewer]:
    return Reviewer.objects.filter(user=user, active=True).exclude(study__state__in=UNSEEN).select_related("study")


def require_role(member: Reviewer, *roles: str) -> None:
    """Refuse a member whose role includes none of these."""
    if member.holds(*roles):
        return
    if member.is_viewer:
        raise Forbidden("A viewer can read this study's report and results, and do nothing else.")
    raise Forbidden(f"Only a study's {Role.ADMIN if roles[0] == Role.VIEWER else roles[0]}s can do this.")


def membership(user: User, slug: str, *roles: str) -> Reviewer:
    """The user's membership, if it holds one of these roles. With none named, a viewer is refused."""
    return _holding(_in_study.first(user, slug), "study", *(roles or [Role.ANNOTATOR]))


def own_assignment(user: User, uid: UUID) -> Assignment:
    assignment = _own_assignment.first(user, uid)
    if assignment is None:
        raise NotFound("You have no such assignment.")
    require_role(assignment.reviewer, Role.ANNOTATOR)
    assignment.reviewer.study = assignment.study
    return assignment


def find_item_as_lead(user: User, uid: UUID) -> tuple[Reviewer, Item]:
    """An item, or its source if it is carried over, with the caller's membership as a lead of its study."""
    items = Item.objects.select_related("case", "question")
    item = items.filter(uid=uid).first()
    if item and item.source_id and not item.other_id:
        item = items.filter(pk=item.source_id).first()
    if item is None:
        raise NotFound("There is no such item.")
    return _holding(memberships(user).filter(study=item.study_id).first(), "item", Role.LEAD), item


def find_message_as_lead(user: User, uid: UUID) -> tuple[Reviewer, Message]:
    message = Message.objects.filter(uid=uid, case__batch__undone_at=None).select_related("case").first()
    if message is None:
        raise NotFound("There is no such message.")
    return _holding(memberships(user).filter(study=message.study_id).first(), "message", Role.LEAD), message


def find_case_as_lead(user: User, uid: UUID) -> tuple[Reviewer, Case]:
    member, case = find_case_to_read(user, uid)
    require_role(member, Role.LEAD)
    return member, case


def find_case_to_read(user: User, uid: UUID) -> tuple[Reviewer, Case]:
    """A case, with the caller's membership as someone who may read its study's grid."""
    case = Case.objects.filter(study__in=memberships(user).values("study"), uid=uid).first()
    if case is None:
        raise NotFound("There is no such case.")
    return _holding(memberships(user).filter(study=case.study_id).first(), "case", *GRID_READERS), case


@Prepared
def _in_study(user: User, slug: str) -> QuerySet[Reviewer]:
    return memberships(user).filter(study__slug=slug)


@Prepared
def _own_assignment(user: User, uid: UUID) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(uid=uid, reviewer__user=user, reviewer__active=True)
    return own.exclude(study__state__in=UNSEEN).select_related("study", "reviewer")


def _holding(member: Reviewer | None, wanted: str, *roles: str) -> Reviewer:
    if member is None:
        raise NotFound(f"There is no such {wanted}.")
    require_role(member, *roles)
    return member
