"""A finding, and an answer to one of the six questions."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["serious", "caution", "note"]
Question = Literal["origin", "support", "unit", "fresh", "task", "helps"]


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
