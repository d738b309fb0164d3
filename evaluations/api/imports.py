"""A study's imports, and taking one back."""

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.pagination import Page, single_page
from evaluations.api.routing import as_admin, described, route
from evaluations.editing import import_undo
from evaluations.editing.import_undo import Import, UndoPlan


@described({200: Page[Import]})
def list_imports(request: Request, slug: str) -> Response:
    """Every import, oldest first, with those that were undone."""
    admin = as_admin(request, slug)
    return Response(single_page(import_undo.list_imports(admin.study, admin)))


@described({200: UndoPlan})
def get_import(request: Request, slug: str, number: int) -> Response:
    """One import, with what undoing it would do and anything that forbids that."""
    admin = as_admin(request, slug)
    return Response(import_undo.plan_undo(admin.study, admin, number))


@described({200: UndoPlan})
def undo_import(request: Request, slug: str, number: int) -> Response:
    """Withdraw all that an import brought. No answer is deleted. It is refused with 409 if it has `obstacles`."""
    admin = as_admin(request, slug)
    return Response(import_undo.undo_import(admin.study, admin, number))


urlpatterns = [
    route("studies/<slug:slug>/imports", "imports", get=list_imports),
    route("studies/<slug:slug>/imports/<int:number>", "import", get=get_import),
    route("studies/<slug:slug>/imports/<int:number>/undo", "import-undo", post=undo_import),
]
