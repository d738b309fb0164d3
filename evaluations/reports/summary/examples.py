"""Reads an example of each point on the first page, to be stored with the report."""

from urllib.parse import parse_qsl

import numpy as np

from evaluations.conversations.parts import Transcript
from evaluations.corpus.carried_items import Sharing
from evaluations.models import Answer, Item
from evaluations.reports.report import Report
from evaluations.reports.row_index import StoredRowIndex
from evaluations.reports.scopes import ReportData
from evaluations.reports.summary.points import choose_points
from evaluations.reports.summary.values import Point
from evaluations.reports.values import Example
from evaluations.reports.wording import excerpt

STORED_WORDS = 40


def read_examples(report: Report, data: ReportData, index: StoredRowIndex) -> list[Example]:
    """Read for each point its first item in the study's random order, from a case that no earlier point shows.

    A report on the sealed cases quotes none, and no other holds any of them.
    """
    if report.freshness.opened:
        return []
    items, examples, shown = data.rows.items, [], list[int]()
    for point in choose_points(report):
        conditions = parse_qsl(point.rows or "")
        cases = index.select_cases(conditions)
        if conditions and (at := cases[1][cases[1] >= 0] if cases else index.select(conditions)).size:
            case = items.case[at]
            first = int(
                at[np.lexsort((items.question[at], case, data.rows.cases.order[case], np.isin(case, shown)))[0]]
            )
            shown.append(items.case[first])
            if quoted := _quote(data, first, point):
                examples.append(Example(point.rows or "", len(cases[0] if cases else at), *quoted))
    return examples


def _quote(data: ReportData, first: int, point: Point) -> tuple[str, str, str] | None:
    """Give the case of the item at this position, what was asked, and the words that show the point."""
    items, related = data.rows.items, Item.with_exercises.select_related("case__document", "output", "other")
    if (item := related.filter(pk=items.id[first]).first()) is None:
        # Its import was undone while the report was computed.
        return None
    if output := item.other if item.other and item.other.tool == point.tool else item.output:
        about = item.case.prompt
        text = _tagged_words(item, output.text, point.tag) or Transcript.load(output.text, output.parts).answer
        if point.tool not in ("", output.tool):
            # Its own run failed, and left only the baseline's output.
            text = ""
    else:
        about = data.rows.questions[items.question[first]].scheme.prompt * (len(data.rows.questions) > 1)
        text = _cited_words(data, first, item.case.document.text if item.case.document else item.case.prompt, point.run)
    return item.case.key, excerpt(about, STORED_WORDS), excerpt(text, STORED_WORDS)


def _tagged_words(item: Item, text: str, tag: str) -> str:
    """The words on which a reviewer last put the tag, if any did."""
    answers = Answer.objects.filter(item__in=Sharing([item.pk]).ids, stage=Answer.Stage.BLIND).order_by("-pk")
    marks = (mark for each in answers.values_list("marks", flat=True) for mark in each) if tag else ()
    return next((text[slice(*mark["span"])] for mark in marks if mark["tag"] == tag and mark.get("span")), "")


def _cited_words(data: ReportData, item: int, text: str, run_key: str) -> str:
    """The passage that the reference cites, or else the one that the run cites, or else the text from its start."""
    own = [run.spans for run in data.rows.runs if f"run{run.number}" == run_key]
    for spans in (data.reference.spans, *own):
        for at in np.flatnonzero(spans.item == item)[:1]:
            return text[spans.start[at] : spans.end[at]]
    return text
