"""Changing a study's title, guidance and rules."""

from typing import Any

from evaluations.access.scope import require_role
from evaluations.assignment.review_end import forget_standing
from evaluations.blinding import exposures
from evaluations.editing.item_updates import follow_rules
from evaluations.editing.questions import require_editable
from evaluations.errors import Invalid, Problem
from evaluations.models import Act, ModelRun, Reviewer, Role
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.validation import validated
from evaluations.studies.acts import record_act
from evaluations.studies.events import EventKey, emit
from evaluations.studies.guidance import record_guidance
from evaluations.studies.lifecycle import checked_title
from evaluations.studies.transactions import mark_changed, study_transaction

# These can name no tool, model or split, so a blind admin may read them.
NAMELESS = (
    *("overlap", "stop"),
    *("reviewers", "suggestions", "reference", "model_reviewers", "guidance", "examples"),
    *("outputs_per_task", "render", "guess_tools", "feedback"),
)
NAMING = ("suggest_from",)
MOVING_VERDICTS = ("reviewers", "overlap", "reference", "model_reviewers")


def editable_protocol(admin: Reviewer) -> dict[str, Any]:
    """What this admin may read and change, as it stands."""
    require_role(admin, Role.ADMIN)
    names = {*NAMELESS, *(NAMING if exposures.is_unblinded(admin) else ())}
    return {"title": admin.study.title, **admin.study.protocol.model_dump(mode="json", include=names)}


def change_protocol(admin: Reviewer, changes: dict[str, Any]) -> None:
    """Change a study's title and protocol.

    What is left out stays. Statuses and seats follow a change in whose answers count, or how many.
    """
    study = admin.study
    with study_transaction(study):
        require_editable(admin)
        if not changes.keys().isdisjoint(NAMING):
            exposures.require_unblinded(admin)
        stored = editable_protocol(admin)
        if unknown := changes.keys() - stored.keys():
            raise Invalid(Problem("this cannot be changed here", field=name) for name in sorted(unknown))
        before = study.protocol
        after = validated(Protocol, study.settings | {k: v for k, v in changes.items() if k != "title"})
        chosen = after.suggest_from if "suggest_from" in changes else None
        if chosen and not ModelRun.objects.filter(study=study, model=chosen).exists():
            raise Invalid(Problem(f'there are no predictions by "{chosen}"', field="suggest_from"))
        counted = {name: (getattr(before, name), getattr(after, name)) for name in MOVING_VERDICTS}
        record_act(
            study, admin, Act.Kind.PROTOCOL, {name: both for name, both in counted.items() if len(set(both)) > 1}
        )
        study.title = checked_title(changes.get("title", study.title))
        study.settings = after.model_dump(mode="json", exclude_unset=True)
        study.save(update_fields=["title", "settings"])
        record_guidance(study, admin)
        if any(len(set(counted[name])) > 1 for name in ("reviewers", "overlap", "model_reviewers")):
            follow_rules(study)
        if before.stop != after.stop:
            forget_standing(admin)
        if changed := [name for name, value in editable_protocol(admin).items() if value != stored[name]]:
            mark_changed(study)
            emit(study, admin, EventKey.PROTOCOL_CHANGED, settings=changed)
