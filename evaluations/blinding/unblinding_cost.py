"""What an admin would give up by unblinding."""

from dataclasses import dataclass

from evaluations.assignment.seats import unfinished_assignments
from evaluations.assignment.work_left import count_work_left
from evaluations.blinding.exposures import is_unblinded
from evaluations.models import Reviewer


@dataclass(frozen=True)
class UnblindingCost:
    unblinded: bool
    # They unblinded before, and cases have been added since.
    new_round: bool
    # Screens that they could still review blind, and whether one of those is open now with its draft.
    left_to_review: int
    holding: bool


def cost_of_unblinding(admin: Reviewer) -> UnblindingCost:
    unblinded = is_unblinded(admin)
    return UnblindingCost(
        unblinded=unblinded,
        new_round=admin.unblinded_through is not None and not unblinded,
        left_to_review=count_work_left(admin).screens,
        holding=unfinished_assignments(admin).filter(task__closed=False).exists(),
    )
