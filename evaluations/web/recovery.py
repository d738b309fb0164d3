"""Other ways into an account: a link by e-mail, a confirmed address, and OpenID Connect."""

from contextlib import suppress

from allauth.socialaccount.providers.openid_connect import views as oidc
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from pydantic import BaseModel

from evaluations.access import mail, sso
from evaluations.errors import Invalid
from evaluations.inputs.bodies import NewAddress
from evaluations.inputs.forms import read_form
from evaluations.studies import resets
from evaluations.web.forms import form_page
from evaluations.web.guards import signed_in, visitor
from evaluations.web.refusals import flash_refusal


class ResetRequest(BaseModel):
    # A name or an address.
    who: str


@never_cache
@form_page
def reset(request: HttpRequest) -> HttpResponse:
    sent = request.method == "POST" and mail.is_set_up()
    if sent:
        with suppress(Invalid):  # The reply is the same whatever was typed.
            resets.ask_for_reset(read_form(request, ResetRequest).who[:254])
    return render(request, "account/reset.html", {"sent": sent})


@signed_in
@require_POST
def change_email(request: HttpRequest) -> HttpResponse:
    with flash_refusal(request):
        address = mail.ask_to_confirm(visitor(request), read_form(request, NewAddress).email)
        messages.success(request, f"Open the link that was sent to {address}.")
    return redirect("account")


@signed_in
@form_page
def confirm_email(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method != "POST":
        return render(request, "account/confirm.html", {"address": mail.address_in(visitor(request), secret)})
    with flash_refusal(request):
        mail.confirm(visitor(request), secret)
        messages.success(request, "Your address is confirmed.")
    return redirect("account")


@require_POST
def start_sso(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        address = oidc.login(request, provider_id)["Location"]
    except OSError:
        # allauth lets through a failure to reach the provider at this step.
        messages.error(request, sso.failure_message())
        return redirect("account" if request.user.is_authenticated else "account_login")
    # Our content security policy lets no form lead to another site, not even through a redirect.
    reply = render(request, "account/leaving.html", {"address": address})
    reply["Refresh"] = f"0; url={address}"
    return reply


@signed_in
@require_POST
def unlink_sso(request: HttpRequest) -> HttpResponse:
    sso.unlink(visitor(request))
    return redirect("account")


urlpatterns = [
    path("accounts/password/reset/", reset, name="account-reset"),
    path("accounts/email/", change_email, name="account-email"),
    path("accounts/email/<str:secret>", confirm_email, name="account-confirm"),
    path("accounts/sso/unlink", unlink_sso, name="account-unlink"),
    path("accounts/sso/login/", start_sso, {"provider_id": "sso"}, name="openid_connect_login"),
    path("accounts/sso/callback/", oidc.callback, {"provider_id": "sso"}, name="openid_connect_callback"),
]
