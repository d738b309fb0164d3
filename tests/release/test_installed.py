"""The main job by the command alone, so that `make wheel` can run it on an installed wheel."""

import json
import re

import httpx
import pytest

from evaluations import __version__
from tests.cast import D, N, write_study
from tests.formats.pdfs import saved, scan
from tests.services.processes import wait_for

pytestmark = pytest.mark.slow


def test_import_serve_review_report_freeze_and_export(site, tmp_path):
    assert site.run("--version").stdout == f"blindreview {__version__}\n"
    site.run("import", write_study(tmp_path, cases=2))
    for name, role in (("ann", "annotator"), ("bo", "admin")):
        site.invite(name, "study", role)
        with site.api(name) as api:
            while (reply := api.post("studies/study/next")).status_code == 200:
                answer = D if reply.json()["case"]["text"].endswith("(0)") else N
                api.post(f"assignments/{reply.json()['id']}/lock", json={"answers": [answer]}).raise_for_status()
    assert site.run_client(site.run("token", "bo").stdout, "wait", "study").stdout == "The review is finished.\n"
    assert json.loads(site.run("report", "study", "--format", "json").stdout)["status"]["agreed"] == 2
    assert "<style>" in site.run("report", "study", "--format", "html").stdout
    assert "2 agreed" in site.run("freeze", "study", "set").stdout
    site.run("export", "study", "export")
    assert len((site.folder / "export/labels.jsonl").read_text().splitlines()) == 4
    with site.api("bo") as api:
        api.post("studies/study/references").raise_for_status()
        wait_for(lambda: "v2" in api.get("studies/study/references").text, pause=0.5)


def test_the_client_brings_a_scan_which_is_read_and_cited_on_its_page(site, tmp_path):
    site.run("import", write_study(tmp_path, cases=0, reviewers=1))
    site.invite("bo", "study", "admin")
    token = site.run("token", "bo").stdout
    (tmp_path / "scan.pdf").write_bytes(saved("PDF", scan("Paid in full")))
    uploaded = site.run_client(token, "upload", "study", tmp_path / "scan.pdf")
    assert uploaded.returncode == 0, uploaded.stderr
    with site.api("bo") as api:
        sheet = api.post("studies/study/next").json()
        assert (sheet["case"]["text"], sheet["case"]["machine_read_pages"]) == ("Paid in full", [1])
        assert api.get(f"assignments/{sheet['id']}/pages/1").content.startswith(b"\x89PNG")
        words = api.get(f"assignments/{sheet['id']}/pages/1/words").json()["words"]
        api.post(f"assignments/{sheet['id']}/lock", json={"answers": [{**D, "spans": [words[0]["span"]]}]})
    site.run("freeze", "study", "set")
    assert json.loads((site.folder / "set/reference.jsonl").read_text())["quotes"] == [{"text": "Paid", "page": 1}]


def test_the_pages_have_their_files_and_the_examples_are_there(site):
    with httpx.Client(base_url=site.url, follow_redirects=True, timeout=60, trust_env=False) as browser:
        browser.get(site.admin_link)
        home = browser.post(site.admin_link, data={"name": "ada", "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        files = re.findall(r'"(/static/[^"]+)"', home.text)
        assert {browser.get(path).status_code for path in files} == {200}
        examples = re.findall(r'<button[^>]* name="name" value="([^"]+)"', home.text)
        assert len(examples) > 3
        for name in examples:
            form = {"name": name, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            assert browser.post("/examples/start", data=form).raise_for_status().url.path.startswith("/s/")
