"""A study's cases, for leads."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import find_case_to_read
from evaluations.api.pagination import Page, cursor_page
from evaluations.api.routing import as_lead, caller, described, read_query, route
from evaluations.blinding import cases


@described({200: Page[cases.CaseLine]}, query=[cases.CaseFilters])
def list_cases(request: Request, slug: str) -> Response:
    """Cases with their status counts, which opens the results. `identity` is null until you unblind."""
    page = cases.list_cases(as_lead(request, slug), read_query(request, cases.CaseFilters))
    return Response(cursor_page(request, page.lines, page.lines[-1].id if page.more else None, page.count))


@described({200: cases.OpenedCase})
def get_case(request: Request, case: UUID) -> Response:
    """A case with its outputs and its items' statuses. It shows no answers, so you can still review it blind."""
    return Response(cases.open_case(*find_case_to_read(caller(request), case)))


urlpatterns = [
    route("studies/<slug:slug>/cases", "cases", get=list_cases),
    route("cases/<uuid:case>", "case", get=get_case),
]
