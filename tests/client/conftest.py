import pytest
import tomli_w

from blindreview_client import Client
from tests.client.weeks import STUDY


@pytest.fixture
def token(idle_site, tmp_path):
    """The token of the admin of an empty study, on a running site that may send webhooks to loopback."""
    (folder := tmp_path / "study").mkdir()
    (folder / "study.toml").write_text(tomli_w.dumps(STUDY))
    idle_site.env["BLINDREVIEW_WEBHOOK_HOSTS"] = "127.0.0.1"
    idle_site.run("import", folder)
    idle_site.invite("ada", STUDY["slug"], "admin")
    with idle_site.server:
        yield idle_site.run("token", "ada").stdout.strip()
    print(idle_site.output)


@pytest.fixture
def client(idle_site, token):
    with Client(idle_site.url, token) as client:
        yield client
