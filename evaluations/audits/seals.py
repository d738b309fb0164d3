"""Sealing a split, and logging each look at its results. `reports.sealed` computes what is then seen."""

from datetime import datetime

from django.db.models import Q

from evaluations.audits.jobs import audit_again
from evaluations.blinding import exposures
from evaluations.blinding.sealed_looks import judged_between, store_look
from evaluations.corpus.example_cases import example_families
from evaluations.corpus.splits import sealed_splits, split_names
from evaluations.corpus.texts import counted_cases, text_digests
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Act, Case, Event, Opening, Reviewer, Snapshot, Study
from evaluations.studies.acts import record_act
from evaluations.studies.backlog import caught_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed, study_transaction

BEFORE_SEALING = "A report had been computed on these cases before they were sealed."
GIVEN_OUT = "An export, a reference set or a backup had held these cases before they were sealed."
# The log's entries for files with labels in them. An admin's export leaves the site only when it is downloaded.
LABELS_LEFT = Q(action=EventKey.STUDY_EXPORTED, actor=None) | Q(
    action__in=(
        EventKey.EXPORT_DOWNLOADED,
        EventKey.REFERENCE_SET_DOWNLOADED,
        EventKey.CHANGES_DOWNLOADED,
        EventKey.BACKUP_TAKEN,
    )
)


def seal(admin: Reviewer, split: str) -> None:
    """Keep a split out of every report. Reports and files that already held it count as one look."""
    exposures.require_unblinded(admin)
    with caught_up(admin.study):
        _seal(admin, split)


def _seal(admin: Reviewer, split: str) -> None:
    study = admin.study
    spellings = [name for name in split_names(study) if name.casefold() == split.strip().casefold()]
    if not spellings:
        raise Invalid(Problem(f'no case is in a split called "{split}"', field="split"))
    texts = _texts(study, spellings)
    with study_transaction(study):
        if study.protocol.is_sealed(spellings[0]):
            return
        since = _uncounted_since(study, spellings)
        if _was_reported(study, spellings, since):
            store_look(study, admin, spellings, BEFORE_SEALING, texts)
        elif _was_given_out(study, spellings, since):
            store_look(study, admin, spellings, GIVEN_OUT, texts)
        _set_sealed(study, [*study.protocol.sealed, spellings[0]])
        record_act(study, admin, Act.Kind.SEAL, dict.fromkeys(spellings, (False, True)))
        emit(study, admin, EventKey.SPLIT_SEALED)
        audit_again(study)


def log_opening(study: Study, admin: Reviewer | None, reason: str) -> Opening:
    """Log a look at the sealed splits.

    Call it before computing anything on the sealed splits. `admin` is None for the operator at the command line.
    """
    if admin:
        exposures.require_unblinded(admin)
    sealed = _sealed_to_open(study, reason)
    texts = _texts(study, sealed)
    with study_transaction(study):
        return store_look(study, admin, sealed, reason.strip(), texts)


def lift_seal(admin: Reviewer, reason: str) -> None:
    """Put the sealed splits back in every report. That is a look too, and the last that can be counted."""
    exposures.require_unblinded(admin)
    study = admin.study
    sealed = _sealed_to_open(study, reason)
    texts = _texts(study, sealed)
    with study_transaction(study):
        store_look(study, admin, sealed, f"The seal was lifted: {reason.strip()}", texts)
        _set_sealed(study, [])
        emit(study, admin, EventKey.SEAL_LIFTED, reason=reason.strip())


def _sealed_to_open(study: Study, reason: str) -> list[str]:
    if not (sealed := sealed_splits(study)):
        raise Conflict("No split of this study is sealed.")
    if not reason.strip():
        raise Invalid(Problem("say why the sealed results are needed", field="reason"))
    return sealed


def _texts(study: Study, splits: list[str]) -> set[str]:
    return text_digests(counted_cases(study).filter(split__in=splits))


def _uncounted_since(study: Study, spellings: list[str]) -> datetime:
    """When the split's first case arrived, or else its last counted look."""
    arrivals = Case.objects.filter(study=study, split__in=spellings).values_list("batch__created_at", flat=True)
    counted = [each.at for each in Opening.objects.filter(study=study) if spellings[0] in each.splits]
    return max([min(at or study.created_at for at in arrivals.distinct()), *counted])


def _was_given_out(study: Study, spellings: list[str], since: datetime) -> bool:
    if Case.objects.filter(study=study, split__in=spellings, family__in=example_families(study)).exists():
        return True
    last = Event.objects.filter(LABELS_LEFT, study=study, at__gte=since).order_by("at").last()
    judged = judged_between(Case.objects.filter(study=study, split__in=spellings))
    return bool(last and judged and judged[0] <= last.at)


def _was_reported(study: Study, spellings: list[str], since: datetime) -> bool:
    """True if a report with any judgments in it has held the split since then."""
    snapshots = Snapshot.objects.filter(study=study, at__gte=since).defer("ledger").order_by("-pk")
    return any(each.has_judgments and spellings[0] not in each.coverage.sealed for each in snapshots.iterator(5))


def _set_sealed(study: Study, splits: list[str]) -> None:
    study.settings["sealed"] = splits
    study.save(update_fields=["settings"])
    mark_changed(study)
