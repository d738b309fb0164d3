"""What the audit found, the looks at sealed results, the mapped labels and the baselines."""

from typing import get_args

from evaluations.audits.inspection import inspect
from evaluations.audits.results import undecided_groups, undecided_in
from evaluations.corpus.splits import cut_families, split_names
from evaluations.corpus.stamps import cases_stamp, labels_stamp
from evaluations.models import Audit
from evaluations.references.examinations import freshness
from evaluations.references.mapped import mappings_in
from evaluations.references.rows import find_set
from evaluations.reports.figures.basis import Basis
from evaluations.reports.reading.reference import IMPORTED, REVIEW
from evaluations.reports.sections import Json
from evaluations.stats.overlap import Kind

# Up to this many cases, a study with splits is inspected for its report if it has no audit that is up to date.
INSPECTED_UNASKED = 1_000
MAPPING = ("source", "target", "approved_by", "examples", "mapped")


def compute(basis: Basis, report: Json) -> None:
    study, source = basis.rows.study, basis.reference.source
    found = freshness(study)
    report["audit"] = _overlap(basis) | {"cross_split_families": cut_families(study).count()}
    report["freshness"] = {
        "sealed": found.sealed,
        "sealed_cases": found.sealed_cases,
        "opened": bool(found.sealed) and found.sealed[0] not in basis.rows.left_out,
        "examined": found.examined,
        "elsewhere": found.elsewhere,
        "looks": [{"at": look.at, "by": look.by, "splits": look.splits, "reason": look.reason} for look in found.looks],
    }
    frozen = None if source in (REVIEW, IMPORTED) else find_set(study, source)
    imported = (frozen.source if frozen else source) == IMPORTED
    mappings = mappings_in(study, frozen.frozen_at if frozen else None) if imported else []
    report["mappings"] = [
        {name: each[name] for name in MAPPING} | {"incompatible": dict(each["incompatible"])} for each in mappings
    ]
    report["baselines"] = {
        name: {"outdated": facts.trained_on is None}
        for name, facts in study.protocol.models.items()
        if facts.is_baseline
    }


def _overlap(basis: Basis) -> Json:
    study = basis.rows.study
    audit = Audit.objects.filter(study=study).first()
    fresh = audit is not None and audit.cases_stamp == cases_stamp(study)
    groups, at = undecided_groups(study), audit.at.isoformat(timespec="seconds") if audit else None
    summary = audit.summary if audit else {"crossing": 0, "shortcuts": []}
    labels_fresh = audit is not None and audit.labels_stamp == labels_stamp(study)
    small = len(basis.rows.cases.id) <= INSPECTED_UNASKED
    if not fresh and small and len(split_names(study)) > 1:
        found = inspect(study)
        summary, groups, fresh, labels_fresh = found.summary, undecided_in(study, found), True, True
    return {
        "at": at,
        "fresh": fresh,
        "splits": len(split_names(study)),
        "undecided_groups": {kind: groups.get(kind, 0) for kind in get_args(Kind)},
        "cross_split_cases": summary["crossing"],
        "shortcuts": summary["shortcuts"],
        "shortcuts_fresh": labels_fresh,
    }
