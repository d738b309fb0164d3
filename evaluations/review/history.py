"""Looking back over one's own work."""

from django.db.models import BooleanField, ExpressionWrapper, Q

from evaluations.blinding.layout import Layout
from evaluations.blinding.shown_values import excerpt
from evaluations.blinding.values import OwnWork, WorkLine
from evaluations.models import Assignment, Reviewer
from evaluations.review import entries
from evaluations.review.news import attach_news_on_opening
from evaluations.review.revisions import amendable

PAGE = 50


def own_work(assignment: Assignment) -> OwnWork:
    layout = Layout(assignment)
    said = entries.read_stored(layout)
    return OwnWork(
        sheet=layout.sheet(),
        blind=entries.as_given(layout, said.blind),
        final=entries.as_given(layout, said.final),
        revealed=assignment.revealed_at is not None,
        amendable=amendable(layout, said),
    )


def open_work(assignment: Assignment) -> OwnWork:
    """As `own_work`, for a reviewer who may go on to answer it, and so must be told what is new."""
    attach_news_on_opening(assignment)
    return own_work(assignment)


def work_lines(reviewer: Reviewer, page: int = 1) -> tuple[list[WorkLine], bool]:
    """A page of their assignments, newest first, and whether there are older ones."""
    start = (page - 1) * PAGE
    rows = Assignment.objects.filter(reviewer=reviewer).order_by("-pk")[start : start + PAGE + 1]
    parked = Q(state=Assignment.State.EXPIRED) & ~Q(parking="")
    columns = (
        "uid",
        "state",
        excerpt("task__case__"),
        "ended_at",
        "seconds",
        ExpressionWrapper(parked, BooleanField()),
    )
    lines = [WorkLine(*row) for row in rows.values_list(*columns)]
    return lines[:PAGE], len(lines) > PAGE
