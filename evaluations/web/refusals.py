"""How pages show a refusal."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from django.contrib import messages
from django.db import DataError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.text import capfirst

from evaluations.blinding.exposures import StillBlind
from evaluations.errors import Conflict, Invalid, Problem, Refusal
from evaluations.formats import limits
from evaluations.inputs.forms import typed_fields
from evaluations.inputs.refusal_words import say_problem, say_refusal


class RefusalMiddleware(MiddlewareMixin):
    """Turns a refusal that a view lets through into a page with its status."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Refuse too large an upload by its header, before any of it is read."""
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
        page = render_to_string(template, {"lines": say_refusal(exception).splitlines()}, request)
        return HttpResponse(page, status=exception.status, headers=exception.headers)


class Attempt:
    """Catches bad input or a conflict in its `with` block, so that `render` can draw the form again as it was typed.

    If Django's `form` draws the fields, each problem goes beside the one that it is about.
    """

    def __init__(self, request: HttpRequest, form: BaseForm | None = None) -> None:
        self.request, self.form = request, form
        self.refusal: Invalid | Conflict | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Invalid | Conflict):
            return False
        self.refusal = error
        if self.form is not None:
            for problem in self.problems:
                field = next((part for part in reversed(problem.field.split(".")) if part in self.form.fields), None)
                self.form.add_error(field, capfirst(problem.cause if field else say_problem(problem)))
        return True

    @property
    def problems(self) -> list[Problem]:
        if isinstance(self.refusal, Invalid):
            return self.refusal.problems
        return [Problem(str(self.refusal))] if self.refusal else []

    def render(self, template: str, context: Mapping[str, Any]) -> HttpResponse:
        """Draw the page, whose template also gets `typed`, `refusal` and `form` unless the context has its own."""
        shown = {"typed": typed_fields(self.request), "refusal": say_refusal(self.refusal), "form": self.form}
        return render(self.request, template, {**shown, **context}, status=self._status())

    def _status(self) -> int:
        if self.request.method != "POST":
            return 200
        if self.form is not None and self.form.is_bound:
            return 400
        return self.refusal.status if self.refusal else 200


@contextmanager
def flash_refusal(request: HttpRequest) -> Iterator[None]:
    """An `Attempt` whose refusal is a message on the page that comes next, where the browser puts the input back."""
    with Attempt(request) as attempt:
        yield
    if attempt.refusal:
        messages.error(request, say_refusal(attempt.refusal))
