"""What is entered in a form outlasts a refusal, a poll and a cut network, and reaches nobody else."""

import pytest
from playwright.sync_api import expect

from evaluations.blinding import exposures
from evaluations.importers.examples import start_example
from evaluations.models import SignOff, User
from tests.browser.review_page import sign_in
from tests.cast import Person
from tests.decisions.support import comparison
from tests.jobs.running import run_due

KEPT = """() => Object.entries({ ...sessionStorage, ...localStorage }).filter(([key]) => !/^htmx/.test(key)).join()"""
BACK = "What you had entered is back"


@pytest.fixture
def open_page(live_server, new_page):
    def open_for(person, path, **options):
        page = new_page(**options)
        sign_in(page, live_server.url, person.user)
        page.goto(live_server.url + path)
        return page

    return open_for


@pytest.mark.slow
def test_a_refused_signature_keeps_its_reason_and_its_form_through_the_new_report(make_team, open_page):
    team = make_team(**comparison({"north": [5] * 10, "south": [1] * 10}, decision={"threshold": 3}))
    exposures.unblind(team.ada.member)
    page = open_page(team.ada, "/s/study/decision/", allow="409|ERR_INTERNET_DISCONNECTED")
    run_due()
    page.get_by_label("Adopt none of them").check()
    page.get_by_label("Scope of use").fill("Timetables")
    sign = page.get_by_role("button", name="Sign", exact=True)
    page.context.set_offline(True)
    sign.click()
    expect(page.get_by_role("alert")).to_contain_text("Not sent")
    page.context.set_offline(False)

    team.ada.api("PUT", "{study}/decision/rules", {"threshold": 4})
    sign.click()
    expect(page.get_by_role("alert")).to_contain_text("The study has changed")
    run_due()
    expect(sign).to_be_enabled(timeout=15_000)
    expect(page.get_by_role("alert")).to_contain_text("The study has changed")
    sign.click()
    expect(page.get_by_text("The decision is signed.")).to_be_visible()
    assert (SignOff.objects.get().scope, page.evaluate(KEPT)) == ("Timetables", "")


@pytest.mark.slow
def test_picked_cases_outlast_a_typo_and_settings_stay_open_through_polls(open_page):
    study = start_example(User.objects.create(username="ada"), "scorers")
    page = open_page(Person(study, "ada", role=None), f"/s/{study.slug}/scorers/", allow="ERR_FAILED|htmx:")
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_text("Queued")).to_have_count(2)
    page.get_by_text("Settings").first.click()
    page.route("**/scorers/", lambda route: route.abort(), times=1)
    run_due()
    expect(page.get_by_text("Done", exact=True)).to_have_count(3, timeout=15_000)
    expect(page.locator("dl.settings").first).to_be_visible()

    page.reload()
    page.get_by_label("Outputs to review").fill("40")
    page.get_by_role("button", name="Draw the sample").click()
    page.get_by_text("Pick cases to review as well").click()
    page.get_by_label("Their names").fill("capital-australia\nmistyped")
    page.get_by_role("button", name="Add to the review").click()
    expect(page.locator(".messages .error")).to_contain_text("mistyped")
    expect(page.get_by_label("Their names")).to_have_value("capital-australia\nmistyped")
    page.get_by_label("Their names").fill("capital-australia")
    page.get_by_role("button", name="Add to the review").click()
    expect(page.locator(".messages .success")).to_be_visible()
    expect(page.get_by_label("Their names")).to_be_empty()


def test_input_is_announced_can_be_discarded_and_reaches_nobody_else(make_team, open_page, live_server):
    team = make_team()
    page = open_page(team.ada, "/s/study/setup/rules", allow="409")
    title = page.get_by_label("Title")
    title.fill("Mine")
    team.ada.api("PATCH", "{study}/protocol", {"title": "Theirs"})
    page.reload()
    expect(page.get_by_text(BACK)).to_contain_text("has changed since")
    expect(title).to_have_value("Mine")
    page.get_by_role("button", name="Discard it").click()
    expect(title).to_have_value("Theirs")

    title.fill("Private")
    page.goto(f"{live_server.url}/accounts/password/set/")
    page.locator("[type=password]").first.fill("four pale herons")
    assert ("Private" in page.evaluate(KEPT), "herons" in page.evaluate(KEPT)) == (True, False)
    sign_in(page, live_server.url, Person(team.study, "olga", "admin").user)
    page.goto(f"{live_server.url}/s/study/setup/rules")
    assert title.input_value() == "Theirs"
    title.fill("Olga's")
    sign_in(page, live_server.url, team.ada.user)
    page.reload()
    expect(title).to_have_value("Private")


@pytest.mark.slow
def test_an_admin_chooses_the_person_whose_name_was_taken(make_team, open_page):
    team = make_team()
    Person(team.study, "Dee", "lead")
    page = open_page(team.ada, "/s/study/people", allow="409")
    page.get_by_label("Name", exact=True).fill("dee")
    page.get_by_role("button", name="Invite").click()
    expect(page.get_by_role("alert")).to_contain_text('"Dee" exists already, with the role lead')
    page.get_by_role("button", name="Same person").click()
    expect(page.get_by_label("Sign-in link")).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_be_empty()
