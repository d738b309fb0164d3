"""Says in one sentence how the models score."""

from collections import Counter
from collections.abc import Iterable, Sequence

from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections.models.figures import RunScores
from evaluations.reports.sections.review.findings import still_pending
from evaluations.reports.wording import count, decimal, families, label, span, where
from evaluations.stats.clusters import MIN_FAMILIES

Scored = list[tuple[QuestionSection, RunScores]]


def headline(report: Report) -> str | None:
    scored = [(section, entry) for section in report.leading_sections for entry in section.models if entry.accuracy.n]
    own = {id(entry) for entry in report.without_baselines([entry for _, entry in scored])}
    return _about_models(report, [(section, entry) for section, entry in scored if id(entry) in own]) if own else None


def _about_models(report: Report, scored: Scored) -> str:
    """Give each kind of score a clause, since labels and ratings are scored differently."""
    kinds = ([pair for pair in scored if pair[0].kind.numeric == rated] for rated in (False, True))
    clauses = [_score(report, kind) + _against_constant(report, kind) for kind in kinds if kind]
    return "; ".join(clauses) + _caveat(report, [entry for _, entry in scored])


def _score(report: Report, scored: Scored) -> str:
    sections, entries = {section.key: section for section, _ in scored}.values(), [entry for _, entry in scored]
    kinds = {"human": "people's labels", "model": "model-made labels", "rule": "rule-made labels"}
    labels = kinds.get("".join(report.reference.origin), "labels not made by people alone")
    said = f"{span([entry.accuracy.value for entry in entries])} agreement with {labels}"
    if not entries[0].classes:
        said += f" {within_tolerance(sections)}"
    if len(entries) > 1 and report.overall:
        models = len({entry.model for entry in entries})
        said += f" across {count(models, 'model') if models > 1 else count(len(entries), 'run')}"
    rows = Counter[str]()
    for entry in entries:
        rows[entry.rows_key] += entry.accuracy.n
    items = sum(section.units.items for section in sections)
    if min(rows.values()) < items:
        said += f" on {span(list(rows.values()), '{:,}'.format)} of {count(items, 'answer')}"
    return said


def _against_constant(report: Report, scored: Scored) -> str:
    entries = [entry for _, entry in scored]
    behind = [(section, entry) for section, entry in scored if entry.baseline and not entry.baseline.outscored]
    if entries[0].classes:
        baseline = f"{span([entry.majority_baseline for entry in entries])} for {constant_answer(entries)}"
        said = f", no better than the {baseline}" if behind == scored else f", against {baseline}"
    else:
        baselines = [entry.baseline for entry in entries if entry.baseline]
        own, other = (
            span((each.model_error for each in baselines), decimal),
            span((each.error for each in baselines), decimal),
        )
        comparing = "no better than the" if behind == scored else "against"
        said = f", with a mean error of {own}, {comparing} {other} for {constant_answer(entries)}"
    if behind and behind != scored:
        section, entry = behind[0]
        run = f"a run of {entry.model}" if sum(e.model == entry.model for e in section.models) > 1 else entry.model
        said += f", which {run} does not beat{where(report, section)}"
    return said


def _caveat(report: Report, entries: list[RunScores]) -> str:
    """The one thing that a reader of the score alone would most regret not knowing."""
    place = {id(entry): where(report, section) for section in report.leading_sections for entry in section.models}
    classes = [(name, scores, entry) for entry in entries for name, scores in entry.classes.items()]
    for name, scores, entry in classes:
        if scores.status == "failed":
            what = "documented evidence" if name == "documented" else label(name)
            by = f" by {entry.model}" if len(entries) > 1 else ""
            return f", and {'the only' if scores.support == 1 else 'all'} {what} was missed{by}{place[id(entry)]}"
    if any(entry.training == "seen" for entry in entries):
        return ", on cases seen in training"
    if (fewest := min(entry.accuracy.families for entry in entries)) < MIN_FAMILIES:
        return f", scored on only {families(fewest, report.units)}"
    if untested := [(name, entry) for name, scores, entry in classes if scores.status == "untested"]:
        name, entry = untested[0]
        return still_pending(report) or f", and {label(name)} was never tested{place[id(entry)]}"
    return still_pending(report)


def within_tolerance(sections: Iterable[QuestionSection]) -> str:
    """How near a rating must be to count as right on these scales."""
    tolerance, *others = {section.tolerance for section in sections}
    if others or tolerance is None:
        return "within the question's tolerance"
    return f"within {tolerance:g} point{'s' * (tolerance != 1)}" if tolerance else "with no tolerance"


def constant_answer(entries: Sequence[RunScores]) -> str:
    """What the baseline of these runs does. They are all on a scale, or none is."""
    answer, *others = {entry.baseline.answer if entry.baseline else None for entry in entries}
    classed = bool(entries[0].classes)
    if others or answer is None:
        return f"always giving each question's {'commonest label' if classed else 'median rating'}"
    return f"always saying {label(answer) if classed else answer}"
