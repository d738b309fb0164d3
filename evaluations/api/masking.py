"""The names that are hidden in outputs."""

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.routing import as_admin, described, read_body, route
from evaluations.blinding.preview import Preview, preview
from evaluations.editing.masking import change_masking
from evaluations.schemes.protocol import Masking


class MaskingChange(Masking):
    """The two lists. With `accept` false they are only saved. `imports` is that of the preview that you checked."""

    accept: bool = True
    imports: int | None = None


@described({200: Preview})
def get_masking(request: Request, slug: str) -> Response:
    """What is hidden and what may have been missed. Hidden names and tools appear once you have unblinded."""
    return Response(preview(as_admin(request, slug)))


@described({200: Preview}, MaskingChange)
def replace_masking(request: Request, slug: str) -> Response:
    """Replace the names that you added and those that count as ordinary words. This accepts all that waits."""
    admin, change = as_admin(request, slug), read_body(request, MaskingChange)
    lists = Masking(names=change.names, ordinary=change.ordinary)
    change_masking(admin, lists, accept=change.accept, imports_seen=change.imports)
    return Response(preview(admin))


urlpatterns = [route("studies/<slug:slug>/masking", "masking", get=get_masking, put=replace_masking)]
