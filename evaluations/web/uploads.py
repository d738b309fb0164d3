"""Uploading files: their preview, its corrections, and the import's progress."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST
from pydantic import BaseModel

from evaluations.blinding.acceptance import opens_when_accepted
from evaluations.editing.new_studies import require_may_create
from evaluations.editing.readiness import readiness
from evaluations.formats import limits
from evaluations.importers.mapping.start import Kind
from evaluations.inputs.bodies import Encoding, RemovedFiles
from evaluations.inputs.forms import read_form
from evaluations.inputs.refusal_words import say_refusal
from evaluations.models import Reviewer, Role, Study, Upload
from evaluations.uploads import starts, workflow
from evaluations.uploads.upload_views import view_upload
from evaluations.web.forms import form_page
from evaluations.web.guards import signed_in, study_page, visitor
from evaluations.web.own_progress import own_progress
from evaluations.web.refusals import Attempt, flash_refusal
from evaluations.web.start_form import draw_start, read_start
from evaluations.web.upload_form import Corrections, draw_preview, read_choices


class StudyFields(BaseModel):
    slug: str
    finished: bool = False


class StartFields(BaseModel):
    kind: Kind


@signed_in
@require_POST
def send_start(request: HttpRequest) -> HttpResponse:
    require_may_create(visitor(request))
    with flash_refusal(request):
        kind = read_form(request, StartFields).kind
        sent = workflow.receive_start(visitor(request), kind, request.FILES.getlist("files"))
        assert sent.study
        return redirect("setup-upload", sent.study.slug, sent.uid)
    return redirect("home")


@study_page(Role.ADMIN)
@require_POST
def send(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        sent = workflow.receive(
            admin, request.FILES.getlist("files"), tool=read_form(request, workflow.UploadFields).tool
        )
        return redirect("setup-upload", admin.study.slug, sent.uid)
    return redirect("setup", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def change_files(request: HttpRequest, admin: Reviewer, upload: UUID) -> HttpResponse:
    found = workflow.own_upload(visitor(request), upload, admin.study)
    with flash_refusal(request):
        workflow.change_files(found, request.FILES.getlist("files"), read_form(request, RemovedFiles).remove)
    return redirect("setup-upload", admin.study.slug, upload)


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
    return _page(request, found, reverse("setup", args=[admin.study.slug]), admin)


@signed_in
@form_page
def study_upload_page(request: HttpRequest, upload: UUID) -> HttpResponse:
    return _page(request, workflow.own_upload(visitor(request), upload, None), reverse("new"))


def _page(request: HttpRequest, upload: Upload, back: str, admin: Reviewer | None = None) -> HttpResponse:
    """Draw an upload's page, or act on its buttons. A POST with no action stores the corrections and checks them."""
    form, attempt = read_form(request, Corrections), Attempt(request)
    start = workflow.current_start(upload)
    if form.action == "cancel":
        if workflow.cancel(upload):
            messages.success(request, "The upload is cancelled, and its files are removed.")
            return redirect("home" if start and admin and starts.drop_if_unused(admin.study) else back)
        return redirect(request.path)
    if request.method == "POST" and upload.study:
        with attempt:
            choices, afresh = read_choices(upload, form)
            if start and form.title is not None:
                choices = choices.model_copy(update={"start": (start := read_start(request, upload, start))})
            if form.action == "encoding":
                workflow.preview_again(upload, workflow.Choices(encoding=read_form(request, Encoding).encoding))
            elif form.action == "import" and not afresh:
                workflow.confirm(upload, choices)
            else:
                workflow.preview_again(upload, choices, afresh)
            return redirect(request.path)
    view = view_upload(upload)
    upload = Upload.objects.filter(pk=upload.pk).first() or upload
    context = {
        "upload": view,
        "problems": say_refusal(attempt.refusal).splitlines() if attempt.refusal else view.problems,
        "choices": workflow.Choices.model_validate(upload.choices),
        "limits": limits,
        "back": back,
        **(_find_next_steps(admin) if admin and view.state == "done" else {}),
        **(draw_preview(upload, view.preview) if view.preview else {}),
        **(draw_start(start, view.preview.outlook) if start and view.preview else {}),
    }
    response = attempt.render("setup/upload.html", context)
    # While a check runs, only its result is drawn again, so that no menu closes under the pointer.
    if (drawn := request.GET.get("drawn")) and drawn != context.get("fields_digest"):
        response.headers["HX-Retarget"] = response.headers["HX-Reselect"] = "#upload"
    return response


def _find_next_steps(admin: Reviewer) -> dict[str, Any]:
    study = admin.study
    # The import may have ended since the request began.
    study.refresh_from_db()
    awaits_masking = opens_when_accepted(study)
    return {
        "can_review": own_progress(admin).can_review,
        "is_open": study.state == Study.State.OPEN,
        "awaits_masking": awaits_masking,
        "missing": readiness(study).missing if study.state == Study.State.DRAFT and not awaits_masking else (),
    }


urlpatterns = [
    path("new/start", send_start, name="new-start"),
    path("new/uploads/", send_study, name="new-send"),
    path("new/uploads/<uuid:upload>", study_upload_page, name="new-upload"),
    path("s/<slug:slug>/setup/uploads/", send, name="setup-send"),
    path("s/<slug:slug>/setup/uploads/<uuid:upload>", upload_page, name="setup-upload"),
    path("s/<slug:slug>/setup/uploads/<uuid:upload>/files", change_files, name="setup-upload-files"),
]
