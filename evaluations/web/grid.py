"""The Results tab: a grid of every case."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.cache import patch_vary_headers
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh
from pydantic import BaseModel

from evaluations.access.scope import GRID_READERS
from evaluations.blinding import exposures
from evaluations.editing.members import team
from evaluations.grid.bulk_actions import BulkAction, Outcome, act_on_cases
from evaluations.grid.downloads import download_grid
from evaluations.grid.filter_words import describe_filters, offer_changes, offer_choices
from evaluations.grid.opened import open_cell
from evaluations.grid.rows import MOST_COUNTED, PAGE, add_up, read_page
from evaluations.grid.scope import Grid
from evaluations.grid.view import COLUMN, META, GridView
from evaluations.inputs.forms import read_form
from evaluations.models import Reviewer, Role
from evaluations.reports.snapshots import is_fresh
from evaluations.reports.wording import count
from evaluations.schemes.label_words import STATUS_WORDS, spoken
from evaluations.schemes.validation import Text
from evaluations.studies.acts import tools_seen_by
from evaluations.studies.questions import current_questions, question_wordings
from evaluations.web.forms import read_query
from evaluations.web.guards import study_page
from evaluations.web.refusals import flash_refusal
from evaluations.web.unblinding import ask_before_results

# The header with which a script asks for the open cell alone.
PART = "Blindreview-Part"
KEPT_BY_FILTERS = ("words", "report", "counted", "columns", "sort", "descending", "version", "change", "new_error")
DONE = {
    "exclude": "Excluded {cases}.",
    "restore": "Restored {cases}.",
    "assign": "Assigned {cases} to {name}.",
    "ask": "Asked another reviewer about {cases}.",
    "again": "Sent {cases} back for a second review.",
    "practice": "Set {cases} aside for practice.",
    "check": "Set {cases} aside as hidden checks.",
}


class Pressed(BaseModel):
    action: str


class Beside(BaseModel):
    """The cell that is open beside the grid."""

    open: UUID | None = None
    column: Text = ""


@require_safe
@study_page(*GRID_READERS)
def results(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    if _would_cost(lead):
        return ask_before_results(request, lead)
    grid, beside = _grid(request, lead), read_query(request, Beside)
    if "polling" in request.GET and request.headers.get("HX-Request"):
        job = grid.changes and not grid.changes.reported and grid.changes.job
        return HttpResponse(status=204) if job and not job.finished else HttpResponseClientRefresh()
    context = _context(grid) | {"beside": beside.open and open_cell(grid, beside.open, beside.column)}
    if beside.open and request.headers.get(PART):
        response = render(request, "grid/beside.html", context)
        response[PART] = "beside"
    else:
        context |= {
            "page": read_page(grid),
            "first": (grid.view.page - 1) * PAGE + 1,
            "filters": describe_filters(grid),
            "change_links": list(offer_changes(grid)),
            "headings": _headings(grid),
            "team": team(lead.study),
            "questions": [(each.key, each.written.prompt) for each in current_questions(lead.study)],
            "fresh": not grid.counted or is_fresh(grid.counted.snapshot, grid.study),
        }
        response = render(request, "grid/page.html", context)
    patch_vary_headers(response, [PART])
    return response


@require_safe
@study_page(*GRID_READERS)
def totals(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    """The counts follow the page, since they take every matching case and the page only its own."""
    if _would_cost(lead):
        return HttpResponse(status=204)
    grid = _grid(request, lead)
    return render(request, "grid/totals.html", _context(grid) | {"totals": add_up(grid), "most": MOST_COUNTED})


@require_safe
@study_page(*GRID_READERS)
def filters(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    if _would_cost(lead):
        return HttpResponse(status=204)
    grid = _grid(request, lead)
    kept = [(name, value) for name, value in grid.view.pairs() if name in KEPT_BY_FILTERS]
    context = {"choices": offer_choices(grid), "statuses": STATUS_WORDS.items(), "kept": kept}
    return render(request, "grid/filters.html", _context(grid) | context)


@require_safe
@study_page(*GRID_READERS)
def download(request: HttpRequest, lead: Reviewer, kind: str) -> FileResponse:
    exposures.require_full_sight(lead)
    made = download_grid(_grid(request, lead), kind)
    return FileResponse(made.file, as_attachment=True, filename=made.name)


@require_POST
@study_page(Role.LEAD)
def act(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    grid = _grid(request, lead)
    with flash_refusal(request):
        # One button can send only one value.
        asks_first = read_form(request, Pressed).action == "again-first"
        wanted = read_form(request, BulkAction, {"action": "again", "dry_run": True} if asks_first else {})
        outcome = act_on_cases(grid, wanted)
        if outcome.outlook and outcome.done:
            return _ask_before_sending_back(request, grid, wanted, outcome)
        _tell(request, wanted, outcome)
    return redirect(reverse("cases", args=[lead.study.slug]) + grid.view.address())


def _ask_before_sending_back(request: HttpRequest, grid: Grid, wanted: BulkAction, outcome: Outcome) -> HttpResponse:
    assert outcome.outlook
    context = {
        "wanted": wanted,
        "outcome": outcome,
        "question": question_wordings(grid.study.slug).get(wanted.question),
        "revisions": outcome.outlook.cases - outcome.outlook.blind,
        "late": bool(tools_seen_by(grid.study, grid.member)),
    }
    return render(request, "grid/send_back.html", _context(grid) | context)


def _would_cost(lead: Reviewer) -> bool:
    """Whether seeing results now would end a lead's right to amend an answer."""
    return lead.is_lead and lead.last_locked_at is not None and not exposures.results_are_open(lead)


