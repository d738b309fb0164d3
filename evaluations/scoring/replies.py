"""What a chat-completions server's reply means: its text, or whose fault it is that there is none.

Servers agree on little but the shape of a success, so a failure is told by its words as well as by its status.
"""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from evaluations.scoring.verdicts import Fault

PASSING_STATUSES = (408, 409, 429, 500, 502, 503, 504, 520, 522, 524, 529)
INPUT_STATUSES = (200, 400, 413, 422)
NATURAL_ENDS = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete")

_FLAGGED = re.compile(r"flagged|moderat|content[ _](filter|policy|management)|guardrail|invalid_prompt", re.I)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|too long|request too large|exceeds the maximum number", re.I)
# Gemini refuses a key with 400. Anthropic says with 400, and OpenAI with 429, that the money has run out.
_BAD_KEY = re.compile(
    r"api[ _-]key[ _](not valid|invalid|expired)|(invalid|incorrect|a valid)[ _](x-)?api[ _-]key", re.I
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low", re.I)
_NO_MODEL = re.compile(r"model_not_found|not a valid model|no models loaded|unexpected endpoint", re.I)
_BUSY = re.compile(r"overloaded|server_error|rate[ _]limit", re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class CallFailed(Exception):
    """A call that gave no reply. Its words are safe to store; the server's own follow a colon or a full stop."""

    def __init__(self, cause: str, fault: Fault, *, status: int = 0, retry: bool = False, said: str = "") -> None:
        super().__init__(f"{cause}: {said[:300]}" if said else cause)
        self.fault, self.status, self.retry, self.said = fault, status, retry, said


@dataclass(frozen=True)
class Reply:
    text: str
    # As the endpoint names it, which is often more exact than what was asked for.
    model: str
    # How many tokens of the prompt the model read, or 0 if the server does not say.
    prompt_tokens: int
    # Why the text is no whole answer, if it is not.
    flaw: str


class _Part(BaseModel):
    type: str = "text"
    text: Any = None
    refusal: str | None = None


class _Message(BaseModel):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None


class _Completion(BaseModel):
    model: str | None = None
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def read_reply(status: int, body: bytes) -> Reply:
    """Read a completion, or raise `CallFailed` for the error that came in its place, whatever the status."""
    text = _without_key(body.decode(errors="replace"))
    error = _find_error(text)
    if error is not None or not 200 <= status < 300:
        raise _explain_error(status, error or {}, text)
    try:
        completion = _Completion.model_validate_json(text)
    except ValidationError:
        raise CallFailed("The reply is not a chat completion.", Fault.SERVER) from None
    choice = completion.choices[0]
    message, end = choice.message or _Message(), (choice.finish_reason or "").lower()
    content = message.content if isinstance(message.content, list) else [message.content or ""]
    parts = [_Part(text=part) if isinstance(part, str) else part for part in content]
    answer = "".join(part.text for part in parts if part.type in ("text", "output_text") and isinstance(part.text, str))
    refusal = message.refusal or "".join(part.refusal or "" for part in parts)
    if refusal or end.startswith(("content_filter", "refusal", "safety")):
        flaw = f"The model refused. {refusal[:300]}".strip()
    elif "length" in end or end == "max_tokens":
        flaw = "The reply was cut off at the token limit."
    elif end not in NATURAL_ENDS:
        flaw = f"The reply was cut off: it ended with {end[:50]!r}."
    else:
        flaw = "" if answer.strip() else "The reply is empty."
    return Reply(answer, completion.model or "", (completion.usage and completion.usage.prompt_tokens) or 0, flaw)


def asked_wait(response: httpx.Response, body: bytes) -> float | None:
    """The seconds for which a reply asks us to send nothing, also one that succeeded and used up the allowance."""
    headers = response.headers
    if milliseconds := _read_duration(headers.get("retry-after-ms", "")):
        return milliseconds / 1000
    if (seconds := _read_duration(headers.get("retry-after", ""))) is not None:
        return seconds
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    spent = [kind for kind in ("requests", "tokens") if headers.get(f"x-ratelimit-remaining-{kind}") == "0"]
    waits = [headers.get(f"x-ratelimit-reset-{kind}", "") for kind in spent]
    if response.status_code == 429:
        waits += re.findall(r'(?:"retryDelay":\s*"|(?:try again|retry) in )([\d.hms]+s)', body.decode(errors="replace"))
    return max(filter(None, map(_read_duration, waits)), default=None)


def _read_duration(text: str) -> float | None:
    """The seconds in `7`, `0.5`, `20ms` or `1m30s`."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    if re.fullmatch(r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+", text):
        return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([0-9.]+)(ms|s|m|h)", text))
    return None


def _find_error(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    match value:
        case {"error": error} | [{"error": error}, *_] if error:
            pass
        case {"choices": [{"error": error}, *_]} | ({"object": "error"} as error) if error:
            pass
        case _:
            return None
    return error if isinstance(error, dict) else {"message": error}


def _explain_error(status: int, error: dict[str, Any], body: str) -> CallFailed:
    if 200 <= status < 300:
        code = str(error.get("code"))
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else 200
    # OpenRouter passes on the provider's own error as `raw`. The rest of its metadata quotes the input.
    raw = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    said = " ".join((" ".join(str(each) for each in (error.get("message"), raw) if each) or body).split())[:2_000]
    words = " ".join([said, *(str(error.get(key) or "") for key in ("code", "type"))])
    http = "inside HTTP 200" if status == 200 else f"HTTP {status}"
    if status == 401 or (status in INPUT_STATUSES and _BAD_KEY.search(words)):
        # Some providers quote part of the key.
        return CallFailed(f"The endpoint refused the key ({http}).", Fault.SETUP)
    if status == 402 or _NO_CREDIT.search(words):
        return CallFailed(f"The account has no credit left ({http})", Fault.SETUP, said=said)
    if status == 404 or _NO_MODEL.search(words):
        return CallFailed(f"The endpoint has no such model or address ({http})", Fault.SETUP, said=said)
    if _FLAGGED.search(words):
        return CallFailed(f"The endpoint's content filter refused this input ({http})", Fault.INPUT, said=said)
    if status == 413 or _TOO_LONG.search(words):
        return CallFailed(f"This input is too long for the model ({http})", Fault.INPUT, said=said)
    if status == 200 and "rate" in words.lower() and _BUSY.search(words):
        status = 429
    retry = status in PASSING_STATUSES or (status == 200 and bool(_BUSY.search(words)))
    fault = Fault.UNKNOWN if status in INPUT_STATUSES and not retry else Fault.SERVER
    return CallFailed(f"The endpoint answered with an error ({http})", fault, status=status, retry=retry, said=said)


def _without_key(text: str) -> str:
    """Hide the key, whole or as providers shorten it. A local server's stand-in, such as "none", is only a word."""
    key = settings.LLM_KEY
    if (len(key) < 12 and key.replace("-", "").isalpha()) or len(key) < 6:
        return text
    for spelling in (key, json.dumps(key)[1:-1].replace("/", r"\/")):
        text = text.replace(spelling, "[key]")
    return re.sub(re.escape(key[:12]) + r"[\w*-]*", "[key]", text)
