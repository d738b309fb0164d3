"""Release after release through the pages alone, on a real server, by one simulated person."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.review_page import ReviewPage
from tests.browser.test_setup import SLOW, press
from tests.client.weeks import CHANGED, PLANTED, reply, verdict, write_version
from tests.services.pages import join, open_tab

pytestmark = pytest.mark.slow
CASES = 24


def upload(page, folder, version):
    open_tab(page, "Set-up")
    page.get_by_label("Name this version").fill(version)
    page.locator("[type=file]").set_input_files(write_version(folder, version, CASES))
    expect(page.locator("#outlook")).to_contain_text(f"{CASES} outputs", **SLOW)
    expect(page.locator("main")).not_to_contain_text("About request")
    press(page, "Import")
    expect(page.get_by_role("heading", name="Imported")).to_be_visible(**SLOW)


def review_all(page):
    """Gives the outputs that each case's screen showed."""
    shown, review = {}, ReviewPage(page)
    while True:
        expect(review.card.or_(page.get_by_role("heading", name=re.compile("finished|ended")))).to_be_visible(**SLOW)
        if not review.card.count():
            return shown
        texts = review.ready().page.locator("[data-text]:not([data-text=''])").all_text_contents()
        shown[int(re.search(r"\d+", texts[0])[0])] = set(texts)
        verdicts = list(map(verdict, texts))
        review.press(*("1" if each == "yes" else "2" for each in verdicts))
        review.press(str(verdicts.index("yes") + 1) if len(set(verdicts)) > 1 else "3")
        review.finish()


def side_by_side(version, cases):
    return {case: {reply("v1", case), reply(version, case)} for case in cases if case < CASES}


def read_report(page, heading):
    press(page, "Read the report")
    press(page, "Unblind me")
    expect(page.locator("h1")).to_contain_text(heading, **SLOW)


def test_a_solo_lead_follows_three_weeks(site, new_page, tmp_path):
    page = join(new_page(allow="status of 403 .*/report/"), site.admin_link, "Ada")
    press(page, "New study")
    page.get_by_label("Title").fill("Support bot")
    page.get_by_label("Tool comparison").check()
    press(page, "Create the study")
    for version in ("v1", "v2"):
        upload(page, tmp_path, version)
    press(page, "Go on with the set-up")
    open_tab(page, "Decision")
    page.locator("a[href$='/decision/rules/']").first.click()
    page.get_by_label("Largest drop from the baseline").fill("10%")
    press(page, "Record the rules")
    open_tab(page, "Set-up")
    press(page, "Launch")
    open_tab(page, "Review")
    assert review_all(page) == side_by_side("v2", range(CASES))
    read_report(page, "88% against 83%; 1 of 24 cases regressed and 2 improved")

    upload(page, tmp_path, "v3")
    press(page, "Start reviewing")
    assert review_all(page) == side_by_side("v3", CHANGED)
    read_report(page, "83% against 83%; 2 of 24 cases regressed and 2 improved")
    page.locator(".lead-table").get_by_role("row", name="Regressed").get_by_role("link").first.click()
    planted = sorted(case for case in PLANTED if case < CASES)
    expect(page.locator("#found")).to_contain_text(f"{len(planted)} of {CASES} cases", **SLOW)
    expect(page.locator("tr[data-case] .case-name b")).to_have_text([f"c{case}" for case in planted])
    page.locator("[data-open]").first.click()
    expect(page.locator("#beside .said h3")).to_have_text(["v3", "v1"], **SLOW)
    for version in ("v1", "v3"):
        expect(page.locator("#beside")).to_contain_text(reply(version, planted[0]))

    upload(page, tmp_path, "v4")
    press(page, "Start reviewing")
    # It ends as soon as the failure is shown.
    shown = review_all(page)
    assert shown == side_by_side("v4", shown)
    read_report(page, "v4 is worse than the baseline v1")
    expect(page.locator("h1")).to_contain_text("it fails the decision rules")
