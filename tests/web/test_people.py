import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.cast import write_study
from tests.services.pages import join

NAME = "Zoë <b>Åberg</b>"


def test_a_lead_sees_people_and_no_controls(make_team):
    team = make_team()
    page = team.lee.pages.get("/s/study/people").content.decode()
    assert ("lee" in page, "/people/invite" in page, "/people/change" in page) == (True, False, False)
    assert team.ann.pages.get("/s/study/people").status_code == 403


def test_a_refused_change_is_explained(make_team):
    reply = make_team().ada.pages.post("/s/study/people/change", {"name": "ada", "role": "lead"}, follow=True)
    assert "only admin" in reply.content.decode()


@pytest.mark.slow
def test_from_the_first_start_to_a_deactivated_colleague(site, new_page, tmp_path):
    site.run("import", write_study(tmp_path))
    admin = join(new_page(), site.admin_link, name="Ada")
    admin.goto(f"{site.url}/s/study/people")
    admin.get_by_label("Name", exact=True).fill(NAME)
    admin.get_by_role("button", name="Invite").click()
    admin.get_by_role("button", name="Copy").click()
    expect(admin.get_by_role("button", name="Copied")).to_be_visible()
    assert Axe().run(admin).response["violations"] == []

    link = admin.get_by_label("Sign-in link").input_value()
    colleague = join(new_page(), link, password="four pale herons")
    admin.get_by_label(f"Role of {NAME}").select_option("lead")
    admin.get_by_role("button", name="Save").click()
    expect(admin.get_by_text(f"{NAME} now has the role lead")).to_be_visible()
    assert colleague.goto(f"{site.url}/s/study/people").status == 200

    admin.get_by_role("button", name="Deactivate").click()
    expect(admin.get_by_role("button", name="Reactivate")).to_be_visible()
    colleague.reload()
    assert "/accounts/login/" in colleague.url
