"""How pages show a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from evaluations.blinding.sight import StillBlind
from evaluations.errors import Conflict, Invalid, Refusal


class RefusalMiddleware(MiddlewareMixin):
    """A refusal that a view lets through becomes a page with its status."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refusal):
            return None
        template = "unblind.html" if isinstance(exception, StillBlind) else "refusal.html"
        page = render_to_string(template, {"lines": str(exception).splitlines()}, request)
        return HttpResponse(page, status=exception.status, headers=exception.headers)


@contextmanager
def flashing(request: HttpRequest) -> Iterator[None]:
    """Show bad input or a conflict as a message on the page that comes next."""
    try:
        yield
    except (Invalid, Conflict) as refusal:
        messages.error(request, str(refusal))
