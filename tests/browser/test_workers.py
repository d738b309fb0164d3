import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.review_page import sign_in
from tests.team.support import with_exercises

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


def check_looks(page):
    assert Axe().run(page).response["violations"] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_worker_on_a_phone_goes_from_the_link_to_the_code(make_team, live_server, new_page, settings):
    settings.PUBLIC_URL = live_server.url
    team = make_team(**with_exercises(4, practice=1, check=1, check_every=2, pass_mark=100, guidance="Read it all."))
    admin = new_page()
    sign_in(admin, live_server.url, team.ada.user)
    admin.goto(f"{live_server.url}/s/study/people/workers")
    admin.get_by_label("Most people").fill("1")
    admin.get_by_label("Cases for each").fill("2")
    admin.get_by_label("What they agree to").fill("We store your ID and answers.")
    admin.get_by_label("Completion code").fill("DONE42")
    admin.get_by_role("button", name="Make the link").click()
    link = admin.get_by_role("textbox", name="Join link").input_value()

    phone, referrers = new_page(**PHONE), []
    phone.on("request", lambda request: referrers.append(request.headers.get("referer", "")))
    phone.goto(f"{link}?PROLIFIC_PID=5f8a9c0e1b2d3f4a5b6c7d8e&STUDY_ID=1&SESSION_ID=2")
    check_looks(phone)
    phone.get_by_role("button", name="I agree").tap()
    expect(phone.get_by_text("Read it all.")).to_be_visible()
    phone.get_by_role("link", name="Start reviewing").tap()
    for shown in ("Practice: feedback follows", "0 of 2 done", "1 of 2 done"):
        expect(phone.get_by_text(shown)).to_be_attached()
        phone.get_by_text("Not located", exact=True).first.tap()
        phone.get_by_role("button", name="Lock").tap()
        if shown.startswith("Practice"):
            phone.locator("a[data-key=Enter]").tap()
    expect(phone.get_by_label("Your code")).to_have_value("DONE42")
    check_looks(phone)
    assert [each for each in referrers if link.rpartition("/")[2] in each] == []

    admin.get_by_role("link", name="Outside workers").click()
    expect(admin.get_by_role("row", name="5f8a9c0e1b2d3f4a5b6c7d8e")).to_contain_text("Finished")
    check_looks(admin)
