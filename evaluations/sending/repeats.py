"""Gives a POST that is sent again its first reply, and does no work for it."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import get_user
from django.contrib.messages.storage.fallback import FallbackStorage
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import rotate_token
from django.utils import timezone

from evaluations.access import receipts
from evaluations.access.receipts import Reply
from evaluations.access.scope import memberships
from evaluations.access.secrets import holds_secret
from evaluations.errors import Conflict, Forbidden, Refusal
from evaluations.models import Event, Receipt, Role, Study, User
from evaluations.process_locks import process_lock
from evaluations.sending.senders import find_sender, is_for_api, refuse
from evaluations.sending.sends import KEY_HEADER, Send, identify_send

REPLAYED_HEADER = "Idempotent-Replayed"
# For a stranger's send, and for one that signs someone in.
BRIEFLY = timedelta(minutes=2)
CUT_OFF = (
    "This was sent before, and the server was cut off while it worked.\n"
    "It may have been done. Look first, and if it was not, send it again."
)

logger = logging.getLogger(__name__)


class KeyReused(Refusal):
    """An `Idempotency-Key` came with another request than at first."""

    status = 422


class Notices(FallbackStorage):
    """Django's store of messages, which also tells which of them this request added."""

    added: tuple[tuple[int, str], ...] = ()

    def add(self, level: int, message: str, extra_tags: str | None = "") -> None:
        self.added += ((level, str(message)),)
        super().add(level, message, extra_tags)


class RepeatMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        # The stamps that this form's own last send left; see `stale`.
        request.own_stamps = {}
        try:
            if (send := identify_send(request)) is None:
                return self.get_response(request)
            name = receipts.receipt_name(send.key)
            # A repeat waits here for the first. Keys share 4,096 locks, since on SQLite each is a file that stays.
            with process_lock(f"send {name[:3]}", wait=True):
                return self._answer(send, name)
        except Refusal as refusal:
            return refuse(request, refusal)

    def _answer(self, send: Send, name: str) -> HttpResponse:
        request, receipt = send.request, receipts.find_receipt(name)
        first = _first_reply(send, receipt) if receipt else None
        if first and first.asked == send.asked:
            _resume_session(request, first)
        user = find_sender(request)
        user_id = user.pk if user else None
        if receipt and receipt.user_id not in (None, user_id):
            # Another person's, or its sender has signed out since.
            return self.get_response(request)
        if receipt is None or receipt.user_id != user_id:
            return self._work(send, receipts.start_receipt(name, user_id, send.kept))
        if receipt.started_at and _has_logged(user, receipt.started_at):
            _forget_start(receipt)
            raise Conflict(CUT_OFF)
        if first and first.asked == send.asked:
            if not first.rights <= _rights(user, receipt.study_id, first.body):
                raise Forbidden("This was done when you first sent it. You may no longer see its result.")
            return _replay(request, first)
        if first and is_for_api(request):
            raise KeyReused(f"This {KEY_HEADER} was used with another route or body. Give each request its own.")
        request.own_stamps = first.stamps if first else {}
        receipt.started_at = timezone.now()
        receipt.save()
        return self._work(send, receipt)

    def _work(self, send: Send, receipt: Receipt) -> HttpResponse:
        response = self.get_response(send.request)
        if response.status_code >= 500:
            return response
        try:
            if response.streaming or _was_refused(send.request, response, receipt):
                _forget_start(receipt)
            else:
                _keep(send, receipt, response)
        except DatabaseError:
            # The work is done, and its sender must hear so. A repeat is treated as after a crash.
            logger.exception("A reply could not be kept")
        return response


def _first_reply(send: Send, receipt: Receipt) -> Reply | None:
    if receipt.reply is None:
        return None
    if reply := receipts.decrypt_reply(bytes(receipt.reply), send.key, send.strong_key):
        return reply
    raise Forbidden(f"This {KEY_HEADER} was used with another token. Its reply holds a secret, for that token alone.")


def _resume_session(request: Any, first: Reply) -> None:
    """Signs the browser in as the first reply would have, had the second click not made it drop that reply."""
    is_meant = first.browser and first.browser == request.COOKIES.get(settings.CSRF_COOKIE_NAME)
    if first.session and is_meant and request.session.exists(first.session):
        request.session = type(request.session)(first.session)
        request.session.modified = True
        request.user = get_user(request)
        if request.user.is_authenticated:
            rotate_token(request)


