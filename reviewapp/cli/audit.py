"""The leakage audit, in the terminal."""

import json
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any

import typer

from evaluations.audits.jobs import run_audit
from evaluations.audits.results import whole_audit
from evaluations.blinding.exposures import log_unblinding
from evaluations.studies.lifecycle import find_study
from evaluations.studies.transactions import study_transaction
from reviewapp.cli.output import show

LISTED = 20


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def audit(
    slug: Annotated[str, typer.Argument(metavar="SLUG")],
    written_as: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
) -> None:
    """Look for duplicates, overlap between splits and shortcuts. This is logged as an unblinding."""
    study = find_study(slug)
    with study_transaction(study):
        log_unblinding(study, None, "blindreview audit")
    run_audit(study)
    found = whole_audit(study)
    if written_as is Format.JSON:
        show(json.dumps(found, ensure_ascii=False, indent=1))
    else:
        show("\n".join(line.replace("\n", " ") for line in (f"Audit of {study.title}", *_lines(found))))


def _lines(found: dict[str, Any]) -> Iterator[str]:
    yield f"Cases compared: {found['cases']:,}. Unreadable, and not compared: {found['unreadable']:,}."
    yield from ("", "Findings are reasons to look, not proof." if found["findings"] else "Nothing was found.")
    for finding in found["findings"]:
        yield from (f"  [{finding['severity']}] {finding['text']}", f"    Next: {finding['next_step']}")
    dismissed = {tuple(keys) for keys in found["dismissed"]}
    lists = {
        title: [", ".join(_first(keys)) + " (dismissed)" * (tuple(keys) in dismissed) for keys in found[name]]
        for name, title in (
            ("duplicates", "Same text"),
            ("near_duplicates", "Nearly the same"),
            ("templates", "Templates"),
        )
    }
    lists["Shared with another split"] = [f"{each['case']}: {each['overlap']:.0%}" for each in found["cross_split"]]
    lists["Families in more than one split"] = found["cut_families"]
    lists["Length and layout alone"] = [_shortcut(test) for test in found["shortcuts"]]
    lists["What this audit cannot see"] = found["cannot_see"]
    for title, lines in lists.items():
        if lines:
            yield from ("", title, *(f"  {line}" for line in _first(lines)))


def _first(names: list[str]) -> list[str]:
    return names if len(names) <= LISTED else [*names[:LISTED], f"and {len(names) - LISTED:,} more, in --format json"]


def _shortcut(test: dict[str, Any]) -> str:
    found = test["balanced_accuracy"]
    if found["low"] is None:
        return f"{test['question']}: {found['reason']}"
    return (
        f"{test['question']}: balanced accuracy {found['value']:.0%} ({found['low']:.0%} to {found['high']:.0%}; "
        f"{found['n']:,} rows, {found['families']:,} families), chance {test['chance']:.0%}"
    )
