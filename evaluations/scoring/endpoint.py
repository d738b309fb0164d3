"""Asks for chat completions at the address that the operator has set."""

import re
import time
from typing import Any

import httpx
from django.conf import settings

from evaluations.errors import Invalid
from evaluations.scoring.pacing import Pace
from evaluations.scoring.replies import CallFailed, Reply, asked_wait, read_reply
from evaluations.scoring.verdicts import Fault

ATTEMPTS = 4
FIRST_WAIT = 0.5
# A rate limit that names no wait is usually counted by the minute, which three waits from this one outlast.
FIRST_LIMIT_WAIT = 10
REPLY_BYTES = 1_000_000
# No server cuts a prompt to fewer tokens than this.
SMALLEST_WINDOW = 500
# Few texts take fewer.
BYTES_A_TOKEN = 2.5
UNCOUNTED = (
    "The server does not say how much of this long prompt it read. "
    "The operator can give its context length, in tokens, as BLINDREVIEW_LLM_CONTEXT."
)
NOT_SET = "No endpoint is set. The operator sets BLINDREVIEW_LLM_URL, and BLINDREVIEW_LLM_KEY if it needs a key."

# What a server may refuse and a scorer can do without, with the words by which servers name it.
OPTIONAL = {
    "max_tokens": "max_(completion_)?tokens.{0,40}(not supported|deprecated)|unsupported.{0,20}max_tokens",
    "temperature": "temperature",
    "response_format": "response_format|json_schema|json mode|structured output",
    "system": r"\bsystem\b|developer instruction|roles must alternate",
}
_UNSUPPORTED = r"unsupported|(not|n't) (be )?(support|enabled|allowed|permitted)|unavailable|unrecogni|deprecated|must "

