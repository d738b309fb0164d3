"""What the audit found, the looks at sealed results, the mapped labels and the baselines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, get_args

from evaluations.audits import findings as audit_findings
from evaluations.audits.inspection import inspect_study
from evaluations.audits.results import undecided_groups, undecided_in
from evaluations.corpus.splits import cut_families, split_names
from evaluations.corpus.stamps import cases_stamp, labels_stamp
from evaluations.formats.writers import Sheet
from evaluations.models import Audit
from evaluations.references.examinations import freshness
from evaluations.references.mapped_labels import mappings_in
from evaluations.references.rows import find_set
from evaluations.reports.reading.reference import IMPORTED, REVIEW
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections import Section
from evaluations.reports.values import Check, Figures, Finding, Number
from evaluations.reports.wording import count, label, listed
from evaluations.stats.estimate import Estimate
from evaluations.stats.overlap import Kind

if TYPE_CHECKING:
    from evaluations.reports.report import Report


# Up to this many cases, a study with splits is inspected for its report if it has no audit that is up to date.
INSPECTED_UNASKED = 1_000


class Shortcut(Figures):
    """How well length and layout alone predict a question's labels."""

    question: str
    balanced_accuracy: Estimate
    chance: Number | None
    flagged: bool
    strongest: str | None


class Overlap(Figures):
    """What the audit found."""

    at: str | None
    """When it last ran."""
    fresh: bool
    splits: int
    undecided_groups: dict[str, int]
    """Groups of alike cases that nobody has merged or dismissed, by kind."""
    cross_split_cases: int
    shortcuts: list[Shortcut]
    shortcuts_fresh: bool
    cross_split_families: int


class Look(Figures):
    at: str
    by: str | None
    """Null for the operator."""
    splits: list[str]
    reason: str


class Freshness(Figures):
    """The sealed splits, and the looks at them."""

    sealed: list[str]
    sealed_cases: int
    opened: bool
    """Whether this report is on them."""
    examined: int
    elsewhere: int
    """The examinations that were in another study."""
    looks: list[Look]


class LabelMapping(Figures):
    """Reference labels that came from another scheme."""

    source: str
    target: str
    approved_by: str | None
    examples: int
    mapped: int
    incompatible: dict[str, int]


class FittedBaseline(Figures):
    outdated: bool
    """Whether families or splits have changed since it was fitted."""


class AuditFigures(Figures):
    audit: Overlap
    freshness: Freshness
    mappings: list[LabelMapping]
    baselines: dict[str, FittedBaseline]


def read(data: ReportData) -> AuditFigures:
    """Read this section's figures, which the audit has already computed."""
    study, source = data.rows.study, data.reference.source
    found = freshness(study)
    frozen = None if source in (REVIEW, IMPORTED) else find_set(study, source)
    imported = (frozen.source if frozen else source) == IMPORTED
    mappings = mappings_in(study, frozen.frozen_at if frozen else None) if imported else []
    return AuditFigures(
        audit=_overlap(data),
        freshness=Freshness(
            sealed=found.sealed,
            sealed_cases=found.sealed_cases,
            opened=bool(found.sealed) and found.sealed[0] not in data.rows.left_out,
            examined=found.examined,
            elsewhere=found.elsewhere,
            looks=[Look(at=look.at, by=look.by, splits=look.splits, reason=look.reason) for look in found.looks],
        ),
        mappings=[LabelMapping(**each | {"incompatible": dict(each["incompatible"])}) for each in mappings],
        baselines={
            name: FittedBaseline(outdated=facts.trained_on is None)
            for name, facts in study.protocol.models.items()
            if facts.is_baseline
        },
    )


def _overlap(data: ReportData) -> Overlap:
    study = data.rows.study
    audit = Audit.objects.filter(study=study).first()
    fresh = audit is not None and audit.cases_stamp == cases_stamp(study)
    groups, at = undecided_groups(study), audit.at.isoformat(timespec="seconds") if audit else None
    summary = audit.summary if audit else {"crossing": 0, "shortcuts": []}
    labels_fresh = audit is not None and audit.labels_stamp == labels_stamp(study)
    small = len(data.rows.cases.id) <= INSPECTED_UNASKED
    if not fresh and small and len(split_names(study)) > 1:
        found = inspect_study(study)
        summary, groups, fresh, labels_fresh = found.summary, undecided_in(study, found), True, True
    return Overlap(
        at=at,
        fresh=fresh,
        splits=len(split_names(study)),
        undecided_groups={kind: groups.get(kind, 0) for kind in get_args(Kind)},
        cross_split_cases=summary["crossing"],
        shortcuts=summary["shortcuts"],
        shortcuts_fresh=labels_fresh,
        cross_split_families=cut_families(study).count(),
    )


