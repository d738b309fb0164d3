"""An outside worker's own pages: consent at a join link, and the end of their part."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from pydantic import BaseModel

from evaluations.access.throttle import count_failure
from evaluations.errors import Conflict, Invalid, NotFound, Refusal
from evaluations.inputs.forms import read_form
from evaluations.inputs.refusal_words import say_refusal
from evaluations.team import join_links, workers
from evaluations.web.forms import form_page
from evaluations.web.guards import View, signed_in, visitor
from evaluations.web.refusals import Attempt

SECONDS_BEFORE_RETURN = 3
# What a worker may open under /accounts/.
WAYS_OUT = ("account_login", "account_logout")


class Consenting(BaseModel):
    worker: str
    agree: bool | None = None
    sign_out: bool = False


class WorkerMiddleware(MiddlewareMixin):
    """Sends a worker to their own work from the home page and from every page about an account."""

    def process_view(self, request: Any, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        name = request.resolver_match.url_name
        elsewhere = name in ("home", "accept") or (request.path.startswith("/accounts/") and name not in WAYS_OUT)
        return redirect("take-part-end") if elsewhere and getattr(request.user, "is_worker", False) else None


def keeps_its_address(view: View) -> View:
    """Keep a page's address out of the Referer of whatever it loads or leads to, also when it refuses."""

    @wraps(view)
    def kept(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        try:
            reply = view(request, **parts)
        except Refusal as refusal:
            context = {"lines": say_refusal(refusal).splitlines()}
            reply = render(request, "workers/refused.html", context, status=refusal.status)
            for name, value in refusal.headers.items():
                reply[name] = value
        # With "no-referrer" a browser sends its forms from the origin "null", which the CSRF check refuses.
        reply["Referrer-Policy"] = "strict-origin"
        return reply

    return kept


@never_cache
@form_page
@keeps_its_address
def take_part(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        link = join_links.find_join_link(secret)
    except NotFound:
        count_failure(request, "join links")
        raise
    given = join_links.read_platform_id([*request.GET.getlist("worker"), *request.GET.getlist("PROLIFIC_PID")])
    own = workers.find_worker(visitor(request)) if request.user.is_authenticated else None
    if own and own.study_id == link.study_id and given.lower() in ("", own.platform_id.lower()):
        return redirect("take-part-end")
    with Attempt(request) as attempt:
        if request.method == "POST":
            form = read_form(request, Consenting)
            if form.agree is None:
                raise Invalid("Say whether you agree.")
            if not form.agree:
                return render(request, "workers/declined.html", {"address": link.declined_url})
            if request.user.is_authenticated and not form.sign_out:
                raise Conflict("You are signed in already. Tick the box to sign out and join, or use another browser.")
            worker = join_links.join_study(link, given or form.worker, request.GET.get("SESSION_ID", ""))
            auth.login(request, worker.reviewer.user)
            return redirect("overview" if link.study.protocol.guidance else "review", link.study.slug)
    if isinstance(attempt.refusal, Invalid | None):
        try:
            join_links.require_open(link)
        except join_links.LinkClosed:
            # Someone who is in already, and has come in another browser, must not be told to give up their place.
            join_links.require_new_id(link.study, given)
            raise
    context = {
        "title": link.study.title,
        "consent": link.consent,
        "quota": link.quota or link.study.protocol.quota,
        "practice": link.study.practice_count > 0,
        "given": given,
        "errors": say_refusal(attempt.refusal).splitlines(),
    }
    return attempt.render("workers/consent.html", context)


@signed_in
@require_GET
def end(request: HttpRequest) -> HttpResponse:
    """Show a worker how their part has ended, or send them back to their work."""
    if (worker := workers.find_worker(visitor(request))) is None:
        raise NotFound("This page is for people who came by a join link.")
    member = worker.reviewer
    if (ending := workers.end_work(worker)) is None:
        return redirect("review", member.study.slug)
    reply = render(request, "workers/end.html", {"ending": ending, "done": member.locked_count, "study": member.study})
    if ending.kind == "finished" and ending.address and not ending.code:
        # Our content security policy lets no form lead to another site, not even through a redirect.
        reply["Refresh"] = f"{SECONDS_BEFORE_RETURN}; url={ending.address}"
    return reply


urlpatterns = [
    path("take-part/", end, name="take-part-end"),
    path("take-part/<str:secret>", take_part, name="take-part"),
]
