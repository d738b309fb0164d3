"""Holds a study's dealing until an admin accepts the hidden names and likely misses that an import brought."""

from django.db.models import QuerySet

from evaluations.blinding.name_scan import Scan, scan_study
from evaluations.models import Batch, Output, PastEntry, Reviewer, Study
from evaluations.studies.events import EventKey, emit
from evaluations.studies.states import set_state


def unaccepted_imports(study: Study) -> QuerySet[Batch]:
    """The imports with matches or likely misses that no admin has accepted."""
    return Batch.objects.filter(study=study, summary__masked=True)


def keeps_review_shut(study: Study) -> bool:
    """Whether the study may not open. Matches that were imported with no scan hold up only its launch."""
    waiting = unaccepted_imports(study)
    return (waiting if study.state == Study.State.DRAFT else waiting.filter(summary__has_key="scan")).exists()


def opens_when_accepted(study: Study) -> bool:
    """Whether it is a draft only because its masking waits."""
    return study.state == Study.State.DRAFT and unaccepted_imports(study).filter(summary__opens=True).exists()


def latest_scan(study: Study) -> Scan:
    scans = Batch.objects.filter(study=study, visible=True, summary__has_key="scan").order_by("-pk")
    stored = scans.values_list("summary__scan", flat=True).first()
    return Scan.model_validate(stored) if stored else scan_study(study)


def store_scan(batch: Batch, scan: Scan, actor: Reviewer | None, accept: bool) -> None:
    """Make a draft of the batch's study if the scan found something new.

    Call it in the transaction that publishes it.
    """
    study, waits = batch.study, bool(scan.new_matches or scan.new_misses)
    batch.summary |= {"scan": scan.model_dump(), "masked": waits}
    if waits and not accept:
        if study.state == Study.State.OPEN:
            batch.summary["opens"] = True
            set_state(study, actor, Study.State.DRAFT, by_import=True)
        elif study.state == Study.State.IMPORTING and batch.summary["state"] == Study.State.OPEN:
            batch.summary |= {"opens": True, "state": Study.State.DRAFT}
    batch.save(update_fields=["summary"])


def accept_masking(study: Study, actor: Reviewer | None) -> None:
    """Accept all that waits, which opens a study that waited only for that. Call it within `study_transaction`."""
    opens, batches = opens_when_accepted(study), list(unaccepted_imports(study))
    for batch in batches:
        del batch.summary["masked"]
        batch.save(update_fields=["summary"])
    if batches:
        emit(study, actor, EventKey.MASKING_ACCEPTED, outputs=Output.with_exercises.filter(study=study).count())
    if opens:
        set_state(study, actor, Study.State.OPEN)


def open_or_wait(study: Study, actor: Reviewer | None) -> None:
    """Open a study, now or once the masking that still waits is accepted. Call it within `study_transaction`."""
    if waiting := unaccepted_imports(study).filter(summary__has_key="scan").first():
        waiting.summary["opens"] = True
        waiting.save(update_fields=["summary"])
    set_state(study, actor, Study.State.DRAFT if waiting else Study.State.OPEN, by_import=True)


def was_accepted_before_export(batch: Batch) -> bool:
    """Whether the history that came with a batch says that the masking of just as many outputs was accepted."""
    outputs = Output.everything.filter(batch=batch).count()
    accepted = PastEntry.everything.filter(batch=batch, entry__action=EventKey.MASKING_ACCEPTED.phrase)
    return accepted.filter(entry__detail__outputs=outputs).exists()
