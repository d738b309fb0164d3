"""A study's running figures. A job computes them, so that showing them costs the same for any size of study."""

import json
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from evaluations.adjudication.queue import TO_DO, queued_items
from evaluations.blinding import sight
from evaluations.blinding.layout import progress
from evaluations.editing.catching_up import settled_view
from evaluations.formats.versions import REPORT
from evaluations.models import Job, Overview, Reviewer, Ruling, Snapshot, Study
from evaluations.reports.figures import review, workflow
from evaluations.reports.figures.basis import Basis
from evaluations.reports.refreshing import ask_for, paced
from evaluations.reports.sections import Json
from evaluations.reports.snapshots import read_basis
from evaluations.studies.turns import turn

# Listed, not filtered out, so that nothing added to the report later reaches a lead who is still blind.
SECTION = ("key", "prompt", "type", "units", "status", "labelled", "support", "agreement")


@dataclass(frozen=True)
class Results:
    """`figures` is None until the first job has finished. `error` says why the last one did not."""

    fresh: bool
    computed_at: datetime | None
    figures: Json | None
    error: str = ""


def results(lead: Reviewer) -> Results:
    """The stored figures that this lead may see. If the study has moved on, newer ones are asked for."""
    sight.see_results(lead)
    study = lead.study
    stored = Overview.objects.filter(study=study).first()
    figures = json.loads(stored.text) if stored else {}
    if figures.pop("format", None) != REPORT:
        stored = None
    fresh = stored is not None and stored.revision >= study.revision
    error = "" if fresh else ask_for(refresh_job, study).error
    if stored is None:
        return Results(False, None, None, error)
    # The running figures cover the sealed cases too, so under a seal they say nothing of a model.
    if study.protocol.sealed or not sight.is_unblinded(lead):
        for name in workflow.SCORING_A_MODEL:
            del figures["workflow"][name]
    return Results(fresh, stored.at, figures, error)


def next_step(admin: Reviewer) -> str:
    """Where someone who runs a study alone goes next: "review", "queue", "report" or "references"."""
    study, unblinded = admin.study, sight.is_unblinded(admin)
    if unblinded and Snapshot.objects.filter(study=study).exists():
        return "references"
    if not unblinded and not admin.locked_count and progress(admin).total:
        return "review"
    if not sight.results_are_open(admin):
        return "queue"
    ruled = Ruling.objects.filter(reviewer=admin).exists()
    return "queue" if not ruled and queued_items(admin, TO_DO).exists() else "report"


def refresh_job(job: Job, revision: int) -> None:
    with paced(job) as study:
        refresh(study)


def refresh(study: Study) -> None:
    report: Json = {}
    with settled_view(study):
        basis = read_basis(study, study.protocol.reference, "all")
        unsealed = read_basis(study, study.protocol.reference) if study.protocol.sealed else None
    revision, at = study.revision, timezone.now()
    review.compute(basis, report)
    workflow.compute(basis, report)
    if unsealed:
        _leave_out_sealed_labels(report, unsealed)
    figures = {name: report[name] for name in ("units", "excluded_cases", "status", "reference")} | {
        "format": REPORT,
        "workflow": {name: _without_rows(figure) for name, figure in report["workflow"].items()},
        "questions": {key: _brief(section) for key, section in report["questions"].items()},
        "overall": report["overall"] and _brief(report["overall"]),
    }
    text = json.dumps(figures, allow_nan=False)
    with turn(study):
        Overview.objects.update_or_create(study=study, defaults={"revision": revision, "at": at, "text": text})


def _leave_out_sealed_labels(report: Json, unsealed: Basis) -> None:
    """Count each label in the unsealed cases alone. Statuses and agreement tell no label, and cover every case."""
    shown: Json = {}
    review.compute(unsealed, shown)
    pairs = [(section, shown["questions"].get(key)) for key, section in report["questions"].items()]
    for section, counted in [*pairs, (report["overall"] or {}, shown["overall"])]:
        section["support"] = counted["support"] if counted else {}


def _brief(section: Json) -> Json:
    return {name: section[name] for name in SECTION}


def _without_rows(figure: object) -> object:
    """Only a snapshot has a ledger in which to open them."""
    return {key: value for key, value in figure.items() if key != "rows"} if isinstance(figure, dict) else figure
