"""Whether a model cites, and a retriever finds, the passages that the reference cites."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evaluations.corpus.passages import find_cases_searched_before
from evaluations.formats.writers import Sheet
from evaluations.models import Passage, Question
from evaluations.reports.reading.columns import Codes, integers, positions, read_columns
from evaluations.reports.reading.rows import Rows
from evaluations.reports.reading.spans import Spans
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope, section_scopes
from evaluations.reports.sections import Section
from evaluations.reports.sections.models.figures import PassageRate
from evaluations.reports.sections.models.runs import ScoredRun
from evaluations.reports.sections.quotes import RunQuotes
from evaluations.reports.values import ESTIMATE_COLUMNS, cells
from evaluations.stats.clusters import Mask
from evaluations.stats.proportions import proportion

if TYPE_CHECKING:
    from evaluations.reports.report import Report


NO_PASSAGES = "Not tested: the reference cites no passage here."
NOT_RETRIEVED = "Not tested: this retriever has no passage for this question."
# By the keys of a section and of a run.
RunCitations = dict[tuple[str | None, str], PassageRate]


@dataclass(frozen=True)
class Citations:
    of_runs: RunCitations
    # By the key of a section, and then by name.
    of_retrievers: dict[str | None, dict[str, PassageRate]]


class Retrieved(NamedTuple):
    passages: Spans
    # The items whose text was replaced after the search, and has not been searched again.
    outdated: Mask


def read(rows: Rows) -> dict[str, Retrieved]:
    """Read each retriever's passages. One found for an earlier version of a question stands for the current one."""
    items, retrievers = rows.items, Codes()
    places = {question.key: place for place, question in enumerate(rows.questions)}
    versions = Question.objects.filter(study=rows.study).values_list("pk", "key")
    case, question, retriever, start, end = read_columns(
        Passage.objects.filter(study=rows.study),
        case=integers,
        question=Codes(fixed={pk: places.get(key, -1) for pk, key in versions}),
        retriever=retrievers,
        start=integers,
        end=integers,
    )
    about_cases = np.flatnonzero(items.output == 0)
    keys = (rows.cases.id[items.case] * len(places) + items.question)[about_cases]
    order = np.argsort(keys)
    found = np.where(question >= 0, positions(keys[order], case * len(places) + question), -1)
    before = find_cases_searched_before(rows.study) if retrievers.names else {}
    return {
        name: Retrieved(
            Spans(about_cases[order[found[own]]], start[own], end[own]),
            np.isin(rows.cases.id, np.setdiff1d(before.get(name, []), case[own]))[items.case],
        )
        for code, name in enumerate(retrievers.names)
        for own in [(retriever == code) & (found >= 0)]
    }


def compute(
    data: ReportData, runs: list[ScoredRun], retrieved: dict[str, Retrieved], quoted: dict[int, RunQuotes]
) -> Citations:
    rows, reference, size = data.rows, data.reference, len(data.rows.items)
    of_evidence = rows.items_where(lambda scheme: scheme.cites_evidence)
    cited = reference.spans.present(size) & (reference.label >= 0) & of_evidence
    opens_cited = data.row_index.mark("cited", "The reference cites a passage", cited)
    scopes = section_scopes(rows)
    evidence = [scope for scope in scopes if scope.scheme.cites_evidence]
    found = Citations({}, {scope.key: {} for scope in scopes})

    def rate(scope: Scope, hit: Mask, missed: str, if_empty: str = NO_PASSAGES) -> PassageRate:
        estimate = proportion(hit[scope.at], rows.items.family[scope.at], if_empty=if_empty)
        return PassageRate(**vars(estimate), rows=scope.query, missed_rows=query(scope.query, missed))

    for scored_run in runs:
        spans, quotes = scored_run.run.spans, quoted.get(scored_run.run.id)
        if not (spans.item.size or quotes):
            continue
        # A quote does not say which of its copies it means.
        hit = (spans + quotes.copies if quotes else spans).overlapping(reference.spans, size)
        missed = data.row_index.mark(f"{scored_run.key}-uncited", "The model cites none of it", cited & ~hit)
        for scope in evidence:
            if leading := next(iter(scored_run.within(scope).values()), None):
                found.of_runs[scope.key, scored_run.key] = rate(leading.narrowed(cited, opens_cited), hit, missed)

    # Retrievers search the case's text, while the spans of a question about outputs point into the output.
    searched = cited & (rows.items.output == 0)
    opens_searched = data.row_index.mark("cited-text", "The reference cites a passage of the document", searched)
    for number, (name, (passages, outdated)) in enumerate(retrieved.items()):
        hit = passages.overlapping(reference.spans, size)
        # A file of passages cannot say "searched and found nothing". One passage shows that a question was searched.
        tried = np.isin(rows.items.question, rows.items.question[passages.item]) & ~outdated
        opens_tried = data.row_index.mark(f"retriever{number}-tried", f"{name} has passages for the question", tried)
        missed = data.row_index.mark(f"retriever{number}-missed", f"Missed by {name}", searched & tried & ~hit)
        for scope in evidence:
            tested = scope.narrowed(searched & tried, query(opens_searched, opens_tried))
            why_empty = NO_PASSAGES if tried[scope.at].any() else NOT_RETRIEVED
            found.of_retrievers[scope.key][name] = rate(tested, hit, missed, why_empty)
    return found


def sheets(report: Report) -> Iterator[Sheet]:
    rows = [
        [key, "citation_overlap", entry.model, entry.model_run, *cells(entry.citation_overlap)]
        for key, section in report.named_sections
        for entry in section.models
        if entry.citation_overlap
    ]
    for key, section in report.named_sections:
        rows += [[key, "retriever_recall", name, None, *cells(recall)] for name, recall in section.retrievers.items()]
    yield Sheet("Passages", ("question", "measure", "name", "run", *ESTIMATE_COLUMNS), rows)


CITATIONS = Section(template="report/citations.html", question_template="report/citations.html", sheets=sheets)
