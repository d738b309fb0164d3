"""A study's turn, taken for one reviewer or assignment."""

from collections.abc import Iterator
from contextlib import contextmanager

from evaluations.errors import Conflict
from evaluations.models import Assignment, Reviewer, Study
from evaluations.models.statements import reread
from evaluations.studies.turns import turn


@contextmanager
def reviewers_turn(reviewer: Reviewer) -> Iterator[None]:
    study = reviewer.study
    with turn(study):
        reread(reviewer)
        reviewer.study = study
        yield


@contextmanager
def assignments_turn(assignment: Assignment) -> Iterator[None]:
    reviewer = assignment.reviewer
    with reviewers_turn(reviewer):
        reread(assignment)
        assignment.study, assignment.reviewer = reviewer.study, reviewer
        yield


def require_not_closed(study: Study) -> None:
    if study.state == Study.State.CLOSED:
        raise Conflict("This study is closed, so it takes no more answers.")
