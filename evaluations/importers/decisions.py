"""Decision rules and costs from study.toml, and the entries of history.jsonl that record a decision."""

import json
from datetime import date
from functools import partial
from hashlib import sha256
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.importers.definition import FILE, Definition
from evaluations.importers.labels import NAME_LENGTH
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.importers.targets import Targets
from evaluations.models import Exposure, Output, SignOff, TagCheck, Terms
from evaluations.schemes.answers import SEVERITIES
from evaluations.schemes.decision import Costs, Rules
from evaluations.schemes.validation import refusing

SHAPES: dict[str, type[Rules] | type[Costs]] = {"rules": Rules, "costs": Costs}


def import_terms(load: Load, definition: Definition) -> None:
    """What the study has recorded already, in any version, adds nothing. Anything else is a new version."""
    study = load.study
    late = Exposure.everything.filter(study=study, kind=Exposure.Kind.UNBLINDED).exists()
    for kind, given in (("rules", definition.rules), ("costs", definition.costs)):
        known = Terms.everything.filter(study=study, kind=kind).values_list("content", flat=True)
        if given and given not in map(SHAPES[kind].model_validate, known):
            load.insert(Terms, ("kind", "content", "after_unblinding"), [(kind, given.model_dump(mode="json"), late)])
            load.added[{"rules": "rule sets", "costs": "cost sheets"}[kind]] += 1
    named = definition.costs.tools if definition.costs else {}
    if named and (tools := set(Output.everything.filter(study=study).values_list("tool", flat=True).distinct())):
        for name in sorted(named.keys() - tools):
            load.problems.add(Problem(f'there are no outputs of a tool "{name}"', FILE, field="costs.tools"))


def restore_terms(load: Load, rows: list[Row]) -> None:
    new = []
    for row in rows:
        kind = row.need("kind") and row.one_of("kind", tuple(SHAPES))
        if kind in SHAPES and row.need("content"):
            content = row.read("content", partial(_validated, SHAPES[kind]))
            reviewer = _reviewer(load, row) if row.has("reviewer") else None
            new += [(kind, content, reviewer, *_when(load, row))] if row.sound else []
    load.insert(Terms, ("kind", "content", "reviewer", "after_unblinding", "at"), new)


def restore_tag_checks(load: Load, rows: list[Row]) -> None:
    targets, new = Targets(load, rows), []
    for row in rows:
        severity = row.need("severity") and row.one_of("severity", SEVERITIES)
        said = (row.need("tag"), severity, bool(row.read("confirmed", cells.boolean)), row.text("reason"))
        values = (targets.find(row).item, *said, _reviewer(load, row), *_when(load, row))
        new += [values] if row.sound else []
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
        said = (row.need("owner"), tool, row.need("scope"), row.text("reason"), row.read("review_on", _day))
        row.need("review_on")
        values = (_reviewer(load, row), *said, _when(load, row)[1], digest, text)
        if row.sound:
            number = SignOff.everything.filter(study=load.study).count() + 1
            columns = (
                "reviewer",
                "owner",
                "tool",
                "scope",
                "reason",
                "review_on",
                "at",
                "report_sha256",
                "report_text",
            )
            load.insert(SignOff, ("number", *columns), [(number, *values)])


def _validated(shape: type[Rules] | type[Costs], cell: Any) -> dict[str, Any]:
    with refusing():
        return shape.model_validate(cell).model_dump(mode="json")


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


def _reviewer(load: Load, row: Row) -> int | None:
    name = row.need("reviewer", NAME_LENGTH)
    return load.reviewer_id(name) if row.sound else None


def _when(load: Load, row: Row) -> tuple[bool, Any]:
    return bool(row.read("after_unblinding", cells.boolean)), row.read("at", cells.moment) or load.batch.created_at
