"""What the pages that compare tools need beyond `figures`."""

from django import template
from django.template import Context
from django.utils.html import conditional_escape, format_html

from evaluations.decisions.terms import still_to_do_blind
from evaluations.reports import wording
from evaluations.reports.display.tool_tiles import tool_tiles
from evaluations.reports.findings import tools as findings
from evaluations.reports.sections import Json
from evaluations.studies.acts import name_acts

register = template.Library()
register.simple_tag(tool_tiles)
register.filter(findings.more_cases)
register.filter(findings.rests_on)
register.filter(findings.is_about_tools)
register.filter(name_acts)
register.filter(wording.money)
register.filter(wording.tool_measure)
register.filter(wording.left_out)
register.filter(wording.cost_caveat)
register.simple_tag(still_to_do_blind)

RESULTS = {"passes": ("Passes", "good"), "fails": ("Fails", "bad"), "lacks_evidence": ("Lacks evidence", "warn")}
SHADES = 5


@register.simple_tag(takes_context=True)
def scored_sections(context: Context) -> list[Json]:
    """The one question that was asked for; or else each that scores tools, the leading one first."""
    report = context["report"]
    if not report["comparison"]:
        return []
    sections = [context["only"]] if context.get("only") else report["questions"].values()
    scored = [section for section in sections if section["tool_comparison"]]
    return sorted(scored, key=lambda section: section["key"] != report["comparison"]["question"])


@register.simple_tag(takes_context=True)
def failed_runs(context: Context, name: str, text: str | int) -> str:
    """A failed run is judged by nobody and so has no row. Its count leads to the tool's list of them."""
    report = context["report"]
    tools = report["comparison"]["tools"]
    if not (tools[name]["first_failures"] and findings.is_about_tools(report)):
        return conditional_escape(str(text))
    page = context.get("report_url", "") if context.get("only") else ""
    return format_html('<a class="opens" href="{}#failed-{}">{}</a>', page, list(tools).index(name) + 1, text)


@register.inclusion_tag("report/tools/spread.html", takes_context=True)
def spread(context: Context, name: str, tool: Json) -> Json:
    """A tool's results as one bar, from failed runs through the worst grade to the best."""
    bands = [band | {"shade": _shade(tool["distribution"], place)} for place, band in enumerate(tool["distribution"])]
    bands = [{"label": "failed run", "count": tool["failed_runs"], "shade": "failed", "rows": None}, *bands]
    bands += [{"label": "win over a failed run", "count": tool["won_by_default"], "shade": 3, "rows": None}]
    bands, start = [band for band in bands if band["count"]], 0.0
    total = sum(band["count"] for band in bands)
    for band in bands:
        band |= {"x": f"{start:.2f}%", "width": f"{100 * band['count'] / total:.2f}%"}
        start += 100 * band["count"] / total
    return {
        "bands": bands,
        "rows_url": context.get("rows_url"),
        "failed": failed_runs(context, name, tool["failed_runs"]),
    }


def _shade(bands: list[Json], place: int) -> int:
    """A label that passes without being the best, such as a minor edit, is a shade lighter."""
    best, passes = len(bands) - 1, bands[place]["passes"]
    if passes is None:
        return round(place / best * (SHADES - 1))
    return (SHADES - 1 if place == best else SHADES - 2) if passes else 0


@register.simple_tag
def grid(tools: Json, by: str) -> list[tuple[str, list[Json | None]]]:
    """What each tool has under `by`, such as its kinds or tags, as rows with a cell for each tool."""
    names = dict.fromkeys(name for tool in tools.values() for name in tool.get(by, {}))
    return [(name, [tool[by].get(name) for tool in tools.values()]) for name in names]


@register.filter
def any_cost(tools: Json) -> bool:
    return any(part is not None for tool in tools.values() for part in tool["cost"]["parts"].values())


@register.filter
def any_counted(cells: list[Json]) -> bool:
    return any(cell["count"] for cell in cells)


@register.inclusion_tag("report/tools/result.html")
def result(name: str) -> Json:
    return dict(zip(("words", "tone"), RESULTS[name], strict=True))


@register.filter
def seconds(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"


@register.filter
def result_words(name: str) -> str:
    return RESULTS[name][0]
