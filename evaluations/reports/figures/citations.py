"""Whether a model cites, and a retriever finds, the passages that the reference cites."""

import numpy as np

from evaluations.models import Passage, Question
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.models import mark_runs
from evaluations.reports.figures.scopes import Scope, sections
from evaluations.reports.ledger import query
from evaluations.reports.reading.columns import Codes, integers, positions, read_columns
from evaluations.reports.reading.rows import Rows
from evaluations.reports.reading.spans import Spans
from evaluations.reports.sections import Json
from evaluations.stats.clusters import Mask
from evaluations.stats.proportions import proportion

NO_PASSAGES = "Not tested: the reference cites no passage on these rows."
NOT_RETRIEVED = "Not tested: this retriever has no passage for this question."


def compute(basis: Basis, report: Json) -> None:
    rows, reference, size = basis.rows, basis.reference, len(basis.rows.items)
    cited = reference.spans.present(size) & (reference.label >= 0) & rows.of_type("evidence")
    opens_cited = basis.ledger.mark("cited", "The reference cites a passage", cited)
    evidence = [(scope, section) for scope, section in sections(rows, report) if scope.scheme.type == "evidence"]

    def rate(scope: Scope, hit: Mask, missed: str, if_empty: str = NO_PASSAGES) -> Json:
        estimate = proportion(hit[scope.at], rows.items.family[scope.at], if_empty=if_empty)
        return estimate.as_json() | {"rows": scope.query, "missed_rows": query(scope.query, missed)}

    for marked in mark_runs(basis):
        if not marked.run.spans.item.size:
            continue
        hit = marked.run.spans.overlapping(reference.spans, size)
        missed = basis.ledger.mark(f"{marked.key}-uncited", "The model cites none of it", cited & ~hit)
        for scope, section in evidence:
            parts = marked.within(scope)
            for entry in section["models"]:
                if entry["rows_key"] == marked.key:
                    entry["citation_overlap"] = rate(parts[entry["training"]].narrowed(cited, opens_cited), hit, missed)

    # Retrievers search the case's text, while the spans of a question about outputs point into the output.
    searched = cited & (rows.items.output == 0)
    opens_searched = basis.ledger.mark("cited-text", "The reference cites a passage of the document", searched)
    for number, (name, passages) in enumerate(_passages(rows).items()):
        hit = passages.overlapping(reference.spans, size)
        # A file of passages cannot say "searched and found nothing". One passage shows that a question was searched.
        tried = np.isin(rows.items.question, rows.items.question[passages.item])
        opens_tried = basis.ledger.mark(f"retriever{number}-tried", f"{name} has passages for the question", tried)
        missed = basis.ledger.mark(f"retriever{number}-missed", f"Missed by {name}", searched & tried & ~hit)
        for scope, section in evidence:
            tested = scope.narrowed(searched & tried, query(opens_searched, opens_tried))
            why_empty = NO_PASSAGES if tried[scope.at].any() else NOT_RETRIEVED
            section["retrievers"][name] = rate(tested, hit, missed, why_empty)


def _passages(rows: Rows) -> dict[str, Spans]:
    """Each retriever's passages. One found for an earlier version of a question stands for the current one."""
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
    return {
        name: Spans(about_cases[order[found[own]]], start[own], end[own])
        for code, name in enumerate(retrievers.names)
        for own in [(retriever == code) & (found >= 0)]
    }
