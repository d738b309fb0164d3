"""The preview of masking."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from evaluations.blinding.misses import AROUND
from evaluations.blinding.names import MARK
from evaluations.blinding.preview import Match, Miss
from evaluations.templatetags.outputs import with_marks

register = template.Library()


@register.filter
def in_its_sentence(match: Match | Miss) -> SafeString:
    """Draw a match with the words around it.

    The name shows only where the match carries it. An ellipsis says where the output was cut.
    """
    words = match.name if isinstance(match, Miss) else match.words
    name = format_html('<bdi class="pill" data-tone="warn">{}</bdi>', words) if words else with_marks(MARK)
    before = f"…{match.before}" if len(match.before) == AROUND else match.before
    after = f"{match.after}…" if len(match.after) == AROUND else match.after
    return format_html("{}{}{}", with_marks(before), name, with_marks(after))
