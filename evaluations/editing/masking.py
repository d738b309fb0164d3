"""An admin's changes to the names that are hidden in outputs."""

from evaluations.access.scope import require
from evaluations.models import Reviewer, Role
from evaluations.schemes.protocol import Masking
from evaluations.studies.log import record
from evaluations.studies.turns import turn


def change_masking(admin: Reviewer, masking: Masking) -> None:
    """A screen that a reviewer has already been shown stays as it was."""
    require(admin, Role.ADMIN)
    study = admin.study
    with turn(study):
        if masking != study.protocol.masking:
            lists = masking.model_dump(mode="json")
            study.settings = study.settings | {"masking": lists}
            study.save(update_fields=["settings"])
            record(study, admin, "masking changed", **lists)
