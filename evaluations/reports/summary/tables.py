"""Chooses the table beside the first page's chart."""

from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.row_index import query
from evaluations.reports.sections.review.findings import LOW_SUPPORT
from evaluations.reports.sections.scorers.findings import rate_with_limits
from evaluations.reports.sections.slices import widest_column
from evaluations.reports.sections.tools.findings import compared, tool_measure
from evaluations.reports.summary.charts import NAME_WORDS, scored_runs
from evaluations.reports.summary.values import Phrase, Table
from evaluations.reports.summary.versions import tabulate_changes
from evaluations.reports.wording import count, excerpt, figure, fraction, span
from evaluations.schemes.label_words import STATUS_WORDS, spoken
from evaluations.schemes.status import Status
from evaluations.stats.estimate import Estimate

MOST_TOOLS = 3


def choose_table(report: Report) -> Table | None:
    choices = (_corrected_rates, tabulate_changes, _tools_by_slice, _tools_by_question, _labels, _progress)
    return next((table for make in choices if (table := make(report)) and table.lines), None)


def _corrected_rates(report: Report) -> Table | None:
    if not (audit := next((each for each in report.scorers.values() if each.sample), None)):
        return None
    lines = [[Phrase(name), Phrase(rate_with_limits(tool.pass_rate))] for name, tool in audit.tools.items()]
    return Table("What reviewers would pass", ("Tool", "Pass rate"), lines, "A sample names no winner.")


def _shown_tools(section: QuestionSection) -> list[str]:
    names = list(section.tools)
    return names[:-1][: MOST_TOOLS - 1] + names[-1:]


def _score(score: Estimate, rows: str) -> Phrase:
    return Phrase("No score") if score.value is None else Phrase(figure(score), rows)


def _tools_by_slice(report: Report) -> Table | None:
    if not (found := compared(report)) or not (column := widest_column(section := found[1], report.baselines)):
        return None
    names = _shown_tools(section)
    lines = [
        [
            Phrase(excerpt(one.value, NAME_WORDS)),
            Phrase(f"{one.units.cases:,}", one.rows),
            *(_score(tool.score, tool.scored_rows) for tool in map(one.tools.__getitem__, names)),
        ]
        for one in column.ranked
    ]
    note = f"{count(len(column.unranked), 'other group')}: too few cases to rank." if column.unranked else ""
    return Table("The weakest first", (spoken(column.name), "Cases", *names), lines, note, "slices")


def _tools_by_question(report: Report) -> Table | None:
    if not (found := compared(report)):
        return None
    names = _shown_tools(leading := found[1])
    others = [each for each in report.questions.values() if each.tool_comparison and each.key != leading.key]
    lines = [
        [
            Phrase(excerpt(section.prompt, NAME_WORDS) + _measure(section)),
            *(_score(tool.score, tool.scored_rows or tool.rows) for tool in map(section.tools.__getitem__, names)),
        ]
        for section in others
    ]
    unsettled = any(len(set(tool.score_bounds or ())) > 1 for each in others for tool in each.tools.values())
    note = "These name no winner" + ", and could change" * unsettled + "."
    return Table("The other questions", ("Question", *names), lines, note)


def _measure(section: QuestionSection) -> str:
    """Say what a score is, unless it is a rating on which higher is better."""
    if not section.kind.numeric:
        return f" ({tool_measure(section).lower()})"
    return " (lower is better)" if section.tool_comparison and section.tool_comparison.better == "lower" else ""


def _labels(report: Report) -> Table:
    """List each label with its examples and what the models found of it: failed ones, then the rarest, first."""
    scored, lines = scored_runs(report), []
    for section in report.leading_sections:
        runs = [run for own, each in scored if own is section for run in each]
        for name, examples in section.support.items() if section.kind.has_classes and section.labelled else ():
            classes = [run.classes[name] for run in runs]
            failed = any(one.status == "failed" for one in classes)
            within, number = (runs[0].rows, classes[0].support) if len(runs) == 1 else (section.rows, examples)
            title = spoken(name) + ("" if report.overall else f" ({excerpt(section.prompt, 4)})")
            line = [Phrase(title), Phrase(f"{number:,}", query(within, reference=name) if number else None)]
            if scored:
                found = fraction(classes[0].recall) if len(runs) == 1 and number else ""
                line.append(Phrase(found or span(one.recall.value for one in classes)))
            tested = any(one.support for one in classes) if runs else number > 0
            lines.append(((not failed, number), [*line, _status(number, failed, tested)]))
    lines.sort(key=lambda line: line[0])
    columns = ("Label", "Examples", *["Found"] * bool(scored), "")
    return Table("Examples of each label", columns, [line for _, line in lines], fold="scores" if scored else "trust")


def _status(examples: int, failed: bool, tested: bool) -> Phrase:
    if failed:
        return Phrase("Failed", tone="bad")
    if not tested:
        return Phrase("Not tested", tone="warn")
    return Phrase("Too few", tone="plain") if examples < LOW_SUPPORT else Phrase("")


def _progress(report: Report) -> Table:
    words = STATUS_WORDS | ({Status.OPEN: "Not needed"} if report.savings and report.savings.has_stopped else {})
    lines = [
        [Phrase(words[status]), Phrase(f"{items:,}", query(status=status))] for status, items in report.status if items
    ]
    return Table("How far the review is", ("Status", "Questions asked"), lines)
