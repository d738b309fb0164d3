"""The report, in the terminal."""

from enum import StrEnum
from typing import Annotated

import typer

from evaluations.audits.seals import log_opening
from evaluations.blinding.exposures import log_unblinding
from evaluations.reports.downloads import as_json
from evaluations.reports.layout import as_html, as_text
from evaluations.reports.reading.reference import choose_source
from evaluations.reports.report import read_report
from evaluations.reports.snapshots import take_snapshot
from evaluations.studies.lifecycle import find_study
from evaluations.studies.transactions import study_transaction
from reviewapp.cli.output import show


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    HTML = "html"


def report(
    slug: Annotated[str, typer.Argument(metavar="SLUG")],
    written_as: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    reference: Annotated[
        str | None, typer.Option(metavar="review|imported|vN", help="By default, the study's own.")
    ] = None,
    open_sealed: Annotated[
        str | None, typer.Option(metavar="REASON", help="Report on the sealed splits. The look is logged and counted.")
    ] = None,
) -> None:
    """Compute and print a study's report. This is logged as an unblinding."""
    study = find_study(slug)
    source = choose_source(study, reference)
    opening = None if open_sealed is None else log_opening(study, None, open_sealed)
    with study_transaction(study):
        log_unblinding(study, None, "blindreview report")
    snapshot = take_snapshot(study, source, opening)
    write = as_html if written_as == Format.HTML else as_text
    show(as_json(snapshot) if written_as == Format.JSON else write(read_report(snapshot.text)))
