"""An admin's changes to the names that are hidden in outputs."""

from evaluations.access.scope import require_role
from evaluations.blinding.acceptance import accept_masking
from evaluations.blinding.preview import count_imports
from evaluations.errors import Conflict
from evaluations.models import Reviewer, Role
from evaluations.schemes.protocol import Masking
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction


def change_masking(admin: Reviewer, masking: Masking, *, accept: bool, imports_seen: int | None = None) -> None:
    """Store the lists, and with `accept` accept what waits. A screen that a reviewer has been shown stays as it was."""
    require_role(admin, Role.ADMIN)
    study = admin.study
    with study_transaction(study):
        if accept and imports_seen not in (None, count_imports(study)):
            raise Conflict("More outputs have been imported since you looked. Check the names again, then accept.")
        if masking != study.protocol.masking:
            lists = masking.model_dump(mode="json")
            study.settings = study.settings | {"masking": lists}
            study.save(update_fields=["settings"])
            emit(study, admin, EventKey.MASKING_CHANGED, **lists)
        if accept:
            accept_masking(study, admin)
