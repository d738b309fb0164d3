"""What being a viewer costs: whoever has been one is unblinded on every case of the study, now and later.

Their horizon lies beyond any case or output, so dealing, work left and rulings need no rule of their own. Each look
is logged as an admin's unblinding is, so rounds, late acts and the final look need none either.
"""

from typing import Any

from evaluations.assignment.named_seats import free_all_seats
from evaluations.assignment.seats import release_assignments, unfinished_assignments
from evaluations.blinding.exposures import UNBLINDED_HORIZON, current_horizon, log_unblinding
from evaluations.models import Assignment, Exposure, Reviewer, Role, Study
from evaluations.models.studies import EVERY_CASE
from evaluations.studies.horizons import Horizon
from evaluations.studies.work_counts import shut_out_of_all


def follow_role(member: Reviewer, **_: Any) -> None:
    """Unblind a new viewer for good and free their seats. It receives `members.role_given`."""
    if member.role == Role.VIEWER and not member.has_been_viewer:
        _unblind_for_good(member)
        release_assignments(member.study, unfinished_assignments(member), Assignment.State.WITHDRAWN)
        free_all_seats(member)
    if member.has_been_viewer:
        log_standing_looks(member.study)


def log_standing_looks(study: Study) -> None:
    """Log an unblinding for each member who sees the newest cases without asking, unless one covers those already.

    Call it in the transaction that gives a role or adds cases or outputs.
    """
    seeing = Reviewer.objects.filter(study=study, unblinded_through=EVERY_CASE, active=True)
    for member in seeing.filter(role__in=(Role.VIEWER, Role.ADMIN)).order_by("pk"):
        last = Exposure.objects.filter(reviewer=member, kind=Exposure.Kind.UNBLINDED).order_by("pk").last()
        if last is None or not Horizon(last.case_id or 0, last.newest_output).covers(current_horizon(study)):
            log_unblinding(study, member, "a viewer sees every case")


def carry_viewers(study: Study, copy: Study) -> None:
    """Keep a study's viewers from reviewing in a copy of its cases, should they ever join it."""
    for name in Reviewer.objects.filter(study=study, unblinded_through=EVERY_CASE).values_list("name", flat=True):
        _unblind_for_good(Reviewer.objects.get_or_create(study=copy, name=name)[0])


def _unblind_for_good(reviewer: Reviewer) -> None:
    reviewer.unblinded_through = reviewer.unblinded_through_output = EVERY_CASE
    reviewer.save(update_fields=UNBLINDED_HORIZON)
    shut_out_of_all(reviewer)
    Exposure.objects.create(study=reviewer.study, reviewer=reviewer, kind=Exposure.Kind.VIEWER)
