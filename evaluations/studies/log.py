"""The log of changes and downloads. What people saw is logged by `blinding.sight`."""

from typing import Any

from evaluations.models import Event, Reviewer, Study


def record(study: Study, actor: Reviewer | None, action: str, **detail: Any) -> None:
    """`actor` is None for the operator at the command line."""
    Event.objects.create(study=study, actor=actor, action=action, detail=detail)
