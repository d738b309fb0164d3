"""For leads: mappings from one label scheme to another."""

from uuid import UUID

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.pagination import Page, single_page
from evaluations.api.routing import as_lead, described, read_body, read_query, route
from evaluations.audits import mapping_views, mappings
from evaluations.inputs.bodies import ExampleVerdict
from evaluations.schemes.validation import Text


class QuestionPair(BaseModel):
    source: Text
    target: Text


@described({200: Page[mapping_views.MappingLine]})
def list_mappings(request: Request, slug: str) -> Response:
    """Drafts and approved mappings, the newest first."""
    return Response(single_page(mapping_views.list_mappings(as_lead(request, slug))))


@described({200: mapping_views.Blank}, query=[QuestionPair])
def get_blank_mapping(request: Request, slug: str) -> Response:
    """The labels that a mapping between two questions has to decide on."""
    lead, pair = as_lead(request, slug), read_query(request, QuestionPair)
    return Response(mapping_views.blank_mapping(lead, pair.source, pair.target))


@described({201: mapping_views.OpenedMapping}, mappings.Draft)
def write_mapping(request: Request, slug: str) -> Response:
    """Store a draft. It changes no label until its examples are reviewed and it is approved."""
    lead = as_lead(request, slug)
    mapping = mappings.write_mapping(lead, read_body(request, mappings.Draft))
    return Response(mapping_views.open_mapping(lead, mapping.uid), status=201)


@described({200: mapping_views.OpenedMapping})
def get_mapping(request: Request, slug: str, mapping: UUID) -> Response:
    """Each source label with its counterpart, or with none."""
    return Response(mapping_views.open_mapping(as_lead(request, slug), mapping))


@described({204: None})
def discard_mapping(request: Request, slug: str, mapping: UUID) -> Response:
    """Only a draft can be discarded."""
    mappings.discard_mapping(as_lead(request, slug), mapping)
    return Response(status=204)


@described({200: mapping_views.MappingExample})
def get_mapping_example(request: Request, slug: str, mapping: UUID, number: int) -> Response:
    """An example, numbered from 1. It shows a label, which ends the caller's blind work in that case's family."""
    return Response(mapping_views.open_example(as_lead(request, slug), mapping, number))


@described({204: None}, ExampleVerdict)
def review_mapping_example(request: Request, slug: str, mapping: UUID, number: int) -> Response:
    """Say whether the mapped label is right for an example that the caller has read."""
    mappings.review_example(as_lead(request, slug), mapping, number, read_body(request, ExampleVerdict).holds)
    return Response(status=204)


@described({200: mapping_views.OpenedMapping})
def approve_mapping(request: Request, slug: str, mapping: UUID) -> Response:
    """Add the mapped labels to the imported reference. Every example must hold. It cannot be undone."""
    lead = as_lead(request, slug)
    mappings.approve_mapping(lead, mapping)
    return Response(mapping_views.open_mapping(lead, mapping))


ONE = "studies/<slug:slug>/mappings/<uuid:mapping>"
urlpatterns = [
    route("studies/<slug:slug>/mappings", "mappings", get=list_mappings, post=write_mapping),
    route("studies/<slug:slug>/mappings/blank", "mapping-blank", get=get_blank_mapping),
    route(ONE, "mapping", get=get_mapping, delete=discard_mapping),
    route(f"{ONE}/examples/<int:number>", "mapping-example", get=get_mapping_example, put=review_mapping_example),
    route(f"{ONE}/approve", "mapping-approve", post=approve_mapping),
]
