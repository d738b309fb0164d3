"""How pages show a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.db import DataError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from evaluations.blinding.sight import StillBlind
from evaluations.errors import Conflict, Invalid, Refusal
from evaluations.formats import limits


class RefusalMiddleware(MiddlewareMixin):
    """A refusal that a view lets through becomes a page with its status."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Too large an upload is refused by its header, before any of it is read."""
        length = request.META.get("CONTENT_LENGTH") or ""
        if str(length).isdecimal() and float(length) > limits.REQUEST_BYTES:
            return JsonResponse({"detail": limits.UPLOAD_TOO_LARGE, "problems": []}, status=413)
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, DataError) and "NUL" in str(exception):
            # PostgreSQL cannot even search for one, and any query string can bring one.
            exception = Invalid("Text cannot hold a NUL character.")
            if request.path.startswith("/api/"):
                return JsonResponse({"detail": str(exception), "problems": []}, status=exception.status)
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
