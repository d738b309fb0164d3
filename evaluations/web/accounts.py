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

from evaluations.access import links, sso, tokens
from evaluations.access.address import site_url
from evaluations.access.throttle import count_failure
from evaluations.errors import Invalid, NotFound
from evaluations.studies import invitations, offers
from evaluations.web.forms import form_page
from evaluations.web.guards import signed_in, visitor
from evaluations.web.refusals import flashing


@never_cache
@form_page
def join(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        link = links.find(secret)
    except NotFound:
        count_failure(request, "sign-in links")
        raise
    name, password = request.POST.get("name", ""), request.POST.get("password", "")
    taken = ""
    errors = _password_errors(password)
    if request.method == "POST" and not errors:
        try:
            user = invitations.accept(link, name, password, existing=request.POST.get("existing") == name)
        except invitations.NameTaken as refusal:
            errors, taken = [str(refusal)], refusal.name
        except Invalid as refusal:
            errors = [str(refusal)]
        else:
            auth.login(request, user)
            return redirect("/")
    context = {"invited": link.user, "name": name, "taken": taken, "errors": errors}
    return render(request, "account/join.html", context, status=400 if errors else 200)


@signed_in
@form_page
def accept(request: HttpRequest, secret: str) -> HttpResponse:
    user, password = visitor(request), request.POST.get("password", "")
    offer = offers.find_offer(user, secret)
    errors = _password_errors(password)
    if request.method == "POST" and not errors:
        offers.accept_offer(user, secret, password, keep_email="keep_email" in request.POST)
        auth.update_session_auth_hash(request, user)
        return redirect("overview", offer.study.slug)
    context = {"offer": offer, "holders": user.link_holders.order_by("username"), "errors": errors}
    return render(request, "account/accept.html", context, status=400 if errors else 200)


@signed_in
@form_page
def account(request: HttpRequest) -> HttpResponse:
    """A new token is shown in the reply to its POST, so that it is never stored readable."""
    new_token = ""
    if request.method == "POST":
        with flashing(request):
            new_token = tokens.issue(visitor(request), request.POST.get("label", ""))
    context = {"tokens": tokens.owned_by(visitor(request)), "new_token": new_token, "site_url": site_url()}
    return render(request, "account/account.html", context | {"linked": sso.is_linked(visitor(request))})


@signed_in
@require_POST
def revoke_token(request: HttpRequest, token: UUID) -> HttpResponse:
    tokens.revoke(visitor(request), token)
    messages.success(request, "The token no longer works.")
    return redirect("account")


def _password_errors(password: str) -> list[str]:
    """Having no password is allowed."""
    try:
        if password:
            validate_password(password)
    except ValidationError as error:
        return error.messages
    return []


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
