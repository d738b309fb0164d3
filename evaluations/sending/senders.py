"""Who sent a request, and how to refuse them, before any view has run."""

from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from evaluations.access.tokens import user_for
from evaluations.errors import Invalid, Refusal
from evaluations.inputs.refusal_words import say_refusal
from evaluations.models import User


def is_for_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def api_token(request: HttpRequest) -> str:
    words = request.headers.get("Authorization", "").split()
    return words[1] if len(words) == 2 and words[0].lower() == "token" else ""


def find_sender(request: Any) -> User | None:
    if is_for_api(request):
        return user_for(api_token(request))
    return request.user if request.user.is_authenticated else None


def refuse(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if is_for_api(request):
        problems = [asdict(each) for each in refusal.problems] if isinstance(refusal, Invalid) else []
        reply: HttpResponse = JsonResponse({"detail": str(refusal), "problems": problems}, status=refusal.status)
    else:
        reply = render(request, "refusal.html", {"lines": say_refusal(refusal).splitlines()}, status=refusal.status)
    add_never_cache_headers(reply)
    return reply
