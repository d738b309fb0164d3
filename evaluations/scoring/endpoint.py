"""The one connection that leaves the machine: chat completions at the address that the operator has set."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from evaluations.errors import Invalid

ATTEMPTS = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 300
REPLY_BYTES = 1_000_000
PASSING_FAULTS = (408, 409, 429, 500, 502, 503, 504, 529)
# Such as a text that is too long, which says nothing about the next.
INPUT_FAULTS = (400, 413, 422)
NOT_SET = "No endpoint is set. The operator sets BLINDREVIEW_LLM_URL, and BLINDREVIEW_LLM_KEY if it needs a key."


class CallFailed(Exception):
    """A call that gave no reply.

    Its words are safe to store and show. `stalled` says that the fault is the endpoint's and not this input's.
    """

    def __init__(self, cause: str, *, stalled: bool = False, retry: bool = False, wait: float | None = None) -> None:
        super().__init__(cause)
        self.stalled, self.retry, self.wait = stalled or retry, retry, wait


@dataclass(frozen=True)
class Reply:
    text: str
    # As the endpoint names it, which is often more exact than what was asked for.
    model: str


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    model: str | None = None
    choices: list[_Choice] = Field(min_length=1)


def endpoint_host() -> str | None:
    """Where outputs would be sent, or None if nowhere. The rest of the address could hold a secret."""
    try:
        url = httpx.URL(settings.LLM_URL)
    except httpx.InvalidURL:
        return None
    return url.host if url.scheme in ("http", "https") and url.host else None


def require_endpoint() -> None:
    if not settings.LLM_URL:
        raise Invalid(NOT_SET)
    if not endpoint_host():
        raise Invalid("BLINDREVIEW_LLM_URL must look like http://localhost:8080/v1.")
    if not (settings.LLM_KEY.isascii() and settings.LLM_KEY.isprintable()):
        raise Invalid("BLINDREVIEW_LLM_KEY holds a character that no key has.")


class Endpoint:
    """Makes one call at a time. `alive` is called at least once a second of waiting, and may raise to stop it."""

    def __init__(self, alive: Callable[[], None]) -> None:
        require_endpoint()
        headers = {"Authorization": f"Bearer {settings.LLM_KEY}"} if settings.LLM_KEY else {}
        self._client = httpx.Client(headers=headers, timeout=settings.LLM_TIMEOUT)
        url = httpx.URL(settings.LLM_URL)
        self._url = url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        self._alive, self._not_before = alive, 0.0

    def close(self) -> None:
        self._client.close()

    def complete(self, request: dict[str, Any]) -> Reply:
        """Ask for a completion. Raises CallFailed, after further attempts if the fault may pass."""
        attempt = 0
        while True:
            self._wait_for_turn()
            attempt += 1
            try:
                return _read(self._post(request))
            except CallFailed as failure:
                if not failure.retry:
                    raise
                wait = FIRST_WAIT * 2 ** (attempt - 1) if failure.wait is None else failure.wait
                self._not_before = max(self._not_before, time.monotonic() + wait)
                if attempt == ATTEMPTS:
                    raise

    def _wait_for_turn(self) -> None:
        while (left := self._not_before - time.monotonic()) > 0:
            if left > LONGEST_WAIT:
                raise CallFailed(f"The endpoint asked for a wait of more than {LONGEST_WAIT} seconds.", stalled=True)
            self._alive()
            time.sleep(min(left, 1))
        self._not_before = time.monotonic() + 60 / settings.LLM_RPM

    def _post(self, request: dict[str, Any]) -> bytes:
        # httpx times each read, so a reply that trickles in needs a deadline of its own.
        deadline, body = time.monotonic() + settings.LLM_TIMEOUT, b""
        try:
            with self._client.stream("POST", self._url, json=request) as response:
                for piece in response.iter_bytes():
                    body += piece
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
                    if len(body) > REPLY_BYTES:
                        raise CallFailed(f"The reply is longer than {REPLY_BYTES:,} bytes.")
        except httpx.TimeoutException:
            raise CallFailed(f"No reply came within {settings.LLM_TIMEOUT:g} seconds.", retry=True) from None
        except httpx.HTTPError as error:
            # Its own words could quote a header.
            raise CallFailed(f"The endpoint could not be reached ({type(error).__name__}).", retry=True) from None
        if not response.is_success:
            raise _refusal(response, body)
        return body


def _refusal(response: httpx.Response, body: bytes) -> CallFailed:
    status = response.status_code
    if status in (401, 403):
        # Some providers quote part of the key.
        return CallFailed(f"The endpoint refused the key (HTTP {status}).", stalled=True)
    said = " ".join(_without_key(body.decode(errors="replace")).split())[:300]
    cause = f"The endpoint answered HTTP {status}" + (f": {said}" if said else ".")
    return CallFailed(
        cause, stalled=status not in INPUT_FAULTS, retry=status in PASSING_FAULTS, wait=_asked_wait(response)
    )


def _asked_wait(response: httpx.Response) -> float | None:
    """The seconds that a reply asks us to wait.

    Retry-After is a number of seconds or a date. A rate limit without it is usually counted by the minute.
    """
    asked = response.headers.get("Retry-After", "")
    if asked.isascii() and asked.replace(".", "", 1).isdigit():
        return float(asked)
    try:
        return parsedate_to_datetime(asked).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 20 if response.status_code == 429 else None


def _read(body: bytes) -> Reply:
    try:
        completion = _Completion.model_validate_json(body)
    except ValidationError:
        raise CallFailed("The reply is not a chat completion.", stalled=True) from None
    choice = completion.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise CallFailed(f"The model refused. {_without_key(choice.message.refusal or '')[:300]}".strip())
    if choice.finish_reason == "length":
        raise CallFailed("The reply was cut off at the token limit.")
    return Reply(_without_key(choice.message.content or ""), _without_key(completion.model or ""))


def _without_key(text: str) -> str:
    key = settings.LLM_KEY
    for spelling in (key, json.dumps(key)[1:-1].replace("/", r"\/")) if key else ():
        text = text.replace(spelling, "[key]")
    return text
