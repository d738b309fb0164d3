"""What a reader of the first page must not miss: what it rests on, what failed or was not tested, and the caveat."""

from collections.abc import Iterator, Sequence

from evaluations.reports.report import Report
from evaluations.reports.row_index import query
from evaluations.reports.sections.review.findings import MAKERS
from evaluations.reports.summary.charts import scored_runs
from evaluations.reports.summary.values import Limit, Phrase, Point
from evaluations.reports.values import Finding
from evaluations.reports.wording import count, label, listed, question_name, unit_counts, where

MOST_FAILED = 3
# These undo a verdict, so they come before any other finding that is as serious.
LATE = ("winner_changed", "result_changed", "rules_changed")
# The page says these in other places.
SAID_ELSEWHERE = (
    "failed_class",
    "untested_class",
    "gate_failed",
    "split_sealed",
    "discarded_answers",
    "excluded_cases",
    "carried_over",
)


def describe_scope(report: Report) -> Iterator[Phrase]:
    """Say what the report covers, who made its labels, and what it leaves out."""
    fresh, reference = report.freshness, report.reference
    if fresh.opened:
        yield Phrase("Sealed cases alone", tone="warn")
    yield Phrase(unit_counts(report.units), "" if report.units.items else None)
    yield _makers(report)
    if 0 < reference.labelled < (items := sum(dict(report.status).values())):
        yield Phrase(f"{reference.labelled:,} of {items:,} settled", query(labelled="yes"))
    if (carried := report.carried_over) and carried.outputs:
        yield Phrase(f"{count(carried.outputs, 'unchanged output')} carried over", carried.rows)
    if any(audit.sample for audit in report.scorers.values()):
        yield Phrase("Only a sample was reviewed", tone="warn")
    if (savings := report.savings) and (spared := savings.by_overlap + savings.by_stopping):
        yield Phrase(f"{spared:,} of {count(savings.planned, 'judgment')} spared")
    if fresh.sealed and not fresh.opened:
        yield Phrase(f"{count(fresh.sealed_cases, 'sealed case')} left out", tone="warn")
    if report.excluded_cases:
        yield Phrase(f"{count(report.excluded_cases, 'case')} excluded")
    if report.discarded_reviewers:
        yield Phrase(f"{count(report.discarded_answers, 'answer')} discarded")


def _makers(report: Report) -> Phrase:
    reference, judges = report.reference, [person for person in report.people if person.answers]
    # Votes and tags make no reference labels.
    origins = list(reference.origin) or sorted({origin for person in judges for origin in person.origins})
    if not origins:
        return Phrase("nobody has answered yet")
    kind = "answers" if not reference.origin else "labels" if reference.from_answers else "imported labels"
    if origins != ["human"]:
        return Phrase(f"{kind.capitalize()} made by {listed(MAKERS[origin] for origin in origins)}", tone="warn")
    people = sum("human" in person.origins for person in judges) if reference.source == "review" else 0
    return Phrase(f"{kind} made by {count(people, 'person', 'people') if people else 'people'}")


def list_gaps(report: Report) -> Iterator[Limit]:
    """Name the labels that a model never found, and what nothing tested."""
    if failed := _failed_labels(report):
        more = f" And {count(len(failed) - MOST_FAILED, 'more model')}." * (len(failed) > MOST_FAILED)
        yield Limit("Failed", "bad", " ".join(failed[:MOST_FAILED]) + more)
    untested = [
        f"{label(name)}{where(report, section)}"
        for section in report.leading_sections
        if section.kind.has_classes and section.labelled
        for name, examples in section.support.items()
        if not examples or any(not run.classes[name].support for run in report.without_baselines(section.models))
    ]
    said = [f"No example of {listed(untested)} was scored."] if untested else []
    if (comparison := report.comparison) and comparison.kinds and comparison.missing_kinds:
        said.append(f"No case is of the kind {listed(map(label, comparison.missing_kinds))}.")
    if said:
        yield Limit("Not tested", "warn", " ".join(said))


def _failed_labels(report: Report) -> list[str]:
    """Give a sentence for each model. A failure that the pool hides is named with its questions."""
    own = {runs[0].model for _, runs in scored_runs(report)}
    places: dict[tuple[str, str], dict[str | None, str]] = {}
    for section in (*report.leading_sections, *report.questions.values()):
        for run in (run for run in section.models if run.model in own):
            for name in (name for name, one in run.classes.items() if one.status == "failed"):
                whole = report.overall and section.key == report.overall.key
                places.setdefault((run.model, name), {})[None if whole else section.key] = (
                    "" if whole else question_name(report, section)
                )
    said: dict[str, list[str]] = {}
    for (model, name), questions in places.items():
        place = next(iter(questions.values())) if len(questions) == 1 else count(len(questions), "question")
        said.setdefault(model, []).append(f"no {label(name)} " + ("at all" if None in questions else f"on {place}"))
    return [f"{model} found {listed(labels)}." for model, labels in said.items()]


def rank_caveats(report: Report, points: Sequence[Point]) -> list[Finding]:
    """List the findings that the page has not yet said, the most serious first."""
    said = {*SAID_ELSEWHERE, *(point.code for point in points)}
    return sorted((each for each in report.findings if each.code not in said), key=lambda each: each.code not in LATE)
