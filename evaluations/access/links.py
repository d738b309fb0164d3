"""One-time sign-in links."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from evaluations.access.accounts import may_sign_in_as
from evaluations.access.secrets import digest, new_secret
from evaluations.access.site_address import site_url
from evaluations.errors import NotFound
from evaluations.models import SignInLink, User

LIFETIME = timedelta(days=7)
SPENT = (
    "This link no longer works.\n"
    f"A link works once, and for {LIFETIME.days} days at most. Ask your study's admin for a new one."
)


def issue(user: User | None, by: User | None = None, lifetime: timedelta = LIFETIME) -> str:
    """A link for an account, or for none to create the site's admin. `by` is None for the operator."""
    SignInLink.objects.filter(expires_at__lte=timezone.now()).delete()
    secret = new_secret()
    SignInLink.objects.create(digest=digest(secret), user=user, issued_by=by, expires_at=timezone.now() + lifetime)
    if user and by and by != user:
        user.link_holders.add(by)
    return f"{site_url()}/join/{secret}"


@transaction.atomic
def issue_for_first_admin() -> str | None:
    """Make the link that creates the site's admin, and end the one before. None once somebody runs the site."""
    SignInLink.objects.filter(user=None).delete()
    return None if User.objects.filter(runs_site=True).exists() else issue(None)


def find_link(secret: str) -> SignInLink:
    """Find a link that still works, or refuse.

    Looking uses nothing up, since mail scanners and chat previews open links too.
    """
    link = SignInLink.objects.filter(digest=digest(secret), expires_at__gt=timezone.now()).first()
    if link is None or (link.user and not link.user.is_active):
        raise NotFound(SPENT)
    # The account may have gained standing, or the issuer lost theirs, since the link was made.
    if link.user and link.issued_by and not may_sign_in_as(link.issued_by, link.user):
        raise NotFound(SPENT)
    return link


def use_link(link: SignInLink) -> None:
    """Use a link up, and every other link to its account. Of two who try at once, one is refused."""
    deleted, _ = SignInLink.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise NotFound(SPENT)
    SignInLink.objects.filter(user=link.user).delete()
