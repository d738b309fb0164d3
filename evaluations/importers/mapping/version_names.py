"""Names the tools of sheets that came together after their files, where nothing in the sheets tells them apart."""

from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path

from evaluations.importers.mapping.guess import Proposal
from evaluations.importers.mapping.headers import OUTPUT, words_of
from evaluations.importers.mapping.sheets import Sheet

_OUTPUTS = ("each_tool", "output")


def with_tools_apart(sheets: Sequence[Sheet], proposals: Sequence[Proposal], are_versions: bool) -> list[Proposal]:
    """Name a tool after its file, where files with the same headers each have one column of outputs.

    Sheets that `are_versions` need not have the same headers, and may name one model, as two builds of an agent do.
    """
    kinds = ["" if are_versions else sheet.profile.signature for sheet in sheets]
    names = [_own_name(sheet, each, are_versions) for sheet, each in zip(sheets, proposals, strict=True)]
    marks = list(zip(kinds, names, strict=True))
    found = []
    for sheet, proposal, mark in zip(sheets, proposals, marks, strict=True):
        is_unnamed = are_versions and mark[1] == "" and _has_plain_header(sheet, proposal)
        if is_unnamed or (mark[1] is not None and marks.count(mark) > 1):
            name = _name_after_file(sheet.path, [each.path for each in sheets])
            mapping = proposal.mapping
            columns = {column: role for column, role in mapping.columns.items() if role != "tool"}
            mapping = mapping.model_copy(update={"columns": columns, "fixed": {"tool": name, **mapping.fixed}})
            proposal = proposal.model_copy(update={"mapping": mapping})
        found.append(proposal)
    return found


def _has_plain_header(sheet: Sheet, proposal: Proposal) -> bool:
    """Whether its outputs stand under a header such as "answer", which names no version."""
    headers = (
        sheet.profile.require(name).header for name, role in proposal.mapping.columns.items() if role in _OUTPUTS
    )
    return any({*words_of(header)} <= OUTPUT | {"model"} for header in headers)


def _name_after_file(path: Path, paths: Sequence[Path]) -> str:
    """A file's name without its suffix. Among files that share it, the first part of the path that is its own."""
    alike = [each for each in paths if each.stem == path.stem]
    if len(alike) == 1:
        return path.stem
    own, *others = (each.relative_to(commonpath(alike)).parts for each in dict.fromkeys([path, *alike]))
    return next((part for part in own if not any(part in each for each in others)), "/".join(own[:-1]) or path.stem)


def _own_name(sheet: Sheet, proposal: Proposal, are_versions: bool) -> str | None:
    """The name that a sheet gives its one tool, or "" if it gives none. None if it does not hold just one."""
    columns, table = proposal.mapping.columns, proposal.mapping.table
    outputs = (*_OUTPUTS, *["text"] * (table == "outputs")) if are_versions else _OUTPUTS[:1]
    tools = [column for column, role in columns.items() if role == "tool"]
    names = {cell for column in tools for cell in sheet.profile.require(column).samples if cell}
    if sum(role in outputs for role in columns.values()) != 1 or len(names) > 1 or (tools and not are_versions):
        return None
    return next(iter(names), "")
