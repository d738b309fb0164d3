"""A team learns: from a reviewer's question to a second review under the guidance that it led to."""

import pytest
from playwright.sync_api import expect

from evaluations.models import Answer, Item
from tests.browser.review_page import sign_in
from tests.browser.team_steps import ask_and_park, open_question, read_notice, reply_as_guidance
from tests.cast import TEXT

QUESTION, REPLY = "Does a <planned> audit count?", "An audit counts only once it is finished."
REASON, OBJECTION, UPHELD = "It says that it <was> done.", "It gives no year.", "The year is not asked for."


def press(page, name):
    page.get_by_role("button", name=name).click()


def decide(page, words, button):
    page.get_by_label("Reason", exact=True).fill(words)
    press(page, button)
    expect(page.get_by_role("heading", name="Disagreements")).to_be_visible()


def open_first(page, address):
    page.goto(address)
    page.get_by_role("link", name="Start with the first").click()


@pytest.mark.slow
def test_from_a_question_to_a_second_review(make_team, open_review, live_server, new_page):
    team, study = make_team(guidance="Read it all."), f"{live_server.url}/s/study"
    ann, lead = open_review(team.ann).ready(), new_page()
    assert team.bo
    assert team.cy
    sign_in(lead, live_server.url, team.lee.user)
    team.bo.send("skip", skipped := team.bo.next())

    ask_and_park(ann, QUESTION, "An audit was done")
    lead.goto(f"{study}/")
    open_question(lead, QUESTION)
    reply_as_guidance(lead, REPLY)
    team.bo.send("take-back", skipped)
    bo = open_review(team.bo)
    read_notice(bo, REPLY)
    bo.press("2")
    bo.finish()
    team.ann.answer({"question": "audited", "label": "documented", "spans": [[28, 53]]})

    open_first(lead, f"{study}/disagreements/")
    lead.locator(".choice").first.click()
    decide(lead, REASON, "Rule")

    bo.page.get_by_role("link", name="Learn from rulings").click()
    expect(bo.page.get_by_text(REASON)).to_have_count(0)
    press(bo.page, "Show me the rulings")
    expect(bo.page.get_by_text(REASON)).to_be_visible()
    expect(bo.page.locator("blockquote")).to_have_text(TEXT[28:53])
    bo.page.get_by_text("Object to this ruling").click()
    bo.page.get_by_label("Why do you disagree?").fill(OBJECTION)
    press(bo.page, "Send the objection")
    expect(bo.page.get_by_text("Your objection waits for a lead")).to_be_visible()

    open_first(lead, f"{study}/disagreements/?show=objection")
    expect(lead.locator(".thread")).to_contain_text(OBJECTION)
    decide(lead, UPHELD, "Uphold the ruling")
    bo.page.reload()
    expect(bo.page.locator(".thread")).to_contain_text(UPHELD)

    lead.goto(f"{study}/cases/")
    lead.locator('[name="cases"]').check()
    press(lead, "Change these…")
    press(lead, "Review again…")
    expect(lead.get_by_role("listitem").filter(has_text="cy: 1 case")).to_be_visible()
    press(lead, "Send back")
    expect(lead.get_by_text("Sent 1 case back for a second review.")).to_be_visible()
    cy = open_review(team.cy).ready()
    cy.press("2")
    cy.finish()

    item = Item.objects.get()
    assert (item.label, item.queue) == ("documented", "challenge")
    assert Answer.objects.values_list("stage", "guidance_version").get(reviewer__name="cy") == ("blind", 2)
    lead.goto(f"{live_server.url}/cases/{item.case.uid}/")
    expect(lead.locator(".history")).to_contain_text("second review")
    expect(lead.locator(".history")).to_contain_text(REASON)
