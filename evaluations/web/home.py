"""The home page: the visitor's studies, each with what to do next."""

from dataclasses import dataclass
from datetime import date

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel

from evaluations.access.scope import memberships
from evaluations.adjudication.queue import TO_DO, queued_items
from evaluations.blinding import exposures
from evaluations.blinding.acceptance import opens_when_accepted
from evaluations.decisions.sign_off_status import no_longer_passes
from evaluations.decisions.sign_offs import overdue_since
from evaluations.editing.new_studies import require_may_create
from evaluations.editing.templates import STARTS
from evaluations.formats import limits
from evaluations.importers.examples import examples, start_example
from evaluations.inputs.forms import read_form
from evaluations.models import Reviewer, Scorer
from evaluations.web.guards import signed_in, visitor
from evaluations.web.own_progress import OwnProgress, own_progress


class ChosenExample(BaseModel):
    name: str


@dataclass(frozen=True)
class StudyCard:
    slug: str
    title: str
    state: str
    # It is a draft only until an admin accepts its masking.
    awaits_masking: bool
    role: str
    is_lead: bool
    own: OwnProgress
    # Items that need a lead. None where showing that would open the results unasked.
    to_decide: int | None
    reevaluate_since: date | None
    # The tool that its signed decision adopts. Only an unblinded admin is told.
    no_longer_passes: bool


@require_safe
@signed_in
def home(request: HttpRequest) -> HttpResponse:
    user = visitor(request)
    cards = [_card(member) for member in memberships(user).order_by("-study_id")]
    if not user.may_create_studies:
        return render(request, "home.html", {"cards": cards})
    others = [each for each in examples() if each.name not in {start.example for start in STARTS.values()}]
    return render(request, "home.html", {"cards": cards, "starts": STARTS, "examples": others, "limits": limits})


@require_POST
@signed_in
def example(request: HttpRequest) -> HttpResponse:
    user = visitor(request)
    require_may_create(user)
    study = start_example(user, read_form(request, ChosenExample).name)
    # Not to the review screen, which would take a seat. Scorers are run, and a sample drawn, before anyone reviews.
    return redirect("scorers" if Scorer.objects.filter(study=study).exists() else "overview", study.slug)


def _card(member: Reviewer) -> StudyCard:
    study = member.study
    return StudyCard(
        slug=study.slug,
        title=study.title,
        state=study.state,
        awaits_masking=opens_when_accepted(study),
        role=member.role,
        is_lead=member.is_lead,
        own=own_progress(member),
        reevaluate_since=overdue_since(study) if member.is_lead else None,
        no_longer_passes=no_longer_passes(member),
        to_decide=queued_items(member, TO_DO).count() if exposures.results_are_open(member) else None,
    )


urlpatterns = [
    path("", home, name="home"),
    path("examples/start", example, name="home-example"),
]
