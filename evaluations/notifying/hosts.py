"""Where a webhook may go."""

import httpx
from django.conf import settings

from evaluations.errors import Invalid, Problem

NO_HOSTS = "this site sends no webhooks; its operator lists the hosts that may get them in BLINDREVIEW_WEBHOOK_HOSTS"
PORTS = {"http": 80, "https": 443}


def check_address(address: str) -> httpx.URL:
    """Refuse an address whose host the operator has not listed. Send to the value that this gives, and to no other."""
    url = _read(address)
    if not settings.WEBHOOK_HOSTS:
        cause = NO_HOSTS
    elif url is None or url.scheme not in PORTS or not url.host:
        cause = "it must look like https://ci.example.org/hook"
    elif url.userinfo:
        cause = "it cannot hold a user name or password"
    elif not any(_allows(entry, url) for entry in settings.WEBHOOK_HOSTS):
        cause = f"this site sends webhooks only to {', '.join(settings.WEBHOOK_HOSTS)}; its operator can add others"
    else:
        return url
    raise Invalid(Problem(cause, field="url"))


def _allows(entry: str, url: httpx.URL) -> bool:
    """An entry is a whole host, with a port if it allows only that one."""
    listed = _read(f"//{entry}")
    return bool(listed and listed.raw_host == url.raw_host and listed.port in (None, url.port or PORTS[url.scheme]))


def _read(address: str) -> httpx.URL | None:
    try:
        url = httpx.URL(address)
        return url if url.host and 0 < (url.port or 80) < 65536 else None
    except (httpx.InvalidURL, ValueError):
        return None
