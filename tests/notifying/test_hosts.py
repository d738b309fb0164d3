"""The check of a webhook's address. Nothing here makes a connection."""

import pytest

from evaluations.errors import Invalid
from evaluations.notifying.hosts import check_address
from reviewapp import settings as defaults


@pytest.fixture(autouse=True)
def hosts(settings):
    settings.WEBHOOK_HOSTS = ["CI.example.org", "127.0.0.1:9000", "[::1]", "tls.example.org:443", "bücher.example"]


@pytest.mark.parametrize(
    "address",
    [
        "https://ci.example.org/hook?key=1",
        "HTTP://Ci.Example.Org:8080",
        "http://127.0.0.1:9000/",
        "http://[::1]:81/",
        "https://tls.example.org/",
        "https://xn--bcher-kva.example/",
    ],
)
def test_a_listed_host_is_allowed(address):
    assert check_address(address).scheme in ("http", "https")


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/",
        "https://sub.ci.example.org/",
        "https://ci.example.org.other.example/",
        "https://xci.example.org/",
        "https://ci.example.org@other.example/",
        "https://ci.example.org\\@other.example/",
        "https://me:word@ci.example.org/",
        "https://other.example/ci.example.org",
        "https://other.example#@ci.example.org",
        "http://127.0.0.1:9001/",
        "http://127.0.0.1/",
        "http://localhost:9000/",
        "http://2130706433:9000/",
        "http://tls.example.org/",
        "https://ci.example.org:99999/",
        "https://ci.example.org/\r\nHost: other.example",
        "ftp://ci.example.org/",
        "//ci.example.org/",
        "ci.example.org",
        "http://xn--/",
        "",
    ],
)
def test_anything_else_is_refused(address):
    with pytest.raises(Invalid, match="url: "):
        check_address(address)


def test_by_default_no_host_is_allowed(settings):
    settings.WEBHOOK_HOSTS = defaults.WEBHOOK_HOSTS
    with pytest.raises(Invalid, match="BLINDREVIEW_WEBHOOK_HOSTS"):
        check_address("http://127.0.0.1/")