def _replay(request: Any, first: Reply) -> HttpResponse:
    waiting = [(each.level, each.message) for each in request._messages]
    request._messages.used = False
    for notice in first.notices:
        if notice not in waiting:
            messages.add_message(request, *notice)
    headers = first.headers | {REPLAYED_HEADER: "true"}
    if 300 <= first.status < 400:
        return HttpResponseRedirect(headers["Location"], status=first.status, headers=headers)
    return HttpResponse(first.body, status=first.status, headers=headers)


def _was_refused(request: Any, response: HttpResponse, receipt: Receipt) -> bool:
    """Whether the view refused the send.

    A page may also refuse by drawing its form again, or by a message on the next page.
    """
    form = (getattr(response, "context_data", None) or {}).get("form")
    if response.status_code >= 400 or (form and form.errors):
        return True
    assert receipt.started_at
    complained = any(level == messages.ERROR for level, _ in request._messages.added)
    return complained and not _has_logged(receipt.user, receipt.started_at)


def _has_logged(user: User | None, since: datetime) -> bool:
    """Whether they have changed a study since. A change and its line in the log are stored together."""
    return user is not None and Event.objects.filter(actor__user=user, at__gte=since).exists()


def _forget_start(receipt: Receipt) -> None:
    """Undo the note that a send has begun. What an earlier send of the same form left stays."""
    row = Receipt.objects.filter(pk=receipt.pk)
    if receipt.reply is None:
        row.delete()
    else:
        row.update(started_at=None)


def _keep(send: Send, receipt: Receipt, response: HttpResponse) -> None:
    request, session = send.request, _new_session(send.request)
    user = receipt.user if is_for_api(request) else find_sender(request)
    study_id = _study_spoken_of(send, receipt, response)
    reply = Reply(
        asked=send.asked,
        status=response.status_code,
        headers=dict(response.items()),
        body=response.content,
        notices=[] if request._messages.used else list(request._messages.added),
        rights=_rights(user, study_id, response.content),
        session=session,
        browser=request.COOKIES.get(settings.CSRF_COOKIE_NAME, ""),
        stamps=request.own_stamps,
    )
    Receipt.objects.filter(pk=receipt.pk).update(
        user=user.pk if user else None,
        study=study_id,
        started_at=None,
        reply=receipts.encrypt_reply(reply, send.strong_key if holds_secret(response.content) else send.key),
        expires_at=timezone.now() + (send.kept if user and not session else min(send.kept, BRIEFLY)),
    )


def _new_session(request: Any) -> str | None:
    if not request.session.modified or request.session.is_empty():
        return None
    # Now, since a repeat may be answered before the session's own middleware gets to it.
    request.session.save()
    key = request.session.session_key
    return None if key == request.COOKIES.get(settings.SESSION_COOKIE_NAME) else key


def _study_spoken_of(send: Send, receipt: Receipt, response: HttpResponse) -> int | None:
    """The study that the send made, or else the one that its address leads into."""
    if receipt.user:
        said = response.get("Location", "").encode() + response.content
        for member in memberships(receipt.user).filter(study__created_at__gte=receipt.started_at):
            if member.study.slug.encode() in said:
                return member.study_id
    parts = send.route.kwargs
    if "slug" in parts:
        return Study.objects.filter(slug=parts["slug"]).values_list("pk", flat=True).first()
    for model in apps.get_app_config("evaluations").get_models():
        if (uid := parts.get(str(model._meta.model_name))) and hasattr(model, "study"):
            return model._base_manager.filter(uid=uid).values_list("study", flat=True).first()
    return None


def _rights(user: User | None, study_id: int | None, body: bytes) -> set[str]:
    """What they hold in the study, of all that it can take to be shown this body."""
    member = memberships(user).filter(study=study_id).first() if user and study_id else None
    if member is None:
        return set()
    suggests = b"suggestions" in body and member.study.protocol.suggestions != "never"
    return {role for role in Role.values if member.holds(role)} | ({"suggestions"} if suggests else set())
