"""The entries that record a decision: its rules and costs, the acts that can move it, tag checks and sign-offs."""

import json
from datetime import date
from functools import partial
from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Field, StrictBool, StrictInt, TypeAdapter

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.importers.history.records import ReviewRecords
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.importers.terms import SHAPES
from evaluations.models import Act, SignOff, TagCheck, Terms
from evaluations.schemes.answers import SEVERITIES
from evaluations.schemes.decision import Costs, Rules
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import read_scheme
from evaluations.schemes.validation import Strict, Text, validated


class _Version(Strict):
    version: Annotated[StrictInt, Field(ge=1, lt=2**31)]
    definition: Annotated[dict[str, Any], AfterValidator(read_scheme)]


class _Sizes(Strict):
    cases: Annotated[StrictInt, Field(ge=0, lt=2**31)]
    outputs: Annotated[StrictInt, Field(ge=0, lt=2**31)]


_CHANGES: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(Act.Kind.values, TypeAdapter(dict[Text, tuple[StrictBool, StrictBool]])),
    Act.Kind.FAMILY: TypeAdapter(dict[Text, tuple[Text, Text]]),
    Act.Kind.SECOND_REVIEW: TypeAdapter(dict[Text, tuple[StrictInt, StrictInt]]),
    Act.Kind.SENT_BACK: TypeAdapter(dict[Text, tuple[AwareDatetime | Literal[True], Literal[True]]]),
    Act.Kind.QUESTION: TypeAdapter(dict[Text, tuple[_Version | None, _Version | None]]),
    Act.Kind.PROTOCOL: TypeAdapter(dict[Text, tuple[int | float | Text, int | float | Text]]),
    Act.Kind.RULES: TypeAdapter(dict[Literal[""], tuple[Rules | None, Rules]]),
    Act.Kind.ADDITION: TypeAdapter(_Sizes),
}


def restore_terms(load: Load, rows: list[Row]) -> None:
    new = []
    for row in rows:
        if (kind := row.need_one_of("kind", SHAPES)) and row.need("content", limits.ROW_LENGTH):
            content = row.read("content", partial(_validated, SHAPES[kind]))
            reviewer = load.reviewer_id(row) if row.has("reviewer") else None
            values = (kind, content, reviewer, row.flag("after_unblinding"), load.moment(row), _seen(row))
            if row.sound:
                new.append(values)
    load.insert(Terms, ("kind", "content", "reviewer", "after_unblinding", "at", "seen"), new)


def restore_acts(load: Load, rows: list[Row]) -> None:
    new = []
    for row in rows:
        if kind := row.need_one_of("kind", Act.Kind.values):
            changes = row.read("changes", partial(_changes, kind)) or {}
            values = (kind, changes, load.reviewer_id(row) if row.has("reviewer") else None, _seen(row) or [])
            if kind == Act.Kind.ADDITION and not changes:
                row.refuse("changes", "it is empty")
            if row.sound:
                new.append((*values, load.moment(row)))
    load.insert(Act, ("kind", "changes", "reviewer", "seen", "at"), new)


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
    """Restore signed decisions, numbered in the order in which they come."""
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
            "scope": row.need("scope", limits.TEXT_LENGTH),
            "reason": row.text("reason"),
            "review_on": row.read("review_on", _day) if row.need("review_on") else None,
            "at": load.moment(row),
            "report_sha256": digest,
            "report_text": text,
            "reviewer": load.reviewer_id(row),
        }
        if row.sound:
            load.insert(SignOff, list(values), [tuple(values.values())])


def _seen(row: Row) -> list[str] | None:
    seen = row.cells.get("seen")
    if isinstance(seen, list) and all(isinstance(name, str) for name in seen):
        return seen
    if seen:
        row.refuse("seen", "it must be a list of tools' names")
    return None


def _changes(kind: str, cell: Any) -> dict[str, Any]:
    try:
        _CHANGES[kind].validate_python(cell)
        for subject, values in cell.items() if kind == Act.Kind.PROTOCOL else ():
            for value in values:
                Protocol.model_validate({subject: value})
    except (ValueError, Invalid):
        raise Invalid(f'these are not the changes of an act of the kind "{kind}"') from None
    return cell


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
