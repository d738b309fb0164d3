"""An admin's changes to the names that are hidden in outputs."""

from evaluations.access.scope import require
from evaluations.blinding.preview import unaccepted
from evaluations.models import Reviewer, Role
from evaluations.schemes.protocol import Masking
from evaluations.studies.log import record
from evaluations.studies.turns import turn


def change_masking(admin: Reviewer, masking: Masking) -> None:
    """Saving accepts the matches. A screen that a reviewer has already been shown stays as it was."""
    require(admin, Role.ADMIN)
    study = admin.study
    with turn(study):
        _accept_matches(admin)
        if masking != study.protocol.masking:
            lists = masking.model_dump(mode="json")
            study.settings = study.settings | {"masking": lists}
            study.save(update_fields=["settings"])
            record(study, admin, "masking changed", **lists)


def _accept_matches(admin: Reviewer) -> None:
    if batches := list(unaccepted(admin.study)):
        for batch in batches:
            del batch.summary["masked"]
            batch.save(update_fields=["summary"])
        record(admin.study, admin, "masking accepted")
