"""Scorers, their sample and their probes. The audit's figures are in the report, under `scorers`."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from pydantic import BaseModel, RootModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.jobs import JobStatus
from evaluations.api.routing import caller, described, read_body, read_query, route
from evaluations.errors import NotFound
from evaluations.models import Reviewer, Role
from evaluations.schemes.scorers import read_method
from evaluations.schemes.validation import Strict, Text
from evaluations.scoring import catalogue, probes, running, sampling
from evaluations.scoring.transcripts import PAGE, Transcript, scored_item, scored_items, transcripts


class ScorerDefinition(RootModel[dict[str, Any]]):
    """An entry of study.toml's `[[scorers]]`: `name`, `kind`, and that kind's settings."""


class ScorerList(BaseModel):
    results: list[catalogue.Listed]


class ScorerName(Strict):
    name: Text


class SampleSummary(RootModel[catalogue.SampleSize]):
    """Its sizes alone. The strata are in the report."""


class OutputQuery(Strict):
    q: Text = ""
    probed: bool = False
    page: int = 1


class TranscriptList(BaseModel):
    count: int
    pages: int
    results: list[Transcript]


class FullTranscript(BaseModel):
    document: str | None
    transcript: Transcript


def _admin(request: Request, slug: str) -> Reviewer:
    return membership(caller(request), slug, Role.ADMIN)


def _scorers(admin: Reviewer) -> ScorerList:
    return ScorerList(results=catalogue.list_scorers(admin))


def _sample(admin: Reviewer) -> catalogue.SampleSize:
    if size := catalogue.sample_size(admin):
        return size
    raise NotFound("This study has no sample.")


def _transcript(admin: Reviewer, uid: UUID) -> FullTranscript:
    item = scored_item(admin, uid)
    document = item.case.document
    return FullTranscript(document=document.text if document else None, transcript=transcripts(admin, [item])[0])


@described({200: ScorerList})
def list_scorers(request: Request, slug: str) -> Response:
    """For admins: each scorer and how far it has come. Imported ones go by an alias until you unblind."""
    return Response(_scorers(_admin(request, slug)))


@described({201: ScorerList}, ScorerDefinition)
def define_scorer(request: Request, slug: str) -> Response:
    """For admins: add a built-in scorer, without running it."""
    admin = _admin(request, slug)
    catalogue.define_scorer(admin, read_method(read_body(request, ScorerDefinition).root))
    return Response(_scorers(admin), status=201)


@described({202: JobStatus}, ScorerName)
def run_scorer(request: Request, slug: str) -> Response:
    """For admins: have a job score what is new and try again what failed. Cancel the job to stop it."""
    admin = _admin(request, slug)
    return Response(JobStatus.of(running.start(admin.study, admin, read_body(request, ScorerName).name)), status=202)


@described({200: ScorerList}, ScorerName)
def remove_scorer(request: Request, slug: str) -> Response:
    """For admins: remove a built-in scorer with its verdicts."""
    admin = _admin(request, slug)
    catalogue.remove_scorer(admin, read_body(request, ScorerName).name)
    return Response(_scorers(admin))


@described({200: SampleSummary})
def get_sample(request: Request, slug: str) -> Response:
    """For admins: the sample's size."""
    return Response(_sample(_admin(request, slug)))


@described({201: SampleSummary}, sampling.Draw)
def draw_sample(request: Request, slug: str) -> Response:
    """For admins: draw the sample, or top it up. From then on only drawn and picked outputs are assigned."""
    admin = _admin(request, slug)
    sampling.draw_sample(admin.study, admin, catalogue.Names(admin).understood(read_body(request, sampling.Draw)))
    return Response(_sample(admin), status=201)


@described({204: None})
def drop_sample(request: Request, slug: str) -> Response:
    """For admins: go back to reviewing every output. Answers are kept."""
    admin = _admin(request, slug)
    sampling.drop_sample(admin.study, admin)
    return Response(status=204)


@described({200: SampleSummary}, sampling.Picks)
def pick_cases(request: Request, slug: str) -> Response:
    """For admins: have the cases with these keys reviewed too, outside the estimates."""
    admin = _admin(request, slug)
    sampling.pick_cases(admin.study, admin, read_body(request, sampling.Picks))
    return Response(_sample(admin))


@described({200: TranscriptList}, query=[OutputQuery])
def list_transcripts(request: Request, slug: str) -> Response:
    """For admins who have unblinded: scored outputs, each with its verdicts, answers and probes."""
    admin = _admin(request, slug)
    asked = read_query(request, OutputQuery)
    pages = Paginator(scored_items(admin, asked.q, probed=asked.probed), PAGE)
    results = transcripts(admin, list(pages.get_page(asked.page)))
    return Response(TranscriptList(count=pages.count, pages=pages.num_pages, results=results))


@described({200: FullTranscript})
def get_transcript(request: Request, slug: str, item: UUID) -> Response:
    """For admins who have unblinded: one scored output, with its case's document."""
    return Response(_transcript(_admin(request, slug), item))


@described({201: FullTranscript}, probes.NewProbe)
def add_probe(request: Request, slug: str, item: UUID) -> Response:
    """For admins who have unblinded: add a paraphrase or a decoy of this output."""
    admin = _admin(request, slug)
    probes.add_probe(admin, scored_item(admin, item), read_body(request, probes.NewProbe))
    return Response(_transcript(admin, item), status=201)


@described({204: None})
def remove_probe(request: Request, slug: str, probe: UUID) -> Response:
    """For admins who have unblinded: remove a probe with its verdicts."""
    probes.remove_probe(_admin(request, slug), probe)
    return Response(status=204)


urlpatterns = [
    route("studies/<slug:slug>/scorers", "scorers", get=list_scorers, post=define_scorer),
    route("studies/<slug:slug>/scorers/run", "scorers-run", post=run_scorer),
    route("studies/<slug:slug>/scorers/remove", "scorers-remove", post=remove_scorer),
    route("studies/<slug:slug>/sample", "sample", get=get_sample, post=draw_sample, delete=drop_sample),
    route("studies/<slug:slug>/sample/picks", "sample-picks", post=pick_cases),
    route("studies/<slug:slug>/transcripts", "transcripts", get=list_transcripts),
    route("studies/<slug:slug>/transcripts/<uuid:item>", "transcript", get=get_transcript),
    route("studies/<slug:slug>/transcripts/<uuid:item>/probes", "probes", post=add_probe),
    route("studies/<slug:slug>/probes/<uuid:probe>", "probe", delete=remove_probe),
]
