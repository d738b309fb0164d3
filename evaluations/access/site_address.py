"""Where people find the site. A request's Host header is never trusted for this."""

from urllib.parse import urlsplit

from django.conf import settings


def site_url() -> str:
    """BLINDREVIEW_URL, or else where `serve` last listened."""
    last = settings.DATA / "address"
    return settings.PUBLIC_URL or (last.read_text() if last.exists() else "http://127.0.0.1:8000")


def is_local() -> bool:
    """Whether the site's links lead nowhere on another computer."""
    return urlsplit(site_url()).hostname in ("localhost", "127.0.0.1", "::1")


def remember_site_url(url: str) -> None:
    if not settings.PUBLIC_URL:
        (settings.DATA / "address").write_text(url)
