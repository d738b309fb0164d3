"""Uploading files: send them, read the preview, confirm it, and follow the import."""

from typing import Any
from uuid import UUID

from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.routing import as_admin, caller, described, read_body, route
from evaluations.editing.new_studies import require_may_create
from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.inputs.bodies import RemovedFiles
from evaluations.inputs.forms import read_form
from evaluations.models import Upload
from evaluations.schemes.validation import Strict
from evaluations.uploads import workflow
from evaluations.uploads.upload_views import UploadView, view_upload


class StudyFields(Strict):
    slug: str = ""
    finished: bool | None = None


def multipart(*fields: str, required: bool = True) -> dict[str, Any]:
    """For the schema: a form with `files`, and these text fields."""
    files = {"type": "array", "items": {"type": "string", "format": "binary"}}
    properties = {"files": files, **{name: {"type": "string"} for name in fields}}
    return {"multipart/form-data": {"type": "object", "properties": properties, "required": ["files"] * required}}


def sent_files(request: Request) -> list[UploadedFile]:
    """Read a request's files.

    Call it after checking the caller's role, so that nobody else's files are ever spooled.
    """
    request.parsers = [MultiPartParser()]
    try:
        return list(request.FILES.getlist("files"))
    except TooManyFilesSent:
        raise Invalid(limits.UPLOAD_TOO_MANY) from None


def _own(request: Request, upload: UUID, slug: str | None = None) -> Upload:
    study = as_admin(request, slug).study if slug else None
    return workflow.own_upload(caller(request), upload, study)


@described({202: UploadView}, multipart("encoding", "tool"))
def send_files(request: Request, slug: str) -> Response:
    """For admins: tables, documents, zips or another tool's files. Read the upload until it is `ready`.

    `tool` names the tool or version in them, which a closed study then takes too.
    """
    admin = as_admin(request, slug)
    files, form = sent_files(request), read_form(request, workflow.UploadFields)
    upload = workflow.receive(admin, files, form.encoding, form.tool)
    return Response(view_upload(upload), status=202)


@described({200: UploadView})
def get_upload(request: Request, slug: str, upload: UUID) -> Response:
    """Your upload: its progress, its preview, its problems or its summary."""
    return Response(view_upload(_own(request, upload, slug)))


@described({202: UploadView}, workflow.Choices)
def reread_upload(request: Request, slug: str, upload: UUID) -> Response:
    """Make the preview again with these choices, to see what they would add. Read the upload until it is `ready`."""
    found = _own(request, upload, slug)
    workflow.preview_again(found, read_body(request, workflow.Choices))
    return Response(view_upload(found), status=202)


@described({202: UploadView}, multipart("remove", required=False))
def change_upload_files(request: Request, slug: str, upload: UUID) -> Response:
    """Add files, each in place of any with its name. `remove` has the names of others to take out, one on a line."""
    found = _own(request, upload, slug)
    workflow.change_files(found, sent_files(request), read_form(request, RemovedFiles).remove)
    return Response(view_upload(found), status=202)


@described({202: UploadView}, workflow.Choices)
def import_upload(request: Request, slug: str, upload: UUID) -> Response:
    """Import all of the rows or none, as proposed or as corrected. Read the upload until it is `done` or `failed`."""
    found = _own(request, upload, slug)
    workflow.confirm(found, read_body(request, workflow.Choices))
    return Response(view_upload(found), status=202)


@described({204: None})
def cancel_upload(request: Request, slug: str, upload: UUID) -> Response:
    """Stop the import, and remove the files. Rows that were already imported stay."""
    workflow.cancel(_own(request, upload, slug))
    return Response(status=204)


@described({202: UploadView}, multipart("slug", "finished"))
def send_study(request: Request) -> Response:
    """For those who may create studies: a zipped study folder, which becomes a draft, or is closed if `finished`."""
    require_may_create(caller(request))
    files = sent_files(request)
    form = read_form(request, StudyFields)
    upload = workflow.receive_study(caller(request), files, form.slug, bool(form.finished))
    return Response(view_upload(upload), status=202)


@described({200: UploadView})
def get_study_upload(request: Request, upload: UUID) -> Response:
    """Once it is `done`, `study` is the new study's slug."""
    return Response(view_upload(_own(request, upload)))


@described({204: None})
def cancel_study_upload(request: Request, upload: UUID) -> Response:
    """Stop the import, and remove the zip."""
    workflow.cancel(_own(request, upload))
    return Response(status=204)


urlpatterns = [
    route("studies/<slug:slug>/uploads", "uploads", post=send_files),
    route(
        "studies/<slug:slug>/uploads/<uuid:upload>", "upload", get=get_upload, patch=reread_upload, delete=cancel_upload
    ),
    route("studies/<slug:slug>/uploads/<uuid:upload>/files", "upload-files", post=change_upload_files),
    route("studies/<slug:slug>/uploads/<uuid:upload>/import", "upload-import", post=import_upload),
    route("uploads", "study-uploads", post=send_study),
    route("uploads/<uuid:upload>", "study-upload", get=get_study_upload, delete=cancel_study_upload),
]
