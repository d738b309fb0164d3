"""The results grid."""

from dataclasses import dataclass, field

from django.http import FileResponse
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import GRID_READERS, membership
from evaluations.api.pagination import Page, numbered_page
from evaluations.api.reports import Computing
from evaluations.api.routing import as_lead, caller, described, read_body, route
from evaluations.api.schema import FILE
from evaluations.errors import Invalid, NamedProblem
from evaluations.grid.bulk_actions import BulkAction, Outcome, act_on_cases
from evaluations.grid.downloads import download_grid
from evaluations.grid.records import Record, flatten_row
from evaluations.grid.rows import GridRow, count_found, read_page
from evaluations.grid.scope import Grid
from evaluations.grid.view import GridView

# The page's address can also name the cell that is open beside the grid.
PAGE_ONLY = ("open", "column")


@dataclass(frozen=True)
class GridColumn:
    id: str
    title: str
    question: str
    tool: str | None


@dataclass(frozen=True)
class ResultRow(GridRow):
    """`record` has the same as one flat object, for a table."""

    record: Record = field(default_factory=dict)


@dataclass(frozen=True)
class Results(Page[ResultRow]):
    """`count` is given on the first page, up to 10,000. `reference` says whose labels these are.

    Changes against the baseline are those of the newest report. Ask again until `fresh` is true or there is an `error`.
    """

    # pydantic does not fill in the type that a base class was given.
    results: list[ResultRow]
    columns: list[GridColumn]
    reference: str
    fresh: bool = True
    error: str = ""


@described({200: Results, 202: Computing}, query=[GridView])
def list_results(request: Request, slug: str) -> Response:
    """The grid's rows, which opens the results. Until you unblind, cells hold statuses alone.

    A filter on changes gives 202 until a report has them.
    """
    grid = _grid(request, slug)
    job = grid.changes.job if grid.changes else None
    state = Computing(fresh=job is None, error=job.error if job else "")
    if grid.awaits_changes:
        return Response(state, status=202)
    page, number = read_page(grid), grid.view.page
    rows = [ResultRow(**vars(row), record=flatten_row(grid, row)) for row in page.rows]
    listed = numbered_page(request, rows, count_found(grid) if number == 1 else None, number + page.more)
    columns = [GridColumn(each.id, each.title, each.question.key, each.tool) for each in grid.columns]
    return Response(Results(**vars(listed), columns=columns, reference=grid.source, **dict(state)))


@described({(200, "application/octet-stream"): FILE}, query=[GridView])
def download_results(request: Request, slug: str, kind: str) -> FileResponse:
    """Every row of a view as `xlsx` or `csv`, once you have unblinded. This is logged."""
    made = download_grid(_grid(request, slug), kind)
    return FileResponse(made.file, as_attachment=True, filename=made.name)


@described({200: Outcome}, body=BulkAction, query=[GridView])
def act_on_results(request: Request, slug: str) -> Response:
    """Exclude, restore, assign, ask another reviewer about, or set aside up to 1,000 cases, or send cases back."""
    as_lead(request, slug)
    return Response(act_on_cases(_grid(request, slug), read_body(request, BulkAction)))


def _grid(request: Request, slug: str) -> Grid:
    member = membership(caller(request), slug, *GRID_READERS)
    # A misspelt filter would give every row, or act on every case.
    if unknown := [name for name in request.query_params if not (GridView.knows(name) or name in PAGE_ONLY)]:
        raise Invalid(NamedProblem("there is no such filter", field=name) for name in unknown)
    return Grid(member, GridView.read(dict(request.query_params.lists())))


urlpatterns = [
    route("studies/<slug:slug>/results", "results", get=list_results),
    route("studies/<slug:slug>/results.<slug:kind>", "results-download", get=download_results),
    route("studies/<slug:slug>/results/actions", "results-actions", post=act_on_results),
]
