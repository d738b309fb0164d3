"""Decorators that sign a page's visitor in and fetch what its URL names through their membership."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, cast
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.cache import never_cache

from evaluations.access import scope
from evaluations.models import Assignment, Reviewer, Role, User
from evaluations.schemes.protocol import Example

View = Callable[..., HttpResponseBase]
# What the guards hand over, named for the pages of reviewers, which may import no models.
Member = Reviewer
OwnAssignment = Assignment


@dataclass(frozen=True)
class Place:
    """What every page may know of the study that it is in. Templates find it at `request.place`."""

    slug: str
    title: str
    guidance: str
    is_lead: bool
    is_admin: bool
    is_viewer: bool
    examples: tuple[Example, ...]
    # How outputs are drawn.
    render: str
    gives_feedback: bool


def visitor(request: HttpRequest) -> User:
    return cast(User, request.user)


def signed_in(view: View) -> View:
    return login_required(never_cache(view))


def study_page(*roles: str) -> Callable[[View], View]:
    """Guard a URL with `<slug:slug>` by role. The view is called with the membership in its place.

    Any one of `roles` will do. With none named, the page is for everyone but viewers.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, **rest: Any) -> HttpResponseBase:
            member = scope.membership(visitor(request), slug, *scope.ANY_ROLE)
            _enter(request, member)
            scope.require_role(member, *(roles or [Role.ANNOTATOR]))
            return view(request, member, **rest)

        return signed_in(guarded)

    return decorate


def assignment_page(view: View) -> View:
    """Guard a URL with `<uuid:assignment>`. The view is called with the visitor's own assignment."""

    @wraps(view)
    def guarded(request: HttpRequest, assignment: UUID, **rest: Any) -> HttpResponseBase:
        own = scope.own_assignment(visitor(request), assignment)
        _enter(request, own.reviewer)
        return view(request, own, **rest)

    return signed_in(guarded)


def _led_page(part: str, fetch: Callable[[User, UUID], tuple[Reviewer, object]]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **parts: Any) -> HttpResponseBase:
            lead, found = fetch(visitor(request), parts.pop(part))
            _enter(request, lead)
            return view(request, lead, found, **parts)

        return signed_in(guarded)

    return decorate


# For a URL with `<uuid:item>` or `<uuid:case>`. The view is called with the lead's membership and that row.
item_page = _led_page("item", scope.find_item_as_lead)
case_page = _led_page("case", scope.find_case_as_lead)
message_page = _led_page("message", scope.find_message_as_lead)
# As `case_page`, for what the grid shows of a case, which viewers read too.
shown_case_page = _led_page("case", scope.find_case_to_read)


def _enter(request: Any, member: Reviewer) -> None:
    study, protocol = member.study, member.study.protocol
    request.place = Place(
        study.slug,
        study.title,
        protocol.guidance,
        member.is_lead,
        member.is_admin,
        member.is_viewer,
        protocol.examples,
        protocol.render,
        protocol.feedback,
    )
