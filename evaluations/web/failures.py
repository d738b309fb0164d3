"""The reply to a request that failed on our side. It is made without the database."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from evaluations.outages import outage_behind

ADVICE = "What was already confirmed is safe. This request was not confirmed: send it again in a moment."


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the exception, whether a view or a middleware raised that."""
    error = sys.exception()
    outage = outage_behind(error) if error else None
    cause = outage.cause if outage else "Something went wrong on our side"
    status, headers = (outage.status, {"Retry-After": "5"}) if outage else (500, {})
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": f"{cause}. {ADVICE}", "problems": []}, status=status, headers=headers)
    return HttpResponse(render_to_string("500.html", {"cause": cause}), status=status, headers=headers)
