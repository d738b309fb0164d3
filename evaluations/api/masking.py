"""The names that are hidden in outputs."""

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.routing import as_admin, described, read_body, route
from evaluations.blinding.preview import Preview, preview
from evaluations.editing.masking import change_masking
from evaluations.schemes.protocol import Masking


@described({200: Preview})
def get_masking(request: Request, slug: str) -> Response:
    """What is hidden, with the words around it. The names themselves appear once you have unblinded."""
    return Response(preview(as_admin(request, slug)))


@described({200: Preview}, Masking)
def replace_masking(request: Request, slug: str) -> Response:
    """Replace the names that you added and those that count as ordinary words. This accepts the matches."""
    admin = as_admin(request, slug)
    change_masking(admin, read_body(request, Masking))
    return Response(preview(admin))


urlpatterns = [route("studies/<slug:slug>/masking", "masking", get=get_masking, put=replace_masking)]
