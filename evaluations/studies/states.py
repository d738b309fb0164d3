"""The one place where a study is launched, paused, closed or reopened."""

from evaluations.errors import Conflict
from evaluations.models import Act, Reviewer, Study
from evaluations.studies.acts import record_milestone
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed

State = Study.State
_LOGGED_AS: dict[tuple[str, str], EventKey] = {
    (State.DRAFT, State.OPEN): EventKey.STUDY_LAUNCHED,
    (State.OPEN, State.PAUSED): EventKey.STUDY_PAUSED,
    (State.PAUSED, State.OPEN): EventKey.STUDY_RESUMED,
    (State.OPEN, State.CLOSED): EventKey.STUDY_CLOSED,
    (State.PAUSED, State.CLOSED): EventKey.STUDY_CLOSED,
    (State.CLOSED, State.OPEN): EventKey.STUDY_REOPENED,
}
_BY_IMPORT = {
    # A review that was done elsewhere also closes a study that was never open here.
    (State.IMPORTING, State.CLOSED): EventKey.STUDY_CLOSED,
    (State.DRAFT, State.CLOSED): EventKey.STUDY_CLOSED,
    # New outputs wait for their masking to be accepted.
    (State.OPEN, State.DRAFT): EventKey.STUDY_PAUSED,
}


def set_state(study: Study, actor: Reviewer | None, state: str, *, by_import: bool = False) -> None:
    """Move a study to `state` and log it. Call it within `study_transaction`. `actor` is None for the operator."""
    if study.state == state:
        return
    moves = _LOGGED_AS | _BY_IMPORT if by_import else _LOGGED_AS
    if (event := moves.get((study.state, state))) is None:
        possible = " or ".join(after for before, after in moves if before == study.state)
        raise Conflict(f"This study is {study.state}, and can only become {possible}.")
    if State.CLOSED in (study.state, state):
        record_milestone(study, actor, Act.Kind.CLOSING if state == State.CLOSED else Act.Kind.REOPENING)
    study.state = state
    study.save(update_fields=["state"])
    mark_changed(study)
    emit(study, actor, event)
