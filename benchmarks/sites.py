"""Sites that run as real processes on loopback, and simulated reviewers who work on them."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests

from benchmarks.harness import SENTENCE
from tests.services.sites import Site


@contextmanager
def new_site(**settings: str) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="blindreview-bench-") as folder:
        yield Site(Path(folder), **settings)


def call(site: Site, function: str, *arguments: object, module: str = "seeding") -> Any:
    """Call a function of one of the benchmarks' modules on a site's database."""
    code = f"import json, benchmarks.{module} as seeding; print(json.dumps(seeding.{function}(*{arguments!r})))"
    return json.loads(site.python(code))


class Member:
    """Has what the peers' scripts ask of a reviewer. One request locks a case and brings the next."""

    def __init__(self, site: Site, slug: str, name: str, token: str, session: str) -> None:
        self.url, self.slug, self.name = site.url, slug, name
        self.task: str | None = None
        self.acked: list[tuple[str | None, str]] = []
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["Authorization"] = f"Token {token}"
        self.http.cookies.set("sessionid", session)

    def ask(self, method: str, path: str, **options: Any) -> requests.Response:
        reply = self.http.request(method, self.url + path, timeout=120, allow_redirects=False, **options)
        if reply.status_code >= 300:
            raise requests.HTTPError(f"{reply.status_code} for {path}: {reply.text[:300]}", response=reply)
        return reply

    def api(self, method: str, path: str, **options: Any) -> requests.Response:
        """`path` lies under the study's."""
        return self.ask(method, f"/api/v1/studies/{self.slug}/{path}", **options)

    def next(self) -> str | None:
        self.task = self.task or self.api("POST", "next").json()["id"]
        return self.task

    def submit(self, label: str = "a", slots: Sequence[str] = ()) -> None:
        answers = [{"question": "q0", "label": label, "slot": slot} for slot in slots]
        body = {"answers": answers or [{"question": "q0", "label": label}], "seconds": 2, "next": True}
        reply = self.ask("POST", f"/api/v1/assignments/{self.task}/lock", json=body)
        self.acked.append((self.task, label))
        self.task = reply.json()["next"]["id"]


def join(site: Site, slug: str, *names: str, role: str = "annotator") -> list[Member]:
    return [Member(site, slug, **each) for each in call(site, "join", slug, list(names), role)]


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def medians(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """They take turns, so that a busy machine weighs on all alike."""
    times = [[milliseconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def p95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def cases_csv(count: int) -> str:
    return "case,text\n" + "".join(f"new{number},Passage {number}: {SENTENCE}\n" for number in range(count))
