"""Join links: an admin makes one, and each outside worker who consents gets a new account with one seat."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated
from uuid import UUID

from django.contrib.auth.hashers import make_password
from django.db.models import Count, QuerySet
from django.utils import timezone
from pydantic import AfterValidator, Field, HttpUrl, StringConstraints, ValidationError

from evaluations.access.scope import UNSEEN, require_role
from evaluations.access.secrets import digest, new_secret
from evaluations.access.site_address import site_url
from evaluations.errors import Conflict, Invalid, NotFound, Problem, Refusal
from evaluations.models import Assignment, JoinLink, Reviewer, Role, Study, User, Worker
from evaluations.schemes.protocol import Quota
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.events import EventKey, emit
from evaluations.studies.stopping import is_decided
from evaluations.studies.transactions import study_transaction

RETURN_IT = "If a platform sent you here, go back to it and return your submission."
_PLATFORM_ID = re.compile(r"[^\s{}%<>\[\]]{1,100}")


def _web_address(typed: str) -> str:
    """Check an address that workers are sent to, and write it in ASCII, as a header needs it."""
    try:
        return typed and str(HttpUrl(typed))
    except ValidationError:
        raise ValueError("give a whole address that starts with https:// or http://") from None


Code = Annotated[Text, StringConstraints(strip_whitespace=True, max_length=100)]
Address = Annotated[Text, StringConstraints(strip_whitespace=True, max_length=2_000), AfterValidator(_web_address)]
People = Annotated[int, Field(ge=1, le=10_000)]
Days = Annotated[int, Field(ge=1, le=365)]


class LinkTerms(Strict):
    most_people: People
    days: Days = Field(7, description="For how long people can join.")
    quota: Quota | None = Field(None, description="The most cases for each worker. By default, the study's quota.")
    consent: Annotated[Text, Field(max_length=20_000)] = Field(description="Markdown. It cannot be changed later.")
    completion_code: Code = Field("", description="With neither a code nor an address, a code is made up.")
    completion_url: Address = ""
    screened_out_code: Code = Field("", description="For someone who fails the practice round.")
    screened_out_url: Address = ""
    declined_url: Address = Field("", description="For someone who does not consent.")


class LinkChange(Strict):
    """What is left out stays."""

    most_people: People | None = None
    days: Days | None = Field(None, description="From now.")


@dataclass(frozen=True)
class LinkSummary:
    id: UUID
    # "open", "full", "expired" or "revoked".
    state: str
    joined: int
    most_people: int
    expires_at: datetime
    quota: int | None
    consent: str
    completion_code: str
    completion_url: str
    screened_out_code: str
    screened_out_url: str
    declined_url: str


@dataclass(frozen=True)
class NewJoinLink:
    id: UUID
    # It cannot be shown again.
    link: str


class LinkClosed(Refusal):
    """A link that exists takes nobody new."""

    status = 410


def make_join_link(admin: Reviewer, terms: LinkTerms) -> NewJoinLink:
    require_role(admin, Role.ADMIN)
    if not terms.consent.strip():
        raise Invalid(Problem("write what workers agree to", field="consent"))
    values, secret = terms.model_dump(exclude={"days"}), new_secret()
    if not (terms.completion_code or terms.completion_url):
        values["completion_code"] = _draw_letters(8)
    if any(values[f"screened_out_{way}"] == values[f"completion_{way}"] != "" for way in ("code", "url")):
        raise Invalid("Someone who fails practice would get the same code or address as someone who finishes.")
    if terms.declined_url and terms.declined_url == terms.completion_url:
        raise Invalid("Someone who does not consent would get the same address as someone who finishes.")
    with study_transaction(admin.study):
        expires_at = timezone.now() + timedelta(terms.days)
        link = JoinLink.objects.create(
            study=admin.study, by=admin, digest=digest(secret), expires_at=expires_at, **values
        )
        emit(admin.study, admin, EventKey.JOIN_LINK_MADE, people=terms.most_people)
    return NewJoinLink(link.uid, f"{site_url()}/take-part/{secret}")


def change_join_link(admin: Reviewer, uid: UUID, change: LinkChange) -> None:
    """Change a link's cap or expiry. Its address stays, since a platform cannot take another once it has begun."""
    with study_transaction(admin.study):
        link = _own_link(admin, uid)
        if link.revoked_at:
            raise Conflict("This link is revoked. Make a new one.")
        link.most_people = change.most_people or link.most_people
        link.expires_at = timezone.now() + timedelta(change.days) if change.days else link.expires_at
        link.save(update_fields=["most_people", "expires_at"])
        until = link.expires_at.date().isoformat()
        emit(admin.study, admin, EventKey.JOIN_LINK_CHANGED, people=link.most_people, until=until)


def revoke_join_link(admin: Reviewer, uid: UUID) -> None:
    """Let nobody else join. Those who have joined go on."""
    with study_transaction(admin.study):
        link = _own_link(admin, uid)
        if not link.revoked_at:
            link.revoked_at = timezone.now()
            link.save(update_fields=["revoked_at"])
            emit(admin.study, admin, EventKey.JOIN_LINK_REVOKED)


