import pytest
from playwright.sync_api import expect

from evaluations.models import Answer, Item, Message
from tests.browser.looks import faults_of
from tests.browser.pages_view import PagesView
from tests.browser.review_page import sign_in
from tests.browser.team_steps import ask_and_park, open_question, read_notice, reply_as_guidance
from tests.cast import CORRECT, TEXT, label
from tests.pages.support import team_with, worded_pdf

QUESTION, REPLY = "Does a <planned> audit count?", "An audit counts only once it is finished."
RUN = [
    {
        "role": "assistant",
        "content": "Looking.",
        "tool_calls": [{"id": "1", "function": {"name": "find", "arguments": "{}"}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "Nothing."},
    {"role": "assistant", "content": "There is none."},
]


@pytest.fixture
def open_page(live_server, new_page):
    def open_for(person, path="/s/study/"):
        page = new_page()
        sign_in(page, live_server.url, person.user)
        page.goto(live_server.url + path)
        return page

    return open_for


def test_a_question_becomes_guidance_and_its_case_comes_back(make_team, open_review, open_page):
    team = make_team(cases=3, reviewers=3, guidance="Read it all.")
    ann, bo = open_review(team.ann).ready(), open_review(team.bo).ready()
    ann.press("2")
    ask_and_park(ann, QUESTION, "An audit was done")
    lead = open_page(team.lee)
    open_question(lead, QUESTION)
    expect(lead.locator(".quotes .quote")).to_have_text("An audit was done")
    reply_as_guidance(lead, REPLY)
    bo.press("2")
    bo.finish()
    read_notice(bo, REPLY)
    bo.press("?")
    expect(bo.page.locator("#help")).to_contain_text(REPLY)
    ann.ready().press("2")
    ann.finish()
    read_notice(ann, REPLY)
    expect(ann.page.locator(".exchange")).to_contain_text(f"A lead replied: {REPLY}")
    assert ann.chosen() == ["not_located"]
    ann.finish()
    stored = Answer.objects.order_by("pk").values_list("reviewer__name", "guidance_version", "advised")
    same_case = stored.filter(reviewer__name="bo", item__case=Message.objects.get().case).exists()
    assert list(stored) == [("bo", 1, same_case), ("ann", 1, False), ("ann", 2, True)]


@pytest.mark.slow
def test_a_question_takes_the_current_step_along_and_its_asker_can_stay(make_team, open_review, open_page):
    team = make_team(questions=[CORRECT], outputs=[{"case": "c0", "tool": "one", "messages": RUN}])
    ann = open_review(team.ann).ready()
    ann.press("ArrowRight", "q")
    ann.type("Is 1 call enough?")
    ann.page.get_by_role("button", name="Send and stay").click()
    expect(ann.page.get_by_text("Your question is sent.")).to_be_visible()
    assert ann.chosen() == []
    assert Message.objects.get().about["place"].startswith("Output A, step ")
    lead = open_page(team.lee)
    open_question(lead, "Is 1 call enough?")
    expect(lead.locator(".quotes .quote.of-step")).to_be_visible()


@pytest.mark.slow
def test_a_ruling_becomes_an_example_with_one_click(make_team, open_review, open_page):
    team = make_team(cases=2, labels=[label("c0", "x", "abstain"), label("c0", "y", "abstain")])
    ann = open_review(team.ann).ready()
    team.lee.rule(team.lee.pending()[0], label="documented", spans=[[28, 53]])
    lead = open_page(team.lee, f"/items/{Item.objects.get(case__key='c0').uid}/")
    lead.get_by_role("button", name="Make this an example").click()
    expect(lead.get_by_text("This ruling is now an example")).to_be_visible()
    ann.page.reload()
    read_notice(ann, TEXT[28:53])
    ann.reload()
    expect(ann.page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.slow
def test_a_question_takes_the_page_in_view_along_and_every_screen_is_sound(
    transactional_db, tmp_path, open_review, open_page
):
    team = team_with(tmp_path, {"a.pdf": worded_pdf(1, pages=2)[0]})
    ann = open_review(team.ann).ready()
    PagesView(ann.page).drawn(1)
    ann.press("]", "q")
    ann.type(QUESTION)
    faults = [*faults_of(ann.page, "ask")]
    ann.page.get_by_role("button", name="Send and stay").click()
    expect(ann.page.get_by_text("Your question is sent.")).to_be_visible()
    lead = open_page(team.lee)
    open_question(lead, QUESTION)
    expect(lead.get_by_role("button", name="Show page 2")).to_be_visible()
    faults += faults_of(lead, "message")
    reply_as_guidance(lead, REPLY)
    ann.page.reload()
    assert [*faults, *faults_of(ann.page, "changed")] == []
