"""Refuses a save that was prepared before the stored values changed, and says what changed."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.utils.http import parse_etags

from evaluations.access.scope import membership
from evaluations.errors import Invalid, Problem, Refusal
from evaluations.models import Event, Reviewer
from evaluations.process_locks import process_lock
from evaluations.sending.edits import EDITS, Edit, Parts
from evaluations.sending.outdated import Change, outdated_page
from evaluations.sending.senders import find_sender, is_for_api, refuse
from evaluations.sending.stamps import FIELD, Stamp, as_typed, make_stamp

READING = ("GET", "HEAD")
# For how many seconds a read stands in for `If-Match`.
READ_HOLDS = 24 * 60 * 60


class Outdated(Invalid):
    """What `If-Match` stands for has changed."""

    status = 412


@dataclass(frozen=True)
class StoredValues:
    """The values that one `Edit` is about, as a member may see them."""

    edit: Edit
    member: Reviewer
    parts: Parts

    def values(self) -> dict[str, Any]:
        return self.edit.read(self.member, self.parts) if self.edit.read else {}

    def events(self) -> Any:
        about = {f"detail__{key}": value for key, value in self.edit.about(self.member, self.parts).items()}
        return Event.objects.filter(study=self.member.study, action__in=self.edit.actions, **about).order_by("pk")

    def stamp(self) -> str:
        return make_stamp(self.values(), self.events().count())

    @property
    def _read_key(self) -> str:
        return f"read:{self.member.pk}:{self.edit.name}"

    def note_read(self) -> None:
        if self.edit.replaces:
            cache.set(self._read_key, self.events().values_list("pk", flat=True).last() or 0, READ_HOLDS)

    def unread_change(self) -> Event | None:
        """The last change that someone else has made since this member's last read, if a `PUT` would undo it."""
        if self.edit.replaces is None or (last_read := cache.get(self._read_key)) is None:
            return None
        about = {f"detail__{key}": value for key, value in self.edit.replaces(self.member, self.parts).items()}
        event: Event | None = self.events().filter(pk__gt=last_read, **about).exclude(actor=self.member).last()
        return event

    def changes(self, seen: Stamp) -> list[Change]:
        since = list(self.events().select_related("actor")[seen.logged :])[::-1]
        if self.edit.read is None:
            return [Change("", None, event) for event in since[:1]]
        values = self.values()
        return [
            Change(name, values.get(name), next((e for e in since if name in e.detail.get("settings", [name])), None))
            for name in seen.changed(values)
        ]


class StaleMiddleware:
    """Stamps the pages that show stored values, and checks the saves.

    It leaves in `request.stamps` what the page's forms are to carry, by the name of the `Edit`.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        request.stamps, request.saving = {}, None
        with ExitStack() as request.held:
            response = self.get_response(request)
            if response.status_code >= 400:
                return response
            if request.saving and (stored := _find(request, request.saving)):
                with suppress(Refusal):
                    request.stamps[stored.edit.name] = request.own_stamps[stored.edit.name] = stored.stamp()
        if is_for_api(request):
            for stamp in request.stamps.values():
                response["ETag"] = f'"{stamp}"'
        return response

    def process_view(self, request: Any, *_: Any) -> HttpResponse | None:
        """Stamp a read, or check a save. Whoever may not read the values is left for the view to refuse."""
        route = request.resolver_match.url_name
        if request.method in READING:
            # Before the view reads them, so that a stamp is never newer than its page.
            for edit in (each for each in EDITS if route in each.shown_on):
                with suppress(Refusal):
                    if stored := _find(request, edit):
                        request.stamps[edit.name] = stored.stamp()
                        stored.note_read()
            return None
        for edit in (each for each in EDITS if route in each.saved_by):
            with suppress(Refusal):
                return _check(request, edit)
            return None
        if is_for_api(request) and _if_match(request) is not None:
            return refuse(request, Invalid(Problem("this route has no ETag to match", field="If-Match")))
        return None


def _find(request: Any, edit: Edit) -> StoredValues | None:
    if (user := find_sender(request)) is None:
        return None
    parts = request.resolver_match.kwargs
    try:
        member = membership(user, parts["slug"], edit.role)
    except Refusal:
        return None
    fields = {} if is_for_api(request) else request.GET.dict() | request.POST.dict()
    return StoredValues(edit, member, {name: value.replace("\0", "") for name, value in fields.items()} | parts)


def _check(request: Any, edit: Edit) -> HttpResponse | None:
    if (stored := _find(request, edit)) is None or (edit.button and edit.button not in request.POST):
        return None
    # Held until the view has saved. It is not `study_transaction`, so no reviewer waits for it.
    request.held.enter_context(process_lock(f"edit {stored.member.study_id}", wait=True))
    stored.member.study.refresh_from_db()
    request.saving = edit
    return _check_header(request, stored) if is_for_api(request) else _check_form(request, stored)


def _check_header(request: Any, stored: StoredValues) -> HttpResponse | None:
    if request.method == "PUT" and "If-Match" not in request.headers and (event := stored.unread_change()):
        cause = f"{Change('', None, event).story}, after you read it. Read it again, or send If-Match: *"
        return refuse(request, Outdated(Problem(cause)))
    if (tags := _if_match(request)) is None:
        return None
    if not tags:
        return refuse(request, Invalid(Problem("give the ETag as you got it, in its quotes", field="If-Match")))
    found = [stored.changes(Stamp(tag)) for tag in tags]
    if not all(found):
        return None
    return refuse(request, Outdated(Problem(each.story, field=each.name) for each in found[0]))


def _if_match(request: HttpRequest) -> list[str] | None:
    """The tags in `If-Match`. A tag is taken also as weak, which is what compressing a reply makes of it."""
    header = request.headers.get("If-Match", "*").strip()
    return None if header == "*" else [tag.removeprefix("W/").strip('"') for tag in parse_etags(header)]


def _check_form(request: Any, stored: StoredValues) -> HttpResponse | None:
    edit, typed = stored.edit, request.POST
    if FIELD + edit.name not in typed:
        return None
    # A form that is sent again after Back is not outdated by its own earlier save.
    stamp = request.own_stamps.get(edit.name, typed[FIELD + edit.name])
    seen = Stamp(stamp)
    changes = [
        change
        for change in stored.changes(seen)
        if (as_typed(typed[change.name]) != as_typed(change.value) if change.name in typed else not edit.partial)
    ]
    if edit.shown_on or changes:
        # A form that the view refuses and draws again is as old as it was.
        request.stamps[edit.name] = stored.stamp() if changes else stamp
    return outdated_page(request, edit, changes, seen) if changes else None
