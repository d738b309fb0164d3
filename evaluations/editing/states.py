"""Launching, pausing, closing, reopening and deleting a study."""

from evaluations.access.scope import require
from evaluations.editing.readiness import readiness
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Reviewer, Role, Study
from evaluations.studies.lifecycle import ask_for_deletion
from evaluations.studies.log import record
from evaluations.studies.turns import mark_changed, turn

State = Study.State
_LOGGED_AS: dict[tuple[str, str], str] = {
    (State.DRAFT, State.OPEN): "launched",
    (State.OPEN, State.PAUSED): "paused",
    (State.PAUSED, State.OPEN): "resumed",
    (State.OPEN, State.CLOSED): "closed",
    (State.PAUSED, State.CLOSED): "closed",
    (State.CLOSED, State.OPEN): "reopened",
}


def change_state(admin: Reviewer, state: str) -> None:
    """Drafts and answers are kept through every change."""
    require(admin, Role.ADMIN)
    study = admin.study
    with turn(study):
        if study.state == state:
            return
        if (action := _LOGGED_AS.get((study.state, state))) is None:
            possible = " or ".join(after for before, after in _LOGGED_AS if before == study.state)
            raise Conflict(f"This study is {study.state}, and can only become {possible}.")
        if study.state == State.DRAFT and (missing := readiness(study).missing):
            raise Invalid(Problem(each.text) for each in missing)
        study.state = state
        study.save(update_fields=["state"])
        mark_changed(study)
        record(study, admin, f"study {action}")


def delete(admin: Reviewer, typed_slug: str) -> None:
    require(admin, Role.ADMIN)
    if typed_slug.strip() != admin.study.slug:
        raise Invalid(f'Nothing was deleted. To delete this study, type "{admin.study.slug}".')
    ask_for_deletion(admin.study)
