"""The decision rules, for a pipeline."""

from typing import Annotated

import typer

from evaluations.blinding.exposures import log_unblinding
from evaluations.decisions.checks import check_release, choose_tools
from evaluations.reports.snapshots import take_snapshot
from evaluations.studies.lifecycle import find_study
from evaluations.studies.transactions import study_transaction
from reviewapp.cli.output import show

# 1 is bad input. Many programs mean that by 2, so it is not used.
FAILS, LACKS_EVIDENCE = 3, 4


def check(
    slug: Annotated[str, typer.Argument(metavar="SLUG")],
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Check this tool alone.")] = None,
) -> None:
    """Hold the newest version against the decision rules, or each tool if there is no baseline.

    Exits 3 if one fails, and otherwise 4 if one lacks evidence. This is logged as an unblinding.
    """
    study = find_study(slug)
    choose_tools(study, tool)
    with study_transaction(study):
        log_unblinding(study, None, "blindreview check")
    checked = check_release(take_snapshot(study), tool)
    show("\n".join(checked.lines))
    if checked.result != "passes":
        raise typer.Exit(FAILS if checked.result == "fails" else LACKS_EVIDENCE)
