"""Puts the first page together, and writes it as text."""

from collections.abc import Iterator
from dataclasses import replace

from evaluations.reports.report import Report
from evaluations.reports.summary.charts import choose_chart
from evaluations.reports.summary.limits import describe_scope, list_gaps, rank_caveats
from evaluations.reports.summary.points import choose_points
from evaluations.reports.summary.tables import choose_table
from evaluations.reports.summary.values import Chart, ChartLine, Limit, Summary
from evaluations.reports.values import Example, Finding
from evaluations.reports.wording import UNDEFINED, excerpt

CAVEAT_WORDS = 45
# With the buttons, the chart's key and the folds' headings, that makes a page of 300.
MOST_WORDS = 205
# Ever shorter: the words of an example and of what it is about, and the lines of the table.
LENGTHS = ((20, 10, 6), (14, 7, 6), (11, 7, 4), (8, 6, 3), (6, 0, 2))


def summarize(report: Report) -> Summary:
    """Make the first page, with its examples and its table as long as it has room for."""
    whole = _unabridged(report)
    pages = [_abridged(whole, *lengths) for lengths in LENGTHS]
    return next((page for page in pages if _count_words(page) <= MOST_WORDS), pages[-1])


def _abridged(page: Summary, text: int, about: int, lines: int) -> Summary:
    def cut(example: Example) -> Example:
        return replace(example, text=excerpt(example.text, text), about=excerpt(example.about, about) if about else "")

    points = [replace(point, example=point.example and cut(point.example)) for point in page.points]
    return replace(page, points=points, table=page.table and replace(page.table, most=lines))


def _count_words(page: Summary) -> int:
    said = [*page.answers, *(phrase.text for phrase in page.scope)]
    said += [f"{limit.title} {limit.text}" for limit in page.limits]
    for point in page.points:
        said += [point.title, point.text]
        said += [point.example.case, point.example.about, point.example.text] if point.example else []
    if table := page.table:
        said += [table.title, table.note, *table.columns, *(cell.text for line in table.shown for cell in line)]
    figures = 0
    if chart := page.chart:
        said += [chart.title, *(line.name for line in chart.shown)]
        said += [note.text for line in chart.shown for note in line.notes]
        figures = sum(5 if line.bounds else 2 for line in chart.shown)
    return len(" ".join(said).split()) + figures


def _unabridged(report: Report) -> Summary:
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
        return (estimate.reason or "no interval").removesuffix(".")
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
            about = f", {example.about}" if example.about else ""
            yield f"    Case {example.case}{about}" + f": “{example.text}”" * bool(example.text)
    yield from [""] * bool(summary.limits)
    yield from (f"{limit.title}: {limit.text}" for limit in summary.limits)
