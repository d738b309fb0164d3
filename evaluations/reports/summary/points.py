"""Chooses the three things that matter most. Each is a count of what happened, and none is a verdict."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from evaluations.conversations.parts import Transcript
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.row_index import query
from evaluations.reports.sections.slices import widest_column
from evaluations.reports.sections.tools.baseline_words import against_baseline
from evaluations.reports.sections.tools.figures import Comparison, TagCount
from evaluations.reports.sections.tools.findings import compared
from evaluations.reports.summary.charts import scored_runs
from evaluations.reports.summary.values import Point
from evaluations.reports.summary.versions import find_regressions
from evaluations.reports.values import Example
from evaluations.reports.wording import count, fraction, label, listed, percent, where
from evaluations.schemes.label_words import spoken

MOST_POINTS = 3
# The findings about a model that can be shown by an example.
MODEL_FAULTS = {
    "failed_class": "A label is never found",
    "invented_quotes": "Quotes that are not in the text",
    "low_recall": "A label is often missed",
    "low_precision": "False alarms",
    "weak_citations": "The wrong passage is cited",
}


def choose_points(report: Report) -> list[Point]:
    """Take the first three that are about different things, each with its example."""
    examples, chosen = {example.rows: example for example in report.examples}, list[Point]()
    of_models = (_scorers, _model_faults, _followed, _weak_slice, _mistakes)
    sources = (find_regressions, _rules, _trial, _tools, *of_models, _review)
    for point in chain.from_iterable(source(report) for source in sources):
        if point.tool and not _is_news(report, point.tool):
            continue
        if any(point.title == other.title or (point.rows and point.rows == other.rows) for other in chosen):
            continue
        example = None if report.freshness.opened else examples.get(point.rows or "", point.example)
        chosen.append(replace(point, example=example))
        if len(chosen) == MOST_POINTS:
            break
    return chosen


def _is_news(report: Report, tool: str) -> bool:
    """Beside a baseline, the first page is about the versions that came last."""
    against = against_baseline(report)
    return not against or tool in (against.newest or [against.tool])


def _rules(report: Report) -> Iterator[Point]:
    """Give the first rule that a tool fails. The chart has every tool's result."""
    if not (decision := report.decision) or not (comparison := report.comparison):
        return
    for name, tool in decision.tools.items():
        if (
            tool.result == "fails"
            and _is_news(report, name)
            and (failed := [test for test in tool.tests if test.result == "fails"])
        ):
            title = f"{name} fails {count(len(failed), 'rule')}"
            rule, rows = failed[0].rule, failed[0].rows
            tag = next((gate.tag for gate in decision.rules.gates if str(gate) == rule), "")
            example = _among_worst(comparison, name, tag)
            yield Point(
                title, f"The rule: {rule[0].lower()}{rule[1:]}.", rows, "gate_failed", name, tag, example=example
            )
            return


def _trial(report: Report) -> Iterator[Point]:
    if (trial := report.trial) and trial.misled:
        first = trial.misled[0]
        said = f"{spoken(first.suggestion)} was suggested and taken; the label is {spoken(first.reference).lower()}."
        text = f"{count(len(trial.misled), 'answer')} in the trial repeated a wrong suggestion."
        example = Example("", 0, first.case, "", said)
        yield Point("Suggestions misled", text, trial.misled_rows or None, "trial_harms", example=example)


def _followed(report: Report) -> Iterator[Point]:
    if (followed := report.workflow.misleading_followed).count and not report.trial:
        text = f"Final answers repeated {fraction(followed)} wrong suggestions."
        yield Point("Wrong suggestions were followed", text, followed.rows)


def _tools(report: Report) -> Iterator[Point]:
    if not (found := compared(report)):
        return
    comparison, section, _ = found
    tags, names = _tags(report, comparison), list(section.tools)
    yield from tags[:2]
    yield from _at_its_worst(comparison, section, names[-1])
    yield from _failed_runs(comparison)
    for name in names[:-1]:
        yield from _at_its_worst(comparison, section, name)
    yield from tags[2:]


def _tags(report: Report, comparison: Comparison) -> list[Point]:
    """Give each tag with the tool that has it worst, the most severe first."""

    def weight(tag: TagCount) -> tuple[int, ...]:
        return (*(tag.severities[name].count for name in ("critical", "major")), tag.count)

    found = []
    for section in report.questions.values():
        for tag in dict.fromkeys(tag for tool in section.tools.values() for tag in tool.tags):
            counts = {name: tool.tags[tag] for name, tool in section.tools.items() if tag in tool.tags}
            worst, *others = sorted(counts, key=lambda name: weight(counts[name]), reverse=True)
            if own := counts[worst].count:
                judged = [name for name in others if any(band.count for band in section.tools[name].distribution)]
                against = listed((f"{counts[name].count:,} for {name}" for name in judged), 3)
                text = f"Tagged on {count(own, 'output')} of {worst}" + f", against {against}" * bool(judged) + "."
                example = _among_worst(comparison, worst, tag)
                point = Point(spoken(tag), text, counts[worst].rows, tool=worst, tag=tag, example=example)
                found.append((weight(counts[worst]), point))
    return [point for _, point in sorted(found, key=lambda pair: pair[0], reverse=True)]


