"""Requests to a site's API, sent again where that could help."""

import re
import time
from typing import Any
from uuid import uuid4

import httpx

from blindreview_client.errors import BlindreviewError, Refused, Unreachable

FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
# Too many requests, and what a proxy or the site says while the site or its database is away.
PASSING = (429, 502, 503, 504)


class Connection:
    def __init__(self, url: str, token: str, retries: int, timeout: float) -> None:
        try:
            site = httpx.URL(url.strip())
        except httpx.InvalidURL:
            site = httpx.URL()
        if site.scheme not in ("http", "https") or not site.host:
            raise BlindreviewError("The site's address must look like https://review.example.org.")
        token = token.strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise BlindreviewError("That is not an API token. Make one on your account page.")
        self._retries = retries
        self._site = f"{site.scheme}://{site.netloc.decode()}"
        # It follows no redirect, which could take the token or the files elsewhere.
        self._http = httpx.Client(
            base_url=f"{self._site}/api/v1/", headers={"Authorization": f"Token {token}"}, timeout=timeout
        )

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Give the reply's JSON, or None if it has no body. `options` are those of `httpx.request`.

        Every attempt at a POST has the same `Idempotency-Key`, so the site does its work once.
        """
        headers = {"Idempotency-Key": str(uuid4())} if method.upper() == "POST" else {}
        headers |= options.pop("headers", {})
        for attempt in range(self._retries + 1):
            wait = FIRST_WAIT * 2**attempt
            try:
                reply = self._http.request(method, path, headers=headers, **options)
            except httpx.RequestError as error:
                cause = str(error) or type(error).__name__
            else:
                if reply.status_code not in PASSING:
                    return self._read(reply)
                cause, asked = f"HTTP {reply.status_code}", reply.headers.get("Retry-After", "")
                wait = max(wait, int(asked) if asked.isdecimal() else 0)
            if attempt < self._retries:
                time.sleep(min(wait, LONGEST_WAIT))
        raise Unreachable(f"{self._site} did not answer: {cause}")

    def _read(self, reply: httpx.Response) -> Any:
        status = reply.status_code
        if reply.has_redirect_location:
            raise Refused(
                f"{self._site} redirects to {reply.headers['Location']}. Give the site's own address.", status
            )
        if status == httpx.codes.NO_CONTENT:
            return None
        try:
            body = reply.json()
        except ValueError:
            body = None
        if body is not None and reply.is_success:
            return body
        if isinstance(body, dict) and "detail" in body:
            raise Refused(str(body["detail"]), status)
        raise Unreachable(f"{self._site} gave a reply that is not Blindreview's API: HTTP {status}.")
