import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.review_page import ReviewPage, sign_in
from tests.cast import QUALITY
from tests.decisions.support import ERRORS
from tests.jobs.running import run_due
from tests.services.pages import join, open_tab
from tests.shared import SHARED, needs_shared

TEXTS = {"Northbot": "The ferry leaves at nine.", "Southbot": "Ask the last caller, on 555 0100."}
CASES = 10


def test_from_shuffled_outputs_to_a_signed_decision(make_team, live_server, new_page):
    outputs = [{"case": f"c{n}", "tool": tool, "text": text} for n in range(CASES) for tool, text in TEXTS.items()]
    team = make_team(questions=[QUALITY, ERRORS], cases=CASES, outputs=outputs, reviewers=1, suggestions="never")
    page = new_page()
    sign_in(page, live_server.url, team.ada.user)

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    def accessible():
        assert [found["id"] for found in Axe().run(page).response["violations"]] == []

    page.goto(f"{live_server.url}/s/study/decision/")
    press("Record the rules", "link")
    page.get_by_label("Minimum score").fill("3")
    page.get_by_label("Privacy").select_option("minor")
    page.locator('[name="rate:errors:privacy"]').fill("35%")
    accessible()
    press("Record the rules")

    press("Review", "link")
    review, orders = ReviewPage(page), set()
    for case in range(CASES):
        review.ready()
        good, bad = "AB" if "ferry" in page.locator('[data-text="A"]').inner_text() else "BA"
        orders.add(good)
        given = [(good, "quality", "5"), (bad, "quality", "1"), *[(bad, "errors", "privacy")] * (case == 0)]
        for slot, question, label in given:
            ask = page.locator(f'.ask[data-question="{question}"][data-slot="{slot}"]')
            if not (choice := ask.locator(f'.choice[value="{label}"]')).is_visible():
                ask.locator(".ask-head").click()
            choice.click()
            if question == "errors":
                review.press("3")
        leaving = page.query_selector("main")
        review.submit.click()
        leaving.wait_for_element_state("hidden")
    assert orders == {"A", "B"}

    press("Decision", "link")
    press("Show the tags to check")
    press("Check the tags", "link")
    expect(page.get_by_text("555 0100")).to_be_visible()
    assert "Southbot" not in page.content()
    accessible()
    press("Confirm the error")

    press("Unblind and see the outcome", "link")
    press("Unblind me")
    expect(page.get_by_text("Computing the report")).to_be_visible()
    run_due()
    expect(page.get_by_role("heading", name="Southbot Fails")).to_be_visible()
    page.get_by_label("Adopt Northbot Passes").check()
    page.get_by_label("Scope of use").fill("Timetable questions")
    accessible()
    press("Sign")
    with page.expect_download() as download:
        press("Download the signed record", "link")
    record = download.value.path().read_text()
    assert all(words in record for words in ("Timetable questions", "Northbot wins", "Recorded before unblinding"))


@needs_shared
@pytest.mark.slow
def test_the_page_and_check_agree_on_the_story_summaries(site, new_page):
    page = join(new_page(), site.admin_link, "ada")
    site.run("import", SHARED / "data/story-summaries")
    page.goto(f"{site.url}/s/story-summaries/")
    open_tab(page, "Decision")
    page.get_by_role("link", name="Record the rules").click()
    page.get_by_label("Minimum score").fill("60%")
    page.get_by_role("button", name="Record the rules").click()
    page.get_by_role("link", name="Unblind and see the outcome").click()
    page.get_by_role("button", name="Unblind me").click()
    page.get_by_label("Adopt human Passes").check(timeout=60_000)
    page.get_by_label("Scope of use").fill("Answers about stories")
    page.get_by_role("button", name="Sign", exact=True).click()
    expect(page.get_by_role("heading", name="Adopt human")).to_be_visible()

    for tool, result, code in (("human", "Passes", 0), ("bart", "Fails", 3), ("bart-dpr", "Fails", 3)):
        done = site.run("check", "story-summaries", "--tool", tool, check=False)
        verdict = page.locator(".verdicts > div", has=page.get_by_role("heading", name=f"{tool} {result}", exact=True))
        expect(verdict).to_contain_text(done.stdout.strip().rpartition("“How good is it overall?”. ")[2])
        assert done.returncode == code
