"""Telling the browser which form was accepted, so that it can let go of the input that it kept (js/keeping)."""

import re
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.utils.deprecation import MiddlewareMixin

from evaluations.sending.senders import is_for_api
from evaluations.sending.sends import FORM_ID


class AcceptanceMiddleware(MiddlewareMixin):
    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        if request.method != "POST" or is_for_api(request) or not _took_input(request, response):
            return response
        # Part of the id is enough to know the form by, and too little to have its reply again.
        if start := re.match("[0-9a-f]{16}", request.POST.get(FORM_ID, "")):
            response.set_cookie("accepted", start[0], samesite="Lax", secure=settings.SESSION_COOKIE_SECURE)
        return response


def _took_input(request: Any, response: HttpResponse) -> bool:
    """Say whether the work was done, or the reply is another form that now holds the input."""
    if response.status_code >= 400:
        return getattr(request, "input_handed_on", False)
    return request.user.is_authenticated and all(level != messages.ERROR for level, _ in request._messages.added)
