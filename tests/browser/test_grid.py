import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from evaluations.models import Case, Ruling
from tests.browser.looks import faults_of
from tests.browser.review_page import sign_in
from tests.cast import TEXT, label, prediction

pytestmark = pytest.mark.slow


@pytest.fixture
def page(make_team, live_server, new_page):
    """An admin's overview of 60 agreed cases, of which every third is documented. A model misses them all."""
    cases = [{"case": f"c{n:02}", "text": f"{TEXT} ({n})", "region": ("North", "South")[n % 2]} for n in range(60)]
    said = [("documented", [[28, 53]]), ("not_located", []), ("not_located", [])]
    labels = [label(f"c{n:02}", who, said[n % 3][0], spans=said[n % 3][1]) for n in range(60) for who in "xy"]
    team = make_team(cases=cases, labels=labels, predictions=[prediction(row["case"], "not_located") for row in cases])
    page = new_page()
    sign_in(page, live_server.url, team.ada.user)
    page.goto(f"{live_server.url}/s/study/")
    return page


def faults(page, name):
    found = list(faults_of(page, f"grid-{name}"))
    page.set_viewport_size({"width": 1360, "height": 800})
    return found


def test_an_admin_gets_the_workbook_in_three_clicks_then_filters_reads_and_excludes(page, tmp_path):
    page.get_by_role("link", name="Results", exact=True).click()
    page.get_by_role("link", name="Download Excel").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Unblind").click()
    download.value.save_as(tmp_path / "results.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "results.xlsx").get_sheet_by_index(0).to_python()
    assert (len(rows), rows[1][3:6]) == (61, ["Documented", "Agreed", "An audit was done in May."])
    expect(page.locator("#tally-1")).to_contain_text("20 documented")

    page.locator("tr", has_text="c49").locator("td").click()
    expect(page.locator("#beside h2").first).to_have_text("c49")
    page.keyboard.press("j")
    expect(page.locator("#beside h2").first).to_have_text("c50")
    assert "page=2" in page.url

    page.get_by_role("button", name="+ Filter").click()
    page.get_by_label("a model disagrees").check()
    page.get_by_label("North").check()
    assert not faults(page, "filters")
    page.get_by_role("button", name="Show these cases").click()
    assert page.url.endswith("/cases/?model_disagrees=1&meta.region=North")
    expect(page.locator("#found")).to_have_text("10 of 60 cases")
    for case in ("c00", "c06"):
        page.keyboard.press("j")
        expect(page.locator("#beside h2").first).to_have_text(case)
        page.keyboard.press("x")
    page.reload()
    expect(page.locator("#beside .quote").first).to_have_text("An audit was done in May.")
    assert page.evaluate("[...CSS.highlights.get('documented')].map(String)")[0] == "An audit was done in May."
    assert not faults(page, "beside")

    page.get_by_label("Tick every case on this page").check()
    page.get_by_role("button", name="Change these").click()
    page.get_by_label("Reason to exclude them").fill("Another office's")
    page.get_by_role("button", name="Exclude").click()
    expect(page.get_by_text("Excluded 10 cases.")).to_be_visible()
    assert Case.objects.exclude(exclusion="").count() == 10


def test_all_of_a_view_can_be_ticked_across_its_pages(page, live_server):
    page.goto(f"{live_server.url}/s/study/cases/?status=agreed")
    page.get_by_label("Tick every case on this page").check()
    page.get_by_role("button", name="Tick all 60 cases").click()
    page.get_by_role("button", name="Change these").click()
    page.get_by_label("Reason to exclude them").fill("A wrong batch")
    page.get_by_role("button", name="Exclude").click()
    expect(page.get_by_text("Excluded 60 cases.")).to_be_visible()


def test_enter_excludes_after_a_reason_and_does_nothing_on_a_tick(page, live_server):
    page.goto(f"{live_server.url}/s/study/cases/")
    tick = page.locator('[name="cases"]').first
    tick.check()
    tick.press("Enter")
    page.get_by_role("button", name="Change these").click()
    page.get_by_label("Reason to exclude them").fill("A copy")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Excluded 1 case.")).to_be_visible()
    assert not Ruling.objects.exists()
