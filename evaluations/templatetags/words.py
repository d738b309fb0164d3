"""Users' words in templates."""

import re

from django import template
from django.utils.html import escape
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


@register.filter
def exact(text: str) -> SafeString:
    """Text that reaches the DOM character for character. A parser would turn a raw CR or CRLF into LF."""
    # Browsers draw no line break for a CR alone. The <br> adds no character.
    return mark_safe(re.sub("\r(?!\n)", "\r<br>", escape(text)).replace("\r", "&#13;"))
