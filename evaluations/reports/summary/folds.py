"""The headings under which the rest of the report is folded, each with a few words on what it holds."""

from dataclasses import dataclass

from evaluations.reports.assembly import SECTIONS
from evaluations.reports.report import Report
from evaluations.reports.sections import FoldKey
from evaluations.reports.wording import percent

TITLES: dict[FoldKey, str] = {
    "scores": "The scores in full",
    "slices": "Scores by group of cases",
    "outputs": "Worst outputs, time and cost",
    "questions": "Question by question",
    "trust": "Can these labels be trusted?",
    "review": "How the review went",
}


@dataclass(frozen=True)
class Fold:
    key: FoldKey
    title: str
    hint: str
    templates: list[str]


def list_folds(report: Report) -> list[Fold]:
    hints = {"trust": _agreement(report)}
    return [
        Fold(key, title, hints.get(key, ""), [each.template for each in SECTIONS if each.fold == key and each.template])
        for key, title in TITLES.items()
    ]


def _agreement(report: Report) -> str:
    if not (paired := sum(section.agreement.raw.n for section in report.questions.values())):
        return "Nothing was answered twice"
    if any(finding.code == "low_agreement" for finding in report.findings):
        return "Reviewers often disagree"
    section = report.overall
    if section and section.kind.has_classes and section.agreement.raw.n:
        return f"{percent(section.agreement.raw.value)} agreement, of {paired:,} answered twice"
    return f"{paired:,} answered twice"
