"""OpenID Connect. It signs in to accounts that exist, and never makes one."""

from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from evaluations.access.mail import account_at
from evaluations.access.secrets import digest
from evaluations.models import User


class SsoAdapter(DefaultSocialAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return False

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: Any) -> Any:
        """Name the link by issuer and subject. This is the last step before allauth looks it up."""
        account = sociallogin.account
        token = account.extra_data.get("id_token") or {}
        if str(token.get("sub", account.uid)) != account.uid:
            raise OAuth2Error("The ID token and the user's details are about different people.")
        account.uid = identity(token.get("iss") or settings.OIDC_URL.partition("/.well-known/")[0], account.uid)
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing or sociallogin.state.get("process") == "connect":
            return
        verified = [each.email for each in sociallogin.email_addresses if each.verified]
        if not verified:
            _turn_away(request, f"{settings.OIDC_NAME} gave no verified e-mail address for you. {_OTHER_WAY}")
        user = account_at(verified[0])
        # An address can pass to a new employee. The provider's own id for a person cannot.
        if user is None or is_linked(user):
            _turn_away(request, f"No invitation is waiting for {verified[0]}. Ask your study's admin. {_OTHER_WAY}")
        sociallogin.connect(request, user)

    def on_authentication_error(self, request: HttpRequest, *details: Any, **more: Any) -> None:
        _turn_away(request, failure_message())

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: SocialAccount) -> str:
        return reverse("account")


_OTHER_WAY = "If you have an account, sign in another way and link it from your account page."


def identity(issuer: str, subject: str) -> str:
    """Name a person for good. A subject is unique only within its issuer (OpenID Connect Core 5.7)."""
    return digest(f"{issuer.rstrip('/')}\n{subject}")


def failure_message() -> str:
    return f"Signing in with {settings.OIDC_NAME} did not finish. Try again."


def is_linked(user: User) -> bool:
    return bool(SocialAccount.objects.filter(user=user).exists())


def unlink(user: User) -> None:
    SocialAccount.objects.filter(user=user).delete()


def _turn_away(request: HttpRequest, why: str) -> NoReturn:
    messages.error(request, why)
    raise ImmediateHttpResponse(redirect("account" if request.user.is_authenticated else "account_login"))
