"""Django's sessions in the database, and their users. Every page reads both, so those queries are compiled once."""

from datetime import datetime
from typing import Any

from allauth.account.auth_backends import AuthenticationBackend
from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from evaluations.models import User
from evaluations.models.statements import Prepared


# Stored sessions are signed with this class's name.
class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        if (stored := _unexpired.first(self.session_key, timezone.now())) is None:
            self._session_key = None
            return {}
        session = self.decode(stored)
        # There is one backend, whatever name the release that stored this session had for it.
        if BACKEND_SESSION_KEY in session:
            [session[BACKEND_SESSION_KEY]] = settings.AUTHENTICATION_BACKENDS
        return session


class UserBackend(AuthenticationBackend):
    def get_user(self, user_id: int) -> User | None:
        return _active_user.first(user_id)


@Prepared
def _active_user(pk: int) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)


@Prepared
def _unexpired(key: str, now: datetime) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=now).values_list("session_data", flat=True)