def list_join_links(admin: Reviewer) -> list[LinkSummary]:
    require_role(admin, Role.ADMIN)
    kept = [name for name in LinkTerms.model_fields if name != "days"] + ["expires_at"]
    return [
        LinkSummary(link.uid, _state(link, joined), joined, **{name: getattr(link, name) for name in kept})
        for link, joined in _with_counts(JoinLink.objects.filter(study=admin.study).order_by("-pk"))
    ]


def count_open_places(study: Study) -> dict[JoinLink, int]:
    """How many more workers can join, by each link that is open."""
    links = _with_counts(JoinLink.objects.filter(study=study))
    return {link: link.most_people - joined for link, joined in links if _state(link, joined) == "open"}


def find_join_link(secret: str) -> JoinLink:
    """Find a link, open or not. Looking uses nothing up."""
    links = JoinLink.objects.filter(digest=digest(secret)).exclude(study__state__in=UNSEEN)
    if link := links.select_related("study").first():
        return link
    raise NotFound(f"This link does not work.\nCheck that it is whole. {RETURN_IT}")


def require_open(link: JoinLink) -> None:
    """Refuse unless the link takes another worker, and the study has work for them."""
    study = link.study
    why = {
        "revoked": "This link has been withdrawn.",
        "expired": "This link has expired.",
        "full": "This study has all the people that it needs.",
    }.get(_state(link, link.workers.count()))
    if not why and study.state in (Study.State.DRAFT, Study.State.PAUSED):
        why = "This study is not open just now. Try again later."
    elif not why and not _has_work(study):
        why = "This study has no work left."
    if why:
        raise LinkClosed(f"{why}\n{RETURN_IT}")


def require_new_id(study: Study, platform_id: str) -> None:
    if Worker.objects.filter(study=study, platform_id__iexact=platform_id).exists():
        raise Conflict(
            "Someone has already joined with this ID.\nIf it was you, open the link in the browser that you used "
            "then. If you cannot, write to the researcher, who can send you a link of your own."
        )


def read_platform_id(given: Iterable[str]) -> str:
    """The last of these that is an id, and not a placeholder such as {{%PROLIFIC_PID%}} that was left unfilled."""
    ids = [each for typed in given if _PLATFORM_ID.fullmatch(each := typed.strip()) and each.isprintable()]
    return ids[-1] if ids else ""


def join_study(link: JoinLink, platform_id: str, submission_id: str = "") -> Worker:
    """Record a worker's consent, and give them a new account with an annotator's seat.

    Anyone can type an id, so one that has joined is refused: it never leads to an account that exists.
    """
    if not (platform_id := read_platform_id([platform_id])):
        raise Invalid("Give your ID on the platform that sent you here, such as your Prolific ID, without spaces.")
    study = link.study
    with study_transaction(study):
        link.refresh_from_db(fields=["revoked_at", "expires_at", "most_people"])
        require_new_id(study, platform_id)
        require_open(link)
        user = User.objects.create(username=_draw_name(study), password=make_password(None), is_worker=True)
        member = Reviewer.objects.create(
            study=study, user=user, name=user.username, role=Role.ANNOTATOR, quota=link.quota
        )
        emit(study, member, EventKey.WORKER_JOINED)
        return Worker.objects.create(
            study=study,
            link=link,
            reviewer=member,
            platform_id=platform_id,
            submission_id=read_platform_id([submission_id]),
        )


def _own_link(admin: Reviewer, uid: UUID) -> JoinLink:
    require_role(admin, Role.ADMIN)
    if link := JoinLink.objects.filter(study=admin.study, uid=uid).first():
        return link
    raise NotFound("This study has no such join link.")


def _with_counts(links: QuerySet[JoinLink]) -> list[tuple[JoinLink, int]]:
    return [(link, link.joined) for link in links.select_related("by").annotate(joined=Count("workers"))]


def _state(link: JoinLink, joined: int) -> str:
    # As with any invitation, it is worth no more than its maker's standing.
    if link.revoked_at or not (link.by.active and link.by.is_admin):
        return "revoked"
    if link.expires_at <= timezone.now():
        return "expired"
    return "full" if joined >= link.most_people else "open"


def _has_work(study: Study) -> bool:
    lapsed = Assignment.objects.filter(study=study, state=Assignment.State.OPEN, expires_at__lte=timezone.now())
    return study.state == Study.State.OPEN and not is_decided(study) and (study.vacant_count > 0 or lapsed.exists())


def _draw_name(study: Study) -> str:
    """A name that says nothing of its worker, and that no account or imported reviewer has."""
    while True:
        name = f"Worker {_draw_letters(6)}"
        taken = User.objects.filter(username__iexact=name), Reviewer.objects.filter(study=study, name__iexact=name)
        if not any(each.exists() for each in taken):
            return name


def _draw_letters(count: int) -> str:
    """Letters and digits that are not mistaken for each other, and spell no word."""
    return "".join(secrets.choice("BCDFGHJKMNPQRTVWXZ234679") for _ in range(count))
