"""A site, as one person's token opens it."""

import os
from typing import Any

from blindreview_client.connection import Connection
from blindreview_client.errors import BlindreviewError
from blindreview_client.study import Study
from blindreview_client.waiting import Progress, print_progress


class Client:
    """`url` and `token` default to BLINDREVIEW_URL and BLINDREVIEW_TOKEN.

    `progress` is given a line now and then during a long wait; None silences it. A request that gets no answer within
    `timeout` seconds, or finds the site away, is sent up to `retries` more times.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        progress: Progress | None = print_progress,
        retries: int = 7,
        timeout: float = 120,
    ) -> None:
        url, token = url or _variable("BLINDREVIEW_URL"), token or _variable("BLINDREVIEW_TOKEN")
        self._connection, self._progress = Connection(url, token, retries, timeout), progress

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def study(self, slug: str) -> Study:
        return Study(self._connection, slug, self._progress)

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Call any other route, as in `request("GET", "studies")`, and give its JSON. `options` are httpx's."""
        return self._connection.request(method, path, **options)


def _variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise BlindreviewError(f"{name} is not set.")
