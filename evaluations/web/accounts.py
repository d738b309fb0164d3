"""Signing in, and a person's own account. There is no sign-up: people come by link."""

from uuid import UUID

from allauth.account import views as allauth
from django.contrib import auth, messages
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from pydantic import BaseModel

from evaluations.access import links, sso, tokens
from evaluations.access.site_address import site_url
from evaluations.access.throttle import count_failure
from evaluations.errors import Invalid, NotFound, Problem
from evaluations.inputs.bodies import NewToken
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.inputs.refusal_words import say_refusal
from evaluations.studies import invitations, offers
from evaluations.web.forms import form_page
from evaluations.web.guards import signed_in, visitor
from evaluations.web.refusals import Attempt, flash_refusal


class Joining(BaseModel):
    name: str
    password: str
    # The name again, to say that its account is meant.
    existing: str | None = None


class Accepting(BaseModel):
    password: str
    keep_email: bool = False


@never_cache
@form_page
def join(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        link = links.find_link(secret)
    except NotFound:
        count_failure(request, "sign-in links")
        raise
    with Attempt(request) as attempt:
        if request.method == "POST":
            form = read_form(request, Joining)
            _check_password(form.password)
            auth.login(request, invitations.accept(link, form.name, form.password, existing=form.existing == form.name))
            return redirect("/")
    context = {
        "invited": link.user,
        "name": typed_fields(request).get("name", ""),
        "taken": attempt.refusal.name if isinstance(attempt.refusal, invitations.NameTaken) else "",
        "errors": say_refusal(attempt.refusal).splitlines(),
    }
    return attempt.render("account/join.html", context)


@signed_in
@form_page
def accept(request: HttpRequest, secret: str) -> HttpResponse:
    user = visitor(request)
    offer = offers.find_offer(user, secret)
    with Attempt(request) as attempt:
        if request.method == "POST":
            form = read_form(request, Accepting)
            _check_password(form.password)
            offers.accept_offer(user, secret, form.password, keep_email=form.keep_email)
            auth.update_session_auth_hash(request, user)
            return redirect("overview", offer.study.slug)
    context = {
        "offer": offer,
        "holders": user.link_holders.order_by("username"),
        "errors": say_refusal(attempt.refusal).splitlines(),
    }
    return attempt.render("account/accept.html", context)


@signed_in
@form_page
def account(request: HttpRequest) -> HttpResponse:
    """Show the account page, and make a token on a POST.

    A new token is shown in the reply to its POST, so that it is never stored readable.
    """
    new_token = ""
    if request.method == "POST":
        with flash_refusal(request):
            new_token = tokens.issue(visitor(request), read_form(request, NewToken).label)
    context = {"tokens": tokens.owned_by(visitor(request)), "new_token": new_token, "site_url": site_url()}
    return render(request, "account/account.html", context | {"linked": sso.is_linked(visitor(request))})


@signed_in
@require_POST
def revoke_token(request: HttpRequest, token: UUID) -> HttpResponse:
    tokens.revoke(visitor(request), token)
    messages.success(request, "The token no longer works.")
    return redirect("account")


def _check_password(password: str) -> None:
    """Having no password is allowed."""
    try:
        if password:
            validate_password(password)
    except ValidationError as error:
        raise Invalid(map(Problem, error.messages)) from None


urlpatterns = [
    path("join/<str:secret>", join, name="join"),
    path("accept/<str:secret>", accept, name="accept"),
    path("accounts/", account, name="account"),
    path("accounts/tokens/<uuid:token>/revoke", revoke_token, name="account-revoke"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/set/", allauth.password_set, name="account_set_password"),
]
