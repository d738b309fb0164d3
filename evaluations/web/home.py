"""The home page: the visitor's studies, each with what to do next."""

from dataclasses import dataclass
from datetime import date

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.access.scope import memberships
from evaluations.adjudication.queue import TO_DO, queued_items
from evaluations.blinding import sight
from evaluations.blinding.layout import progress
from evaluations.blinding.values import Progress
from evaluations.decisions.signing import overdue_since
from evaluations.editing.starting import require_may_create
from evaluations.importers.examples import examples, start_example
from evaluations.models import Reviewer, Scorer, Study
from evaluations.web.guards import signed_in, visitor


@dataclass(frozen=True)
class StudyCard:
    slug: str
    title: str
    state: str
    role: str
    is_lead: bool
    progress: Progress
    can_review: bool
    # Items that need a lead. None where showing that would open the results unasked.
    to_decide: int | None
    reevaluate_since: date | None


@require_safe
@signed_in
def home(request: HttpRequest) -> HttpResponse:
    user = visitor(request)
    cards = [_card(member) for member in memberships(user).order_by("-study_id")]
    return render(request, "home.html", {"cards": cards, "examples": examples() if user.may_create_studies else []})


@require_POST
@signed_in
def example(request: HttpRequest) -> HttpResponse:
    user = visitor(request)
    require_may_create(user)
    study = start_example(user, request.POST.get("name", ""))
    # Scorers are run, and a sample is drawn, before anyone reviews.
    return redirect("scorers" if Scorer.objects.filter(study=study).exists() else "review", study.slug)


def _card(member: Reviewer) -> StudyCard:
    study, done = member.study, progress(member)
    return StudyCard(
        slug=study.slug,
        title=study.title,
        state=study.state,
        role=member.role,
        is_lead=member.is_lead,
        progress=done,
        can_review=study.state == Study.State.OPEN and done.done < done.total and not sight.is_unblinded(member),
        reevaluate_since=overdue_since(study) if member.is_lead else None,
        to_decide=queued_items(member, TO_DO).count() if sight.results_are_open(member) else None,
    )


urlpatterns = [
    path("", home, name="home"),
    path("examples/start", example, name="home-example"),
]
