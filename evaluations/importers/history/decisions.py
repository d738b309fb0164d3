"""The entries that record a decision: its rules and costs, the checks of tags, and the sign-offs."""

import json
from datetime import date
from functools import partial
from hashlib import sha256
from typing import Any

from evaluations.errors import Invalid
from evaluations.importers.history.records import ReviewRecords
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.importers.terms import SHAPES
from evaluations.models import SignOff, TagCheck, Terms
from evaluations.schemes.answers import SEVERITIES
from evaluations.schemes.decision import Costs, Rules
from evaluations.schemes.validation import validated


def restore_terms(load: Load, rows: list[Row]) -> None:
    new = []
    for row in rows:
        if (kind := row.need_one_of("kind", SHAPES)) and row.need("content"):
            content = row.read("content", partial(_validated, SHAPES[kind]))
            reviewer = load.reviewer_id(row) if row.has("reviewer") else None
            values = (kind, content, reviewer, row.flag("after_unblinding"), load.moment(row))
            if row.sound:
                new.append(values)
    load.insert(Terms, ("kind", "content", "reviewer", "after_unblinding", "at"), new)


def restore_tag_checks(records: ReviewRecords, rows: list[Row]) -> None:
    load, new = records.load, []
    for row, (target, _) in zip(rows, records.targets(rows), strict=True):
        said = (row.need("tag"), row.need_one_of("severity", SEVERITIES), row.flag("confirmed"), row.text("reason"))
        values = (target.item, *said, load.reviewer_id(row), row.flag("after_unblinding"), load.moment(row))
        if row.sound:
            new.append(values)
    columns = ("item", "tag", "severity", "confirmed", "reason", "reviewer", "after_unblinding", "at")
    load.insert(TagCheck, columns, new)


def restore_sign_offs(load: Load, rows: list[Row]) -> None:
    """They are numbered in the order in which they come."""
    for row in rows:
        text, tool = row.text("report_text"), row.key("tool")
        digest = sha256(text.encode()).hexdigest()
        if digest != row.key("report_sha256"):
            row.refuse("report_text", "this is not the report that was signed: its SHA-256 differs")
        elif not _decides_on(text, tool):
            row.refuse("report_text", "this report holds no decision on that tool")
        values = {
            "number": SignOff.everything.filter(study=load.study).count() + 1,
            "owner": row.need("owner"),
            "tool": tool,
            "scope": row.need("scope"),
            "reason": row.text("reason"),
            "review_on": row.read("review_on", _day) if row.need("review_on") else None,
            "at": load.moment(row),
            "report_sha256": digest,
            "report_text": text,
            "reviewer": load.reviewer_id(row),
        }
        if row.sound:
            load.insert(SignOff, list(values), [tuple(values.values())])


def _validated(shape: type[Rules] | type[Costs], cell: Any) -> dict[str, Any]:
    return validated(shape, cell).model_dump(mode="json")


def _decides_on(text: str, tool: str) -> bool:
    try:
        report = json.loads(text)
        return bool(
            report["number"] and report["decision"] and (not tool or report["decision"]["tools"][tool]["result"])
        )
    except (ValueError, LookupError, TypeError):
        return False


def _day(cell: Any) -> date:
    try:
        return date.fromisoformat(str(cell))
    except ValueError:
        raise Invalid("it must be a date such as 2027-06-30") from None
