"""Outputs in templates. Whatever a tool wrote stays text: no HTML of its own, no image and no link to follow."""

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from evaluations.blinding.names import MARK
from evaluations.schemes import shapes
from evaluations.templatetags.markup import renderer

register = template.Library()

# Links and images are left as they were typed, so that a reviewer can judge where they lead.
_markdown = renderer(breaks=True).enable("strikethrough").disable(["link", "autolink", "reference"])
# The brackets stay in the DOM, so that its text is the text that spans count.
_PILL = format_html('<span class="name-hidden"><span>[</span>{}<span>]</span></span>', MARK[1:-1])


@register.filter
def conversation(text: str) -> list[shapes.Turn]:
    """An output as a conversation. One that is not looks like those that are."""
    return shapes.conversation(text) or [shapes.Turn("assistant", text)]


@register.filter
def all_fields(text: str) -> list[tuple[str, str]]:
    """An output's fields by name, since the order of keys is a habit that tells tools apart."""
    return sorted(
        (shapes.all_fields(text) or {}).items(),
        key=lambda field: [part.zfill(9) if part.isdigit() else part for part in field[0].split(".")],
    )


@register.filter
def output_markdown(text: str) -> SafeString:
    return with_marks(mark_safe(_markdown.render(text)))


@register.filter
def with_marks(text: str) -> SafeString:
    """Draws each masked name as a pill. It takes plain text, or HTML that has no user's text in an attribute."""
    return mark_safe((text if isinstance(text, SafeString) else escape(text)).replace(MARK, _PILL))