def _at_its_worst(comparison: Comparison, section: QuestionSection, name: str) -> Iterator[Point]:
    """Count a tool's lowest results, if any fail or lie in the lower half."""
    bands, kind = section.tools[name].distribution, section.kind
    poor = [band for band in bands if band.passes is False] if kind.has_classes else bands[: len(bands) // 2]
    if kind.tagged or not (band := next((each for each in poor if each.count), None)):
        return
    given = sum(each.count for each in bands)
    if kind.paired:
        text = f"It lost {band.count:,} of {count(given, 'vote')}."
    elif kind.numeric:
        text = f"Rated {band.label} in {band.count:,} of {count(given, 'rating')}."
    else:
        text = f"Judged {label(band.label)} on {band.count:,} of {count(given, 'answer')}."
    yield Point(f"{name} at its worst", text, band.rows, tool=name, example=_among_worst(comparison, name))


def _among_worst(comparison: Comparison, name: str, tag: str = "") -> Example | None:
    """Take an example from a tool's worst outputs, which are all that a report of 0.1.0 quotes."""
    for one in comparison.tools[name].worst:
        if not tag or any(given.tag == tag for given in one.tags):
            return Example("", 0, one.case, one.prompt, Transcript(one.text, tuple(one.parts)).answer)
    return None


def _failed_runs(comparison: Comparison) -> Iterator[Point]:
    name, tool = max(comparison.tools.items(), key=lambda pair: pair[1].failures.value or 0)
    if tool.first_failures:
        first, anchor = tool.first_failures[0], f"failed-{list(comparison.tools).index(name) + 1}"
        text, example = f"{fraction(tool.failures)} runs gave no output.", Example("", 0, first.case, "", first.error)
        yield Point(f"{name} failed to run", text, None, tool=name, anchor=anchor, example=example)


def _scorers(report: Report) -> Iterator[Point]:
    for audit in report.scorers.values():
        noun = "sampled output" if audit.sample else "output"
        for kind, title, text in (
            ("scorer", "{} fails right outputs", "It failed {} that reviewers passed"),
            ("tool_missed", "{} passes wrong outputs", "It passed {} that reviewers failed"),
        ):
            errors = {scorer.name: scorer.errors[kind] for scorer in audit.scorers}
            name = max(errors, key=lambda name: errors[name].count, default="")
            if name and errors[name].count:
                most = f", the most of {len(errors)} scorers" * (len(errors) > 1)
                yield Point(
                    title.format(name), f"{text.format(count(errors[name].count, noun))}{most}.", errors[name].rows
                )


def _model_faults(report: Report) -> Iterator[Point]:
    runs = [run.rows_key for run in report.leading_entries]
    for finding in report.findings:
        repeats_scorers = report.scorers and finding.code in ("low_recall", "low_precision")
        if finding.code in MODEL_FAULTS and finding.rows and not repeats_scorers:
            run = next((key for key in runs if f"{key}-" in finding.rows), "")
            yield Point(MODEL_FAULTS[finding.code], finding.text, finding.rows, finding.code, run=run)


def _weak_slice(report: Report) -> Iterator[Point]:
    for section in report.leading_sections:
        if not section.tool_comparison and (column := widest_column(section, report.baselines)):
            weakest = column.ranked[0]
            entry = min(weakest.ranking_runs(report.baselines), key=lambda run: run.accuracy.value or 0)
            if entry.accuracy.value != 1:
                text = f"{entry.model} is right on {fraction(entry.accuracy)} answers ({percent(entry.accuracy.value)})"
                title = f"Weakest where {column.name.replace('_', ' ')} is {weakest.value}"
                wrong = f"{entry.rows_key}-outcome=wrong"
                yield Point(title, f"{text}{where(report, section)}.", query(entry.rows, wrong), run=entry.rows_key)


def _mistakes(report: Report) -> Iterator[Point]:
    """Give the commonest mistakes of each section's best model: what is left wrong if that one is chosen."""
    best = {}
    for section, runs in sorted(scored_runs(report), key=lambda pair: pair[1][0].accuracy.value or 0):
        best[section.key] = section, runs[0]
    found = []
    for section, entry in best.values():
        place, key = where(report, section), entry.rows_key
        if not entry.classes and (wrong := entry.accuracy.n - int(entry.accuracy.count or 0)):
            text = f"{entry.model} is too far off on {wrong:,} of {count(entry.accuracy.n, 'rating')}{place}."
            found.append((wrong, Point("Ratings that are off", text, query(entry.rows, f"{key}-outcome=wrong"))))
        for truth, own in entry.classes.items():
            for given in entry.classes:
                if given != truth and own.status != "failed" and (times := entry.confusion[truth][given]):
                    text = f"By {entry.model}, on {times:,} of {count(own.support, 'example')}{place}."
                    rows = query(entry.rows, reference=truth, **{key: given})
                    found.append((times, Point(f"“{spoken(truth)}” taken for {label(given)}", text, rows, run=key)))
    yield from (point for _, point in sorted(found, key=lambda pair: -pair[0]))


def _review(report: Report) -> Iterator[Point]:
    pairs = [(pair, section) for section in report.leading_sections for pair in section.confusions]
    for pair, section in sorted(pairs, key=lambda each: -each[0].items)[:2]:
        if not section.kind.paired:
            text = f"They were split between the two {count(pair.items, 'time')}{where(report, section)}."
            yield Point(f"Reviewers confuse {listed(map(label, pair.labels))}", text, pair.rows)
    if pending := report.reference.pending:
        text = f"Reviewers differ on or could not judge {count(pending, 'answer')}, and no lead has settled that."
        yield Point("Unsettled answers", text, query(pending="yes"), "pending_items")
