"""A sign-in link by e-mail, for someone who has forgotten their password or never had one."""

from datetime import timedelta

from django.core.cache import cache

from evaluations.access import links, mail
from evaluations.access.accounts import find_user
from evaluations.jobs.queue import enqueue
from evaluations.models import Job, User

LIFETIME = timedelta(hours=1)
SECONDS_BETWEEN = 120


def ask_for_reset(typed: str) -> None:
    """Have a sign-in link mailed to the account with this name or address.

    A job sends the mail, so that the reply does not tell whether the account exists.
    """
    if not mail.is_set_up():
        raise mail.Undelivered(mail.NO_MAIL)
    user = mail.account_at(typed) or find_user(typed)
    if user and cache.add(f"reset:{user.pk}", True, SECONDS_BETWEEN):
        enqueue(send_reset, None, key=str(user.pk), account=user.pk)


def send_reset(job: Job, account: int) -> None:
    user = User.objects.get(pk=account)
    if mail.address_opens(user):
        mail.send(user.email, "reset", name=user.username, link=links.issue(user, user.email_set_by, LIFETIME))
