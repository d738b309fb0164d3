"""Texts that can be cited."""

import re

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


@register.filter
def exact(text: str) -> SafeString:
    """Text that reaches the DOM character for character. A parser would turn a raw CR or CRLF into LF."""
    # Browsers draw no line break for a CR alone. The <br> adds no character.
    return mark_safe(re.sub("\r(?!\n)", "\r<br>", escape(text)).replace("\r", "&#13;"))
