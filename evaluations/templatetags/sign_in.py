"""The ways in that this site's operator has set up, for pages that allauth renders too."""

from django import template
from django.conf import settings

from evaluations.access import mail

register = template.Library()


@register.simple_tag
def sso_name() -> str:
    return settings.OIDC_NAME if settings.OIDC_URL else ""


@register.simple_tag
def sends_mail() -> bool:
    return mail.is_set_up()
