"""Running an audit, and storing it in the place of the last."""

import uuid
from functools import partial
from hashlib import sha256

import numpy as np

from evaluations.access.scope import require
from evaluations.audits.inspection import Inspection, OnProgress, inspect, silently
from evaluations.corpus.bulk import insert
from evaluations.jobs.progress import report
from evaluations.jobs.queue import enqueue
from evaluations.models import Audit, Crossing, Job, LookAlikes, Reviewer, Role, Study
from evaluations.stats.overlap import TEMPLATE
from evaluations.studies.turns import mark_changed, turn


def ask_for_audit(lead: Reviewer) -> Job:
    require(lead, Role.LEAD)
    return enqueue(audit_job, lead.study)


def audit_again(study: Study) -> None:
    """After a change to families or splits, if the study has been audited at all."""
    if Audit.objects.filter(study=study).exists():
        enqueue(audit_job, study)


def audit_job(job: Job) -> None:
    assert job.study
    run_audit(job.study, partial(report, job))


def run_audit(study: Study, on_progress: OnProgress = silently) -> Audit:
    """Never call it within a request."""
    found = inspect(study, on_progress)
    groups, crossings = group_rows(study, found), _crossings(found)
    with turn(study):
        for model in (Audit, LookAlikes, Crossing):
            model.objects.filter(study=study).delete()
        insert(LookAlikes, ("uid", "kind", "case_ids", "size", "likeness"), groups, study=study.pk)
        insert(Crossing, ("case", "partner", "overlap"), crossings, study=study.pk)
        mark_changed(study)
        return Audit.objects.create(
            study=study, cases_stamp=found.cases_stamp, labels_stamp=found.labels_stamp, summary=found.summary
        )


def group_rows(study: Study, found: Inspection) -> list[tuple[str, str, list[int], int, float]]:
    """The order of import often follows the split, so cases are put in an order that the seed shuffles."""

    def shuffled(value: object) -> bytes:
        return sha256(f"{study.seed}:audit:{value}".encode()).digest()

    rows: list[tuple[str, str, list[int], int, float]] = []
    for each in found.overlap.groups:
        ids = sorted((found.case_ids[case] for case in each.cases), key=shuffled)
        pair = [found.case_ids[case] for case in each.pair]
        if each.kind != "template":
            pair.sort(key=shuffled)
        uid = uuid.UUID(bytes=shuffled((each.kind, ids))[:16], version=4)
        rows.append((uid.hex, each.kind, list(dict.fromkeys([*pair, *ids])), len(ids), each.likeness))
    return rows


def _crossings(found: Inspection) -> list[tuple[int, int | None, float]]:
    shares, partners, ids = found.overlap.across_splits, found.overlap.partners, found.case_ids
    return [
        (ids[case], ids[partners[case]] if case in partners else None, float(shares[case]))
        for case in np.flatnonzero(shares >= TEMPLATE).tolist()
    ]
