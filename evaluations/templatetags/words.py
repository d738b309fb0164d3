"""Users' words in templates."""

import re

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from evaluations.schemes.label_words import STATUS_WORDS, spoken
from evaluations.studies.questions import question_wordings
from evaluations.templatetags.markup import renderer

register = template.Library()

_markdown = renderer()


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(_markdown.render(text))


register.filter(spoken)


@register.filter
def status_words(status: str) -> str:
    """An item's status in everyday words."""
    return STATUS_WORDS.get(status, "")


@register.simple_tag
def term(words: str, technical: str) -> SafeString:
    """Everyday words, with the term of the trade in a tooltip."""
    return format_html('<span class="term" title="{}">{}</span>', technical, words)


@register.simple_tag(takes_context=True)
def wording(context: template.Context, key: str) -> str:
    """A question's wording, by its key. A page reads the study's questions once."""
    if not (place := getattr(context.get("request"), "place", None)):
        return spoken(key)
    if "wordings" not in context.render_context:
        context.render_context["wordings"] = question_wordings(place.slug)
    return Truncator(context.render_context["wordings"].get(key, spoken(key))).chars(90)


@register.filter
def exact(text: str) -> SafeString:
    """Text that reaches the DOM character for character. A parser would turn a raw CR or CRLF into LF."""
    # Browsers draw no line break for a CR alone. The <br> adds no character.
    return mark_safe(re.sub("\r(?!\n)", "\r<br>", escape(text)).replace("\r", "&#13;"))
