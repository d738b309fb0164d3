import pytest
from playwright.sync_api import expect

from evaluations.models import Item, Ruling
from tests.browser.review_page import ReviewPage, sign_in
from tests.cast import QUALITY, TEXT, label, prediction

DOC, NOT = "documented", "not_located"


def split_votes(case):
    return [label(case, "x", DOC, spans=[[28, 53]]), label(case, "y", NOT, note="Looked for <audit>.")]


@pytest.fixture
def open_dispute(live_server, new_page):
    """Gives the offer to answer the first item blind or, by default, the dispute behind it."""

    def open_for(lead, answers=True, **options):
        page = new_page(**options)
        sign_in(page, live_server.url, lead.user)
        page.goto(f"{live_server.url}/items/{Item.objects.earliest('pk').uid}/")
        if answers:
            page.get_by_role("button", name="See the answers").click()
            page.wait_for_load_state()
        return page

    return open_for


def test_a_lead_walks_the_queue_and_rules_by_keyboard_alone(make_team, open_dispute):
    team = make_team(cases=2, labels=split_votes("c0") + split_votes("c1"), predictions=[prediction("c0", NOT)])
    page = open_dispute(team.lee)
    desk = ReviewPage(page)
    expect(page.locator(".answer .quote")).to_have_text(TEXT[28:53])
    assert desk.highlighted(DOC) == [TEXT[28:53]]
    desk.press("s")
    expect(page.get_by_text("A model's suggestion")).to_be_visible()
    desk.press("3", "ArrowRight", "ArrowRight", "ArrowRight", "e", "Enter")
    expect(page.get_by_placeholder("Give a reason")).to_be_focused()
    desk.type("Line 1, j and k")
    expect(page.locator("[data-cited] .quote")).to_have_text("No fee is due.")
    desk.press("Control+Enter")
    expect(page.get_by_role("heading", name="Answer blind first?")).to_be_visible()
    ruling = Ruling.objects.get()
    assert (ruling.label, ruling.spans, ruling.reason) == ("explicitly_missing", [[54, 68]], "Line 1, j and k")


@pytest.mark.slow
def test_the_reason_finishes_the_decision_that_was_begun_and_a_slip_can_be_mended(make_team, open_dispute):
    page = open_dispute(make_team(labels=split_votes("c0")).lee)
    desk = ReviewPage(page)
    desk.press("2", "p")
    expect(page.get_by_placeholder("then keeps it pending")).to_be_focused()
    desk.type("Unsure.")
    desk.press("Control+Enter")
    page.get_by_role("link", name="Last decided").click()
    expect(page.locator(".decision")).to_contain_text("You kept it pending")
    assert Ruling.objects.get().action == "keep"


@pytest.mark.slow
def test_a_conflict_keeps_the_label_the_reason_and_the_citation(make_team, open_dispute):
    team = make_team(labels=split_votes("c0"))
    page = open_dispute(team.lee, allow="409")
    ReviewPage(page).select("keeps records")
    page.get_by_role("button", name="Cite", exact=True).click()
    page.get_by_role("radiogroup").get_by_text("Ambiguous").click()
    page.get_by_label("Reason").fill("Two readings.")
    team.lou.rule(team.lou.pending()[0], label=NOT, reason="Only a plan.")
    page.get_by_role("button", name="Rule", exact=True).click()
    expect(page.locator(".decision")).to_contain_text("Only a plan.")
    assert page.locator("[data-cited] .quote").text_content() == "keeps records"
    page.get_by_role("button", name="Rule", exact=True).click()
    expect(page.get_by_text("Your ruling is stored.")).to_be_visible()
    ruling = Ruling.objects.last()
    assert (ruling.label, ruling.spans, ruling.reason) == ("ambiguous", [[13, 26]], "Two readings.")


@pytest.mark.slow
def test_a_ruling_outlasts_a_cut_network_and_back_with_its_own_citation(make_team, open_dispute):
    page = open_dispute(make_team(labels=split_votes("c0")).lee, allow="ERR_INTERNET_DISCONNECTED")
    ReviewPage(page).select("keeps records")
    page.get_by_role("button", name="Cite", exact=True).click()
    page.get_by_role("radiogroup").get_by_text("Documented").click()
    page.get_by_label("Reason").fill("The first line.")
    page.context.set_offline(True)
    page.get_by_role("button", name="Rule", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Not sent")
    page.context.set_offline(False)
    page.get_by_role("link", name="Whole case").click()
    page.go_back()
    expect(page.locator("[data-cited] .quote")).to_have_text("keeps records")
    page.get_by_role("button", name="Discard it").click(trial=True)
    page.get_by_role("button", name="Rule", exact=True).click()
    expect(page.get_by_text("Your ruling is stored.")).to_be_visible()
    ruling = Ruling.objects.get()
    assert (ruling.label, ruling.spans, ruling.reason) == (DOC, [[13, 26]], "The first line.")
    page.get_by_role("link", name="Last decided").click()
    expect(page.get_by_label("Reason")).to_be_empty()


@pytest.mark.parametrize("key", ["Enter", "Control+Enter"])
@pytest.mark.slow
def test_after_a_conflict_enter_still_keeps_it_pending(make_team, open_dispute, key):
    team = make_team(labels=split_votes("c0"))
    page = open_dispute(team.lee, allow="409")
    page.keyboard.press("2")
    page.get_by_label("Reason").fill("Unsure.")
    team.lou.rule(team.lou.pending()[0], label=NOT)
    page.get_by_role("button", name="Keep pending").click()
    expect(page.get_by_placeholder("then keeps it pending")).to_be_visible()
    expect(page.locator("[data-refusal]")).to_be_visible()
    page.wait_for_load_state()
    if key != "Enter":
        page.get_by_label("Reason").focus()
    page.keyboard.press(key)
    expect(page.get_by_text("It is kept pending.")).to_be_visible()
    assert Ruling.objects.last().action == "keep"


@pytest.mark.slow
def test_answering_blind_first_ends_at_the_dispute(make_team, open_dispute):
    page = open_dispute(make_team(cases=2, labels=split_votes("c0")).lee, answers=False)
    page.get_by_role("button", name="Answer blind first").click()
    ReviewPage(page).ready().press("2", "Enter")
    page.get_by_role("button", name="Open the results").click()
    expect(page.locator(".answer", has_text="(you)")).to_contain_text("Not located")


@pytest.mark.slow
def test_a_wide_scale_on_an_output_is_typed_on_a_phone(make_team, open_dispute):
    labels = [label("c0", name, value, question="quality", tool="t") for name, value in [("x", 10), ("y", 90)]]
    outputs = [{"case": "c0", "tool": "t", "text": "A summary."}]
    team = make_team(questions=[QUALITY | {"max": 100}], outputs=outputs, labels=labels)
    page = open_dispute(team.lee, viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.get_by_label("Reason").fill("In between.")
    page.get_by_label("A value from 1 to 100").fill("55")
    expect(page.locator('[data-text="output"]')).to_have_text("A summary.")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your ruling is stored.")).to_be_visible()
    assert Item.objects.get().label == "55"
