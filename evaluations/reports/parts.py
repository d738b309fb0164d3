"""What a part of the report can contribute. `contents.PARTS` lists the parts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from evaluations.formats.writers import Sheet
from evaluations.reports.ledger import Ledger
from evaluations.reports.reference import Reference
from evaluations.reports.rows import Rows

Json = dict[str, Any]
Severity = Literal["serious", "caution", "note"]
Question = Literal["origin", "support", "unit", "fresh", "task", "helps"]


@dataclass(frozen=True)
class Basis:
    """What figures are computed from, and the ledger in which they record their rows."""

    rows: Rows
    reference: Reference
    ledger: Ledger


@dataclass(frozen=True)
class Finding:
    """`rows` is a ledger query for the items that it is about."""

    code: str
    severity: Severity
    text: str
    next_step: str
    rows: str | None = None


@dataclass(frozen=True)
class Check:
    """An answer to one of the six questions. `route` names a page of the study at which to take `action`."""

    key: Question
    answer: str
    tone: Literal["good", "warn", "bad"]
    text: str
    action: str = ""
    route: str = ""


def _nothing(*_: object) -> Any:
    return ()


@dataclass(frozen=True)
class Part:
    """`compute` adds to the report's JSON. It runs within one view of the database, which it may read but not write.

    Everything else is made from that JSON alone, and must allow for a snapshot from before the part existed.
    A later part's headline, or answer to one of the six questions, replaces an earlier one's.
    `template` is included in the page and in the HTML file, with `report` in its context.
    """

    compute: Callable[[Basis, Json], None] = _nothing
    findings: Callable[[Json], Iterable[Finding]] = _nothing
    checks: Callable[[Json], Iterable[Check]] = _nothing
    headline: Callable[[Json], str | None] = _nothing
    template: str = ""
    sheets: Callable[[Json], Iterable[Sheet]] = _nothing
    lines: Callable[[Json], Iterable[str]] = _nothing


def without_baselines(report: Json, entries: list[Json]) -> list[Json]:
    """A baseline is a yardstick, so its weaknesses are no news where the team has models of its own."""
    return [entry for entry in entries if entry["model"] not in report["baselines"]] or entries


def leading_sections(report: Json) -> list[Json]:
    """The pooled section where there is one, and otherwise each question's."""
    return [report["overall"]] if report["overall"] else list(report["questions"].values())
