"""The tabs of a study."""

from django import template
from django.template import RequestContext
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def tab(context: RequestContext, route: str, words: str) -> str:
    """A page belongs to the tab whose route name starts its own: `queue-item` is under `queue`."""
    request = context["request"]
    current = (request.resolver_match.url_name or "").split("-")[0] == route
    link = '<a href="{}" aria-current="page">{}</a>' if current else '<a href="{}">{}</a>'
    return format_html(link, reverse(route, args=[request.place.slug]), words)
