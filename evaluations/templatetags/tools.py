"""What the pages that compare tools need beyond `figures`."""

from django import template
from django.template import Context
from django.utils.html import conditional_escape, format_html

from evaluations.decisions.sign_offs import adopted_result, signed_report
from evaluations.decisions.terms import still_to_do_blind
from evaluations.reports import wording
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections.tools import findings
from evaluations.reports.sections.tools.baseline_words import STANDINGS
from evaluations.reports.sections.tools.figures import Band, Standing, TagCount, ToolFacts, ToolScores
from evaluations.studies.acts import name_acts

register = template.Library()
register.filter(findings.more_cases)
register.filter(findings.rests_on)
register.filter(findings.is_about_tools)
register.filter(name_acts)
register.filter(wording.money)
register.filter(findings.tool_measure)
register.filter(findings.costs_left_out)
register.filter(findings.cost_caveat)
register.simple_tag(still_to_do_blind)
register.simple_tag(signed_report)
register.simple_tag(adopted_result)

SHADES = 5


@register.simple_tag(takes_context=True)
def scored_sections(context: Context) -> list[QuestionSection]:
    """The one question that was asked for; or else each that scores tools, the leading one first."""
    report: Report = context["report"]
    if not (comparison := report.comparison):
        return []
    sections = [context["only"]] if context.get("only") else report.questions.values()
    scored = [section for section in sections if section.tool_comparison]
    return sorted(scored, key=lambda section: section.key != comparison.question)


@register.simple_tag(takes_context=True)
def failed_runs(context: Context, name: str, text: str | int) -> str:
    """Link a count of failed runs to the tool's list of them. Nobody judges such a run, so it has no row."""
    report: Report = context["report"]
    assert report.comparison
    tools = report.comparison.tools
    if not (tools[name].first_failures and findings.is_about_tools(report)):
        return conditional_escape(str(text))
    page = context.get("report_url", "") if context.get("only") else ""
    return format_html('<a class="opens" href="{}#failed-{}">{}</a>', page, list(tools).index(name) + 1, text)


@register.inclusion_tag("report/tools/spread.html", takes_context=True)
def spread(context: Context, name: str, tool: ToolScores) -> dict[str, object]:
    """A tool's results as one bar, from failed runs through the worst grade to the best."""
    parts: list[tuple[str, int, str | int, str | None]] = [
        ("failed run", tool.failed_runs, "failed", None),
        *(
            (band.label, band.count, _shade(tool.distribution, place), band.rows)
            for place, band in enumerate(tool.distribution)
        ),
        ("win over a failed run", tool.won_by_default, 3, None),
    ]
    bands, start, total = [], 0.0, sum(part[1] for part in parts)
    for label, count, shade, rows in (part for part in parts if part[1]):
        width = 100 * count / total
        bands.append(
            {
                "label": label,
                "count": count,
                "shade": shade,
                "rows": rows,
                "x": f"{start:.2f}%",
                "width": f"{width:.2f}%",
            }
        )
        start += width
    return {
        "bands": bands,
        "rows_url": context.get("rows_url"),
        "failed": failed_runs(context, name, tool.failed_runs),
    }


def _shade(bands: list[Band], place: int) -> int:
    """Choose a band's shade. A label that passes without being the best, such as a minor edit, is a shade lighter."""
    best, passes = len(bands) - 1, bands[place].passes
    if passes is None:
        return round(place / best * (SHADES - 1))
    return (SHADES - 1 if place == best else SHADES - 2) if passes else 0


@register.simple_tag
def grid(tools: dict[str, ToolScores], by: str) -> list[tuple[str, list[object]]]:
    """What each tool has under `by`, such as its kinds or tags, as rows with a cell for each tool."""
    names = dict.fromkeys(name for tool in tools.values() for name in getattr(tool, by))
    return [(name, [getattr(tool, by).get(name) for tool in tools.values()]) for name in names]


@register.filter
def any_cost(tools: dict[str, ToolFacts]) -> bool:
    return any(part is not None for tool in tools.values() for _, part in tool.cost.parts)


@register.filter
def any_counted(cells: list[TagCount]) -> bool:
    return any(cell.count for cell in cells)


@register.inclusion_tag("report/tools/result.html")
def result(name: str) -> dict[str, object]:
    return dict(zip(("words", "tone"), findings.RESULTS[name], strict=True))


@register.inclusion_tag("report/tools/result.html")
def standing(verdict: Standing) -> dict[str, object]:
    return dict(zip(("words", "tone"), STANDINGS[verdict][1:], strict=True))


@register.filter
def seconds(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"


@register.filter
def result_words(name: str) -> str:
    return findings.RESULTS[name][0]
