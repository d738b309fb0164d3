"""Lays out the review: its tiles, its text and its sheets."""

from collections.abc import Iterator

from evaluations.formats.writers import Sheet
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.row_index import query
from evaluations.reports.sections import Section
from evaluations.reports.sections.review.figures import question_alphas
from evaluations.reports.sections.review.findings import alpha_range, checks, findings, headline
from evaluations.reports.values import ESTIMATE_COLUMNS, Tile, cells
from evaluations.reports.wording import count, figure, in_full, interval, label, listed

COEFFICIENTS = {
    "alpha": ("Krippendorff's alpha", "Agreement beyond chance, at the {level} level. Quote this one."),
    "raw": ("Raw agreement", "Pairs of answers that are exactly the same, chance included."),
    "cohen": ("Cohen's kappa", "Beyond chance, for two fixed reviewers."),
    "fleiss": ("Fleiss's kappa", "Beyond chance, for any number of reviewers."),
    "ac1": ("Gwet's AC1", "Stays high when one label dominates, where the kappas fall."),
}


def tiles(report: Report, only: QuestionSection | None) -> list[Tile]:
    if section := only or report.overall:
        return [labelled_tile(section), *_agreement(report, section), support_tile(section)]
    questions = Tile("Questions", f"{len(report.questions)}", "They share no set of labels, so none are pooled")
    return [
        questions,
        _labelled(report.reference.labelled, report.units.items, ""),
        _alphas(report),
        _pending(report.reference.pending, ""),
    ]


def labelled_tile(section: QuestionSection) -> Tile:
    return _labelled(section.labelled, section.units.items, section.rows)


def support_tile(section: QuestionSection) -> Tile:
    return _tested(section) if section.kind.has_classes else _pending(section.pending, section.rows)


def _labelled(labelled: int, items: int, within: str) -> Tile:
    return Tile(
        "Answers with a reference",
        f"{labelled:,}",
        f"Of {count(items, 'question')} asked",
        query(within, labelled="yes"),
    )


def _pending(pending: int, within: str) -> Tile:
    note = "They have no label yet" if pending else "No dispute is waiting"
    return Tile("Pending", f"{pending:,}", note, query(within, pending="yes"))


def _agreement(report: Report, section: QuestionSection) -> list[Tile]:
    raw, alpha = (
        Tile(title, figure(estimate), estimate.reason or f"95% interval {interval(estimate)}")
        for title, estimate in (
            ("Raw agreement", section.agreement.raw),
            ("Krippendorff's alpha", section.agreement.alpha),
        )
    )
    return [raw, _alphas(report) if section.is_pool else alpha]


def _alphas(report: Report) -> Tile:
    measured = f"{len(question_alphas(report.questions.values()))} of {count(len(report.questions), 'question')}"
    return Tile("Krippendorff's alpha", alpha_range(report), f"Question by question, measured on {measured}")


def _tested(section: QuestionSection) -> Tile:
    support = section.support
    untested = [label(name) for name, rows in support.items() if not rows]
    note = (
        f"No examples of {listed(untested, 2)}"
        if untested
        else f"The rarest has {count(min(support.values()), 'example')}"
    )
    title = "States tested" if section.kind.cites_evidence else "Labels tested"
    return Tile(title, f"{len(support) - len(untested)} of {len(support)}", note)


def lines(report: Report) -> Iterator[str]:
    for section in (each for each in report.questions.values() if not each.kind.free_text):
        yield ""
        yield f"Agreement between reviewers: {section.prompt}"
        if section.agreement.raw.n:
            yield f"  Raw: {in_full(section.agreement.raw, report.units)}"
        yield f"  Alpha: {in_full(section.agreement.alpha, report.units)}"


def question_sheets(report: Report) -> Iterator[Sheet]:
    rows = [
        [key, each.prompt, each.type, each.units.items, each.labelled, each.pending, each.tolerance]
        for key, each in report.questions.items()
    ]
    yield Sheet("Questions", ("question", "wording", "type", "items", "labelled", "pending", "tolerance"), rows)


def agreement_sheets(report: Report) -> Iterator[Sheet]:
    rows = [[key, name, *cells(one)] for key, section in report.named_sections for name, one in section.agreement]
    yield Sheet("Agreement", ("question", "measure", *ESTIMATE_COLUMNS), rows)
    counts = [
        [key, kind, *pair]
        for key, each in report.named_sections
        for kind, tally in {
            "units": dict(each.units),
            "status": dict(each.status),
            "support": each.support,
            "disputes": each.disputes,
        }.items()
        for pair in tally.items()
    ]
    yield Sheet("Counts", ("question", "kind", "name", "count"), counts)


REFERENCE = Section(findings=findings, checks=checks, sheets=question_sheets)
AGREEMENT = Section(
    template="report/agreement.html",
    fold="trust",
    question_template="report/agreement.html",
    headline=headline,
    tiles=tiles,
    lines=lines,
    sheets=agreement_sheets,
)
QUESTIONS = Section(template="report/questions.html", fold="questions")
