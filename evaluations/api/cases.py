"""A study's cases, for leads."""

from uuid import UUID

from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from evaluations.access.scope import led_case, membership
from evaluations.api.routing import caller, described, read_query, route
from evaluations.blinding import cases
from evaluations.models import Role


class CaseList(BaseModel):
    count: int
    next: str | None
    results: list[cases.CaseLine]


@described(
    {200: CaseList},
    query=[OpenApiParameter("words"), OpenApiParameter("excluded", bool), OpenApiParameter("after", UUID)],
)
def list_cases(request: Request, slug: str) -> Response:
    """Cases with their status counts, which opens the results. `identity` is null until you unblind."""
    page = cases.list_cases(membership(caller(request), slug, Role.LEAD), read_query(request, cases.CaseFilters))
    more = replace_query_param(request.build_absolute_uri(), "after", page.lines[-1].id) if page.more else None
    return Response(CaseList(count=page.count, next=more, results=page.lines))


@described({200: cases.OpenedCase})
def get_case(request: Request, case: UUID) -> Response:
    """A case with its outputs and its items' statuses. It shows no answers, so you can still review it blind."""
    return Response(cases.open_case(*led_case(caller(request), case)))


urlpatterns = [
    route("studies/<slug:slug>/cases", "cases", get=list_cases),
    route("cases/<uuid:case>", "case", get=get_case),
]