Request = dict[str, Any]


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
    """One run's calls to one model. Several threads may call it at once."""

    def __init__(self, model: str) -> None:
        require_endpoint()
        url = httpx.URL(settings.LLM_URL)
        headers = {"Authorization": f"Bearer {settings.LLM_KEY}"} if settings.LLM_KEY else {}
        if headers and (".azure" in url.host or "api-version" in url.params or url.path.startswith("/openai/deploy")):
            headers["api-key"] = settings.LLM_KEY
        limits = httpx.Limits(max_connections=None)
        self._client = httpx.Client(headers=headers, timeout=settings.LLM_TIMEOUT, limits=limits)
        self._url = url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        self._model = model
        self.pace = Pace(settings.LLM_RPM, settings.LLM_CONCURRENCY)
        # Those of `OPTIONAL` that the server has refused.
        self.refused: frozenset[str] = frozenset()
        # The bytes and the tokens of the longest prompt that the model is known to read whole.
        self._read_whole = (0, 0)

    def close(self) -> None:
        self.pace.stop(CallFailed("The run was stopped.", Fault.SETUP))
        self._client.close()

    def complete(self, request: Request) -> Reply:
        """Ask for a whole answer to the whole prompt, or raise `CallFailed`."""
        try:
            reply = self._send(request)
            if self._was_cut(request, reply.prompt_tokens):
                cause = f"The server cut the prompt to {reply.prompt_tokens:,} tokens. Raise its context length."
                raise CallFailed(cause, Fault.INPUT)
        except CallFailed as failure:
            if failure.status != 403:
                raise
            # A firewall refuses one input with the same status as a provider refuses a key.
            if self.is_answering():
                raise CallFailed(str(failure), Fault.INPUT) from None
            raise CallFailed("The endpoint refused the key (HTTP 403).", Fault.SETUP) from None
        if reply.flaw:
            raise CallFailed(reply.flaw, Fault.INPUT)
        return reply

    def is_answering(self) -> bool:
        """Whether a harmless prompt gets a reply, which puts the blame for other failures on their inputs."""
        try:
            self._send({"messages": [{"role": "user", "content": "Say OK."}], "max_tokens": 16})
        except CallFailed:
            return False
        return True

    def _was_cut(self, request: Request, tokens: int) -> bool:
        """Whether the server dropped part of the prompt, as Ollama, LM Studio and OpenRouter do without a word.

        Its count of tokens shows a deep cut. For a slight one, a longer prompt is sent: a count that stays the same
        is the server's limit. One that grows clears every shorter prompt, so a run makes few of these calls.
        """
        *earlier, last = request["messages"]
        text = " ".join(message["content"] for message in request["messages"])
        size, words = len(text.encode()), len(text.split())
        if not tokens and size > BYTES_A_TOKEN * settings.LLM_CONTEXT:
            raise CallFailed(UNCOUNTED, Fault.INPUT)
        if tokens and words > SMALLEST_WINDOW and tokens < 0.8 * words:
            return True
        whole_size, whole_tokens = self._read_whole
        if not SMALLEST_WINDOW <= tokens < size or (size <= whole_size and tokens < whole_tokens):
            return False
        padding = " and so on" * (tokens // 12)
        longer = {"messages": [*earlier, last | {"content": last["content"] + padding}], "max_tokens": 16}
        try:
            counted = self._send(longer).prompt_tokens
        except CallFailed as failure:
            if failure.fault in (Fault.SERVER, Fault.SETUP):
                raise
            # A server that refuses what is too long does not cut it.
            return False
        if counted > tokens + 2:
            self._read_whole = max(self._read_whole, (size + len(padding), counted))
        return abs(counted - tokens) <= 2

    def _send(self, request: Request) -> Reply:
        """Make a call, again without what the server does not support, and again while its fault may pass."""
        failures, successes = 0, self.pace.successes
        while True:
            with self.pace.turn():
                refused, wait = self.refused, None
                try:
                    response, body = self._post({"model": self._model, **fit_request(request, refused)})
                    wait = asked_wait(response, body)
                    reply = read_reply(response.status_code, body)
                except CallFailed as failure:
                    if unsupported := _find_unsupported(request, failure) - refused:
                        self.refused |= unsupported
                        continue
                    if failure.fault is Fault.SETUP:
                        self.pace.stop(failure)
                    if not failure.retry:
                        raise
                    # Losing a race for the rate limit to another call is no failure.
                    lost_race = failure.status == 429 and self.pace.successes > successes
                    failures, successes = 1 if lost_race else failures + 1, self.pace.successes
                    first = FIRST_LIMIT_WAIT if failure.status == 429 else FIRST_WAIT
                    self.pace.back_off(first * 2 ** (failures - 1) if wait is None else wait)
                    if failures == ATTEMPTS:
                        raise
                    continue
                if wait:
                    self.pace.back_off(wait)
                self.pace.speed_up()
                return reply

    def _post(self, request: Request) -> tuple[httpx.Response, bytes]:
        # httpx times each read, so a reply that trickles in needs a deadline of its own.
        deadline, body = time.monotonic() + settings.LLM_TIMEOUT, b""
        try:
            with self._client.stream("POST", self._url, json=request) as response:
                for piece in response.iter_bytes():
                    body += piece
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
                    if len(body) > REPLY_BYTES:
                        raise CallFailed(f"The reply is longer than {REPLY_BYTES:,} bytes.", Fault.INPUT)
        except httpx.TimeoutException:
            self.pace.narrow()
            cause = f"No reply came within {settings.LLM_TIMEOUT:g} seconds."
            raise CallFailed(cause, Fault.SERVER, retry=True) from None
        except httpx.HTTPError as error:
            # Its own words could quote a header.
            cause = f"The endpoint could not be reached ({type(error).__name__})."
            raise CallFailed(cause, Fault.SERVER, retry=True) from None
        return response, body


def fit_request(request: Request, refused: frozenset[str]) -> Request:
    """A request as it is sent to a server that has refused these of `OPTIONAL`."""
    fitted = {name: value for name, value in request.items() if name not in refused}
    if "max_tokens" in refused and "max_tokens" in request:
        fitted["max_completion_tokens"] = request["max_tokens"]
    if "system" in refused:
        fitted["messages"] = [{"role": "user", "content": "\n\n".join(each["content"] for each in request["messages"])}]
    return fitted


def _find_unsupported(request: Request, failure: CallFailed) -> set[str]:
    """Those of `OPTIONAL` that this request has and that the server's error says it does not take."""
    if failure.status not in (200, 400, 422, 500) or not re.search(_UNSUPPORTED, failure.said, re.IGNORECASE):
        return set()
    sent = {*request, *(message["role"] for message in request["messages"])}
    return {name for name, words in OPTIONAL.items() if name in sent and re.search(words, failure.said, re.IGNORECASE)}
