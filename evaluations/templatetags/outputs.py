"""Outputs in templates. Whatever a tool wrote stays text: no HTML of its own, and no link to follow."""

from collections.abc import Callable, Sequence
from typing import Any

from django import template
from django.template import Context
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from evaluations.blinding.names import MARK
from evaluations.conversations.parts import Part, Transcript
from evaluations.viewer import steps
from evaluations.viewer.views import View, Views, draw_outputs, draw_prompt, summarise

register = template.Library()

# The brackets stay in the DOM, so that its text is the text that spans count.
_PILL = format_html('<span class="name-hidden"><span>[</span>{}<span>]</span></span>', MARK[1:-1])


@register.simple_tag
def picture_addresses(route: str, *arguments: object) -> Callable[[str], str]:
    """Make `pictures`, by which the tags below give a picture its address."""
    return lambda digest: reverse(route, args=[*arguments, digest])


@register.simple_tag(takes_context=True)
def draw_all(context: Context, outputs: Sequence[Any], label: str, render: str = "") -> dict[str, Any]:
    """Draw a page's outputs together. Each has `text`, `parts`, and in its attribute `label` a letter or number."""
    titles = [f"output {getattr(each, label)}" for each in outputs]
    views = _draw(context, [Transcript(each.text, each.parts) for each in outputs], titles, render)
    return {"outputs": list(zip(outputs, views.outputs, strict=True)), "opening": views.opening}


@register.simple_tag(takes_context=True)
def draw_one(context: Context, text: str, parts: Sequence[Part] = (), render: str = "") -> View:
    return _draw(context, [Transcript(text, tuple(parts))], [""], render).outputs[0]


@register.simple_tag(takes_context=True)
def draw_request(context: Context, text: str | None, parts: Sequence[Part]) -> SafeString:
    """Draw a prompt that is a conversation or has pictures."""
    return mark_safe(draw_prompt(Transcript(text or "", tuple(parts)), _pictures(context)))


@register.simple_tag(takes_context=True)
def draw_words(context: Context, text: str, render: str) -> SafeString:
    """Draw a text that has no steps, unless the study shows everything as it was written."""
    return with_marks(mark_safe(steps.draw_words(text, "text" if _setting(context) == "text" else render)))


@register.filter
def gist(text: str, parts: Sequence[Part]) -> str:
    """An output as a line of a list: a conversation's last answer, JSON's fields, or else its text."""
    return summarise(Transcript(text, tuple(parts)))


@register.filter
def drawn(view: View) -> SafeString:
    return with_marks(mark_safe(view.html))


@register.filter
def with_marks(text: str) -> SafeString:
    """Draws each masked name as a pill. It takes plain text, or HTML that has no masked name in an attribute."""
    return mark_safe((text if isinstance(text, SafeString) else escape(text)).replace(MARK, _PILL))


def _pictures(context: Context) -> Callable[[str], str]:
    """On a page that gives pictures no address, each is named as not shown."""
    return context.get("pictures") or (lambda digest: "")


def _setting(context: Context) -> str:
    return str(context["request"].place.render)


def _draw(context: Context, outputs: list[Transcript], titles: list[str], render: str = "") -> Views:
    """Only a page that has `later_steps`, the address of their drawings, leaves any steps for later."""
    later = bool(context.get("later_steps"))
    return draw_outputs(outputs, titles, render or _setting(context), _pictures(context), later)
