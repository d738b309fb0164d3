"""The stored audit, at each level of exposure.

A lead who is still blind learns which texts are alike and nothing else. Keys, families, splits and shortcut tests
say something of what reviewers may not know, so they wait for unblinding.
"""

from collections import Counter
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, QuerySet

from evaluations.audits import findings
from evaluations.audits.findings import CANNOT_SEE, Finding
from evaluations.audits.inspection import Inspection
from evaluations.audits.jobs import audit_job, group_rows
from evaluations.blinding import exposures
from evaluations.corpus.splits import cut_families
from evaluations.corpus.stamps import cases_stamp, labels_stamp
from evaluations.errors import NotFound
from evaluations.jobs.status import JobStatus, latest_status
from evaluations.models import Audit, Case, Crossing, Dismissal, LookAlikes, Reviewer, Study
from evaluations.studies.events import EventKey, emit

Json = dict[str, Any]


@dataclass(frozen=True)
class Standing:
    """`at` is None before the first audit. `crossing`, `cut_families` and `shortcuts` are None until unblinding."""

    at: datetime | None
    fresh: bool
    job: JobStatus | None
    cases: int
    unreadable: int
    # The groups of each kind that nobody has merged or dismissed.
    undecided: dict[str, int]
    dismissed: int
    findings: list[Finding]
    cannot_see: tuple[str, ...]
    crossing: int | None
    cut_families: int | None
    shortcuts: list[Json] | None


def audit_status(lead: Reviewer) -> Standing:
    exposures.log_results_seen(lead)
    return _audit_status(lead.study, exposures.is_unblinded(lead))


def groups_of(study: Study, dismissed: bool) -> QuerySet[LookAlikes]:
    groups, decided = LookAlikes.objects.filter(study=study), Dismissal.objects.filter(study=study).values("group")
    return groups.filter(uid__in=decided) if dismissed else groups.exclude(uid__in=decided)


def undecided_groups(study: Study) -> dict[str, int]:
    return dict(groups_of(study, dismissed=False).values_list("kind").annotate(Count("pk")))


def undecided_in(study: Study, found: Inspection) -> dict[str, int]:
    """Count by kind the undismissed groups of an inspection that is not stored."""
    dismissed = {uid.hex for uid in Dismissal.objects.filter(study=study).values_list("group", flat=True)}
    return Counter(kind for uid, kind, *_ in group_rows(study, found) if uid not in dismissed)


def download_audit(admin: Reviewer) -> Json:
    exposures.require_unblinded(admin)
    found = whole_audit(admin.study)
    emit(admin.study, admin, EventKey.AUDIT_DOWNLOADED)
    return found


def whole_audit(study: Study) -> Json:
    """The stored audit as JSON, with every key. Callers have checked, or logged, an unblinding."""
    found = _audit_status(study, unblinded=True)
    if found.at is None:
        raise NotFound("This study has not been audited yet.")
    keys = dict(Case.with_exercises.filter(study=study).values_list("pk", "key"))

    def listed(groups: QuerySet[LookAlikes]) -> list[list[str]]:
        return sorted(sorted(keys[pk] for pk in ids) for ids in groups.values_list("case_ids", flat=True))

    groups = LookAlikes.objects.filter(study=study)
    crossings = Crossing.objects.filter(study=study).order_by("-overlap", "case")
    return {
        "duplicates": listed(groups.filter(kind=LookAlikes.Kind.DUPLICATE)),
        "near_duplicates": listed(groups.filter(kind=LookAlikes.Kind.NEAR_DUPLICATE)),
        "templates": listed(groups.filter(kind=LookAlikes.Kind.TEMPLATE)),
        "dismissed": listed(groups_of(study, dismissed=True)),
        "cross_split": [
            {"case": keys[case], "overlap": overlap, "closest": keys.get(partner)}
            for case, overlap, partner in crossings.values_list("case", "overlap", "partner")
        ],
        "cut_families": list(cut_families(study)),
        "shortcuts": found.shortcuts,
        "findings": [asdict(finding) for finding in found.findings],
        "cannot_see": list(found.cannot_see),
        "cases": found.cases,
        "unreadable": found.unreadable,
        "audited_at": found.at.isoformat(timespec="seconds"),
        "fresh": found.fresh,
    }


def _audit_status(study: Study, unblinded: bool) -> Standing:
    # The job first: one that is seen to have finished has already stored its audit.
    job = latest_status(audit_job, study)
    audit = Audit.objects.filter(study=study).first()
    summary: Json = audit.summary if audit else {"cases": 0, "unreadable": 0, "crossing": 0, "shortcuts": []}
    fresh = audit is not None and audit.cases_stamp == cases_stamp(study)
    undecided, cut = undecided_groups(study), cut_families(study).count() if unblinded else 0
    found = list(findings.about_groups(undecided))
    if unblinded:
        fresh = fresh and audit is not None and audit.labels_stamp == labels_stamp(study)
        found = [
            *findings.about_splits(cut, summary["crossing"]),
            *findings.about_shortcuts(summary["shortcuts"]),
            *found,
        ]
    return Standing(
        at=audit.at if audit else None,
        fresh=fresh,
        job=job,
        cases=summary["cases"],
        unreadable=summary["unreadable"],
        undecided=undecided,
        dismissed=groups_of(study, dismissed=True).count(),
        findings=found,
        cannot_see=CANNOT_SEE,
        crossing=summary["crossing"] if unblinded else None,
        cut_families=cut if unblinded else None,
        shortcuts=summary["shortcuts"] if unblinded else None,
    )
