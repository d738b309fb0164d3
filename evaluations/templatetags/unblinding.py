"""For unblind.html, which stands in for any page that needs unblinding and so has no view of its own to ask."""

from django import template
from django.template import RequestContext

from evaluations.access.scope import membership
from evaluations.blinding.unblinding_cost import UnblindingCost, cost_of_unblinding
from evaluations.models import Role

register = template.Library()


@register.simple_tag(takes_context=True)
def unblinding_cost(context: RequestContext) -> UnblindingCost:
    request = context["request"]
    return cost_of_unblinding(membership(request.user, request.place.slug, Role.ADMIN))
