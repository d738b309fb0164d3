"""Models' quotes in a report's templates."""

from collections.abc import Sequence

from django import template

from evaluations.reports.sections.models.figures import ModelRunFacts, RunScores

register = template.Library()


@register.filter
def any_quotes(runs: Sequence[ModelRunFacts | RunScores]) -> bool:
    return any(run.quote_rates for run in runs)
