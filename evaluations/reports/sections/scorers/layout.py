"""Lays out the audit of scorers: its tiles, its text and its sheets."""

from collections.abc import Iterator

from evaluations.formats.writers import Sheet
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections import Section
from evaluations.reports.sections.scorers.findings import checks, findings, headline, rate_with_limits
from evaluations.reports.values import ESTIMATE_COLUMNS, Tile, cells
from evaluations.reports.wording import count, percent, span
from evaluations.stats.estimate import Estimate


def tiles(report: Report, only: QuestionSection | None) -> list[Tile]:
    section = only or report.overall
    audit = report.scorers.get(section.key) if section and section.key else None
    if audit is None or audit.sample is None:
        return []

    def rate(title: str, estimate: Estimate) -> Tile:
        limits = f"95% interval {percent(estimate.low)} to {percent(estimate.high)}"
        return Tile(title, percent(estimate.value), estimate.reason or limits)

    agreement = [each.agreement.value for each in audit.scorers if each.agreement.value is not None]
    drawn = f"{audit.reviewed:,} of {audit.sample.drawn:,}"
    return [
        rate("Reviewers would pass", audit.pass_rate),
        Tile("Scorers agree with reviewers", span(agreement), count(len(agreement), "scorer")),
        rate("Reviewers agree with each other", audit.reviewer_agreement),
        Tile("Sample reviewed", drawn, f"Drawn from {count(audit.outputs, 'output')}"),
    ]


def lines(report: Report) -> Iterator[str]:
    for section in report.scorers.values():
        reviewed = f"{section.reviewed:,} of {count(section.outputs, 'output')} reviewed"
        yield f"Scorers of “{section.prompt}”: {reviewed}"
        passed, agreed = rate_with_limits(section.pass_rate), rate_with_limits(section.reviewer_agreement)
        yield f"  Reviewers pass {passed} and agree on {agreed}"
        for scorer in section.scorers:
            yield f"  {scorer.name}: " + ", ".join(
                f"{name.replace('_', ' ')} {rate_with_limits(rate)}" for name, rate in scorer.rates.items()
            )
        for name, tool in section.tools.items():
            given = ", ".join(f"{each.name} {percent(each.tools[name].value)}" for each in section.scorers)
            yield f"  Tool {name}: corrected {rate_with_limits(tool.pass_rate)}; {given}"


def sheets(report: Report) -> Iterator[Sheet]:
    rates, strata, probes = [], [], []
    for key, section in report.scorers.items():
        people = {"pass_rate": section.pass_rate, "agreement": section.reviewer_agreement}
        rates += [[key, "(reviewers)", None, name, *cells(each)] for name, each in people.items()]
        for name, tool in section.tools.items():
            rates.append([key, "(reviewers)", name, "pass_rate", *cells(tool.pass_rate)])
        for scorer in section.scorers:
            about = [key, scorer.name]
            rates += [[*about, None, name, *cells(rate)] for name, rate in scorer.rates.items()]
            rates += [[*about, tool, "pass_rate", *cells(each)] for tool, each in scorer.tools.items()]
        strata += [
            [key, one.cohort, one.stratum, one.outputs, one.drawn, one.reviewed, one.passed]
            for one in (section.sample.strata if section.sample else ())
        ]
        for kind, results in section.probes.items():
            probes += [[key, kind, name, *cells(each.right)] for name, each in results.scorers.items()]
    yield from (
        Sheet("Scorers", ("question", "scorer", "tool", "measure", *ESTIMATE_COLUMNS), rates),
        Sheet("Strata", ("question", "cohort", "stratum", "outputs", "drawn", "reviewed", "passed"), strata),
        Sheet("Probes", ("question", "probe", "scorer", *ESTIMATE_COLUMNS), probes),
    )


SCORERS = Section(
    template="scorers/report.html",
    question_template="scorers/report.html",
    headline=headline,
    tiles=tiles,
    findings=findings,
    checks=checks,
    lines=lines,
    sheets=sheets,
)
