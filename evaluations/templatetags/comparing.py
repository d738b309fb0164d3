"""Whether a study has outputs, for the tab that only such a study has."""

from django import template

from evaluations.models import Output

register = template.Library()


@register.filter
def has_outputs(slug: str) -> bool:
    return Output.objects.filter(study__slug=slug).exists()
