"""The site, with one command."""

import logging
import signal
import socket
from typing import Annotated

import typer
import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from evaluations.access import site_address
from evaluations.errors import Invalid
from evaluations.formats import limits
from reviewapp import job_process
from reviewapp.cli.output import say
from reviewapp.cli.setup import setup
from reviewapp.threads import start_threads

EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(
    host: Annotated[str, typer.Option(metavar="H", help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Run the site and, without Redis, its jobs."""
    listener = _listen(host, port)
    _take_address(host, listener.getsockname()[1])
    server = waitress.create_server(
        get_wsgi_application(),
        sockets=[listener],
        _dispatcher=start_threads(8),
        connection_limit=1000,
        asyncore_use_poll=True,
        max_request_body_size=limits.REQUEST_BYTES,
        # The settings decide whether to believe a proxy's headers.
        clear_untrusted_proxy_headers=False,
    )
    # It warns whenever a request waits for a thread, which every page load brings about.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    reverse("healthz")  # Loads every page's code now, so that the first visitor does not wait for it.
    say(f"Blindreview is at {site_address.site_url()} and keeps its files in {settings.DATA}. Ctrl+C stops it.")
    setup()
    if not settings.REDIS_URL:
        job_process.start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise Invalid(f"Cannot listen on {host}, port {port}: {error}\nChoose another --host or --port.") from None


def _take_address(host: str, port: int) -> None:
    name = socket.gethostname() if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    site_address.remember_site_url(f"http://{name}:{port}")
    if host in EVERY_INTERFACE and not settings.PUBLIC_URL:
        # We cannot know the names that reach this machine. No link is ever built from a request's Host header.
        settings.ALLOWED_HOSTS = ["*"]
        say(f"Links will name this machine as {name}. If colleagues know it otherwise, set BLINDREVIEW_URL.")
    else:
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, name]
