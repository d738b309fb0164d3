"""Chooses a sheet's mapping: that of an earlier file with its headers, or else a guess, with the command's flags."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from evaluations.errors import Invalid, Problem
from evaluations.importers.mapping.gaps import flag
from evaluations.importers.mapping.guess import Proposal, own_mapping, own_table, propose
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.roles import (
    ANSWER_ROLES,
    NEW_QUESTIONS,
    WIDE,
    ColumnMapping,
    FixedName,
    Layout,
    lay_out,
)
from evaluations.importers.mapping.sheets import Profile
from evaluations.importers.mapping.values import Values
from evaluations.importers.sorted_files import Documents
from evaluations.models import Batch, Study
from evaluations.schemes.validation import Strict, validated

# How many of a study's last imports are looked through for a mapping.
MOST_RECALLED = 200


class Remembered(Strict):
    mapping: ColumnMapping
    values: dict[str, dict[str, str]] = {}


@dataclass(frozen=True)
class Flags:
    """What the command was told of the sheets."""

    table: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    wide: str | None = None
    # By "question", or for one column by "COLUMN:question".
    fixed: Mapping[str, str] = field(default_factory=dict)
    has_header: bool | None = None


def recall(study: Study | None) -> dict[str, Remembered]:
    """The mappings of a study's imports, by their headers' signature. The latest counts."""
    batches = Batch.objects.filter(study=study, visible=True, summary__has_key="mappings").order_by("-pk")
    found = list(batches.values_list("summary__mappings", flat=True)[:MOST_RECALLED]) if study else []
    return {signature: Remembered.model_validate(each) for its in found[::-1] for signature, each in its.items()}


def remember(mapping: ColumnMapping, values: Values) -> dict[str, Any]:
    """A mapping for the next file, which may well be by another reviewer, tool or model."""
    fixed = {name: value for name, value in mapping.fixed.items() if name in ("question", "wording")}
    kept = {topic: dict(meanings) for topic, meanings in values.items() if topic not in ("case", "tool")}
    return Remembered(mapping=mapping.model_copy(update={"fixed": fixed}), values=kept).model_dump(mode="json")


def choose(
    profile: Profile, holdings: Holdings, documents: Documents, flags: Flags, earlier: ColumnMapping | None
) -> Proposal:
    given = {column.name: role for name, role in flags.columns.items() if (column := profile.find(name))}
    if earlier and not (flags.wide or given or flags.table) and _still_fits(profile, earlier, holdings):
        proposal = Proposal(mapping=earlier, is_reused=True)
    else:
        proposal = propose(profile, holdings, documents, flags.table, given, flags.wide)
    return proposal.model_copy(update={"mapping": _with_fixed(profile, proposal.mapping, flags.fixed)})


def without_guesses(profile: Profile, proposal: Proposal, flags: Flags) -> Proposal:
    """For a table of cases in a study folder's form, where nobody checks a guess: its other columns stay hidden."""
    is_said = flags.columns or flags.wide or flags.fixed or proposal.is_reused
    is_named = flags.table == "cases" or Path(profile.name).stem.lower() == "cases"
    if is_said or own_table(profile, flags.table) != "cases" or not (is_named or proposal.mapping.table == "cases"):
        return proposal
    return Proposal(mapping=own_mapping(profile, "cases"))


def doubts(profile: Profile, proposal: Proposal) -> Iterator[Problem]:
    """Refuse what would be shown on weak evidence, with the flags that settle it."""
    if unsure := [profile.require(name) for name in proposal.unsure]:
        roles = proposal.mapping.columns
        shown = " ".join(flag("column", each.header, "=", roles[each.name]) for each in unsure)
        headers = ", ".join(f'"{each.header}"' for each in unsure)
        hidden = flag("column", unsure[0].header, "=")
        cause = f"Should reviewers see {headers}? If so, give {shown}; {hidden} keeps one hidden"
        yield Problem(cause, profile.name)


def _still_fits(profile: Profile, mapping: ColumnMapping, holdings: Holdings) -> bool:
    with suppress(Invalid):
        lay_out(profile, mapping)
        asked = [mapping.fixed.get("question"), *(each.get("question") for each in mapping.headers.values())]
        return all(name in NEW_QUESTIONS or holdings.question(name) for name in asked if name)
    return False


def _with_fixed(profile: Profile, mapping: ColumnMapping, said: Mapping[str, str]) -> ColumnMapping:
    fixed: dict[str, str] = {str(name): value for name, value in mapping.fixed.items()}
    headers: dict[str, dict[str, str]] = {
        column: {str(k): v for k, v in its.items()} for column, its in mapping.headers.items()
    }
    for given, value in said.items():
        header, _, name = given.rpartition(":")
        if not header:
            fixed[name] = value
            answered = [column for column, role in mapping.columns.items() if role in ANSWER_ROLES]
            for column in answered if name == "question" else ():
                # Of several columns that each name their question, none is meant.
                if mapping.columns[column] != "each_question" or len(answered) == 1:
                    headers.setdefault(column, {})["question"] = value
        elif found := profile.find(header):
            headers.setdefault(found.name, {})[name] = value
    if unknown := fixed.keys() - set(get_args(FixedName)):
        raise Invalid(f'--set takes {", ".join(get_args(FixedName))}, not "{unknown.pop()}".')
    return validated(ColumnMapping, mapping.model_dump() | {"fixed": fixed, "headers": headers})


def describe(profile: Profile, layout: Layout, holdings: Holdings, tool: str = "") -> str:
    """How a table was read, for the import's summary. `tool` is the name that was given to its outputs."""
    if layout.is_own_form and all(column.name in layout.roles for column in profile.columns):
        return f"Read {profile.name} as {layout.table}."
    by_role: dict[str, list[str]] = {}
    answered = {each.column.name: holdings.question(each.fixed.get("question", "")) for each in layout.answers}
    for column in profile.columns:
        role = layout.roles.get(column.name, "")
        if role or not (column.parent or any(name.startswith(f"{column.name}.") for name in layout.roles)):
            words = (
                f'the outputs of "{tool}"'
                if tool and role == "each_tool"
                else f"one column per {WIDE[role]}"
                if role in WIDE
                else "hidden metadata"
                if role in ("", "about_case")
                else role
            )
            words += f' for "{scheme.prompt}"' if (scheme := answered.get(column.name)) else ""
            by_role.setdefault(words, []).append(column.header)
    parts = [f"{', '.join(names[:30])}{', …' * (len(names) > 30)} as {words}" for words, names in by_role.items()]
    made = (
        " It has no ids, so they were made from each case's content."
        if {*layout.content} - {layout.case.get("file")} and not layout.key
        else ""
    )
    headless = " Its first row is no header." if profile.has_header is False else ""
    return f"Read {profile.name} as {layout.table}: {'; '.join(parts)}.{headless}{made}"
