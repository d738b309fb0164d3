"""Uploading files: their preview, its corrections, and the import's progress."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field

from evaluations.importers.arrangement import Arrangement, roles
from evaluations.importers.proposal import propose_arrangement
from evaluations.importers.sources import TABLES
from evaluations.importers.survey import Survey
from evaluations.inputs.bodies import Encoding
from evaluations.inputs.forms import read_form
from evaluations.models import Case, Reviewer, Role, Upload
from evaluations.schemes.validation import refusing
from evaluations.uploads import workflow
from evaluations.uploads.upload_views import Preview, TableView, view_upload
from evaluations.web.forms import form_page
from evaluations.web.guards import signed_in, study_page, visitor
from evaluations.web.refusals import Attempt, flash_refusal

ROWS = {
    "cases": "A case",
    "outputs": "One tool's output for a case",
    "labels": "A reviewer's answer",
    "predictions": "A model's prediction",
    "passages": "A passage found by search",
    "probes": "A probe for a scorer",
}
WORDS = {
    "case": "Case id",
    "document": "Document text",
    "file": "Document's file name",
    "reference": "Reference answer",
    "family": "Family (related cases)",
    "deal_order": "Family's place in the review order",
    "split": "Split (such as train or test)",
    "kind": "Kind (ordinary, edge…)",
    "exercise": "Practice or check case",
    "run": "Run, if a tool ran several times",
    "context": "What the tool retrieved",
    "seconds": "Time in seconds",
    "error": "Error, if the run failed",
    "tool": "Tool's name",
    "reviewer": "Reviewer's name",
    "model": "Model's name",
    "question": "Question's key",
    "each_tool": "Outputs of the tool in the header",
    "each_reviewer": "Answers of the reviewer in the header",
    "each_question": "Answers to the question in the header",
    "each_model": "Predictions of the model in the header",
}
ORIGINS = {"human": "People", "model": "A model", "rule": "A rule or a script"}


class StudyFields(BaseModel):
    slug: str
    finished: bool = False


class Corrections(BaseModel):
    """The preview's form. The dicts are by a table's place."""

    action: str
    origin: str | None = None
    finished: bool | None = None
    kinds: dict[str, str] = Field(alias="table-*")
    shown: dict[str, str] = Field(alias="shown-*")
    roles: dict[str, list[str]] = Field(alias="role-*")
    question: dict[str, str] = Field(alias="question-*")
    reviewer: dict[str, str] = Field(alias="reviewer-*")
    tool: dict[str, str] = Field(alias="tool-*")
    model: dict[str, str] = Field(alias="model-*")


@study_page(Role.ADMIN)
@require_POST
def send(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        sent = workflow.receive(admin, request.FILES.getlist("files"))
        return redirect("setup-upload", admin.study.slug, sent.uid)
    return redirect("setup", admin.study.slug)


@signed_in
@require_POST
def send_study(request: HttpRequest) -> HttpResponse:
    with flash_refusal(request):
        form = read_form(request, StudyFields)
        sent = workflow.receive_study(visitor(request), request.FILES.getlist("files"), form.slug, form.finished)
        return redirect("new-upload", sent.uid)
    return redirect("new")


@study_page(Role.ADMIN)
@form_page
def upload_page(request: HttpRequest, admin: Reviewer, upload: UUID) -> HttpResponse:
    found = workflow.own_upload(visitor(request), upload, admin.study)
    return _page(request, found, reverse("setup", args=[admin.study.slug]))


@signed_in
@form_page
def study_upload_page(request: HttpRequest, upload: UUID) -> HttpResponse:
    return _page(request, workflow.own_upload(visitor(request), upload, None), reverse("new"))


def _page(request: HttpRequest, upload: Upload, back: str) -> HttpResponse:
    """Draw an upload's page, or act on its buttons.

    A POST with no action only draws the preview again, as corrected.
    """
    form, tables, attempt = read_form(request, Corrections), None, Attempt(request)
    if form.action == "cancel":
        if workflow.cancel(upload):
            messages.success(request, "The upload is cancelled, and its files are removed.")
            return redirect(back)
        return redirect(request.path)
    if request.method == "POST" and upload.study:
        with attempt:
            if form.action == "encoding":
                workflow.preview_again(upload, read_form(request, Encoding).encoding)
                return redirect(request.path)
            with refusing():
                tables = _corrected(upload, form)
                asked = form.model_dump(include={"origin", "finished"}, exclude_none=True)
                choices = workflow.Choices.model_validate({"tables": tables, **asked})
            if form.action == "import":
                workflow.confirm(upload, choices)
                return redirect(request.path)
        if attempt.refusal:
            upload.refresh_from_db()
    view = view_upload(upload, tables)
    context = {
        "upload": view,
        "tables": [
            (table, _role_words(table.arrangement.table), _tool_names(table))
            for table in (view.preview.tables if view.preview else ())
        ],
        "problems": str(attempt.refusal).splitlines() if attempt.refusal else view.problems,
        "lacks_cases": view.preview and _lacks_cases(upload, view.preview),
        "questions": workflow.study_schemes(upload),
        "kinds": {kind: ROWS[kind] for kind in TABLES},
        "origins": ORIGINS,
        "origin": form.origin or upload.choices.get("origin"),
        "finished": upload.choices.get("finished") if form.finished is None else form.finished,
        "encoding": upload.choices.get("encoding") or "",
        "back": back,
    }
    return attempt.render("setup/upload.html", context)


def _corrected(upload: Upload, form: Corrections) -> list[Arrangement]:
    """Read the arrangements from the preview's form.

    When a table is said to be of another kind, its columns are proposed afresh.
    """
    tables = []
    for number, profile in enumerate(Survey.model_validate(upload.survey).tables if upload.survey else ()):
        place = str(number)
        kind = form.kinds.get(place, "")
        if kind != form.shown.get(place) and kind in TABLES:
            tables.append(propose_arrangement(profile, workflow.study_schemes(upload), kind))
            continue
        columns = dict(zip(profile.order, form.roles.get(place, ()), strict=False))
        fixed = {name: getattr(form, name).get(place) for name in ("question", "reviewer", "tool", "model")}
        given = {name: value for name, value in fixed.items() if value}
        tables.append(Arrangement.model_validate({"table": kind, "columns": columns, "fixed": given}))
    return tables


def _lacks_cases(upload: Upload, preview: Preview) -> bool:
    brings = preview.documents or preview.recognised or any(each.arrangement.has_content for each in preview.tables)
    return not brings and not Case.objects.filter(study=upload.study).exists()


def _tool_names(table: TableView) -> list[str]:
    return [column.header for column in table.columns if column.role == "each_tool"]


def _role_words(table: str) -> dict[str, str]:
    words = WORDS | {"text": "Document text" if table == "cases" else "Output"}
    return {"": "Keep, hidden from reviewers"} | {
        role: words.get(role, role.replace("_", " ").capitalize()) for role in roles(table)
    }


urlpatterns = [
    path("new/uploads/", send_study, name="new-send"),
    path("new/uploads/<uuid:upload>", study_upload_page, name="new-upload"),
    path("s/<slug:slug>/setup/uploads/", send, name="setup-send"),
    path("s/<slug:slug>/setup/uploads/<uuid:upload>", upload_page, name="setup-upload"),
]
