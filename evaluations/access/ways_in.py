"""Closing every way into an account, for when someone other than its owner may hold one."""

from django.contrib.auth.hashers import make_password

from evaluations.access import sso
from evaluations.models import Offer, SignInLink, User

CLOSED = "sessions, password, API tokens, links, e-mail address and single sign-on"


def close_ways_in(user: User, password: str = "", keep_email: bool = False) -> None:
    """Leave `password` as the only way in, or none. Whoever got in could have set up any of the others."""
    # Sessions are tied to the password's hash, so a new one ends them, even if it is unusable.
    user.password = make_password(password or None)
    user.email, user.email_set_by = user.email if keep_email else "", None
    user.save(update_fields=["password", "email", "email_set_by"])
    user.tokens.all().delete()
    SignInLink.objects.filter(user=user).delete()
    sso.unlink(user)
    user.link_holders.clear()


def shut_out(user: User) -> None:
    """Close every way in, and end the unused links and invitations that were made from the account."""
    close_ways_in(user)
    SignInLink.objects.filter(issued_by=user).delete()
    Offer.objects.filter(by__user=user).delete()
