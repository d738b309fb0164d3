"""A lead's reminder to those who have work left."""

from dataclasses import dataclass, field
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from evaluations.access import mail
from evaluations.access.scope import require_role
from evaluations.access.site_address import site_url
from evaluations.assignment.work_left import count_work_left
from evaluations.editing.members import team
from evaluations.errors import Conflict
from evaluations.models import Reviewer, Role, Study
from evaluations.models.bulk import among
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction

BETWEEN = timedelta(hours=12)


@dataclass(frozen=True)
class Reminded:
    """Names. Everyone in `reminded` finds a notice on the study's page, and those in `mailed` got an e-mail too."""

    reminded: list[str]
    # They had a reminder in the last 12 hours, and get no other.
    already: list[str]
    mailed: list[str] = field(default_factory=list)
    mail_errors: dict[str, str] = field(default_factory=dict)


def send_reminder(lead: Reviewer) -> Reminded:
    require_role(lead, Role.LEAD)
    study, now = lead.study, timezone.now()
    if study.state != Study.State.OPEN:
        raise Conflict("This study is not open, so nobody has work to be reminded of.")
    behind = {}
    for member in team(study).exclude(pk=lead.pk):
        member.study = study
        if (left := count_work_left(member)).any:
            behind[member] = left
    with study_transaction(study):
        wanted = Reviewer.objects.filter(pk__in=among([member.pk for member in behind]))
        recent = set(wanted.filter(reminded_at__gt=now - BETWEEN).values_list("pk", flat=True))
        due = [member for member in behind if member.pk not in recent]
        if due:
            wanted.exclude(pk__in=among(recent)).update(reminded_at=now)
            emit(study, lead, EventKey.REMINDER_SENT, people=len(due))
    done = Reminded([each.name for each in due], [each.name for each in behind if each.pk in recent])
    words = {"by": lead.name, "title": study.title, "due": study.protocol.due}
    link, mailing = site_url() + reverse("overview", args=[study.slug]), mail.Mailing()
    for member in due if mail.is_set_up() else ():
        if member.user and member.user.email:
            try:
                mailing.send(member.user.email, "reminder", name=member.name, left=behind[member], link=link, **words)
                done.mailed.append(member.name)
            except mail.Undelivered as error:
                done.mail_errors[member.name] = str(error)
    return done


def has_reminder(member: Reviewer) -> bool:
    """Whether they were reminded, and have locked nothing since."""
    at = member.reminded_at
    return at is not None and (member.last_locked_at is None or member.last_locked_at < at)
