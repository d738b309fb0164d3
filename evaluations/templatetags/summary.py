"""The report's first page, its folds and its slices."""

from django import template
from django.template import Context
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from evaluations.reports import wording
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections import slices
from evaluations.reports.summary import folds, page
from evaluations.reports.summary.values import Chart, ChartLine

register = template.Library()
register.simple_tag(page.summarize)
register.simple_tag(folds.list_folds)
register.filter(wording.excerpt)
register.filter("slice_scores", slices.list_scores)
register.filter("question_name", lambda section, report: wording.question_name(report, section))

MOST_SLICED_SECTIONS = 3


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


@register.filter
def axis_marks(chart: Chart) -> list[tuple[str | None, str]]:
    """Give the places and names of the marks on a chart's axis. A short scale has one at each point."""
    low, high = chart.axis
    steps = int(high - low) if 3 <= high - low <= 6 and float(high - low).is_integer() else 4
    marks = (low + (high - low) * step / steps for step in range(steps + 1))
    return [(_place(chart, mark), chart.say(mark) if chart.say is wording.percent else f"{mark:g}") for mark in marks]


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
