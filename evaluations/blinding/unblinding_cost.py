"""What an admin would give up by unblinding."""

from dataclasses import dataclass

from evaluations.assignment.seats import unfinished_assignments
from evaluations.assignment.work_left import count_work_left
from evaluations.blinding.exposures import is_unblinded, unblind
from evaluations.blinding.preview import count_imports
from evaluations.errors import Conflict
from evaluations.models import Reviewer
from evaluations.studies.transactions import study_transaction


@dataclass(frozen=True)
class UnblindingCost:
    unblinded: bool
    # They unblinded before, and cases or outputs have been added since.
    new_round: bool
    # Whether outputs are among those.
    new_outputs: bool
    # Send it back with the unblinding, which is then refused if another import has come meanwhile.
    imports: int
    # Screens that they could still review blind, and whether one of those is open now with its draft.
    left_to_review: int
    holding: bool


def unblind_as_shown(admin: Reviewer, reason: str, imports: int | None) -> None:
    """Unblind, unless the study has had an import since they were told the cost."""
    with study_transaction(admin.study):
        if imports not in (None, count_imports(admin.study)) and not is_unblinded(admin):
            raise Conflict("An import has come since you were asked, so you are still blind. Read the cost again.")
        unblind(admin, reason.strip())


def cost_of_unblinding(admin: Reviewer) -> UnblindingCost:
    unblinded = is_unblinded(admin)
    return UnblindingCost(
        unblinded=unblinded,
        new_round=admin.unblinded_through is not None and not unblinded,
        new_outputs=admin.unblinded_through is not None and admin.unblinded_through_output < admin.study.newest_output,
        imports=count_imports(admin.study),
        left_to_review=count_work_left(admin).screens,
        holding=unfinished_assignments(admin).filter(task__closed=False).exists(),
    )
