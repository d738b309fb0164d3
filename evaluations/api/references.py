"""Reference sets, and the export of a whole study."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.routing import caller, described, read_body, route
from evaluations.formats.writers import Format
from evaluations.models import Role
from evaluations.references import shelf
from evaluations.schemes.validation import Strict

ZIP = {(200, "application/zip"): OpenApiTypes.BINARY}


@described({200: shelf.Shelf})
def list_reference_sets(request: Request, slug: str) -> Response:
    """The sets and the export, with the state of the jobs that make them."""
    return Response(shelf.shelf(membership(caller(request), slug, Role.LEAD)))


@described({202: shelf.Shelf})
def freeze_reference_set(request: Request, slug: str) -> Response:
    """Start freezing the next set. Read the list until `freezing.finished`."""
    admin = membership(caller(request), slug, Role.ADMIN)
    shelf.ask_for_freeze(admin)
    return Response(shelf.shelf(admin), status=202)


@described(ZIP)
def download_reference_set(request: Request, slug: str, number: int) -> StreamingHttpResponse:
    """The same bytes every time. It needs unblinding, and is logged."""
    return shelf.download_set(membership(caller(request), slug, Role.ADMIN), f"v{number}")


class ExportBody(Strict):
    format: Format = Format.JSONL


@described({202: shelf.Shelf}, ExportBody)
def export_study(request: Request, slug: str) -> Response:
    """Start exporting the whole study, which needs unblinding. Read the list of sets until `exporting.finished`."""
    admin = membership(caller(request), slug, Role.ADMIN)
    shelf.ask_for_export(admin, read_body(request, ExportBody).format)
    return Response(shelf.shelf(admin), status=202)


@described(ZIP)
def download_export(request: Request, slug: str) -> StreamingHttpResponse:
    """The latest export. It needs unblinding, and is logged."""
    return shelf.download_export(membership(caller(request), slug, Role.ADMIN))


urlpatterns = [
    route("studies/<slug:slug>/references", "references", get=list_reference_sets, post=freeze_reference_set),
    route("studies/<slug:slug>/references/v<int:number>", "reference", get=download_reference_set),
    route("studies/<slug:slug>/export", "export", get=download_export, post=export_study),
]
