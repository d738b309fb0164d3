"""Puts the first page together, and writes it as text."""

from collections.abc import Iterator

from evaluations.reports.report import Report
from evaluations.reports.summary.charts import choose_chart
from evaluations.reports.summary.limits import describe_scope, list_gaps, rank_caveats
from evaluations.reports.summary.points import choose_points
from evaluations.reports.summary.tables import choose_table
from evaluations.reports.summary.values import Chart, ChartLine, Limit, Summary
from evaluations.reports.values import Finding
from evaluations.reports.wording import UNDEFINED, excerpt

QUOTE_WORDS, ABOUT_WORDS, CAVEAT_WORDS = 16, 8, 45


def summarize(report: Report) -> Summary:
    points = choose_points(report)
    limits, caveats = list(list_gaps(report)), rank_caveats(report, points)
    limits += map(_caveat, caveats[:1])
    return Summary(
        answers=[report.trial.sentence, report.headline] if report.trial else [report.headline],
        scope=list(describe_scope(report)),
        chart=choose_chart(report),
        table=choose_table(report),
        points=points,
        limits=limits,
        more_serious=sum(each.severity == "serious" for each in caveats[1:]),
    )


def _caveat(finding: Finding) -> Limit:
    if finding.code == "no_reference":
        # The headline has said it.
        return Limit("Next", "accent", finding.next_step)
    tone = "bad" if finding.severity == "serious" else "plain"
    return Limit("Caveat", tone, excerpt(finding.text, CAVEAT_WORDS), finding.rows)


def say_limits(chart: Chart, line: ChartLine) -> str:
    """Say a line's interval, or why it has none."""
    estimate = line.estimate
    if estimate.low is None:
        return estimate.reason or "no interval"
    return f"95% interval {chart.say(estimate.low)} to {chart.say(estimate.high)}"


def summary_lines(summary: Summary) -> Iterator[str]:
    yield from summary.answers
    yield " · ".join(phrase.text for phrase in summary.scope)
    if chart := summary.chart:
        yield from ("", chart.title + (f" [{chart.verdict.text}]" if chart.verdict else ""))
        for line in chart.lines:
            notes = [say_limits(chart, line), *(note.text for note in line.notes)]
            notes += ["could end at {} to {}".format(*map(chart.say, line.bounds))] if line.bounds else []
            yield f"  {line.name}: {chart.say(line.estimate.value)} ({'; '.join(notes)})"
    if table := summary.table:
        yield from ("", f"{table.title}. {table.note}".rstrip(". "))
        for name, *cells in table.lines:
            said = (f"{column} {cell.text}".strip() for column, cell in zip(table.columns[1:], cells, strict=True))
            yield f"  {name.text}: {', '.join(each for each in said if each and not each.endswith(UNDEFINED))}"
    yield from ("", "What matters most") if summary.points else ()
    for point in summary.points:
        yield f"  {point.title}. {point.text}"
        if example := point.example:
            about = f", {excerpt(example.about, ABOUT_WORDS)}" if example.about else ""
            yield f"    Case {example.case}{about}" + f": “{excerpt(example.text, QUOTE_WORDS)}”" * bool(example.text)
    yield from [""] * bool(summary.limits)
    yield from (f"{limit.title}: {limit.text}" for limit in summary.limits)
