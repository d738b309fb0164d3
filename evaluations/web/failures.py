"""The replies to a request that no route matches, and to one that failed on our side."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.defaults import page_not_found

from evaluations.outages import outage_behind

ADVICE = "What was already confirmed is safe. This request was not confirmed: send it again in a moment."


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "There is no such route. See /api/v1/schema.", "problems": []}, status=404)
    return page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Reply to a request that failed on our side.

    Django calls it while it handles the exception, from a view or a middleware. It uses no database.
    """
    error = sys.exception()
    outage = outage_behind(error) if error else None
    cause = outage.cause if outage else "Something went wrong on our side"
    status, headers = (outage.status, {"Retry-After": "5"}) if outage else (500, {})
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": f"{cause}. {ADVICE}", "problems": []}, status=status, headers=headers)
    return HttpResponse(render_to_string("500.html", {"cause": cause}), status=status, headers=headers)
