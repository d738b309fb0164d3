"""One study: bring a version, wait for its review, and read what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.parse import quote

from blindreview_client.connection import Connection
from blindreview_client.errors import BlindreviewError
from blindreview_client.uploads import AnyPath, import_files
from blindreview_client.waiting import Progress, Wait

ENDED = ("finished", "decided", "closed")
WAITING = {
    "draft": "The study is a draft, and waits for an admin to launch it.",
    "empty": "The study has nothing to review yet.",
    "paused": "The study is paused.",
    "updating": "The study is being brought up to date.",
}


@dataclass(frozen=True)
class Check:
    """`result` is "passes", "fails" or "lacks_evidence": the worst among `tools`, which has each one's tests."""

    result: str
    tools: dict[str, Any]
    lines: list[str]
    report: int

    def __bool__(self) -> bool:
        """True only for a pass, so that `assert study.check()` holds a release."""
        return self.result == "passes"

    def __str__(self) -> str:
        return "\n".join(self.lines)


class Study:
    """Each `timeout` is in seconds. With none, a method waits for as long as it takes."""

    def __init__(self, connection: Connection, slug: str, progress: Progress | None) -> None:
        self.slug, self._connection, self._progress = slug, connection, progress
        self._address = f"studies/{quote(slug, safe='')}"

    def upload(
        self,
        *paths: AnyPath,
        tool: str | None = None,
        columns: Mapping[str, str] | None = None,
        origin: str | None = None,
        replace: bool = False,
        accept_masking: bool = False,
        timeout: float | None = None,
    ) -> list[str]:
        """Import files or folders, all or nothing, and give the summary's lines. Raises `ImportFailed`.

        `tool` names the version in them, `columns` gives roles by column, and `origin` says who made any labels.
        """
        if not paths:
            raise BlindreviewError("Name at least one file.")
        choices = {"replace": replace, **({"origin": origin} if origin else {})}
        fields, wait = _name_tool(tool), Wait(timeout, self._progress)
        lines = import_files(self._connection, f"{self._address}/uploads", paths, fields, choices, columns or {}, wait)
        if accept_masking and self.status()["masking_waits"]:
            masking = self._request("GET", "masking")
            self._request("PUT", "masking", json={name: masking[name] for name in ("names", "ordinary", "imports")})
            lines.append("The masking has since been accepted, as you asked.")
        return lines

    def status(self) -> dict[str, Any]:
        """Where the review stands: `review`, `reviews_left` and `masking_waits`."""
        return dict(self._request("GET", "status"))

    def wait(self, timeout: float | None = None) -> str:
        """Wait until the review is "finished", "decided" or "closed", and give that word."""
        wait = Wait(timeout, self._progress)
        for _ in wait:
            status = self.status()
            if status["review"] in ENDED:
                break
            if status["masking_waits"] and status["review"] == "draft":
                wait.say("Nobody can review until an admin accepts the masking.")
            else:
                wait.say(WAITING.get(status["review"], f"Reviews left: {status['reviews_left']:,}."))
        return str(status["review"])

    def unblind(self, reason: str = "") -> None:
        """Open the results. It is logged, and ends your blind work on all that the study holds now."""
        self._request("POST", "unblinding", json={"reason": reason})

    def count_blind_work(self) -> int:
        """The screens that you could still review, and would give up by unblinding."""
        return int(self._request("GET", "unblinding")["left_to_review"])

    def check(self, tool: str | None = None, timeout: float | None = None) -> Check:
        """Hold a tool against the decision rules: by default the newest version, or with no baseline every tool."""
        found = self._fresh("check", _name_tool(tool), timeout)
        return Check(found["result"], found["tools"], found["lines"], found["report"])

    def report(self, timeout: float | None = None) -> dict[str, Any]:
        """The report on everything that has happened so far."""
        return self._fresh("report", {}, timeout)

    def results(self, timeout: float | None = None, **filters: Any) -> list[dict[str, Any]]:
        """One flat record for each row of the results grid, for `pandas.DataFrame`.

        `filters` are those in the grid's address, such as `version="v3", change="regressed"`.
        """
        page, records = self._fresh("results", {**filters, "page": 1}, timeout), []
        for number in count(2):
            records += [row["record"] for row in page["results"]]
            if not page["next"]:
                break
            page = self._request("GET", "results", params={**filters, "page": number})
        return records

    def _fresh(self, path: str, params: Mapping[str, Any], timeout: float | None) -> dict[str, Any]:
        """Ask until the reply is up to date."""
        wait = Wait(timeout, self._progress)
        for _ in wait:
            found: dict[str, Any] = self._request("GET", path, params=params)
            if found["fresh"]:
                break
            if found.get("error"):
                raise BlindreviewError(found["error"])
            wait.say("The report is being computed.")
        return found

    def _request(self, method: str, path: str, **options: Any) -> Any:
        return self._connection.request(method, f"{self._address}/{path}", **options)


def _name_tool(tool: str | None) -> dict[str, str]:
    """An empty name is what a pipeline's unset variable gives, and the site would take it for none."""
    if tool is not None and not str(tool).strip():
        raise BlindreviewError("The tool's name is empty. Give one, or leave it out.")
    return {} if tool is None else {"tool": tool}
