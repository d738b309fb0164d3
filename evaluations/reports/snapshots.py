"""Computes a report from one view of a study, and stores it."""

import json
from typing import Literal

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from evaluations import __version__
from evaluations.blinding.exposures import earlier_sight, require_full_sight
from evaluations.corpus.splits import sealed_splits, split_names
from evaluations.editing.item_updates import settled_view
from evaluations.errors import NotFound
from evaluations.models import Act, Opening, Prunable, Reviewer, Snapshot, Study
from evaluations.reports.assembly import compute_report, read_records
from evaluations.reports.pruning import prune_before
from evaluations.reports.reading.reference import choose_source, read_reference
from evaluations.reports.reading.rows import read_rows
from evaluations.reports.row_index import RowIndex, StoredRowIndex
from evaluations.reports.scopes import ReportData
from evaluations.reports.summary.examples import read_examples
from evaluations.studies.horizons import horizon_of
from evaluations.studies.transactions import study_transaction


def read_report_data(
    study: Study, source: str, splits: Literal["unsealed", "sealed", "all"] = "unsealed"
) -> ReportData:
    """Read the rows and the reference that every section shares.

    Call it within `settled_view`. It refreshes `study`, whose revision is then that of the rows.
    """
    study.refresh_from_db()
    left_out = [] if splits == "all" else sealed_splits(study)
    if splits == "sealed":
        left_out = [name for name in ("", *split_names(study)) if name not in left_out]
    rows, reference = read_reference(read_rows(study, left_out), source)
    return ReportData(rows, reference, RowIndex(rows.items.id))


def take_snapshot(
    study: Study, reference: str | None = None, opening: Opening | None = None, *, automatic: bool = False
) -> Snapshot:
    """Compute the report now, against `reference` or else the study's own. Never call it within a request.

    Sealed splits are left out. With a logged opening, it is a report on them alone. An `automatic` one is pruned
    unless something comes to refer to it.
    """
    source = choose_source(study, reference)
    with settled_view(study):
        records = read_records(read_report_data(study, source, "sealed" if opening else "unsealed"))
    revision, horizon, report = study.revision, horizon_of(study), compute_report(records)
    packed = records.data.row_index.pack()
    report.examples = read_examples(report, records.data, StoredRowIndex(packed))
    with study_transaction(study):
        number = report.number = _last_number(study) + 1
        text = json.dumps(report.as_json(), ensure_ascii=False, allow_nan=False)
        snapshot = Snapshot.objects.create(
            study=study,
            number=number,
            revision=revision,
            newest_case=horizon.case,
            newest_output=horizon.output,
            reference=source,
            opening=opening,
            version=__version__,
            headline=report.headline,
            text=text,
            ledger=packed,
        )
        if automatic:
            Prunable.objects.create(study=study, snapshot=snapshot, has_judgments=snapshot.has_judgments)
    if automatic:
        prune_before(snapshot)
    return snapshot


def latest_snapshot(study: Study, source: str) -> Snapshot | None:
    return (
        Snapshot.objects.filter(study=study, reference=source, opening=None).defer("ledger").order_by("-number").first()
    )


def fresh_snapshot(study: Study, source: str) -> Snapshot:
    """The newest one if nothing has changed since, and otherwise a new one. Never call it within a request."""
    snapshot = latest_snapshot(study, source)
    return snapshot if snapshot and is_fresh(snapshot, study) else take_snapshot(study, source, automatic=True)


def all_snapshots(reader: Reviewer) -> QuerySet[Snapshot]:
    """Newest first. One on the sealed splits is left out, unless this admin opened them for it.

    A viewer gets none on the sealed splits, and none from before a seal, which still holds their labels.
    An admin who has not unblinded since the last addition gets those from before it.
    """
    theirs = Q(opening=None)
    if reader.is_admin:
        theirs |= Q(opening__reviewer=reader)
    elif reader.study.protocol.sealed:
        theirs &= ~Q(Exists(Act.objects.filter(study=reader.study, kind=Act.Kind.SEAL, at__gte=OuterRef("at"))))
    if reach := earlier_sight(reader):
        theirs &= Q(newest_case__lte=reach.case, newest_output__lte=reach.output)
    return Snapshot.objects.filter(theirs, study=reader.study).defer("text", "ledger").order_by("-number")


def numbered_snapshot(reader: Reviewer, number: int) -> Snapshot:
    if snapshot := all_snapshots(reader).filter(number=number).first():
        return snapshot
    require_full_sight(reader)
    if (
        0 < number < _last_number(reader.study)
        and not Snapshot.objects.filter(study=reader.study, number=number).exists()
    ):
        raise NotFound(f"Report {number} was replaced by newer ones. Sign or download a report to keep it.")
    raise NotFound(f"This study has no report {number}.")


def is_fresh(snapshot: Snapshot, study: Study) -> bool:
    return snapshot.revision == study.revision and snapshot.version == __version__


def _last_number(study: Study) -> int:
    return Snapshot.objects.filter(study=study).aggregate(last=Max("number", default=0))["last"]
