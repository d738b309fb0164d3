"""Several hosts behind one address."""

import httpx
import pytest

from tests.cast import write_study
from tests.services.sites import Site
from tests.services.stores import Bucket

pytestmark = pytest.mark.processes

HTTPS = {"BLINDREVIEW_URL": "https://review.test", "BLINDREVIEW_SECRET_KEY": "0123456789abcdef" * 4}
PROXIED = {"Host": "review.test", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}


def test_the_deployment_checks_pass_behind_https(new_site):
    done = new_site("site", **HTTPS).run("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert "no issues" in done.stdout


@pytest.mark.slow
def test_two_hosts_share_sessions_uploads_and_limits_and_keep_nothing(tmp_path, migrated_postgresql):
    folder = write_study(tmp_path, cases=[{"case": "a", "file": "broken.pdf"}, {"case": "b", "text": "B"}])
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 cut short")
    with Bucket(tmp_path) as bucket:
        shared = {**HTTPS, **bucket.settings, "DATABASE_URL": migrated_postgresql()}
        one, two = Site(tmp_path / "one", **shared), Site(tmp_path / "two", **shared)
        one.run("import", folder)
        two.run("export", "study", tmp_path / "export")
        assert [path.read_bytes() for path in (tmp_path / "export").rglob("*.pdf")] == [b"%PDF-1.7 cut short"]
        link = one.invite("ann", "study").removeprefix("https://review.test")
        with one.server, two.server, httpx.Client(headers=PROXIED, timeout=60, trust_env=False) as client:
            csrf = client.get(one.url + link).cookies["csrftoken"]
            form = {"Cookie": f"csrftoken={csrf}", "X-CSRFToken": csrf, "Origin": "https://review.test"}
            session = client.post(one.url + link, headers=form).cookies["sessionid"]
            assert client.get(f"{two.url}/s/study/work/", headers={"Cookie": f"sessionid={session}"}).is_success

            guesses = [client.get(f"{site.url}/join/wrong").status_code for site in [one, two] * 11]
            assert guesses == [404] * 20 + [429] * 2
            assert client.get(f"{one.url}/join/wrong", headers={"X-Forwarded-For": "192.0.2.2"}).status_code == 404
            passwords = [
                client.post(
                    f"{site.url}/accounts/login/",
                    data={"login": "ann", "password": "wrong"},
                    headers={**form, "Host": f"review.test:{site.port}", "X-Forwarded-For": f"192.0.2.{10 + number}"},
                )
                for number, site in enumerate([one, two] * 3)
            ]
            assert ["Too many tries" in reply.text for reply in passwords] == [False] * 5 + [True]
            assert (
                httpx.get(f"{one.url}/accounts/", trust_env=False).headers["Location"].startswith("https://review.test")
            )
    assert [path for site in (one, two) for path in site.data.iterdir()] == []
