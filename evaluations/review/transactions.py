"""`study_transaction` for one reviewer or assignment, whose rows it reads afresh."""

from collections.abc import Iterator
from contextlib import contextmanager

from evaluations.errors import Conflict
from evaluations.models import Assignment, Reviewer, Study
from evaluations.models.statements import reread
from evaluations.studies.transactions import study_transaction


@contextmanager
def reviewer_transaction(reviewer: Reviewer) -> Iterator[None]:
    study = reviewer.study
    with study_transaction(study):
        reread(reviewer)
        reviewer.study = study
        yield


@contextmanager
def assignment_transaction(assignment: Assignment) -> Iterator[None]:
    reviewer = assignment.reviewer
    with reviewer_transaction(reviewer):
        reread(assignment)
        assignment.study, assignment.reviewer = reviewer.study, reviewer
        yield


def require_not_closed(study: Study) -> None:
    if study.state == Study.State.CLOSED:
        raise Conflict("This study is closed, so it takes no more answers.")
