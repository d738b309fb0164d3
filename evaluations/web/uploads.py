"""Uploading files: their preview, its corrections, and the import's progress."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST
from pydantic import BaseModel

from evaluations.formats import limits
from evaluations.inputs.bodies import Encoding, RemovedFiles
from evaluations.inputs.forms import read_form
from evaluations.inputs.refusal_words import say_refusal
from evaluations.models import Reviewer, Role, Upload
from evaluations.uploads import workflow
from evaluations.uploads.upload_views import view_upload
from evaluations.web.forms import form_page
from evaluations.web.guards import signed_in, study_page, visitor
from evaluations.web.own_progress import own_progress
from evaluations.web.refusals import Attempt, flash_refusal
from evaluations.web.upload_form import Corrections, draw_preview, read_choices


class StudyFields(BaseModel):
    slug: str
    finished: bool = False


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
    if form.action == "cancel":
        if workflow.cancel(upload):
            messages.success(request, "The upload is cancelled, and its files are removed.")
            return redirect(back)
        return redirect(request.path)
    if request.method == "POST" and upload.study:
        with attempt:
            choices, afresh = read_choices(upload, form)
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
        "can_review": admin and view.state == "done" and own_progress(admin).can_review,
        **(draw_preview(upload, view.preview) if view.preview else {}),
    }
    response = attempt.render("setup/upload.html", context)
    # While a check runs, only its result is drawn again, so that no menu closes under the pointer.
    if (drawn := request.GET.get("drawn")) and drawn != context.get("fields_digest"):
        response.headers["HX-Retarget"] = response.headers["HX-Reselect"] = "#upload"
    return response


urlpatterns = [
    path("new/uploads/", send_study, name="new-send"),
    path("new/uploads/<uuid:upload>", study_upload_page, name="new-upload"),
    path("s/<slug:slug>/setup/uploads/", send, name="setup-send"),
    path("s/<slug:slug>/setup/uploads/<uuid:upload>", upload_page, name="setup-upload"),
    path("s/<slug:slug>/setup/uploads/<uuid:upload>/files", change_files, name="setup-upload-files"),
]
