"""Lets a page say that a change is still being applied."""

from django import template

from evaluations.models import Study
from evaluations.studies.backlog import is_half_applied
from evaluations.web.guards import Place

register = template.Library()


@register.filter
def is_catching_up(place: Place) -> bool:
    study = Study.objects.filter(slug=place.slug).only("pk").first()
    return bool(study and is_half_applied(study))
