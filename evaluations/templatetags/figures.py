"""Figures, charts, and links from a count to its rows."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django import template
from django.template import Context
from django.urls import reverse
from django.utils.html import conditional_escape, format_html
from pydantic import BaseModel

from evaluations.reports import layout, wording
from evaluations.reports.assembly import SECTIONS
from evaluations.reports.overview import RunningFigures
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.row_index import query
from evaluations.reports.sections import Section
from evaluations.reports.sections.models import headline as model_words
from evaluations.reports.sections.models.figures import RunScores
from evaluations.reports.sections.review import figures as review
from evaluations.reports.sections.review.findings import alpha_range
from evaluations.reports.sections.review.layout import COEFFICIENTS
from evaluations.reports.sections.workflow import MEASURES, Rates, pending_range
from evaluations.reports.values import Action
from evaluations.reports.versions import MovedScore
from evaluations.stats.classification import EXTRA_COLUMNS
from evaluations.stats.estimate import Estimate

register = template.Library()
for _say in ("percent", "decimal", "figure", "interval", "fraction", "duration", "unit_counts", "families", "in_full"):
    register.filter(_say, getattr(wording, _say))
register.filter(wording.points)
register.filter(alpha_range)
register.filter(pending_range)
register.filter("counted", wording.count)
register.simple_tag(layout.tiles)

Values = dict[str, object]
Measure = tuple[str, str, Estimate]
MOST_SECTIONS_SHOWN = 2
MOST_COLUMNS = 12
# What a link says, and where it leads, for each action that one of the six questions can call for.
ACTIONS: dict[Action, tuple[str, str]] = {
    "invite_reviewers": ("Invite blind reviewers", "people"),
    "add_cases": ("Add cases", "setup"),
    "run_audit": ("Look for overlap", "audit"),
    "read_audit": ("Open the audit", "audit"),
    "split_by_family": ("Split by family", "audit-splits"),
    "read_looks": ("See why", "audit-seal"),
    "read_mappings": ("See the mappings", "audit-schemes"),
    "record_rules": ("Record rules", "decision"),
    "plan_trial": ("Plan a trial", "trial"),
    "read_trial": ("Open the trial", "trial"),
}
# The page at which a finding's next step is taken.
NEXT_STEPS = {
    "pending_items": ("Open the disagreements", "queue"),
    "single_reviewer": ACTIONS["invite_reviewers"],
    "few_families": ACTIONS["add_cases"],
    "unequal_cases": ("Add outputs", "setup"),
    "open_items": ("See who is reviewing", "people"),
    "not_audited": ACTIONS["read_audit"],
}


@register.simple_tag
def report_sections() -> tuple[Section, ...]:
    return SECTIONS


@register.filter
def question_alphas(report: Report | RunningFigures) -> list[float]:
    return review.question_alphas(report.questions.values())


@register.filter
def pairs(mapping: Mapping[str, Any] | BaseModel | None) -> list[tuple[str, Any]]:
    """A mapping's items. In a template, `mapping.items` would find a label or a question called "items"."""
    return list(dict(mapping).items()) if mapping else []


@register.filter
def get(mapping: Mapping[str, Any], key: str) -> Any:
    return mapping.get(key)


@register.filter
def largest(counts: Mapping[str, int] | BaseModel) -> int:
    return max(dict(counts).values(), default=0)


@register.filter
def total(counts: Mapping[str, int] | BaseModel) -> int:
    return sum(dict(counts).values())


@register.filter
def equals(fact: str, value: str) -> str:
    """A condition on rows."""
    return urlencode({fact: value})


@register.filter
def failed_classes(runs: list[RunScores]) -> list[str]:
    failed = (name for run in runs for name, one in run.classes.items() if one.status == "failed")
    return list(dict.fromkeys(failed))


@register.simple_tag(takes_context=True)
def shown_sections(context: Context) -> list[QuestionSection]:
    """The one question that was asked for, or the pool. Many questions that cannot be pooled wait to be asked for."""
    sections = [context["only"]] if context.get("only") else context["report"].leading_sections
    return sections if len(sections) <= MOST_SECTIONS_SHOWN else []


@register.simple_tag(takes_context=True)
def opens(context: Context, text: Any, *within: str | None, **facts: str) -> str:
    """A count as a link to its rows. It is plain text if it is zero, or where no rows can be opened."""
    words = f"{text:,}" if isinstance(text, int) else text
    if not context.get("rows_url") or text == 0 or None in within:
        return conditional_escape(words)
    conditions = urlencode({"counted": query(*filter(None, within), **facts)})
    return format_html('<a class="opens" href="{}&amp;{}">{}</a>', context["rows_url"], conditions, words)


@register.simple_tag(takes_context=True)
def action_link(context: Context, action: Action, slug: str) -> str:
    return _link(context, *ACTIONS[action], slug)


@register.simple_tag(takes_context=True)
def next_step_link(context: Context, code: str, slug: str) -> str:
    return _link(context, *NEXT_STEPS[code], slug) if code in NEXT_STEPS else ""


