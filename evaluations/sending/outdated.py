"""The page that refuses a save from an outdated form, says what changed, and holds the input."""

import re
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.text import capfirst

from evaluations.models import Event, Reviewer
from evaluations.sending.edits import Edit
from evaluations.sending.sends import CSRF_FIELD, FORM_ID
from evaluations.sending.stamps import FIELD, Stamp, as_typed
from evaluations.studies.events import EventKey
from evaluations.web.forms import return_address
from evaluations.web.guards import study_page


@dataclass(frozen=True)
class Change:
    """A value that differs from the one that was seen. With no name, it is a line of the log that is new."""

    name: str
    value: Any
    event: Event | None

    @property
    def story(self) -> str:
        if self.event is None:
            return "changed since you read it"
        who = self.event.actor.name if self.event.actor else "the operator"
        what = "changed" if self.name else EventKey(self.event.action).phrase
        return f"{what} by {who} on {self.event.at:%Y-%m-%d at %H:%M} UTC"


def outdated_page(request: Any, edit: Edit, changes: list[Change], seen: Stamp) -> Any:
    typed, slug = request.POST, request.resolver_match.kwargs["slug"]
    on_own_page = request.resolver_match.url_name in edit.shown_on
    again = {each.name: edit.asks_again[each.name] for each in changes if each.name in edit.asks_again and each.value}
    rows = [_row(edit, change, typed, seen) for change in changes if change.name not in again]
    dropped = {CSRF_FIELD, FORM_ID, *(row["name"] for row in rows if row["choice"])}
    dropped |= {name for name, _ in again.values()}
    kept = [
        (name, value)
        for name, values in typed.lists()
        for value in values
        if name not in dropped and not name.startswith(FIELD)
    ]
    if edit.reopen or not on_own_page:
        back = return_address(request, reverse(edit.reopen or edit.shown_on[0], args=[slug]))
    else:
        back = request.get_full_path()
    context = {
        "subject": edit.subject,
        "person": "" if edit.shown_on else typed.get("name", ""),
        "rows": rows,
        "asked_again": [(again[each.name][1], each) for each in changes if each.name in again],
        "on_own_page": on_own_page,
        "kept": kept,
        "typed": [(_label(edit, name), _words(edit, name, value)) for name, value in kept if _was_typed(name, value)],
        "back": back,
    }

    @study_page(edit.role)
    def page(request: HttpRequest, _: Reviewer) -> HttpResponse:
        return render(request, "outdated.html", context, status=409)

    request.input_handed_on = True
    return page(request, slug=slug)


def _row(edit: Edit, change: Change, typed: Any, seen: Stamp) -> dict[str, Any]:
    """Describe one changed value for the page.

    Where the form has a field for it, they choose. A field that they left alone starts at the newer value.
    """
    name, is_tick = change.name, isinstance(change.value, bool)
    mine = name in typed if is_tick else typed.get(name, "")
    return {
        "name": name,
        "label": _label(edit, name),
        "story": capfirst(change.story),
        "choice": "tick" if is_tick else "radio" if name in typed else "",
        "stored": as_typed(change.value),
        "stored_words": _words(edit, name, change.value),
        "mine": mine,
        "mine_words": _words(edit, name, mine),
        "untouched": seen.saw(name, mine),
    }


def _label(edit: Edit, name: str) -> str:
    if name in edit.fields:
        return str(edit.fields[name].label or capfirst(name))
    # What follows a colon is a user's own word, such as a tool's name.
    kind, *about = re.sub(r"^form-\d+-", "example ", name).split(":")
    return edit.labels.get(name) or ": ".join([capfirst(kind.replace("_", " ")), *about])


def _words(edit: Edit, name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "Ticked" if value else "Not ticked"
    choices = dict(getattr(edit.fields.get(name), "choices", ()))
    return choices.get(as_typed(value), as_typed(value))


def _was_typed(name: str, value: str) -> bool:
    """Whether a person typed this field, as against a page putting it there for its own use."""
    return bool(value.strip()) and name not in ("next", "token") and not name.endswith("_FORMS")
