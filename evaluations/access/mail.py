"""People's e-mail addresses, and the mail that is sent to them.

An address that an admin typed is worth no more than a link in that admin's hands: it opens its account only while
they could make one. An address that its owner confirmed always does.
"""

import smtplib
import ssl

from django.conf import settings
from django.core import signing
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.core.mail import get_connection, send_mail
from django.core.validators import validate_email
from django.db import transaction
from django.template.loader import render_to_string

from evaluations.access.accounts import may_sign_in_as, refuse_worker
from evaluations.access.site_address import site_url
from evaluations.errors import Conflict, Invalid, NotFound
from evaluations.models import User

NO_MAIL = "This site is not set up to send e-mail."
CONFIRM_WITHIN_SECONDS = 24 * 3600


class Undelivered(Conflict):
    """No mail server is set, or it did not take a message."""


def is_set_up() -> bool:
    return bool(settings.EMAIL_HOST)


def send(to: str, template: str, **context: object) -> None:
    """Send a message from a template.

    The template's first line is the subject. Call it outside any transaction: a mail server can be slow.
    """
    if not is_set_up():
        raise Undelivered(NO_MAIL)
    subject, body = render_to_string(f"account/mail/{template}.txt", context).split("\n", 1)
    try:
        with get_connection() as connection:
            send_mail(" ".join(subject.split()), body.strip() + "\n", None, [to], connection=connection)
    except (OSError, ValueError) as error:
        raise Undelivered(f"The mail server did not take the message. {_explain(error, to)}") from None


class Mailing:
    """Sends many messages within one request, and stops trying once three in a row have failed."""

    def __init__(self) -> None:
        self.failures = 0

    def send(self, to: str, template: str, **context: object) -> None:
        if self.failures >= 3 and is_set_up():
            raise Undelivered("It was not sent, since the mail server did not take the three before it.")
        self.failures += 1
        send(to, template, **context)
        self.failures = 0


def _explain(error: Exception, to: str) -> str:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return f"It refused the address {to}{_quote_reply(*next(iter(error.recipients.values())))}."
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return "It refused the site's user name or password. Tell the site's operator."
    if isinstance(error, smtplib.SMTPResponseException):
        refused = "the site's own address" if isinstance(error, smtplib.SMTPSenderRefused) else "it"
        return f"It refused {refused}{_quote_reply(error.smtp_code, error.smtp_error)}."
    if isinstance(error, smtplib.SMTPException):
        return f"{str(error).rstrip('.')}."
    if isinstance(error, ssl.SSLError):
        return "No secure connection could be made, or its certificate is not trusted. Tell the site's operator."
    return "It cannot be reached." if isinstance(error, OSError) else "An address cannot be written in an e-mail."


def _quote_reply(code: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return f', saying "{code} {" ".join(text.split())[:200]}"'


def clean_address(typed: str) -> str:
    address = typed.strip().lower()
    try:
        validate_email(address)
    except ValidationError:
        raise Invalid("That is not an e-mail address.") from None
    if len(address) > 254:
        raise Invalid("An e-mail address has at most 254 characters.")
    return address


def set_address(user: User, address: str, by: User | None) -> None:
    """Store an account's address, unless another has it.

    `by` is the admin who typed it, or None if its owner or the operator vouches for it.
    """
    refuse_worker(user, "e-mail address")
    if other := User.objects.filter(email=address).exclude(pk=user.pk).first():
        raise Conflict(f'That address already belongs to the account "{other.username}".')
    if by is None or user.email != address:
        user.email, user.email_set_by = address, by
        user.save(update_fields=["email", "email_set_by"])


def address_opens(user: User) -> bool:
    by = user.email_set_by
    return bool(user.email) and user.is_active and (by is None or may_sign_in_as(by, user))


def account_at(address: str) -> User | None:
    """The account that whoever reads this address's mail may open."""
    user = User.objects.filter(email=address.strip().lower()).first() if address.isprintable() else None
    return user if user and address_opens(user) else None


def ask_to_confirm(user: User, typed: str) -> str:
    """Mail a link that confirms a new address.

    Without this step, anyone could claim a colleague's address and receive their invitations.
    """
    address = clean_address(typed)
    if is_set_up() and not cache.add(f"confirming:{user.pk}", True, 30):
        raise Conflict("Wait half a minute before you ask for another message.")
    signed = signing.dumps(address, salt=_salt(user))
    send(address, "confirm", name=user.username, link=f"{site_url()}/accounts/email/{signed}")
    return address


def address_in(user: User, signed: str) -> str:
    try:
        return str(signing.loads(signed, salt=_salt(user), max_age=CONFIRM_WITHIN_SECONDS))
    except signing.BadSignature:
        raise NotFound(
            "This link is for another account, or no longer works. Ask again on your account page."
        ) from None


@transaction.atomic
def confirm(user: User, signed: str) -> None:
    """Give the account the address in a confirmation link.

    Proof of reading an address outweighs an admin's having typed it for someone else.
    """
    address = address_in(user, signed)
    User.objects.filter(email=address, email_set_by__isnull=False).update(email="", email_set_by=None)
    set_address(user, address, None)


def _salt(user: User) -> str:
    return f"email:{user.pk}:{user.password}"
