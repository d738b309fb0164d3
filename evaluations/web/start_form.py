"""The fields that a start adds to its upload's preview."""

from typing import Any

from django.http import HttpRequest
from pydantic import BaseModel, Field

from evaluations.importers.mapping.start import UNWORDED, QuestionEdit, Start
from evaluations.importers.preview import Outlook
from evaluations.inputs.forms import read_form
from evaluations.models import Upload
from evaluations.schemes.questions import fold, read_scheme
from evaluations.schemes.validation import validated
from evaluations.uploads.survey import Survey


class StartForm(BaseModel):
    """The dicts are by a proposed question's key."""

    title: str
    statements: list[str]
    baseline: str
    max_drop: str | None = None
    more_reviewers: int | None = None
    prompt: dict[str, str] = Field(alias="prompt-*")
    min: dict[str, str] = Field(alias="min-*")
    max: dict[str, str] = Field(alias="max-*")
    better: dict[str, str] = Field(alias="better-*")


def draw_start(start: Start, outlook: Outlook) -> dict[str, Any]:
    proposed = [read_scheme(each) for each in outlook.new_questions]
    return {
        "start": start,
        "proposed": [(start.edited(each), start.is_unworded(each)) for each in proposed],
        "statements": "\n".join(start.statements),
        "tools": dict(sorted(outlook.tools.items())),
        "shows_text": bool(outlook.first_case),
    }


def read_start(request: HttpRequest, upload: Upload, start: Start) -> Start:
    """The start as its form gives it. Of a question only what was changed is kept, so the rest follows the files."""
    form, found, edits = read_form(request, StartForm), Survey.load(upload.survey), dict(start.edits)
    proposed = [read_scheme(each) for each in found.outlook.new_questions] if found else []
    for scheme in proposed:
        typed = {name: getattr(form, name).get(scheme.key, "").strip() or None for name in QuestionEdit.model_fields}
        shown, edit = start.edited(scheme), validated(QuestionEdit, typed)
        changed = {
            name: value
            for name, value in edit.model_dump(exclude_none=True).items()
            if value != getattr(shown, name, None) or value == UNWORDED
        }
        if changed:
            edits[scheme.key] = edits.get(scheme.key, QuestionEdit()).model_copy(update=changed)
    said = form.model_dump(include={"title", "baseline", "max_drop", "more_reviewers"}, exclude_none=True)
    statements = list({fold(each): each for each in form.statements}.values())
    start = validated(Start, start.model_dump() | said | {"edits": edits, "statements": statements})
    for scheme in proposed:
        # A range that cannot be is refused now.
        start.edited(scheme)
    return start
