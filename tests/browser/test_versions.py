"""A simulated solo lead names a new version's sheet, and is dealt it beside the baseline after unblinding."""

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.review_page import sign_in
from tests.jobs.running import run_due
from tests.versions.support import review, start

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]
SHEET = "case,text\nc0,3 stars for the first case\nc1,3 stars for the second case\n"


def test_a_version_is_named_given_a_baseline_and_reviewed(live_server, new_page, open_review, tmp_path):
    team = start(tmp_path, "v1", "v2")
    review(team.ada)
    team.ada.api("POST", "{study}/unblinding", {"reason": "Week one."})
    team.ada.api("POST", "{study}/state", {"state": "closed"})
    page = new_page()
    sign_in(page, live_server.url, team.ada.user)
    page.goto(f"{live_server.url}/s/study/setup/")
    page.get_by_label("Name this version").fill("v3")
    page.locator("[type=file]").set_input_files({"name": "week2.csv", "mimeType": "text/csv", "buffer": SHEET.encode()})
    page.wait_for_url("**/uploads/*")
    run_due()
    expect(page.get_by_label("Name this version")).to_have_value("v3")
    assert list(faults_of(page, "version-preview")) == []
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="Reading your files")).to_be_visible()
    run_due()
    expect(page.get_by_text('"v3" joins as a new version, and is compared with "v1".')).to_be_visible()

    page.goto(f"{live_server.url}/s/study/decision/rules/")
    page.get_by_label("Primary question").select_option("quality")
    page.locator("[name=baseline]").select_option("v2")
    page.get_by_role("button", name="Record the rules").click()
    expect(page.get_by_text("The rules are recorded.")).to_be_visible()

    screen = open_review(team.ada).ready().page
    for words, count in (("1 stars", 0), ("2 stars", 1), ("3 stars", 1)):
        expect(screen.get_by_text(words)).to_have_count(count)
