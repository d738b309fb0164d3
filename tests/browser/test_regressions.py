"""From the report's first page to the cases that got worse."""

import shutil

import pytest
from playwright.sync_api import expect

from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.reports.snapshots import take_snapshot
from tests.browser.looks import awkward, faults_of
from tests.browser.review_page import sign_in
from tests.browser.test_phone_tables import CUT_OFF
from tests.cast import Team
from tests.decisions.support import PASSES, comparison
from tests.decisions.test_baseline import later
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.slow


@pytest.fixture
def open_report(live_server, new_page):
    def open_for(study):
        admin = Team(study).ada
        exposures.unblind(admin.member)
        number, page = take_snapshot(study).number, new_page(viewport={"width": 1360, "height": 800})
        sign_in(page, live_server.url, admin.user)
        page.goto(f"{live_server.url}/s/{study.slug}/reports/{number}/")
        return page

    return open_for


@needs_shared
def test_real_ratings_lead_to_the_regressed_cases_side_by_side(open_report, tmp_path):
    folder = shutil.copytree(SHARED / "data/story-summaries", tmp_path / "stories", copy_function=shutil.copyfile)
    with (folder / "study.toml").open("a") as file:
        file.write(
            '[decision]\nbaseline = "human"\nmax_drop = 5\n[tools.bart-dpr]\njoined = 1\nheld_against = "human"\n'
        )
    page = open_report(import_folder(folder, accept_masking=True).study)
    expect(page.locator("h1")).to_contain_text("bart-dpr is worse than the baseline human")
    expect(page.locator("h1 > span")).to_contain_text("cases regressed")
    assert list(faults_of(page, "versions-real")) == []
    page.set_viewport_size({"width": 1360, "height": 850})
    link = page.locator(".lead-table").get_by_role("row", name="Regressed").get_by_role("link").first
    cases = link.inner_text()
    link.click()
    expect(page.locator("#found")).to_contain_text(f"{cases} of 100 cases", timeout=30_000)
    page.get_by_role("link", name=f"{cases} regressed").click()
    page.locator("[data-open]").first.click()
    expect(page.locator("#beside .said h3")).to_have_text(["bart-dpr", "human"])
    page.set_viewport_size({"width": 1280, "height": 800})
    version, baseline = (each.bounding_box() for each in page.locator("#beside [data-output]").all())
    assert version["y"] == baseline["y"]
    assert list(faults_of(page, "versions-grid")) == []


def test_many_versions_fit_a_phone_with_the_baseline_and_the_newest(open_report, make_study):
    names = ["v1", "v2", "v3", "v4", "v5", awkward("v6"), "v7", "v8"]
    ratings = {
        name: ["no"] * wrong + ["yes"] * (40 - wrong)
        for name, wrong in zip(names, (8, 6, 9, 4, 5, 3, 6, 22), strict=True)
    }
    rules = {"baseline": "v1", "max_drop": "10%", "threshold": 0.6}
    page = open_report(make_study(**comparison(ratings, PASSES, decision=rules, tools=later(*names[1:]))))
    expect(page.locator(".lead-chart li > bdi")).to_contain_text(["v1", "v6", "v7", "v8"])
    page.get_by_role("link", name="All 8 versions").click()
    expect(page.locator("#fold-scores .versions circle")).to_have_count(8)
    assert list(faults_of(page, "versions-many")) == []
    assert page.locator("#fold-scores .stacking td").evaluate_all(CUT_OFF) == []
