"""What makes two POSTs the same send: their key, their address and their body."""

import re
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from hashlib import sha256
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParserError
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.urls import Resolver404, ResolverMatch, resolve

from evaluations.errors import Invalid, Problem
from evaluations.sending.senders import api_token, find_sender, is_for_api

KEY_HEADER = "Idempotency-Key"
KEY_PATTERN = r"^[ -~]{1,255}$"
FORM_ID = "form-id"
CSRF_FIELD = "csrfmiddlewaretoken"

# As long as a sign-in link works, so that no reload replaces a link that someone still holds.
FORM_KEPT = timedelta(days=7)
API_KEPT = timedelta(days=1)
# A button that posts from outside any form has only its page's CSRF token, and may be pressed again on purpose.
BUTTON_KEPT = timedelta(seconds=10)
# Safe to repeat as they are, and too frequent to pay for a receipt.
SAFE_TWICE = ("work-draft", "work-lock")


class FileDigest(FileUploadHandler):
    """Digests uploaded files on their way to the handlers that store them."""

    def __init__(self) -> None:
        super().__init__()
        self.digest = sha256()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        self.digest.update(raw_data)
        return raw_data

    def file_complete(self, file_size: int) -> None:
        self.digest.update(ascii((self.field_name, self.file_name, file_size)).encode())


@dataclass
class Send:
    request: Any
    route: ResolverMatch
    key: str
    kept: timedelta
    files: FileDigest

    @property
    def strong_key(self) -> str:
        """The key for a reply that holds a secret.

        A client may choose a key that is easy to guess, but not its token.
        """
        return f"{api_token(self.request)} {self.key}" if is_for_api(self.request) else self.key

    @cached_property
    def asked(self) -> str:
        """Digests the address and the body. It reads the body, which an API route may refuse to do for a stranger."""
        request = self.request
        try:
            if is_for_api(request) and request.content_type != "multipart/form-data":
                body = request.body
            else:
                fields = sorted(field for field in request.POST.lists() if field[0] != CSRF_FIELD)
                body = ascii(fields).encode() + self.files.digest.digest()
        except (SuspiciousOperation, MultiPartParserError):
            body = b"unreadable"
        return sha256(f"{request.get_full_path()}\n".encode() + body).hexdigest()


def identify_send(request: HttpRequest) -> Send | None:
    """Identify a POST by its key. Gives None for a request that has none, and so is done each time."""
    if request.method != "POST" or (is_for_api(request) and KEY_HEADER not in request.headers):
        return None
    try:
        route = resolve(request.path_info)
    except Resolver404:
        return None
    if route.url_name in SAFE_TWICE:
        return None
    request.upload_handlers = [files := FileDigest(), *request.upload_handlers]
    key, kept = (_api_key(request), API_KEPT) if is_for_api(request) else _page_key(request)
    return Send(request, route, key, kept, files) if key else None


def _api_key(request: HttpRequest) -> str:
    if (user := find_sender(request)) is None:
        return ""
    if not re.fullmatch(KEY_PATTERN, key := request.headers[KEY_HEADER]):
        raise Invalid(Problem("it must be 1 to 255 printable ASCII characters", field=KEY_HEADER))
    return f"user {user.pk} {key}"


def _page_key(request: HttpRequest) -> tuple[str, timedelta]:
    if form_id := request.POST.get(FORM_ID):
        return f"form {form_id}", FORM_KEPT
    # A page's token is masked afresh each time that the page is drawn. The cookie's shorter one never changes.
    token = request.POST.get(CSRF_FIELD) or request.headers.get("X-CSRFToken", "")
    return f"page {token}" if len(token) == CSRF_TOKEN_LENGTH else "", BUTTON_KEPT
