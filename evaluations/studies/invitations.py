"""Letting people into a study by link, handed over or sent by e-mail."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from django.contrib.auth.hashers import make_password
from django.db import transaction

from evaluations.access import accounts, links, mail, ways_in
from evaluations.access.scope import UNSEEN, require_role
from evaluations.errors import Conflict, Forbidden
from evaluations.models import Reviewer, Role, SignInLink, Study, User
from evaluations.studies import offers
from evaluations.studies.events import EventKey, emit
from evaluations.studies.members import add_member, check_role, imported_as, require_may_review
from evaluations.studies.transactions import study_transaction


@dataclass(frozen=True)
class Invitation:
    member: Reviewer
    # Empty for someone who was a member already, if their account opens more than the inviter may see.
    link: str
    # The link signs nobody in, and `member` is not stored until they accept it; see `offers`.
    needs_consent: bool = False
    mailed_to: str = ""
    # Why a link that was to be mailed was not.
    mail_error: str = ""
    # Every earlier way into the account was closed.
    shut_out: bool = False
    # Where the link is to be mailed.
    address: str = ""


class NameTaken(Conflict):
    """An account has this name, and nobody has said that its owner is the person meant."""

    def __init__(self, user: User, member: Reviewer | None = None) -> None:
        self.name, self.member = user.username, member
        standing = ""
        if member:
            standing = f", with the role {member.role} in this study{'' if member.active else ' (deactivated)'}"
        super().__init__(f'An account named "{self.name}" exists already{standing}. Nothing was changed.')


def invite(
    study: Study, name: str, role: str | None, by: Reviewer | None, email: str = "", existing: bool | None = False
) -> Invitation:
    """Add someone to a study, and mail them their link if an address is given."""
    return mail_invitation(store_invitation(study, name, role, by, email, existing), by)


def store_invitation(
    study: Study, name: str, role: str | None, by: Reviewer | None, email: str, existing: bool | None
) -> Invitation:
    """Add someone to a study. With no role a member keeps theirs. The operator is `by=None`.

    A name that has an account is refused, unless `existing` says that its owner is meant. With None, a script's exact
    spelling of it is taken to mean them, where that can cost them nothing.
    """
    if by:
        require_role(by, Role.ADMIN)
    if role:
        check_role(role)
    address = email.strip() and mail.clean_address(email)
    with study_transaction(study):
        user, is_new = accounts.find_or_make_account(name)
        accounts.refuse_worker(user, "invitation")
        known = Reviewer.objects.filter(study=study, user=user).first()
        if existing is None and name == user.username:
            existing = offers.needs_consent(user, by) if by else _takes_nothing_away(user, known, role, address)
        if not (is_new or existing):
            raise NameTaken(user, known)
        invitation = _invite(study, user, role or (known.role if known else Role.ANNOTATOR), by, address)
    return replace(invitation, address=address)


def _takes_nothing_away(user: User, known: Reviewer | None, role: str | None, address: str) -> bool:
    """Whether an invitation leaves an account's address as it is, and neither demotes nor reactivates a member."""
    stays = known is None or (known.active and _keeps_rights(known, role or known.role))
    return stays and address in ("", user.email)


def _keeps_rights(member: Reviewer, role: str) -> bool:
    return Reviewer(role=role).holds(member.role)


def _invite(study: Study, user: User, role: str, by: Reviewer | None, address: str) -> Invitation:
    if by and offers.needs_consent(user, by):
        if role == Role.ANNOTATOR and (namesake := imported_as(study, user)):
            require_may_review(namesake)
        awaited = Reviewer(study=study, name=user.username, role=role, active=False)
        return Invitation(awaited, offers.make_offer(user, role, by), needs_consent=True)
    member = add_member(study, user, role, by)
    if not may_have_link(member, by):
        return Invitation(member, "")
    if address:
        mail.set_address(user, address, by.user if by else None)
    return Invitation(member, _link(member, by))


def mail_invitation(invitation: Invitation, by: Reviewer | None, send: Callable[..., None] = mail.send) -> Invitation:
    """Mail a stored invitation's link, if it has one and an address. Call it outside any transaction."""
    member, address = invitation.member, invitation.address
    if not (address and invitation.link):
        return invitation
    words = {"name": member.name, "role": member.role, "title": member.study.title, "link": invitation.link}
    try:
        send(address, "invitation", by=by.name if by else "The operator", existing=invitation.needs_consent, **words)
    except mail.Undelivered as error:
        return replace(invitation, mail_error=str(error))
    return replace(invitation, mailed_to=address)


def fresh_link(member: Reviewer, by: Reviewer, sign_out: bool = True) -> Invitation:
    """Make a member a new link, which with `sign_out` is then the only way into their account.

    Without it, only the links that this admin gave them before end. Admins never shut themselves out.
    """
    require_role(by, Role.ADMIN)
    with study_transaction(by.study):
        member.refresh_from_db()
        if not member.active:
            raise Conflict(f"{member.name} is deactivated. Reactivate them first.")
        _require_say(member, by, "make a link for it")
        if sign_out := sign_out and member != by:
            shut_out_member(member, by)
        SignInLink.objects.filter(user=member.user, issued_by=by.user).delete()
        return Invitation(member, _link(member, by), shut_out=sign_out)


def shut_out_member(member: Reviewer, by: Reviewer) -> None:
    """Close every way into a member's account. Call it within `study_transaction`."""
    _require_say(member, by, "sign it out")
    assert member.user
    ways_in.shut_out(member.user)
    emit(by.study, by, EventKey.MEMBER_SIGNED_OUT, name=member.name)


def _require_say(member: Reviewer, by: Reviewer, deed: str) -> None:
    if not may_have_link(member, by):
        raise Forbidden(
            f"{member.name}'s account opens more than the studies that you administer, "
            f"so only the site's operator can {deed}."
        )


def may_have_link(member: Reviewer, by: Reviewer | None) -> bool:
    return by is None or bool(by.user and member.user and accounts.may_sign_in_as(by.user, member.user))


@transaction.atomic
def accept(link: SignInLink, name: str, password: str, existing: bool = False) -> User:
    """Use a link up and return its account. The first admin's link takes a name; an empty password changes nothing."""
    links.use_link(link)
    user = link.user or _first_admin(name, existing)
    if password:
        accounts.refuse_worker(user, "password")
        user.password = make_password(password)
        user.save(update_fields=["password"])
    return user


def _link(member: Reviewer, by: Reviewer | None) -> str:
    # Whoever holds the link can act as the member, so the study's log says who made it.
    emit(member.study, by, EventKey.LINK_MADE, name=member.name)
    return links.issue(member.user, by.user if by else None)


def _first_admin(name: str, existing: bool) -> User:
    """Make this account the site's admin, and the admin of each study that has none.

    Commands may have made studies, and this very account, before the site had an admin.
    """
    user, is_new = accounts.find_or_make_account(name)
    if not (is_new or existing):
        raise NameTaken(user)
    accounts.refuse_worker(user, "other role or study")
    user.runs_site = True
    user.save(update_fields=["runs_site"])
    administered = Reviewer.objects.filter(role=Role.ADMIN, active=True).values("study")
    for study in Study.objects.exclude(state__in=UNSEEN).exclude(pk__in=administered):
        add_member(study, user, Role.ADMIN)
    return user
