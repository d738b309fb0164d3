"""The first page of a study with a baseline: the score across versions, what changed, and where it got worse."""

from collections.abc import Iterator
from dataclasses import replace

from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections.tools.baseline_words import STANDINGS, against_baseline, newest_version
from evaluations.reports.summary.values import Chart, ChartLine, Phrase, Point, Table
from evaluations.reports.wording import count, excerpt, figure
from evaluations.stats.clusters import MIN_FAMILIES
from evaluations.stats.estimate import Estimate

MOST_VERSIONS = 3
NAME_WORDS = 7
EVEN = Estimate(0.5, reason="An even split, by definition.")
COUNTED = {
    "regressed": "Regressed",
    "improved": "Improved",
    "unchanged": "Unchanged",
    "unknown": "Not known",
    "new_errors": "A new confirmed error",
}


def across_versions(report: Report, section: QuestionSection, chart: Chart) -> Chart:
    """Put the tools' chart in the order in which they came, if there is a baseline.

    A share of votes depends on the rival, so each version then has its share against the baseline.
    """
    if not (against := against_baseline(report)):
        return chart
    lines = {line.name: line for line in chart.lines}
    if section.kind.paired:
        for name, own in against.tools.items():
            notes = [Phrase(count(own.score.n, "case")), *lines[name].notes[1:]]
            lines[name] = ChartLine(name, own.score, notes)
        lines[against.tool] = ChartLine(against.tool, EVEN, lines[against.tool].notes[1:])
        chart = replace(chart, title=f"Votes won against {against.tool}")
    own_notes = [*lines[against.tool].notes, Phrase("Baseline", tone="accent")]
    lines[against.tool] = replace(lines[against.tool], notes=own_notes)
    if newest := newest_version(report):
        _, words, tone = STANDINGS[against.tools[newest].verdict]
        chart = replace(chart, verdict=Phrase(f"{newest}: {words.lower()}", tone=tone))
    return replace(chart, lines=[lines[name] for name in against.order], baseline=against.tool)


def tabulate_changes(report: Report) -> Table | None:
    """Count the changes of the latest versions, the newest first."""
    if not (against := against_baseline(report)):
        return None
    names = list(against.tools)[::-1][:MOST_VERSIONS]
    lines = []
    for key, words in COUNTED.items():
        counts = [getattr(against.tools[name], key) for name in names]
        if key != "new_errors" or any(each.count for each in counts):
            lines.append([Phrase(words), *(Phrase(f"{n.count:,}", n.rows if n.count else None) for n in counts)])
    return Table(f"Cases against {against.tool}", ("", *names), lines, whole=True)


def find_regressions(report: Report) -> Iterator[Point]:
    """Give the cases on which the newest versions are worse than the baseline."""
    if not (against := against_baseline(report)) or not report.comparison:
        return
    section = report.questions[report.comparison.question]
    for name in sorted(against.newest, key=lambda name: -against.tools[name].regressed.count):
        own = against.tools[name]
        if cases := own.regressed.count:
            rest = f"It improved on {own.improved.count:,}" + f"; {own.unknown.count:,} not known" * bool(
                own.unknown.count
            )
            text = _worst_slice(section, name, against.tool) or f"{rest}."
            yield Point(f"{name} regressed on {count(cases, 'case')}", text, own.regressed.rows, tool=name)
        if cases := own.new_errors.count:
            text = f"A lead confirmed one on {count(cases, 'case')} where {against.tool} has none."
            yield Point(f"New errors in {name}", text, own.new_errors.rows, tool=name)


def _worst_slice(section: QuestionSection, name: str, baseline: str) -> str:
    """Say in which group of cases a version lies furthest behind, among those that are large enough."""
    sign, found = -1 if section.tool_comparison and section.tool_comparison.better == "lower" else 1, []
    for column in section.slices:
        for one in column.values:
            own, theirs = one.tools[name].score, EVEN if section.kind.paired else one.tools[baseline].score
            if own.value is not None and theirs.value is not None and own.families >= MIN_FAMILIES:
                scores = figure(own) + f" against {figure(theirs)}" * (not section.kind.paired)
                place = f"{column.column.replace('_', ' ')} is {excerpt(one.value, NAME_WORDS)}"
                found.append((round(sign * (own.value - theirs.value), 9), f"It fell most where {place}: {scores}."))
    lowest, text = min(found, default=(0, ""))
    return text if lowest < 0 and lowest < max(found)[0] else ""
