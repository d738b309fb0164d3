"""Users' words in templates."""

from django import template
from django.utils.safestring import SafeString, mark_safe

from evaluations.templatetags.markup import renderer

register = template.Library()

_markdown = renderer()
_SPOKEN = {"abstain": "Can't judge", "unreadable": "Unreadable"}


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(_markdown.render(text))


@register.filter
def spoken(label: object) -> str:
    """A label or status as people read it: `not_located` becomes "Not located"."""
    if isinstance(label, list | tuple):
        return ", ".join(map(spoken, label)) or "None"
    words = _SPOKEN.get(str(label), str(label).replace("_", " "))
    return words[:1].upper() + words[1:]
