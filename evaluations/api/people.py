"""A study's members, and the caller's own tokens. A member is named in the body, since a name can hold any sign."""

from datetime import date, datetime
from typing import Self
from uuid import UUID

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access import mail, tokens
from evaluations.api.pagination import Page, single_page
from evaluations.api.routing import as_admin, as_lead, caller, described, read_body, route
from evaluations.editing.members import change_member, member_named, members
from evaluations.errors import Conflict
from evaluations.inputs.bodies import MemberChange, MemberName, NewAddress, NewLink, NewMember, NewToken
from evaluations.models import Reviewer, Role
from evaluations.studies import invitations, offers


class Member(BaseModel, from_attributes=True):
    name: str
    role: Role
    active: bool
    locked_count: int
    last_locked_at: datetime | None

    @classmethod
    def of(cls, member: Reviewer) -> Self:
        return cls.model_validate(member)


class Invited(BaseModel):
    member: Member
    link: str | None
    needs_consent: bool
    mailed_to: str | None
    mail_error: str | None

    @classmethod
    def of(cls, invitation: invitations.Invitation) -> Self:
        return cls(
            member=Member.of(invitation.member),
            link=invitation.link or None,
            needs_consent=invitation.needs_consent,
            mailed_to=invitation.mailed_to or None,
            mail_error=invitation.mail_error or None,
        )


class OpenInvitation(BaseModel):
    name: str
    role: Role
    expires_at: datetime


class TokenSummary(BaseModel):
    id: UUID
    label: str
    created_at: datetime
    last_used_on: date | None


class IssuedToken(BaseModel):
    token: str


@described({200: Page[Member]})
def list_members(request: Request, slug: str) -> Response:
    """For leads: the study's members, with how many tasks each has locked."""
    lead = as_lead(request, slug)
    return Response(single_page(map(Member.of, members(lead.study))))


@described({201: Invited}, NewMember)
def invite_member(request: Request, slug: str) -> Response:
    """For admins: add someone. With `needs_consent`, they join once they open `link` while signed in.

    A name that has an account is refused with 409, unless `existing` says that its owner is the person meant.
    """
    admin = as_admin(request, slug)
    body = read_body(request, NewMember)
    try:
        invitation = invitations.invite(admin.study, body.name, body.role, admin, body.email, body.existing)
    except invitations.NameTaken as taken:
        raise Conflict(f'{taken} Send "existing": true if you mean that person, or use another name.') from None
    return Response(Invited.of(invitation), status=201)


@described({200: Member}, MemberChange)
def update_member(request: Request, slug: str) -> Response:
    """For admins: change a role, deactivate or reactivate. Deactivating keeps their answers and frees their seat.

    It also closes every way into an account that works in no other study, unless `sign_out` is false.
    """
    admin = as_admin(request, slug)
    body = read_body(request, MemberChange)
    return Response(Member.of(change_member(admin, body.name, body.role, body.active, body.sign_out)))


@described({201: Invited}, NewLink)
def make_link(request: Request, slug: str) -> Response:
    """For admins: a fresh one-time sign-in link. It ends every earlier way in, unless `sign_out` is false."""
    admin = as_admin(request, slug)
    body = read_body(request, NewLink)
    member = member_named(admin.study, body.name)
    return Response(Invited.of(invitations.fresh_link(member, admin, body.sign_out)), status=201)


@described({200: Page[OpenInvitation]})
def list_invitations(request: Request, slug: str) -> Response:
    """For admins: the invitations that await their accounts' consent."""
    waiting = offers.open_offers().filter(study=as_admin(request, slug).study).order_by("pk")
    return Response(
        single_page(
            OpenInvitation(name=each.user.username, role=Role(each.role), expires_at=each.expires_at)
            for each in waiting
        )
    )


@described({204: None}, MemberName)
def withdraw_invitation(request: Request, slug: str) -> Response:
    """For admins: end an invitation that awaits its account's consent."""
    offers.withdraw_offer(as_admin(request, slug), read_body(request, MemberName).name)
    return Response(status=204)


@described({202: None}, NewAddress)
def change_email(request: Request) -> Response:
    """Have a link sent to a new address of yours. Open it in a signed-in browser to confirm."""
    mail.ask_to_confirm(caller(request), read_body(request, NewAddress).email)
    return Response(status=202)


@described({200: Page[TokenSummary]})
def list_tokens(request: Request) -> Response:
    """Your API tokens, without their secrets."""
    results = [
        TokenSummary(id=token.uid, label=token.label, created_at=token.created_at, last_used_on=token.last_used_on)
        for token in tokens.owned_by(caller(request))
    ]
    return Response(single_page(results))


@described({201: IssuedToken}, NewToken)
def create_token(request: Request) -> Response:
    """A new API token of yours. It is shown only here."""
    return Response(IssuedToken(token=tokens.issue(caller(request), read_body(request, NewToken).label)), status=201)


@described({204: None})
def revoke_token(request: Request, token: UUID) -> Response:
    """End one of your tokens."""
    tokens.revoke(caller(request), token)
    return Response(status=204)


urlpatterns = [
    route("studies/<slug:slug>/members", "members", get=list_members, post=invite_member, patch=update_member),
    route("studies/<slug:slug>/members/link", "members-link", post=make_link),
    route("studies/<slug:slug>/members/invited", "members-invited", get=list_invitations),
    route("studies/<slug:slug>/members/withdraw", "members-withdraw", post=withdraw_invitation),
    route("email", "email", post=change_email),
    route("tokens", "tokens", get=list_tokens, post=create_token),
    route("tokens/<uuid:token>", "token", delete=revoke_token),
]
