"""The first guess at a mapping. A column is hidden from reviewers unless both its header and its cells speak for it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from evaluations.importers.mapping import headers
from evaluations.importers.mapping.guess.answers import guess_answers
from evaluations.importers.mapping.guess.details import find_details, which_table
from evaluations.importers.mapping.guess.evidence import ANSWERED, GIVEN, Evidence
from evaluations.importers.mapping.guess.names import find_files, find_names, settle_key
from evaluations.importers.mapping.guess.ratings import find_rated_text, find_ratings
from evaluations.importers.mapping.guess.state import Guess
from evaluations.importers.mapping.guess.suggestions import find_suggestions
from evaluations.importers.mapping.guess.surveys import find_survey
from evaluations.importers.mapping.guess.texts import (
    find_input,
    find_judged_texts,
    find_outputs,
    find_pictures,
    find_unnamed_texts,
)
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.roles import ANSWER_ROLES, WIDE, ColumnMapping, roles
from evaluations.importers.mapping.sheets import Profile
from evaluations.importers.sorted_files import Documents
from evaluations.importers.sources import TABLES, missing_columns
from evaluations.schemes.validation import Strict


class Proposal(Strict):
    mapping: ColumnMapping
    # The columns that it would show on weak evidence. Someone has to look at them first.
    unsure: tuple[str, ...] = ()
    # Whether it is the mapping of an earlier file with the same headers.
    is_reused: bool = False


def own_table(profile: Profile, table: str | None = None) -> str | None:
    """The table that a file is, if its columns are named as a study folder's are."""
    names, stem = [column.name for column in profile.columns], Path(profile.name).stem.lower()
    fitting = [kind for kind in TABLES if not missing_columns(kind, [*names, "origin"])]
    if table or stem in TABLES:
        return kind if (kind := table or stem) in fitting or not names else None
    # A row of answers that repeats its output is no table of outputs.
    if "outputs" in fitting and "probes" not in fitting and {"reviewer", "label"} & set(names):
        return None
    return next(
        (kind for kind in ("probes", "labels", "predictions", "passages", "outputs", "cases") if kind in fitting), None
    )


def own_mapping(profile: Profile, table: Any) -> ColumnMapping:
    """Each column that has the name of one of a table's, as that."""
    names = {column.name: column.name for column in profile.columns if column.name in TABLES[table].names}
    return ColumnMapping(table=table, columns=names, has_header=profile.has_header)


def propose(
    profile: Profile,
    holdings: Holdings,
    documents: Documents,
    table: str | None = None,
    given: Mapping[str, str] | None = None,
    wide: str | None = None,
) -> Proposal:
    """Guess what each column is, and unless `table` says so, what each row is.

    `given` holds roles by column that are settled, with "" for a hidden one. With `wide`, the columns that are left
    each stand for one tool, reviewer or so.
    """
    names, given = [column.name for column in profile.columns], dict(given or {})
    is_from_mturk = any(name.startswith(ANSWERED) for name in names) and (
        "workerid" in names or (profile.has_header is True and any(name.startswith(GIVEN) for name in names))
    )
    guess = Guess([Evidence(column, is_from_mturk) for column in profile.columns], holdings, documents, table)
    guess.roles, guess.given = dict(given), set(given.values())
    own = own_table(profile, table)
    may_suggest = holdings.start == "documents" and table in (None, "predictions", "labels") and own != "passages"
    if may_suggest and find_suggestions(trial := replace(guess, roles=dict(given), said={}, unsure=[])):
        return _as_suggestions(trial, profile)
    if holdings.start == "ratings" and table in (None, "labels") and not own and find_survey(guess):
        find_details(guess, "labels")
        return _proposal(guess, "labels", profile, given)
    if not wide and (own not in (None, "cases") or not names):
        return _in_own_form(guess, own_mapping(profile, own or "cases"))
    find_names(guess)
    for each in guess.having("text"):
        is_output = table == "outputs" or (not table and guess.having("tool") and not guess.having("output"))
        guess.given.add(role := "text" if table == "probes" else "output" if is_output else "document")
        guess.roles[each.name] = role
    find_input(guess)
    if wide:
        _spread(guess, wide)
    find_outputs(guess)
    find_pictures(guess)
    settle_key(guess)
    find_judged_texts(guess)
    guess_answers(guess)
    if not holdings.questions:
        find_ratings(guess)
    find_unnamed_texts(guess)
    if holdings.start == "ratings":
        find_rated_text(guess)
    settle_key(guess)
    kind = table or which_table(guess, Path(profile.name).stem.lower())
    find_details(guess, kind)
    return _proposal(guess, kind, profile, given)


def _as_suggestions(guess: Guess, profile: Profile) -> Proposal:
    """A sheet of answers on documents. They are one model's, unless a column says whose they are."""
    kind = guess.table or ("labels" if guess.having("reviewer") else "predictions")
    find_details(guess, kind)
    proposal = _proposal(guess, kind, profile, {})
    if kind == "labels" or guess.having("model"):
        return proposal
    mapping = proposal.mapping.model_copy(update={"fixed": {**proposal.mapping.fixed, "model": "Model"}})
    return proposal.model_copy(update={"mapping": mapping})


def _in_own_form(guess: Guess, mapping: ColumnMapping) -> Proposal:
    """A table in a study folder's form. It brings its cases too, if it has their content and they are new."""
    guess.roles = {name: role for name, role in mapping.columns.items() if role not in guess.given} | guess.roles
    keys = guess.having("case")
    if keys and not all(map(guess.holdings.case_named, keys[0].distinct)):
        find_files(guess)
        find_input(guess)
    columns = {name: role for name, role in guess.roles.items() if role}
    return Proposal(mapping=mapping.model_copy(update={"columns": columns}))


def _spread(guess: Guess, wide: str) -> None:
    """Let each column that is left stand for one tool, reviewer or so. Comments and expected answers stay hidden."""
    find_details(guess, "cases")
    for each in guess.free():
        is_comment = each.rank("note") is not None or each.has(headers.EXPECTED - {"correct"})
        if not (each.column.parent or is_comment or (wide == "tool" and each.is_remark)):
            guess.take(each, f"each_{wide}")


def _proposal(guess: Guess, table: Any, profile: Profile, given: Mapping[str, str]) -> Proposal:
    own = {"cases": {"document": "text", "case_images": "images"}, "outputs": {"output": "text"}}.get(table, {})
    if len(guess.having("output")) > 1:
        own.pop("output", None)
    allowed = {*roles(table), *own}
    columns = {name: own.get(role, role) for name, role in guess.roles.items() if role in allowed}
    columns |= {name: role for name, role in given.items() if role and name not in columns}
    said = {name: values for name, values in guess.said.items() if name in columns and values}
    questions = {said.get(name, {}).get("question") for name in _asking(columns)}
    fixed = {}
    if len(questions) == 1 and (question := questions.pop()) and not any("wording" in each for each in said.values()):
        fixed = {"question": question}
        for name in _asking(columns):
            del said[name]["question"]
    values = {"columns": columns, "fixed": fixed, "headers": {name: each for name, each in said.items() if each}}
    mapping = ColumnMapping.model_validate({"table": table, "has_header": profile.has_header, **values})
    return Proposal(mapping=mapping, unsure=tuple(name for name in guess.unsure if name in columns))


def _asking(columns: dict[str, str]) -> Iterable[str]:
    """The columns of answers whose headers do not name their question."""
    return [name for name, role in columns.items() if role in ANSWER_ROLES and WIDE.get(role) != "question"]
