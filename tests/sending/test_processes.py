"""Two server processes on one database, each sent the same thing at the same moment."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.cast import write_study
from tests.services.sites import Site

pytestmark = [pytest.mark.processes, pytest.mark.slow]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_simultaneous_sends_do_the_work_once(database, new_site, tmp_path):
    one = new_site("one", database)
    two = Site(one.folder, **one.env)
    two.server.log = tmp_path / "second.log"
    one.run("import", write_study(tmp_path))
    link = one.invite("ada", "study", "admin")
    with one.server, two.server, one.api("ada") as api, httpx.Client(trust_env=False, timeout=60) as browser:

        def fields(address):
            return dict(
                re.findall(r'name="(csrfmiddlewaretoken|form-id)" value="(\w+)"', browser.get(address).text)[:2]
            )

        def everywhere(post):
            with ThreadPoolExecutor(6) as pool:
                return list(pool.map(post, [one.url, two.url] * 3))

        link = f"{one.url}/join/{link.rpartition('/')[2]}"
        browser.post(link, data=fields(link))
        form = fields(f"{one.url}/new/") | {"title": "By form", "template": "evidence", "reviewers": 1}
        pages = everywhere(lambda url: browser.post(f"{url}/new/", data=form))
        assert {each.headers["Location"] for each in pages} == {"/s/by-form/setup/"}
        body, key = {"title": "By key"}, {"Idempotency-Key": "1"}
        replies = everywhere(lambda url: api.post(f"{url}/api/v1/studies", json=body, headers=key))
        assert {(each.status_code, each.json()["slug"]) for each in replies} == {(201, "by-key")}
        assert len(api.get("studies").json()["results"]) == 3

        path, titles = "/api/v1/studies/study/protocol", iter("abcdef")
        seen = {"If-Match": api.get(one.url + path).headers["ETag"]}
        saves = everywhere(lambda url: api.patch(url + path, json={"title": next(titles)}, headers=seen))
        assert sorted(each.status_code for each in saves) == [200] + [412] * 5
