"""What a study held at one moment. An unblinding or a bar reaches that far, and no further.

Ids rise with each import, so two of them mark the moment. A corrected row keeps its id, and a row that was undone and
imported again counts by the id that it had (`repeats`), so neither is new to anyone.
"""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import F, Max, Q

from evaluations.models import Case, Output, Reviewer, Study
from evaluations.models.studies import EVERY_CASE


class Horizon(NamedTuple):
    """The ids of the newest case and the newest output of a study, a task or an item; 0 where it has none."""

    case: int
    output: int

    def covers(self, other: "Horizon") -> bool:
        return self.case >= other.case and self.output >= other.output

    def widened(self, other: "Horizon") -> "Horizon":
        return Horizon(max(self.case, other.case), max(self.output, other.output))


def horizon_of(row: Any) -> Horizon:
    """The horizon that a study, a task or a bar stores."""
    return Horizon(row.newest_case, row.newest_output)


def unblinded_horizon(reviewer: Reviewer) -> Horizon:
    """What existed when they last unblinded. It covers no case if they never have."""
    return Horizon(reviewer.unblinded_through or 0, reviewer.unblinded_through_output)


def list_least_unblinded(study: Study) -> list[Reviewer]:
    """As many of the members who can review as a case needs, from the one whose unblinding reaches least far."""
    members = Reviewer.objects.filter(study=study, active=True, discarded_at=None).exclude(user=None)
    able = members.filter(Q(unblinded_through=None) | Q(unblinded_through__lt=EVERY_CASE))
    ordered = able.order_by(F("unblinded_through").asc(nulls_first=True), "unblinded_through_output")
    return list(ordered[: study.protocol.reviewers])


def find_team_horizon(study: Study) -> Horizon:
    """How far so many have unblinded that too few are left to finish the work there. Usually it covers nothing."""
    return max(map(unblinded_horizon, list_least_unblinded(study)), default=Horizon(0, 0))


def find_horizon(study: Study, last_batch: int | None = None) -> Horizon:
    """Look up what a study holds, or what it held once this import was complete."""
    tables = [model.with_exercises.filter(study=study) for model in (Case, Output)]
    if last_batch is not None:
        tables = [rows.exclude(batch__gt=last_batch) for rows in tables]
    return Horizon(*(rows.aggregate(newest=Max("pk", default=0))["newest"] for rows in tables))


def sight_lost_at(study: Study, reach: Horizon) -> datetime | None:
    """When the first import beyond a horizon began, or None if none has."""
    later = (
        Case.with_exercises.filter(study=study, pk__gt=reach.case),
        Output.with_exercises.filter(study=study, pk__gt=reach.output),
    )
    firsts = (rows.order_by("pk").values_list("batch__created_at", flat=True) for rows in later)
    return min((began for rows in firsts for began in rows[:1] if began), default=None)


def store_horizon(study: Study) -> None:
    """Store what a study holds. Call it in the transaction that shows an import or hides one."""
    study.newest_case, study.newest_output = find_horizon(study)
    study.save(update_fields=["newest_case", "newest_output"])
