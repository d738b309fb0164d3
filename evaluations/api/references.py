"""Reference sets, and the export of a whole study."""

from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.jobs import STARTED, job_started_response
from evaluations.api.pagination import Page, single_page
from evaluations.api.routing import as_admin, as_lead, described, read_body, route
from evaluations.api.schema import FILE
from evaluations.blinding.exposures import require_unblinded
from evaluations.errors import NotFound
from evaluations.exports import downloads
from evaluations.inputs.bodies import NewExport
from evaluations.references import sets
from evaluations.reports import versions
from evaluations.reports.versions import SetComparison

ZIP = {(200, "application/zip"): FILE}


@described({200: Page[sets.SetLine]})
def list_reference_sets(request: Request, slug: str) -> Response:
    """For leads: the sets, newest first. `counts` is null until you have opened the results."""
    return Response(single_page(downloads.list_sets_and_export(as_lead(request, slug)).sets))


@described(STARTED)
def freeze_reference_set(request: Request, slug: str) -> Response:
    """For admins: freeze the next set."""
    return job_started_response(request, slug, sets.ask_for_freeze(as_admin(request, slug)))


@described(ZIP)
def download_reference_set(request: Request, slug: str, number: int) -> StreamingHttpResponse:
    """For an unblinded admin: the same bytes every time. This is logged."""
    return sets.download_set(as_admin(request, slug), f"v{number}")


@described({200: SetComparison, 202: SetComparison})
def compare_reference_sets(request: Request, slug: str, old: int, new: int) -> Response:
    """For an unblinded admin: what changed, why, and what that does to each score. 202 while it is being computed."""
    found = versions.compare_sets(as_admin(request, slug), f"v{old}", f"v{new}")
    return Response(found, status=200 if found.result or found.error else 202)


@described({(200, "text/csv"): FILE})
def download_changes(request: Request, slug: str, old: int, new: int) -> StreamingHttpResponse:
    """For an unblinded admin: every item that differs between two sets."""
    return versions.download_changes(as_admin(request, slug), f"v{old}", f"v{new}")


@described({200: downloads.ExportLine})
def get_export(request: Request, slug: str) -> Response:
    """For an unblinded admin: when the latest export was made, and whether the study has changed since."""
    admin = as_admin(request, slug)
    require_unblinded(admin)
    if export := downloads.list_sets_and_export(admin).export:
        return Response(export)
    raise NotFound("This study has not been exported yet.")


@described(STARTED, NewExport)
def export_study(request: Request, slug: str) -> Response:
    """For an unblinded admin: export the whole study."""
    return job_started_response(
        request, slug, downloads.ask_for_export(as_admin(request, slug), read_body(request, NewExport).format)
    )


@described(ZIP)
def download_export(request: Request, slug: str) -> StreamingHttpResponse:
    """For an unblinded admin: the latest export. This is logged."""
    return downloads.download_export(as_admin(request, slug))


PAIR = "studies/<slug:slug>/references/v<int:old>/compare/v<int:new>"
urlpatterns = [
    route("studies/<slug:slug>/references", "references", get=list_reference_sets, post=freeze_reference_set),
    route("studies/<slug:slug>/references/v<int:number>.zip", "reference", get=download_reference_set),
    route(PAIR, "references-compare", get=compare_reference_sets),
    route(f"{PAIR}.csv", "references-changes", get=download_changes),
    route("studies/<slug:slug>/export", "export", get=get_export, post=export_study),
    route("studies/<slug:slug>/export.zip", "export-download", get=download_export),
]
