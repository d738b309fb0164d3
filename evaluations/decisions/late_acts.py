"""A lead who is still blind makes again what someone did after unblinding, so that verdicts may rest on it."""

from dataclasses import dataclass
from hashlib import sha256
from uuid import UUID

from evaluations.access.scope import require_role
from evaluations.errors import Conflict, Forbidden
from evaluations.models import Act, Case, Reviewer, Role
from evaluations.studies.acts import LateChange, describe, group_changes, late_changes, record_act, tools_seen_by
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed, study_transaction

MOST_CASES_LISTED = 50


@dataclass(frozen=True)
class CaseLine:
    id: UUID
    exclusion: str


@dataclass(frozen=True)
class LateAct:
    """It names no tool. `id` changes whenever what it covers does, and `cases` has the first of those."""

    id: str
    kind: str
    text: str
    by: str | None
    at: str
    cases: list[CaseLine]


def list_late_acts(lead: Reviewer) -> list[LateAct]:
    """List the acts that were made after unblinding.

    Rulings and checks of tags are not listed: a lead makes those again where they were made.
    """
    require_role(lead, Role.LEAD)
    return [_line(lead, changes) for changes in group_changes(late_changes(lead.study))]


def can_redo(lead: Reviewer) -> bool:
    return not tools_seen_by(lead.study, lead)


def redo_act(lead: Reviewer, act: str) -> None:
    require_role(lead, Role.LEAD)
    study = lead.study
    with study_transaction(study):
        if not can_redo(lead):
            raise Forbidden("You have seen the tools' results, so this takes a lead who has not.")
        changes = next((each for each in group_changes(late_changes(study)) if _id(each) == act), None)
        if changes is None:
            raise Conflict("That has been done again already, or it has changed since you read it.")
        record_act(study, lead, changes[0].kind, {each.subject: (each.after, each.after) for each in changes})
        emit(study, lead, EventKey.ACT_REDONE, what=describe(changes).text)
        mark_changed(study)


def _line(lead: Reviewer, changes: list[LateChange]) -> LateAct:
    keys = [each.subject for each in changes[:MOST_CASES_LISTED] if each.kind in Act.OF_CASES]
    cases = Case.with_exercises.filter(study=lead.study, key__in=keys).order_by("uid").values_list("uid", "exclusion")
    return LateAct(id=_id(changes), cases=[CaseLine(*each) for each in cases], **vars(describe(changes)))


def _id(changes: list[LateChange]) -> str:
    """Make an act's id from times, since a case's key is hidden."""
    return sha256(repr([(each.kind, each.at) for each in changes] + [vars(describe(changes))]).encode()).hexdigest()[
        :16
    ]
