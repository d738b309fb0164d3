"""One person audits the example's scorers, from running them to reading a transcript."""

import pytest
from playwright.sync_api import expect

from evaluations.importers.examples import start_example
from evaluations.models import Answer, User
from tests.browser.review_page import sign_in
from tests.cast import Person
from tests.jobs.running import run_due
from tests.scoring.support import DECOY, review_all

pytestmark = pytest.mark.slow


def test_from_scoring_to_a_transcript(live_server, new_page, monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda _: 2026)
    study = start_example(User.objects.create(username="ada"), "scorers")
    ada, page = Person(study, "ada", role=None), new_page(allow=["status of 40[03]"])
    sign_in(page, live_server.url, ada.user)
    page.goto(f"{live_server.url}/s/{study.slug}/scorers/")
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_text("Queued")).to_have_count(2)
    for _ in range(2):
        page.wait_for_event("response", lambda reply: "hx-request" in reply.request.headers)
    run_due()
    expect(page.get_by_text("Done", exact=True)).to_have_count(3)

    page.get_by_text("Add a scorer").click()
    page.get_by_role("link", name="Regular expression").click()
    page.get_by_label("Pattern", exact=True).fill("(?i)(but")
    page.get_by_label("The pattern is not found").check()
    page.get_by_role("button", name="Add and run").click()
    expect(page.get_by_role("alert")).to_contain_text("missing )")
    page.get_by_label("Pattern", exact=True).fill("(?i)(but)")
    page.get_by_role("button", name="Add and run").click()
    run_due()
    expect(page.get_by_text("Done", exact=True)).to_have_count(4)

    page.get_by_label("Outputs to review").fill("40")
    page.get_by_role("button", name="Draw the sample").click()
    expect(page.get_by_text("40 of 60")).to_be_visible()
    said = dict(Answer.objects.values_list("item__output__text", "label"))
    assert len(review_all(ada, lambda text: said[text] == "yes")) == 40

    page.get_by_role("link", name="See the report").click()
    page.get_by_role("button", name="Unblind me").click()
    run_due()
    expect(page.locator("#scorers")).to_contain_text("Correction changes the order")

    page.goto(f"{live_server.url}/s/{study.slug}/scorers/outputs/?q=Sydney")
    page.get_by_role("link", name="capital-australia").click()
    expect(page.get_by_text(DECOY)).to_be_visible()
    expect(page.get_by_text("Conflict · All must pass")).to_be_visible()
    page.get_by_label("A variant of this output").fill("Not Canberra")
    page.get_by_role("button", name="Add as a decoy").click()
    expect(page.get_by_text("Decoy, which should fail")).to_be_visible()