def _link(context: Context, words: str, route: str, slug: str) -> str:
    """A link to the page at which an admin acts. A viewer can open none of them."""
    if context["request"].place.is_viewer:
        return ""
    return format_html('<a href="{}">{} →</a>', reverse(route, args=[slug]), words)


@register.inclusion_tag("report/estimate.html")
def estimate(figures: Estimate) -> Values:
    """The value with its interval, or with the reason for having none."""
    return {"e": figures}


@register.inclusion_tag("report/interval.svg", takes_context=True)
def chart(context: Context, figures: Estimate, low: float = 0, high: float = 1, mark: float | None = None) -> Values:
    """An estimate and its interval on a line from `low` to `high`, with a tick at `mark`."""

    def place(value: float | None) -> str | None:
        return None if value is None else f"{3 + 94 * min(max((value - low) / (high - low), 0), 1):.1f}%"

    units = getattr(context.get("report"), "units", None)
    return {"words": wording.in_full(figures, units), "mark": place(mark)} | {
        "value": place(figures.value),
        "low": place(figures.low),
        "high": place(figures.high),
    }


@register.inclusion_tag("report/bar.svg")
def bar(number: float, most: float, tone: str = "") -> Values:
    return {"width": f"{max(100 * number / most, 1.5):.1f}%" if number else None, "tone": tone}


@register.simple_tag
def confusion(entry: RunScores) -> Values:
    """The matrix as rows of cells. Of many labels, those that were never predicted get no column."""
    matrix, labels = entry.confusion, list(entry.classes)
    stored = list(matrix[labels[0]])
    columns = [(name, name, name) for name in labels]
    if len(labels) > MOST_COLUMNS:
        columns = [column for column in columns if entry.classes[column[0]].predicted]
    extra = zip(
        stored[len(labels) :], EXTRA_COLUMNS, ("Not one of the labels", "Abstained", "Failed to run"), strict=True
    )
    columns += [(key, f"({name})", words) for key, name, words in extra]

    def cells(truth: str) -> Iterable[Values]:
        for key, predicted, _ in columns:
            rows = query(entry.rows, reference=truth, **{entry.rows_key: predicted})
            yield {"count": matrix[truth][key], "rows": rows, "tone": "good" if key == truth else "bad"}

    return {
        "columns": [words for *_, words in columns],
        "rows": [(name, list(cells(name)) if entry.classes[name].support else None) for name in labels],
    }


@register.simple_tag
def measures(workflow: Rates) -> list[Measure]:
    """The workflow measures that are there to be shown, each with its name and meaning."""
    return [(*MEASURES[name], rate) for name, rate in workflow.rates.items()]


@register.filter
def untested(rates: list[Measure]) -> list[Measure]:
    return [rate for rate in rates if not rate[2].n]


@register.filter
def scored(rates: list[Measure]) -> bool:
    """Whether any measure that depends on the reference has rows."""
    free = [MEASURES[name][0] for name in ("abstention", "extraction_failure")]
    return any(rate.n for title, _, rate in rates if title not in free)


@register.filter
def coefficients(section: QuestionSection) -> list[Measure]:
    """The agreement coefficients to show.

    On a scale only alpha knows how far apart ratings are, and pooling inflates all but raw agreement.
    """
    names = ("raw",) if section.is_pool else ("alpha", "raw") if section.kind.numeric else COEFFICIENTS
    return [
        (title, meaning.format(level=section.level), getattr(section.agreement, name))
        for name in names
        for title, meaning in [COEFFICIENTS[name]]
    ]


@register.filter
def within_tolerance(section: QuestionSection) -> str:
    return model_words.within_tolerance([section])


@register.filter
def constant_answer(entry: RunScores) -> str:
    return model_words.constant_answer([entry])


@register.filter
def tested(entry: RunScores) -> int:
    return sum(one.support > 0 for one in entry.classes.values())


@register.filter
def cites(section: QuestionSection) -> bool:
    return any(entry.citation_overlap for entry in section.models)


@register.filter
def reviewed(report: Report) -> bool:
    return any(person.answers for person in report.people)


@register.filter
def own_runs(section: QuestionSection, report: Report) -> list[RunScores]:
    return report.without_baselines(section.models)


@register.filter
def accuracy_range(entries: list[RunScores]) -> str:
    shares = [entry.accuracy.value for entry in entries if entry.accuracy.n]
    return f"{wording.span(shares)} over {wording.count(len(shares), 'run')}" if shares else "Not tested"


@register.filter
def moved(score: MovedScore) -> str:
    """How a score changed from one reference set to another: in points if it is a rate."""
    if (change := score.change) is None:
        return wording.UNDEFINED
    if score.after and score.after.count is not None:
        return f"{wording.points(change)} points"
    return f"{change:+.2f}".replace("-", "−") if round(change, 2) else "0.00"


@register.filter
def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)
