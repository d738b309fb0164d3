"""Joining a further study by one's own consent.

Whoever was handed a link to an account may have used it, and may still hold a session, a password or a token. So
such an account joins another study only when someone who is signed in to it also has the new invitation, and every
other way in is closed at that moment.
"""

from django.db.models import QuerySet
from django.utils import timezone

from evaluations.access import links
from evaluations.access.accounts import find_user, may_sign_in_as
from evaluations.access.scope import UNSEEN, require_role
from evaluations.access.secrets import digest, new_secret
from evaluations.access.site_address import site_url
from evaluations.access.ways_in import close_ways_in
from evaluations.errors import Forbidden, NotFound
from evaluations.models import Offer, Reviewer, Role, User
from evaluations.studies.events import EventKey, emit
from evaluations.studies.members import add_member
from evaluations.studies.transactions import study_transaction


def needs_consent(user: User, by: Reviewer) -> bool:
    assert by.user
    if Reviewer.objects.filter(study=by.study_id, user=user).exists():
        return False
    admins = Reviewer.objects.filter(study=by.study_id, role=Role.ADMIN, active=True).values("user")
    return not may_sign_in_as(by.user, user) or user.link_holders.exclude(pk__in=admins).exists()


def make_offer(user: User, role: str, by: Reviewer) -> str:
    """Store an invitation that awaits consent, and give its link.

    Call it within `study_transaction`. It ends any earlier link to the same offer.
    """
    secret = new_secret()
    values = {"digest": digest(secret), "role": role, "by": by, "expires_at": timezone.now() + links.LIFETIME}
    Offer.objects.update_or_create(study=by.study, user=user, defaults=values)
    emit(by.study, by, EventKey.INVITATION_MADE, name=user.username, role=role)
    return f"{site_url()}/accept/{secret}"


def withdraw_offer(admin: Reviewer, name: str) -> None:
    require_role(admin, Role.ADMIN)
    with study_transaction(admin.study):
        user = find_user(name)
        if user is None or not Offer.objects.filter(study=admin.study, user=user).delete()[0]:
            raise NotFound("No invitation to that account is open.")
        emit(admin.study, admin, EventKey.INVITATION_WITHDRAWN, name=user.username)


def open_offers() -> QuerySet[Offer]:
    standing = Offer.objects.filter(expires_at__gt=timezone.now(), by__active=True, by__role=Role.ADMIN)
    return standing.exclude(study__state__in=UNSEEN).select_related("study", "user", "by")


def find_offer(user: User, secret: str) -> Offer:
    offer = open_offers().filter(digest=digest(secret)).first()
    if offer is None:
        raise NotFound(links.SPENT)
    if offer.user != user:
        raise Forbidden(
            f'This invitation is for the account "{offer.user.username}", and you are signed in as another.\n'
            "If that account is a namesake's, ask to be invited under your own account's name."
        )
    return offer


def accept_offer(user: User, secret: str, password: str, keep_email: bool) -> Reviewer:
    """Join the study that invited this account.

    Where an admin ever held a link to the account, its password becomes this one, or none.
    """
    with study_transaction(find_offer(user, secret).study):
        offer = find_offer(user, secret)
        offer.delete()
        if user.link_holders.exists():
            close_ways_in(user, password, keep_email)
        member = add_member(offer.study, user, offer.role, offer.by)
        emit(offer.study, member, EventKey.INVITATION_ACCEPTED)
    return member
