import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evaluations.models import Answer, Lookup, TrialSeat
from tests.browser.review_page import sign_in, stored
from tests.services.pages import open_tab
from tests.services.processes import wait_for
from tests.trials.support import join, ready, start

pytestmark = pytest.mark.slow


def in_arm(team, arm):
    return getattr(team, TrialSeat.objects.get(arm=arm).reviewer.name)


def test_a_lead_plans_a_trial_and_both_arms_work_through_it(make_team, live_server, new_page, open_review):
    team = ready(make_team, 1)
    join(team, "ann", "bo", "cy")
    lead = new_page()
    sign_in(lead, live_server.url, team.lee.user)
    lead.goto(f"{live_server.url}/s/study/work/")
    open_tab(lead, "Trial")
    lead.locator("main button.primary").click()
    lead.get_by_label("cy", exact=True).uncheck()
    expect(lead.locator("#forecast bdi")).to_have_text(["ann", "bo"])
    assert Axe().run(lead).response["violations"] == []
    lead.get_by_role("button", name="Start the trial").click()
    expect(lead.get_by_role("heading", name="Trial 1 Running")).to_be_visible()
    assert Axe().run(lead).response["violations"] == []

    search = open_review(in_arm(team, "search")).ready()
    assert "secret-RATIONALE" not in search.page.content()
    search.press("/")
    search.type("May audits")
    expect(search.page.locator(".ranked .quote").first).to_contain_text("An audit was done in May.")
    assert Axe().run(search.page).response["violations"] == []
    search.press("ArrowDown", "Enter", "e", "1")
    wait_for(lambda: Lookup.objects.filter(kind="found").exists())
    search.card.focus()
    search.finish()
    assert stored("search") == [("documented", [[0, 53]], "")]

    assisted = open_review(in_arm(team, "assisted")).ready()
    expect(assisted.card.get_by_text("secret-RATIONALE")).to_be_visible()
    assert (assisted.chosen(), assisted.highlighted("model")) == ([], ["The supplier keeps records."])
    assisted.card.locator('.quote[data-tone="faint"]').click()
    assisted.card.get_by_role("button", name="Cite this").last.click()
    assisted.press("1")
    wait_for(lambda: Lookup.objects.filter(kind="retrieved").exists())
    assisted.finish()
    assert stored("assisted") == [("documented", [[28, 53]], "")]
    assert Lookup.objects.filter(kind="search").last().query == "May audits"

    lead.reload()
    expect(lead.get_by_role("heading", name="Trial 1 Complete")).to_be_visible()


def test_suggestions_after_a_first_answer_take_time_that_counts(make_team, open_review):
    team = ready(make_team, 1)
    start(team, timing="after")
    review = open_review(in_arm(team, "assisted"), clock=True).ready()
    assert "secret-RATIONALE" not in review.page.content()
    review.press("2")
    review.finish()
    expect(review.ready().card.get_by_text("Your first answer", exact=True)).to_be_visible()
    review.page.clock.fast_forward(50_000)
    review.press("r", "1", "e")
    review.finish()
    answers = Answer.objects.filter(stage="assisted").order_by("pk").values_list("label", "suggestion")
    assert list(answers)[::2] == [("not_located", ""), ("documented", "documented")]
    assert TrialSeat.objects.get(arm="assisted").seconds > 50
