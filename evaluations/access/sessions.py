"""Django's sessions in the database. Every page reads one, so that query is compiled once."""

from datetime import datetime
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from evaluations.models.statements import Prepared


# Stored sessions are signed with this class's name.
class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        if (stored := _unexpired.first(self.session_key, timezone.now())) is None:
            self._session_key = None
            return {}
        return self.decode(stored)


@Prepared
def _unexpired(key: str, now: datetime) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=now).values_list("session_data", flat=True)
