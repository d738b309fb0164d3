"""Finds what has happened in the studies that anyone listens to.

It reads what is stored, and waits for no signal, so nothing is missed because a process was killed.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from evaluations.access import mail
from evaluations.access.scope import UNSEEN
from evaluations.adjudication.queue import TO_DO
from evaluations.assignment.review_state import ENDED, ReviewState, read_review_state
from evaluations.blinding.exposures import results_are_open
from evaluations.decisions.sign_offs import overdue_since
from evaluations.jobs.keys import key_of
from evaluations.models import Delivery, Event, Item, Job, Muted, Notification, Reviewer, Role, Study, Webhook
from evaluations.notifying.deliveries import due_deliveries, send_soon
from evaluations.notifying.topics import FOR_ADMINS, SUBSCRIBABLE, Topic
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.events import EventKey
from evaluations.studies.transactions import consistent_view, study_transaction
from evaluations.uploads.workflow import import_job, preview_job

# Word of a disagreement that came straight after a lock would tell its reviewer that they differ from a colleague.
LULL = timedelta(minutes=15)
# What is first noticed later than this, as when mail has just been set up, is no news.
STALE = timedelta(days=2)
LOGGED = {
    EventKey.DATA_IMPORTED: Topic.IMPORT_DONE,
    EventKey.REVIEW_DECIDED: Topic.REVIEW_DECIDED,
    EventKey.DECISION_SIGNED: Topic.DECISION_SIGNED,
}
STARTED_AGAIN = (EventKey.REVIEW_RESUMED, EventKey.REVIEW_RESTARTED)

# By study, how it stood when this process last read it.
_read_at: dict[int, tuple[Any, ...]] = {}


class Happening(NamedTuple):
    topic: Topic
    key: str
    at: datetime
    data: dict[str, Any] = {}


def watch_studies() -> None:
    """Store what is new and have what is due sent. Whatever runs jobs calls it every few seconds."""
    # Time alone brings a lull or a due date, so an unchanged study is still read now and then.
    period = timezone.now().timestamp() // (LULL.total_seconds() / 3)
    newest_event = Event.objects.filter(study=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    newest_failure = _failed_imports().filter(study=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    marks = ("seed", "state", "revision", "last_position", Subquery(newest_event), Subquery(newest_failure))
    for pk, *stamp in _watched().values_list("pk", *marks):
        if _read_at.get(pk) != (period, *stamp):
            study = Study.objects.filter(pk=pk).first()
            if study and note_happenings(study):
                _read_at[pk] = (period, *stamp)
    for study in Study.objects.filter(pk__in=due_deliveries().values("study")).exclude(state__in=UNSEEN):
        send_soon(study)


def note_happenings(study: Study) -> bool:
    """Store what has happened and is not stored yet. Gives False if a change is under way, which it waits out."""
    with consistent_view():
        study.refresh_from_db()
        if is_half_applied(study):
            return False
        state = read_review_state(study)
        told = set(Notification.objects.filter(study=study).values_list("event", "key"))
        new = [each for each in _find_happenings(study, state) if (each.topic, each.key) not in told]
    for happening in sorted(new, key=lambda each: each.at):
        _store(study, happening)
    return state != ReviewState.UPDATING


def note_failed_import(slug: str) -> None:
    """For the command line, whose failures leave no job behind."""
    if study := _watched().filter(slug=slug).first():
        now = timezone.now()
        _store(study, Happening(Topic.IMPORT_FAILED, now.isoformat(), now))


def offered_topics(lead: Reviewer) -> list[Topic]:
    """The events about which a lead or an admin can get mail."""
    return [topic for topic in SUBSCRIBABLE if lead.is_admin or topic not in FOR_ADMINS]


def _find_happenings(study: Study, state: ReviewState) -> Iterator[Happening]:
    log, now = Event.objects.filter(study=study), timezone.now()
    last_labels = 0
    for event in log.filter(action__in=LOGGED).order_by("pk"):
        topic = LOGGED[EventKey(event.action)]
        data = {"number": event.detail["number"]} if topic == Topic.DECISION_SIGNED else {}
        yield Happening(topic, str(event.pk), event.at, data)
        last_labels = event.pk if "labels" in event.detail else last_labels
    for job in _failed_imports().filter(study=study):
        yield Happening(Topic.IMPORT_FAILED, str(job.uid), job.finished_at or now)
    if due := overdue_since(study):
        yield Happening(Topic.DECISION_DUE, due.isoformat(), now, {"review_on": due.isoformat()})
    if state == ReviewState.UPDATING:
        return

    locked = Reviewer.objects.filter(study=study).aggregate(last=Max("last_locked_at"))["last"]
    changed = max(filter(None, [locked, log.aggregate(last=Max("at"))["last"], study.created_at]))
    # New work takes new numbers. A version that needs no review takes none, and nor does a review that starts again.
    started = log.filter(action__in=STARTED_AGAIN).aggregate(last=Max("pk", default=0))["last"]
    plan = f"{study.last_position} {study.newest_output} {started}"
    if state == ReviewState.FINISHED:
        yield Happening(Topic.REVIEW_FINISHED, plan, changed)
    has_ended, is_quiet = state in ENDED, locked is None or now - locked >= LULL
    if (has_ended or is_quiet) and Item.everything.filter(study=study, queue__in=TO_DO).exists():
        day = locked.date().isoformat() if locked else "imported"
        yield Happening(Topic.DISPUTES_WAITING, f"{plan if has_ended else day} {last_labels}", changed)


def _store(study: Study, happening: Happening) -> None:
    topic, key, at, data = happening
    with study_transaction(study):
        stored, is_new = Notification.objects.get_or_create(
            study=study, event=topic, key=key, defaults={"at": at, "data": data}
        )
        if not is_new or at < timezone.now() - STALE:
            return
        webhooks = Webhook.objects.filter(study=study, active=True, created_at__lte=at)
        muted = Muted.objects.filter(study=study, event=topic).values("reviewer")
        leads = _mailed_leads().filter(study=study).exclude(pk__in=muted)
        Delivery.objects.bulk_create(
            [
                *(Delivery(study=study, notification=stored, webhook=one) for one in webhooks if topic in one.events),
                *(
                    Delivery(study=study, notification=stored, reviewer=one)
                    for one in leads
                    if topic in offered_topics(one) and not (topic == Topic.DISPUTES_WAITING and _could_amend(one))
                ),
            ]
        )


def _could_amend(lead: Reviewer) -> bool:
    """Whether they have answers that they could still change as blind ones, and so must not hear that any differ."""
    return lead.last_locked_at is not None and not results_are_open(lead)


def _watched() -> QuerySet[Study]:
    hooked = Exists(Webhook.objects.filter(study=OuterRef("pk"), active=True))
    mailed = Q(pk__in=_mailed_leads().values("study"))
    return Study.objects.filter(hooked | mailed).exclude(state__in=UNSEEN)


def _mailed_leads() -> QuerySet[Reviewer]:
    leads = Reviewer.objects.filter(role__in=(Role.LEAD, Role.ADMIN), active=True, user__is_active=True)
    return leads.exclude(user__email="") if mail.is_set_up() else leads.none()


def _failed_imports() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.FAILED, function__in=(key_of(preview_job), key_of(import_job)))
