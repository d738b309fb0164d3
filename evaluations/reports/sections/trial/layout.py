"""Lays out a trial: its text and its sheets."""

from collections.abc import Iterator, Sequence

from evaluations.formats.writers import Sheet
from evaluations.reports.report import Report
from evaluations.reports.sections import Section
from evaluations.reports.sections.trial.findings import change, checks, findings, other_error_and_time, verdict_reason
from evaluations.reports.sections.workflow import MEASURES
from evaluations.reports.values import ESTIMATE_COLUMNS, cells
from evaluations.reports.wording import duration, in_full

MISLED = ("case", "question", "reviewer", "reference", "suggestion", "first")


def lines(report: Report) -> Iterator[str]:
    if not (trial := report.trial):
        return
    yield from ("", f"Trial. {trial.sentence}.", f"  {verdict_reason(trial)}", f"  {other_error_and_time(trial)}")
    for name, (title, _) in MEASURES.items():
        both = (("Search", trial.search.rates[name]), ("Assisted", trial.assisted.rates[name]))
        if arms := [(arm, rate) for arm, rate in both if rate.n]:
            yield f"  {title}"
            yield from (f"    {arm}: {in_full(rate)}" for arm, rate in arms)
        if len(arms) == 2:
            yield f"    Difference: {change(trial.difference.rates[name])}"
    search, assisted = duration(trial.search.median_seconds), duration(trial.assisted.median_seconds)
    yield f"  Median review time: {search} with search, {assisted} with suggestions"


def sheets(report: Report) -> Iterator[Sheet]:
    if trial := report.trial:
        rows: list[Sequence[object]] = [
            [trial.sentence],
            *([name, arm, *cells(measures.rates[name])] for name in MEASURES for arm, measures in trial.arms.items()),
            *(["median_seconds", arm, measures.median_seconds] for arm, measures in trial.arms.items()),
            ["time_ratio", "difference", *cells(trial.time_ratio)],
        ]
        yield Sheet("Trial", ("measure", "arm", *ESTIMATE_COLUMNS), rows)
        misled = [
            [one.case, one.question, one.reviewer, one.reference, one.suggestion, one.first] for one in trial.misled
        ]
        yield Sheet("Misled in the trial", MISLED, misled)


TRIAL = Section(template="trials/section.html", findings=findings, checks=checks, lines=lines, sheets=sheets)
