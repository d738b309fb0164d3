"""Looking back over one's own work."""

from evaluations.blinding.layout import Layout
from evaluations.blinding.shown_values import excerpt
from evaluations.blinding.values import OwnWork, WorkLine
from evaluations.models import Assignment, Reviewer
from evaluations.review import entries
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


def work_lines(reviewer: Reviewer, page: int = 1) -> tuple[list[WorkLine], bool]:
    """A page of their assignments, newest first, and whether there are older ones."""
    start = (page - 1) * PAGE
    rows = Assignment.objects.filter(reviewer=reviewer).order_by("-pk")[start : start + PAGE + 1]
    lines = [WorkLine(*row) for row in rows.values_list("uid", "state", excerpt("task__case__"), "ended_at", "seconds")]
    return lines[:PAGE], len(lines) > PAGE
