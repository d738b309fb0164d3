"""What every form carries. These tags are built in, so no template loads them."""

from secrets import token_hex
from typing import Any

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html_join
from django.utils.safestring import SafeString, mark_safe

from evaluations.sending.sends import FORM_ID
from evaluations.sending.stamps import FIELD, make_stamp

register = template.Library()

# Enter in a field presses a form's first button, and does nothing if that one is disabled.
ENTER_GUARD = mark_safe('<input type="submit" disabled hidden>')


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context, enter_sends: bool = False) -> SafeString:
    """Writes Django's field, the form's own id, and the stamps of what the page shows.

    Enter sends the form only with `enter_sends=True`, which is for forms whose work can be undone.
    """
    stamps = getattr(context.get("request"), "stamps", {})
    fields = {FORM_ID: token_hex(32)} | {FIELD + name: stamp for name, stamp in stamps.items()}
    return mark_safe(CsrfTokenNode().render(context) + _hidden(fields) + ("" if enter_sends else ENTER_GUARD))


@register.simple_tag
def seen(edit: str, **values: Any) -> SafeString:
    """Stamps the form of one row in a table with the values that the row shows."""
    return _hidden({FIELD + edit: make_stamp(values)})


def _hidden(fields: dict[str, str]) -> SafeString:
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items())
