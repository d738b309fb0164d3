"""Names the tools of sheets that came together after their files, where nothing in the sheets tells them apart."""

from collections.abc import Sequence

from evaluations.importers.mapping.guess import Proposal
from evaluations.importers.mapping.sheets import Sheet

_OUTPUTS = ("each_tool", "output")


def with_tools_apart(sheets: Sequence[Sheet], proposals: Sequence[Proposal], are_versions: bool) -> list[Proposal]:
    """Name a tool after its file, where files with the same headers each have one column of outputs.

    Sheets that `are_versions` need not have the same headers, and may name one model, as two builds of an agent do.
    """
    kinds = ["" if are_versions else sheet.profile.signature for sheet in sheets]
    names = [_own_name(sheet, each, are_versions) for sheet, each in zip(sheets, proposals, strict=True)]
    marks, stems = list(zip(kinds, names, strict=True)), [sheet.path.stem for sheet in sheets]
    found = []
    for sheet, proposal, mark in zip(sheets, proposals, marks, strict=True):
        if mark[1] is not None and marks.count(mark) > 1:
            name = sheet.path.stem if stems.count(sheet.path.stem) == 1 else sheet.path.parent.name
            mapping = proposal.mapping
            columns = {column: role for column, role in mapping.columns.items() if role != "tool"}
            mapping = mapping.model_copy(update={"columns": columns, "fixed": {"tool": name, **mapping.fixed}})
            proposal = proposal.model_copy(update={"mapping": mapping})
        found.append(proposal)
    return found


def _own_name(sheet: Sheet, proposal: Proposal, are_versions: bool) -> str | None:
    """The name that a sheet gives its one tool, or "" if it gives none. None if it does not hold just one."""
    columns, table = proposal.mapping.columns, proposal.mapping.table
    outputs = (*_OUTPUTS, *["text"] * (table == "outputs")) if are_versions else _OUTPUTS[:1]
    tools = [column for column, role in columns.items() if role == "tool"]
    names = {cell for column in tools for cell in sheet.profile.require(column).samples if cell}
    if sum(role in outputs for role in columns.values()) != 1 or len(names) > 1 or (tools and not are_versions):
        return None
    return next(iter(names), "")
