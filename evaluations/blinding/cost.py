"""What an admin would give up by unblinding."""

from dataclasses import dataclass

from evaluations.assignment.seats import eligible, unfinished
from evaluations.blinding.sight import is_unblinded
from evaluations.models import Reviewer


@dataclass(frozen=True)
class Cost:
    unblinded: bool
    # They unblinded before, and cases have been added since.
    new_round: bool
    # Screens that they could still review blind, and whether one of those is open now with its draft.
    left_to_review: int
    holding: bool


def cost_of_unblinding(admin: Reviewer) -> Cost:
    unblinded, held = is_unblinded(admin), unfinished(admin).count()
    return Cost(
        unblinded=unblinded,
        new_round=admin.unblinded_through is not None and not unblinded,
        left_to_review=held + eligible(admin).filter(study=admin.study_id, vacant=True).count(),
        holding=held > 0,
    )
