"""Draws the text of a document that has pages."""

import re
from itertools import pairwise

from django import template
from django.utils.safestring import SafeString, mark_safe

from evaluations.templatetags.words import exact

register = template.Library()

# A line break after a long line with no cells, before anything but a list's next entry.
_AFTER_LONG_LINE = r"(?<=[^\n\t]{40})\n(?!\(?(?:\w|[ivx]+|[\d.]+)[.)]\s)"
_BEFORE_A_WORD = re.compile(rf"{_AFTER_LONG_LINE}(?=(\S))")
# The share of line breaks that lie within a sentence, above which a text has kept those of its pages.
_RAGGED = 0.2


@register.filter
def reflowed(text: str) -> SafeString:
    """Draw a text so that line breaks which only fitted it to its page show as spaces. No character changes."""
    breaks = list(_BEFORE_A_WORD.finditer(text))
    if sum(each[1].islower() for each in breaks) <= _RAGGED * text.count("\n"):
        return exact(text)
    ends = (each.start() for each in breaks if each[1].islower() or _runs_on(text[each.start() - 1], each[1]))
    edges = [-1, *ends, len(text)]
    lines = (exact(text[start + 1 : end]) for start, end in pairwise(edges))
    return mark_safe('<span class="wrap">\n</span>'.join(lines))


def _runs_on(last: str, first: str) -> bool:
    return last == "," or (last.islower() and not first.isdigit())
