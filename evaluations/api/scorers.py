"""Scorers, their sample and their probes. The audit's figures are in the report, under `scorers`."""

from typing import Union
from uuid import UUID

from django.core.paginator import Paginator
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.jobs import STARTED, job_started_response
from evaluations.api.pagination import Numbered, Page, numbered_page, single_page
from evaluations.api.routing import as_admin, described, read_body, read_object, read_query, route
from evaluations.errors import NotFound
from evaluations.models import Reviewer
from evaluations.schemes.scorers import KINDS, read_method
from evaluations.schemes.validation import Strict, Text
from evaluations.scoring import catalogue, probes, samples, scorer_runs
from evaluations.scoring.transcripts import PAGE, Transcript, scored_item, scored_items, transcripts

# An entry of study.toml's `[[scorers]]`.
AnyMethod = Union[*KINDS.values()]  # type: ignore[valid-type]


class ScorerName(Strict):
    name: Text


class OutputQuery(Numbered):
    words: Text = ""
    probed: bool = False


class FullTranscript(BaseModel):
    document: str | None
    transcript: Transcript


def _sample(admin: Reviewer) -> catalogue.SampleSize:
    if size := catalogue.sample_size(admin):
        return size
    raise NotFound("This study has no sample.")


def _transcript(admin: Reviewer, uid: UUID) -> FullTranscript:
    item = scored_item(admin, uid)
    document = item.case.document
    return FullTranscript(document=document.text if document else None, transcript=transcripts(admin, [item])[0])


@described({200: Page[catalogue.ScorerLine]})
def list_scorers(request: Request, slug: str) -> Response:
    """For admins: each scorer and how far it has come. Imported ones go by an alias until you unblind."""
    return Response(single_page(catalogue.list_scorers(as_admin(request, slug))))


@described({201: catalogue.ScorerLine}, AnyMethod)
def define_scorer(request: Request, slug: str) -> Response:
    """For admins: add a built-in scorer, without running it. The body is an entry of study.toml's `[[scorers]]`."""
    admin = as_admin(request, slug)
    method = read_method(read_object(request))
    catalogue.define_scorer(admin, method)
    return Response(next(each for each in catalogue.list_scorers(admin) if each.name == method.name), status=201)


@described(STARTED, ScorerName)
def run_scorer(request: Request, slug: str) -> Response:
    """For admins: have a job score what is new and try again what failed. Cancel the job to stop it."""
    admin = as_admin(request, slug)
    return job_started_response(
        request, slug, scorer_runs.start_scorer(admin.study, admin, read_body(request, ScorerName).name)
    )


@described({204: None}, ScorerName)
def remove_scorer(request: Request, slug: str) -> Response:
    """For admins: remove a built-in scorer with its verdicts."""
    admin = as_admin(request, slug)
    catalogue.remove_scorer(admin, read_body(request, ScorerName).name)
    return Response(status=204)


@described({200: catalogue.SampleSize})
def get_sample(request: Request, slug: str) -> Response:
    """For admins: the sample's size."""
    return Response(_sample(as_admin(request, slug)))


@described({201: catalogue.SampleSize}, samples.Draw)
def draw_sample(request: Request, slug: str) -> Response:
    """For admins: draw the sample, or top it up. From then on only drawn and picked outputs are assigned."""
    admin = as_admin(request, slug)
    samples.draw_sample(admin.study, admin, catalogue.ScorerAliases(admin).understood(read_body(request, samples.Draw)))
    return Response(_sample(admin), status=201)


@described({204: None})
def drop_sample(request: Request, slug: str) -> Response:
    """For admins: go back to reviewing every output. Answers are kept."""
    admin = as_admin(request, slug)
    samples.drop_sample(admin.study, admin)
    return Response(status=204)


@described({200: catalogue.SampleSize}, samples.Picks)
def pick_cases(request: Request, slug: str) -> Response:
    """For admins: have the cases with these keys reviewed too, outside the estimates."""
    admin = as_admin(request, slug)
    samples.pick_cases(admin.study, admin, read_body(request, samples.Picks))
    return Response(_sample(admin))


@described({200: Page[Transcript]}, query=[OutputQuery])
def list_transcripts(request: Request, slug: str) -> Response:
    """For admins who have unblinded: scored outputs, each with its verdicts, answers and probes."""
    admin = as_admin(request, slug)
    asked = read_query(request, OutputQuery)
    pages = Paginator(scored_items(admin, asked.words, probed=asked.probed), PAGE)
    results = transcripts(admin, list(pages.get_page(asked.page)))
    return Response(numbered_page(request, results, pages.count, pages.num_pages))


@described({200: FullTranscript})
def get_transcript(request: Request, slug: str, item: UUID) -> Response:
    """For admins who have unblinded: one scored output, with its case's document."""
    return Response(_transcript(as_admin(request, slug), item))


@described({201: FullTranscript}, probes.NewProbe)
def add_probe(request: Request, slug: str, item: UUID) -> Response:
    """For admins who have unblinded: add a paraphrase or a decoy of this output."""
    admin = as_admin(request, slug)
    probes.add_probe(admin, scored_item(admin, item), read_body(request, probes.NewProbe))
    return Response(_transcript(admin, item), status=201)


@described({204: None})
def remove_probe(request: Request, slug: str, probe: UUID) -> Response:
    """For admins who have unblinded: remove a probe with its verdicts."""
    probes.remove_probe(as_admin(request, slug), probe)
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
