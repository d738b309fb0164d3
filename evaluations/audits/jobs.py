"""Running an audit, and storing it in the place of the last."""

import uuid
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np

from evaluations.access.scope import require_role
from evaluations.audits.inspection import Inspection, OnProgress, ignore_progress, inspect_study
from evaluations.corpus.chunks import steps
from evaluations.jobs.progress import report_progress
from evaluations.jobs.queue import enqueue
from evaluations.models import Audit, Crossing, Job, LookAlikes, Reviewer, Role, Study
from evaluations.models.bulk import insert
from evaluations.stats.overlap import TEMPLATE
from evaluations.studies.backlog import apply_later, caught_up
from evaluations.studies.bulk_delete import delete_in_steps
from evaluations.studies.transactions import study_transaction


def ask_for_audit(lead: Reviewer) -> Job:
    require_role(lead, Role.LEAD)
    return enqueue(audit_job, lead.study)


def audit_again(study: Study) -> None:
    """Ask for a new audit after a change to families or splits, if the study has been audited at all."""
    if Audit.objects.filter(study=study).exists():
        enqueue(audit_job, study)


def audit_job(job: Job) -> None:
    assert job.study
    run_audit(job.study, partial(report_progress, job))


def run_audit(study: Study, on_progress: OnProgress = ignore_progress) -> Audit:
    """Audit a study and store what was found. Never call it within a request."""
    found = inspect_study(study, on_progress)
    groups, crossings = group_rows(study, found), _crossings(found)
    with caught_up(study), study_transaction(study):
        Audit.objects.filter(study=study).delete()
        # With no items, it is done before this returns.
        apply_later(study, store_findings, items=0, groups=groups, crossings=crossings)
        return Audit.objects.create(
            study=study, cases_stamp=found.cases_stamp, labels_stamp=found.labels_stamp, summary=found.summary
        )


def store_findings(study: Study, groups: list[list[Any]], crossings: list[list[Any]]) -> None:
    """Put an audit's groups and crossings in the place of the last one's."""
    for model, columns, rows in (
        (LookAlikes, ("uid", "kind", "case_ids", "size", "likeness"), groups),
        (Crossing, ("case", "partner", "overlap"), crossings),
    ):
        delete_in_steps(model.objects.filter(study=study))
        for step in steps(rows):
            with study_transaction(study):
                insert(model, columns, step, study=study.pk)


def group_rows(study: Study, found: Inspection) -> list[tuple[str, str, list[int], int, float]]:
    """Turn an inspection's groups into `LookAlikes` rows.

    The order of import often follows the split, so cases are put in an order that the seed shuffles.
    """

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
