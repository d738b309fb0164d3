"""Users' words in templates."""

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()

# No raw HTML, and no images: one would tell its host who is reading.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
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
