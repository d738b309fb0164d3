"""The report's first page, its folds and its slices."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from django import template
from django.template import Context
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from evaluations.reports import wording
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections import slices
from evaluations.reports.summary import charts, folds, page
from evaluations.reports.summary.values import Chart, ChartLine
from evaluations.reports.values import Range

register = template.Library()
register.simple_tag(page.summarize)
register.simple_tag(charts.choose_chart, name="chart_of")
register.simple_tag(folds.list_folds)
register.filter(wording.excerpt)
register.filter("slice_scores", slices.list_scores)
register.filter("question_name", lambda section, report: wording.question_name(report, section))

MOST_SLICED_SECTIONS = 3
LONG_HEADLINE = 100
# It has some length, and ends at a colon or semicolon that is not part of a quoted question.
FIRST_CLAUSE = re.compile(r"(?:“[^”]*”|[^“]){25,}?[:;](?= )")


@register.simple_tag
def split_headline(headline: str) -> tuple[str, str]:
    """A long headline's first clause, which is set large, and the rest."""
    clause = FIRST_CLAUSE.match(headline) if len(headline) > LONG_HEADLINE else None
    return (clause[0], headline[clause.end() + 1 :]) if clause else (headline, "")


@register.simple_block_tag
def fold(content: SafeString, key: str, title: str, hint: str = "", unfolded: bool = False) -> str:
    """Put what it encloses under a heading that opens. With nothing to show, there is no heading."""
    values = {"content": content, "key": key, "title": title, "hint": hint, "unfolded": unfolded}
    return render_to_string("report/summary/fold.html", values) if content.strip() else ""


@register.inclusion_tag("report/summary/line.svg")
def chart_line(chart: Chart, line: ChartLine) -> dict[str, object]:
    estimate = line.estimate
    ends = (estimate.low, estimate.high)
    return {
        "words": f"{chart.say(estimate.value)}, {page.say_limits(chart, line)}",
        "grid": [place for place, _ in axis_marks(chart)],
        "value": _place(chart, estimate.value),
        "tick": _place(chart, line.tick),
        "interval": [_place(chart, end) for end in ends if end is not None],
        "bounds": [_place(chart, end) for end in line.bounds or ()],
    }


@register.simple_tag
def plot_versions(chart: Chart, lines: Sequence[ChartLine]) -> dict[str, object]:
    """Place versions from left to right, on the part of the axis that their intervals reach."""
    ends = [(line.estimate.value, line.estimate.low, line.estimate.high, line.tick) for line in lines]
    reached = [end for each in (*ends, *(line.bounds or () for line in lines)) for end in each if end is not None]
    marks = _marks_around(chart.axis, min(reached, default=chart.axis[0]), max(reached, default=chart.axis[1]))
    downwards = replace(chart, axis=(marks[-1], marks[0]))
    points = [
        {
            "x": f"{100 * (place + 0.5) / len(lines):.2f}%",
            "y": _place(downwards, line.estimate.value),
            "interval": [_place(downwards, end) for end in (line.estimate.low, line.estimate.high) if end is not None],
            "bounds": [_place(downwards, end) for end in line.bounds or ()],
        }
        for place, line in enumerate(lines)
    ]
    return {
        "words": "; ".join(f"{line.name} {chart.say(line.estimate.value)}" for line in lines),
        "marks": [(_place(downwards, mark), _say_mark(chart, mark)) for mark in marks],
        "points": points,
        "steps": [
            (one, other)
            for (one, line), (other, following) in pairwise(zip(points, lines, strict=True))
            if one["y"] and other["y"] and (line, following) in pairwise(chart.lines)
        ],
        "baseline": next(point["y"] for point, line in zip(points, lines, strict=True) if line.name == chart.baseline),
        "tick": _place(downwards, lines[0].tick),
        "has_bounds": any(line.bounds for line in lines),
    }


def _marks_around(axis: Range, low: float, high: float) -> list[float]:
    """A few round marks that enclose two values, over at least a fifth of the axis."""
    margin = max((axis[1] - axis[0]) / 5 - (high - low), 0) / 2
    low, high = max(low - margin, axis[0]), min(high + margin, axis[1])
    unit = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if 5 * unit * size >= high - low - 1e-9)
    marks = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return [min(max(round(mark * step, 9), axis[0]), axis[1]) for mark in marks]


def _say_mark(chart: Chart, mark: float) -> str:
    return chart.say(mark) if chart.say is wording.percent else f"{mark:g}"


@register.filter
def axis_marks(chart: Chart) -> list[tuple[str | None, str]]:
    """Give the places and names of the marks on a chart's axis. A short scale has one at each point."""
    low, high = chart.axis
    steps = int(high - low) if 3 <= high - low <= 6 and float(high - low).is_integer() else 4
    marks = (low + (high - low) * step / steps for step in range(steps + 1))
    return [(_place(chart, mark), _say_mark(chart, mark)) for mark in marks]


@register.filter
def said(value: float | None, chart: Chart) -> str:
    return chart.say(value)


@register.simple_tag(takes_context=True)
def sliced_sections(context: Context) -> list[QuestionSection]:
    """The one question that was asked for, or the report's own. Past the first few, each has its page."""
    sections = [context["only"]] if context.get("only") else slices.sliced_sections(context["report"])
    return [section for section in sections if section.slices][:MOST_SLICED_SECTIONS]


@register.filter
def ranked_columns(section: QuestionSection, report: Report) -> list[slices.Ranking]:
    return slices.rank_columns(section, report.baselines)


def _place(chart: Chart, value: float | None) -> str | None:
    low, high = chart.axis
    return None if value is None else f"{100 * min(max((value - low) / (high - low), 0), 1):.1f}%"
