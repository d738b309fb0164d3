"""Letting people into a study by link."""

from dataclasses import dataclass

from django.contrib.auth.hashers import make_password
from django.db import transaction

from evaluations.access import accounts, links
from evaluations.access.scope import UNSEEN, require
from evaluations.errors import Conflict, Forbidden
from evaluations.models import Reviewer, Role, SignInLink, Study, User
from evaluations.studies.log import record
from evaluations.studies.members import add_member
from evaluations.studies.turns import turn


@dataclass(frozen=True)
class Invitation:
    member: Reviewer
    # Empty when the account opens more than the inviter may see. That person signs in as they always do.
    link: str


def invite(study: Study, name: str, role: str | None, by: Reviewer | None) -> Invitation:
    """Add someone, with a new account if need be. With no role a member keeps theirs. The operator is `by=None`."""
    if by:
        require(by, Role.ADMIN)
    with turn(study):
        user = accounts.account_named(name)
        known = Reviewer.objects.filter(study=study, user=user).first()
        member = add_member(study, user, role or (known.role if known else Role.ANNOTATOR), by)
        return Invitation(member, _link(member, by) if may_have_link(member, by) else "")


def fresh_link(member: Reviewer, by: Reviewer) -> Invitation:
    """For a member who lost their link or their password. It ends the links that this admin gave them before."""
    require(by, Role.ADMIN)
    with turn(by.study):
        member.refresh_from_db()
        if not member.active:
            raise Conflict(f"{member.name} is deactivated. Reactivate them first.")
        if not may_have_link(member, by):
            raise Forbidden(
                f"{member.name}'s account opens more than the studies that you administer, "
                "so only the site's operator can make a link for it."
            )
        SignInLink.objects.filter(user=member.user, issued_by=by.user).delete()
        return Invitation(member, _link(member, by))


def may_have_link(member: Reviewer, by: Reviewer | None) -> bool:
    return by is None or bool(by.user and member.user and accounts.may_sign_in_as(by.user, member.user))


@transaction.atomic
def accept(link: SignInLink, name: str, password: str) -> User:
    """Use a link up and return its account. The first admin's link takes a name; an empty password changes nothing."""
    links.spend(link)
    user = link.user or _first_admin(name)
    if password:
        user.password = make_password(password)
        user.save(update_fields=["password"])
    return user


def _link(member: Reviewer, by: Reviewer | None) -> str:
    # Whoever holds the link can act as the member, so the study's log says who made it.
    record(member.study, by, "link made", name=member.name)
    return links.issue(member.user, by.user if by else None)


def _first_admin(name: str) -> User:
    """Commands may have made studies, and this very account, before the site had an admin."""
    user = accounts.account_named(name)
    user.runs_site = True
    user.save(update_fields=["runs_site"])
    administered = Reviewer.objects.filter(role=Role.ADMIN, active=True).values("study")
    for study in Study.objects.exclude(state__in=UNSEEN).exclude(pk__in=administered):
        add_member(study, user, Role.ADMIN)
    return user
