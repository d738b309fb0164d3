"""What a report says of its versions against the baseline."""

from collections.abc import Iterator

from evaluations.formats.writers import Sheet
from evaluations.reports.report import Report
from evaluations.reports.sections.tools.figures import AgainstBaseline, Standing
from evaluations.reports.values import ESTIMATE_COLUMNS, cells
from evaluations.reports.wording import count, figure, listed
from evaluations.stats.changes import CHANGES

# In a sentence, on its own, and its tone.
STANDINGS: dict[Standing, tuple[str, str, str]] = {
    "better": ("better than", "Better", "good"),
    "worse": ("worse than", "Worse", "bad"),
    "too_close": ("too close to", "Too close to matter", "plain"),
    "undecided": ("not shown to be better or worse than", "Undecided", "warn"),
}
RULES_SAY = {"passes": "passes", "fails": "fails", "lacks_evidence": "lacks evidence under"}


def against_baseline(report: Report) -> AgainstBaseline | None:
    """The versions against the baseline, if there is one and another tool beside it."""
    against = report.comparison.baseline if report.comparison else None
    return against if against and against.tools else None


def newest_version(report: Report) -> str | None:
    """The one version that came last, which a release hangs on. None if several came together."""
    against = against_baseline(report)
    return against.newest[0] if against and len(against.newest) == 1 else None


def say_release(report: Report, name: str, question: str) -> str:
    """Say whether a version is worse than the baseline, on how many cases, and what the rules make of it."""
    against = against_baseline(report)
    assert against
    own = against.tools[name]
    if own.score.value is None or own.baseline_score.value is None:
        return f"{name} has no score against the baseline {against.tool} on {question} yet"
    relation = STANDINGS[own.verdict][0]
    text = f"{name} is {relation} the baseline {against.tool}" + " to matter" * (own.verdict == "too_close")
    since = f", as shown before the last {count(own.added_since, 'case')}; now" if own.added_since else ":"
    text += f" on {question}{since} {figure(own.score)} against {figure(own.baseline_score)}"
    cases = sum(getattr(own, change).count for change in CHANGES)
    text += f"; {own.regressed.count:,} of {count(cases, 'case')} regressed and {own.improved.count:,} improved"
    if report.decision and (ruled := report.decision.tools[name]).tests:
        text += f"; it {RULES_SAY[ruled.result]} the decision rules"
    return text


def describe_changes(against: AgainstBaseline, name: str) -> str:
    own = against.tools[name]
    counts = listed(f"{getattr(own, change).count:,} {change}" for change in CHANGES)
    errors = f" A new confirmed error on {count(own.new_errors.count, 'case')}." * bool(own.new_errors.count)
    return f"Cases of {name} against {against.tool}: {counts}.{errors}"


def baseline_lines(report: Report) -> Iterator[str]:
    if against := against_baseline(report):
        yield from ("", f"Against the baseline {against.tool}")
        for name, own in against.tools.items():
            yield f"  {name}: {STANDINGS[own.verdict][1].lower()}. {describe_changes(against, name)}"


def baseline_sheets(report: Report) -> Iterator[Sheet]:
    if against := against_baseline(report):
        counted = (*CHANGES, "new_errors")
        rows = [
            [name, against.tool, own.verdict, *(getattr(own, each).count for each in counted), *cells(own.difference)]
            for name, own in against.tools.items()
        ]
        columns = ("tool", "baseline", "verdict", *counted, "difference", *ESTIMATE_COLUMNS[1:])
        yield Sheet("Against the baseline", columns, rows)
