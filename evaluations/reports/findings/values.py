"""A finding, and an answer to one of the six questions."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["serious", "caution", "note"]
Question = Literal["origin", "support", "unit", "fresh", "task", "helps"]
Assessment = Literal["good", "warn", "bad"]
Action = Literal[
    "invite_reviewers",
    "add_cases",
    "run_audit",
    "read_audit",
    "split_by_family",
    "read_looks",
    "read_mappings",
    "record_rules",
    "plan_trial",
    "read_trial",
]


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
    """An answer to one of the six questions. `action` is what would improve it."""

    key: Question
    answer: str
    assessment: Assessment
    text: str
    action: Action | None = None