def findings(report: Report) -> Iterator[Finding]:
    audit = report.audit
    for found in (
        *audit_findings.about_splits(audit.cross_split_families, audit.cross_split_cases),
        *audit_findings.about_groups(audit.undecided_groups),
        *audit_findings.about_shortcuts([test.as_json() for test in audit.shortcuts]),
    ):
        yield Finding(**asdict(found))
    if not audit.fresh and (audit.at or audit.splits > 1):
        text = "Cases, families or splits have changed since the audit." if audit.at else "No audit has been run."
        yield Finding("not_audited", "note", f"{text} Overlap between splits may be unseen.", "Run the audit.")
    elif audit.shortcuts and not audit.shortcuts_fresh and report.reference.labelled:
        text = "Labels have changed since the audit, so today's have not been tested for shortcuts."
        yield Finding("not_audited", "note", text, "Run the audit.")
    yield from _about_freshness(report.freshness)
    yield from _about_baselines(report)
    for mapping in report.mappings:
        text = (
            f"{count(mapping.mapped, 'reference label')} of {label(mapping.target)} came from "
            f"{label(mapping.source)}, by a mapping that {mapping.approved_by} approved on "
            f"{count(mapping.examples, 'example')}."
        )
        if left := sum(mapping.incompatible.values()):
            names = listed(map(label, mapping.incompatible))
            text += f" Incompatible, and left out: {count(left, 'label')} of {names}."
        yield Finding("mapped_labels", "caution", text, "Review a sample blind in the target's own scheme.")


def _about_freshness(fresh: Freshness) -> Iterator[Finding]:
    if fresh.sealed and not fresh.opened:
        names, cases = listed(map(label, fresh.sealed)), count(fresh.sealed_cases, "case")
        text = (
            f"Sealed, and in no figure here: {names} ({cases}). Reading the sealed labels in any other way, such as "
            "in an export or a reference set, counts as an examination."
        )
        yield Finding("split_sealed", "note", text, "Open its results once, when the choices have been made.")
    if times := fresh.examined:
        text = f"The test set has been examined {count(times, 'time')}"
        text += ", and this report is one of those looks." if fresh.opened else "."
        if fresh.elsewhere:
            text += f" Of those, {fresh.elsewhere:,} in another study that holds some of the same documents."
        if not fresh.sealed:
            text += " It is not sealed now, so further looks are not counted."
        step = "Whatever was chosen after a look is fitted to this set. For a fresh test, collect new documents."
        yield Finding("test_set_examined", "note" if _first_look(fresh) else "caution", text, step)


def _first_look(fresh: Freshness) -> bool:
    return fresh.opened and fresh.examined == 1


def _about_baselines(report: Report) -> Iterator[Finding]:
    if outdated := [name for name, baseline in report.baselines.items() if baseline.outdated]:
        text = (
            f"Families or splits have changed since fitting {listed(outdated)}, which may have seen its test families."
        )
        yield Finding("baseline_outdated", "caution", text, "Fit the baseline again.")
    for model, questions in _not_beaten(report).items():
        where = "" if report.overall else f" on {listed(map(label, questions))}"
        text = f"{model} is no more accurate than a baseline that only counts words{where}."
        yield Finding("no_better_than_baseline", "caution", text, "Find out what it adds before you pay for it.")
    if report.baselines and report.reference.origin.get("rule"):
        text = "The baseline learnt from labels that a rule made, so a high score may only reproduce the rule."
        yield Finding("baseline_reproduces_rule", "caution", text, "Score it against labels that people made.")


def _not_beaten(report: Report) -> dict[str, dict[str, None]]:
    """The team's models whose paired accuracy is not above a baseline's, each with the questions where."""
    found: dict[str, dict[str, None]] = {}
    for section in report.leading_sections:
        for pair in section.model_comparison.pairs if section.model_comparison else ():
            # It is rounded below, since shares of runs such as fifths leave a tie a hair off zero.
            lead = pair.difference.value
            for model, other, sign in ((pair.first, pair.second, 1), (pair.second, pair.first, -1)):
                against_baseline = other in report.baselines and model not in report.baselines
                if against_baseline and lead is not None and sign * round(lead, 9) <= 0:
                    found.setdefault(model, {})[section.name] = None
    return found


def checks(report: Report) -> Iterator[Check]:
    """Answer the questions of freshness and of the task, but never better than an earlier section did."""
    audit, fresh = report.audit, report.freshness
    entries = report.leading_entries
    if not any(entry.training == "seen" for entry in entries):
        if audit.cross_split_families or audit.cross_split_cases:
            yield Check("fresh", "No", "bad", "The splits share families or text.", "read_audit")
        elif fresh.examined and not _first_look(fresh):
            text = "Neither new seeds nor a copy of the study makes it fresh."
            yield Check("fresh", f"Examined {count(fresh.examined, 'time')}", "warn", text, "read_looks")
    if mapped := sum(mapping.mapped for mapping in report.mappings):
        text = f"{count(mapped, 'reference label')} came from another scheme."
        yield Check("task", "By a mapping", "warn", text, "read_mappings")


def lines(report: Report) -> Iterator[str]:
    if looks := _looks(report):
        yield from ("", "Looks at sealed results")
        yield from (f"  {at} {by}: {reason}" for at, by, reason in looks)


def sheets(report: Report) -> Iterator[Sheet]:
    yield Sheet("Looks at sealed results", ("at", "by", "reason"), _looks(report))


def _looks(report: Report) -> list[tuple[str, str, str]]:
    return [(look.at, look.by or "the operator", look.reason) for look in report.freshness.looks]


AUDIT = Section(
    template="audit/report.html", fold="trust", findings=findings, checks=checks, lines=lines, sheets=sheets
)
