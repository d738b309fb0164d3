"""All the figures of a report."""

from evaluations.reports.figures import (
    audit,
    citations,
    model_verdicts,
    models,
    people,
    review,
    scorers,
    slices,
    trial,
    workflow,
)
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.tools import comparison
from evaluations.reports.sections import Json

# A part may build on those before it: all on the review's sections, and the decision rules on the trial.
PARTS = (review, scorers, models, model_verdicts, citations, slices, workflow, audit, trial, comparison, people)


def all_figures(basis: Basis) -> Json:
    """Call it within the `consistent_view` in which the basis was read."""
    report: Json = {}
    for part in PARTS:
        part.compute(basis, report)
    return report
