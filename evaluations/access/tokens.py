"""API tokens."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from evaluations.access.accounts import refuse_worker
from evaluations.access.secrets import digest, new_secret
from evaluations.errors import Invalid, NotFound
from evaluations.models import ApiToken, User
from evaluations.models.statements import Prepared


def issue(user: User, label: str = "") -> str:
    """A new token. It cannot be shown again."""
    refuse_worker(user, "API token")
    label = " ".join(label.split())
    if len(label) > 100 or not label.isprintable():
        raise Invalid("A token's label must be plain text of at most 100 characters.")
    token = f"br_{new_secret()}"
    ApiToken.objects.create(user=user, label=label, digest=digest(token))
    return token


def user_for(token: str) -> User | None:
    found = _by_digest.first(digest(token))
    if found is None:
        return None
    # To the day, so that a request does not cost a write.
    if found.last_used_on != (today := timezone.localdate()):
        ApiToken.objects.filter(pk=found.pk).update(last_used_on=today)
    return found.user


@Prepared
def _by_digest(hashed: str) -> QuerySet[ApiToken]:
    return ApiToken.objects.select_related("user").filter(digest=hashed, user__is_active=True)


def owned_by(user: User) -> QuerySet[ApiToken]:
    return user.tokens.order_by("-pk")


def revoke(user: User, uid: UUID) -> None:
    deleted, _ = user.tokens.filter(uid=uid).delete()
    if not deleted:
        raise NotFound("You have no such token.")
