"""Whether what a model quotes is in the text. It takes no reference, so every prediction counts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from django.db.models import Q

from evaluations.corpus.paged_reads import read_pages
from evaluations.formats.documents.model_quotes import MATCHES
from evaluations.formats.writers import Sheet
from evaluations.models import Prediction
from evaluations.reports.reading.columns import positions
from evaluations.reports.reading.rows import Rows
from evaluations.reports.reading.spans import Spans
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope, section_scopes
from evaluations.reports.sections import Section
from evaluations.reports.sections.models.figures import (
    ModelRunFacts,
    QuestionModels,
    QuoteCounts,
    QuoteRates,
    RunScores,
)
from evaluations.reports.values import ESTIMATE_COLUMNS, Finding, LinkedEstimate, cells
from evaluations.reports.wording import fraction, in_full
from evaluations.stats.clusters import Ints
from evaluations.stats.proportions import proportion

if TYPE_CHECKING:
    from evaluations.reports.report import Report

# From this share on, invented quotes are a serious finding.
OFTEN = 0.1
WORDS = {"exact": "exact", "approximate": "approximate", "not_found": "not found"}


@dataclass(frozen=True)
class RunQuotes:
    """A run's quotes: each one's item and its place in MATCHES, and every copy of those that were found."""

    item: Ints
    match: Ints
    copies: Spans


def read(rows: Rows) -> dict[int, RunQuotes]:
    """Read the quotes of each run that has any, by its id.

    A quote may stand on a page that could not be read, so such documents are left out.
    """
    lacks_text = Q(item__case__document__failure__gt="") | Q(item__case__document__unreadable_pages__0__isnull=False)
    quoting = Prediction.objects.filter(study=rows.study).exclude(quotes=[])
    unchecked = set(quoting.filter(lacks_text, item__output=None).values_list("pk", flat=True))
    matches: dict[int, list[tuple[int, int]]] = defaultdict(list)
    copies: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    for page in read_pages(quoting, "item", "model_run", "quotes"):
        items = positions(rows.items.id, np.array([row[1] for row in page]))
        for item, (pk, _, run, quotes) in zip(items.tolist(), page, strict=True):
            for quote in quotes if item >= 0 else ():
                matches[run] += [] if pk in unchecked else [(item, MATCHES.index(quote["match"]))]
                copies[run] += [(item, *span) for span in (*quote["spans"], *quote["repeats"])]
    return {
        run: RunQuotes(
            np.array([item for item, _ in found], np.int64),
            np.array([match for _, match in found], np.int64),
            Spans(*np.array(copies[run], np.int64).reshape(-1, 3).T),
        )
        for run, found in matches.items()
    }


def add_quotes(
    data: ReportData,
    quoted: dict[int, RunQuotes],
    runs: list[ModelRunFacts],
    sections: dict[str | None, QuestionModels],
) -> None:
    """Give each run its quotes: in the whole study, and in each section that scores it."""
    rows = data.rows
    entries: list[tuple[Scope | None, ModelRunFacts | RunScores]] = [(None, run) for run in runs]
    entries += [(scope, entry) for scope in section_scopes(rows) for entry in sections[scope.key].models]
    for run in (each for each in rows.runs if each.id in quoted):
        quotes = quoted[run.id]
        opens = [
            data.row_index.mark(
                f"run{run.number}-quote-{match}",
                f"A quote by {run.model} is {WORDS[match]}",
                np.unique(quotes.item[quotes.match == code]),
            )
            for code, match in enumerate(MATCHES)
        ]
        for scope, entry in entries:
            if (entry.model, entry.model_run) != (run.model, run.run):
                continue
            within = np.isin(quotes.item, scope.at) if scope else np.ones(len(quotes.item), bool)
            matched, families = quotes.match[within], rows.items.family[quotes.item[within]]
            if matched.size:
                rates = {
                    match: LinkedEstimate(
                        **vars(proportion(matched == code, families)),
                        rows=query(scope.query, opens[code]) if scope else opens[code],
                    )
                    for code, match in enumerate(MATCHES)
                }
                entry.quotes = QuoteCounts(**{match: int(rate.count or 0) for match, rate in rates.items()})
                entry.quote_rates = QuoteRates(**rates)


def findings(report: Report) -> Iterator[Finding]:
    """One for each model that invents quotes, from its worst run."""
    rated = [(run, run.quote_rates.not_found) for run in report.models if run.quote_rates]
    worst = {run.model: (run, rate) for run, rate in sorted(rated, key=lambda pair: pair[1].value or 0) if rate.count}
    for model, (run, rate) in worst.items():
        who = model if sum(each.model == model for each in report.models) == 1 else f"{model}, run {run.model_run},"
        text = f"{fraction(rate)} quotes by {who} are not in the text, or change what it says."
        step = "Read them. Show nobody its quotes as evidence without checking each against the text."
        yield Finding("invented_quotes", "serious" if (rate.value or 0) >= OFTEN else "caution", text, step, rate.rows)


def lines(report: Report) -> Iterator[str]:
    for run in report.models if any(each.quote_rates for each in report.models) else ():
        yield ""
        yield f"Quotes by {run.model}, run {run.model_run}{'' if run.quote_rates else ': not tested, as it gave none'}"
        for match, rate in run.quote_rates or ():
            yield f"  {WORDS[match].capitalize()}: {in_full(rate, report.units)}"


def sheets(report: Report) -> Iterator[Sheet]:
    entries: list[tuple[str, ModelRunFacts | RunScores]] = [("(study)", run) for run in report.models]
    entries += [(key, entry) for key, section in report.named_sections for entry in section.models]
    rows = [
        [key, entry.model, entry.model_run, match, *cells(rate)]
        for key, entry in entries
        for match, rate in entry.quote_rates or ()
    ]
    yield Sheet("Quotes", ("question", "model", "run", "match", *ESTIMATE_COLUMNS), rows)


QUOTES = Section(
    template="report/quotes.html", question_template="report/quotes.html", findings=findings, lines=lines, sheets=sheets
)
