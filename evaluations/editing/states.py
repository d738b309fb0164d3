"""Launching, pausing, closing, reopening and deleting a study."""

from evaluations.access.scope import require_role
from evaluations.assignment.review_end import resume_review
from evaluations.blinding.acceptance import keeps_review_shut
from evaluations.editing.readiness import readiness
from evaluations.errors import Invalid, Problem
from evaluations.models import Reviewer, Role, Study
from evaluations.studies.lifecycle import ask_for_deletion
from evaluations.studies.states import set_state
from evaluations.studies.stopping import is_decided
from evaluations.studies.transactions import study_transaction

State = Study.State


def change_state(admin: Reviewer, state: str) -> None:
    """Move a study to another state, if it is ready for it. Drafts and answers are kept through every change.

    Opening an open study resumes its review, if that has ended.
    """
    require_role(admin, Role.ADMIN)
    study = admin.study
    with study_transaction(study):
        if (study.state, state) == (State.DRAFT, State.OPEN) and (missing := readiness(study).missing):
            raise Invalid(Problem(each.text) for each in missing)
        if state == State.OPEN != study.state and keeps_review_shut(study):
            raise Invalid("Accept the masking of the new outputs first, on the Masking tab.")
        if state == State.OPEN == study.state and is_decided(study):
            resume_review(admin)
        set_state(study, admin, state)


def confirm_deletion(admin: Reviewer, typed_slug: str) -> None:
    require_role(admin, Role.ADMIN)
    if typed_slug.strip() != admin.study.slug:
        raise Invalid(f'Nothing was deleted. To delete this study, type "{admin.study.slug}".')
    ask_for_deletion(admin.study)