def _grid(request: HttpRequest, member: Reviewer) -> Grid:
    return Grid(member, GridView.read(dict(request.GET.lists())))


def _context(grid: Grid) -> dict[str, Any]:
    view = grid.view
    return {
        "grid": grid,
        "view": view,
        "address": view.address(),
        "here": view.address(page=view.page) if view.page > 1 else view.address(),
        "search_keeps": view.pairs("words", "page"),
        "version_keeps": view.pairs("version", "sort", "descending", "page"),
        "columns_keep": view.pairs("columns", "sort", "descending", "page"),
        "earlier": view.address(page=view.page - 1),
        "later": view.address(page=view.page + 1),
    }


def _headings(grid: Grid) -> dict[str, Any]:
    """Each column's title, how it is sorted, and the address that sorts by it or turns its order round."""

    def heading(title: str, sort: str) -> dict[str, str]:
        view, order = grid.view, ""
        if view.sort == sort:
            order = "descending" if view.descending else "ascending"
        changes = ({"sort": sort} if sort else {}) | ({"descending": "1"} if order == "ascending" else {})
        return {"title": title, "order": order, "address": view.address("sort", "descending", **changes)}

    return {
        "case": heading("Case", ""),
        "metadata": [heading(spoken(name), META + name) for name in grid.shown_metadata],
        "columns": [heading(column.title, COLUMN + column.id) for column in grid.columns],
    }


def _tell(request: HttpRequest, wanted: BulkAction, outcome: Outcome) -> None:
    if outcome.done or not outcome.left:
        messages.success(request, DONE[wanted.action].format(cases=count(outcome.done, "case"), name=wanted.name))
    for cause, cases in outcome.left.items():
        messages.warning(request, f"No change to {count(len(cases), 'case')}. {cause}")


urlpatterns = [
    path("s/<slug:slug>/cases/", results, name="cases"),
    path("s/<slug:slug>/cases/totals", totals, name="cases-totals"),
    path("s/<slug:slug>/cases/filters", filters, name="cases-filters"),
    path("s/<slug:slug>/cases/act", act, name="cases-act"),
    path("s/<slug:slug>/results.<slug:kind>", download, name="cases-download"),
]
