"""Which imported reference labels came through a mapping; see `audits.mappings`."""

from datetime import datetime
from typing import Any

from evaluations.models import Mapping, PastEntry, Study


def own_mappings(study: Study, until: datetime | None = None) -> list[dict[str, Any]]:
    """What each approved mapping did, if its target still means the same."""
    approved = Mapping.objects.filter(study=study, target__current=True).exclude(approved_at=None)
    if until:
        approved = approved.filter(approved_at__lte=until)
    return [outcome for outcome in approved.order_by("pk").values_list("outcome", flat=True) if outcome]


def mappings_in(study: Study, until: datetime | None = None) -> list[dict[str, Any]]:
    """A study's approved mappings, with those of the study that it was exported from."""
    past = PastEntry.objects.filter(study=study, entry__entry="mapping").order_by("pk")
    return [*past.values_list("entry", flat=True), *own_mappings(study, until)]
