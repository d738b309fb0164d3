"""The decision rules and costs in force."""

from django.db.models import QuerySet

from evaluations.models import Study, Terms
from evaluations.schemes.decision import Costs, Rules


def versions(study: Study, kind: str) -> QuerySet[Terms]:
    """Every version of the rules or of the costs, oldest first."""
    return Terms.objects.filter(study=study, kind=kind).select_related("reviewer").order_by("pk")


def current_rules(study: Study) -> Rules | None:
    newest = versions(study, Terms.Kind.RULES).last()
    return Rules.model_validate(newest.content) if newest else None


def current_costs(study: Study) -> Costs:
    newest = versions(study, Terms.Kind.COSTS).last()
    return Costs.model_validate(newest.content if newest else {})
