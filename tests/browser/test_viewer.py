"""Reading an agent's steps and pointing at one, as a reviewer and as a lead."""

import json
import re

import pytest
from playwright.sync_api import expect

from evaluations.models import Answer, Item
from tests.browser.looks import faults_of
from tests.browser.review_page import sign_in
from tests.cast import BEST, CORRECT, EVIDENCE, TEXT
from tests.conversations.providers import data_url, png
from tests.viewer.support import called, run, said, study_of
from tests.viewer.test_drawing import MARKUP

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow]


def current(review):
    return review.page.locator(".in-hand .step[aria-current]")


def cited(question):
    """The words of each span of a question's answers, tags' included."""
    answers = Answer.objects.filter(item__question__key=question).order_by("pk")
    spans = [(each, span) for each in answers for span in [*each.spans, *(mark["span"] for mark in each.marks)]]
    return [span and answer.item.output.text[slice(*span)] for answer, span in spans]


def test_a_step_is_tagged_by_keyboard_and_a_lead_sees_it(make_team, open_review, live_server, new_page):
    team = make_team(**study_of(north=run()))
    review = open_review(team.ann).ready()
    review.press("ArrowRight", " ")
    expect(current(review).get_by_text("refundable")).to_be_visible()
    review.press("e", "End", "ArrowLeft", "t")
    expect(review.card).to_contain_text("Step 4 · refund")
    review.press("2", "3")
    expect(current(review).locator(".step-note")).to_have_attribute("data-gist", "Privacy · critical")
    expect(review.card).to_contain_text("Correct?")
    # The same tag on another step is another error, and X takes it back.
    review.press("ArrowRight", "t", "2", "1", "t")
    expect(review.page.locator(".tagged .pill")).to_have_text(["Privacy · critical", "Privacy · minor"])
    review.press("x", "ArrowUp", "2", "ArrowDown")
    # Having read up to a step does not put the next tag on it.
    review.press("1", "1")
    assert list(faults_of(review.page, "steps")) == []
    review.finish()
    assert cited("errors") == [None, 'refund\n{"amount": 64, "ref": "K7Q2"}\n[Result]\ndone']
    assert cited("correct")[0].startswith("find_booking")

    item = Item.objects.get(question__key="correct")
    team.lee.pages.post(f"/items/{item.uid}/open")
    lead = new_page()
    sign_in(lead, live_server.url, team.lee.user)
    lead.goto(f"{live_server.url}/cases/{item.case.uid}/")
    assert list(faults_of(lead, "case-steps")) == []
    lead.get_by_role("link", name="what reviewers tagged").click()
    row = lead.locator(".pointed tbody tr")
    expect(row).to_contain_text(["Privacy · critical"])
    row.get_by_role("button", name="4 · refund").click()
    expect(lead.locator(".step[aria-current] .step-note")).to_have_attribute("data-gist", "Privacy · critical")
    expect(lead.locator(".step[aria-current] .printed")).to_be_visible()
    assert list(faults_of(lead, "lead-steps")) == []


def test_search_opens_what_is_folded_and_a_shared_opening_can_be_cited(make_team, open_review):
    ending = [*called("refund", {"note": "Paid by voucher"}), *said("assistant", "Bye.")]
    team = make_team(**study_of(north=run(), south=[*run()[:5], *ending]) | {"questions": [CORRECT, BEST]})
    review = open_review(team.ann).ready()
    page = review.page
    expect(page.get_by_text("Yes, please.").locator("visible=true")).to_have_count(1)
    for words, seen in [("a saver fare", "Never refund"), ('note: "paid', "Paid by voucher"), ("zoë", "Zoë")]:
        review.press("/")
        review.type(words)
        expect(page.locator("[data-search-count]")).to_have_text("1 of 1")
        expect(page.get_by_text(seen).locator("visible=true")).to_have_count(1)
        review.press("Escape", "Escape")
    review.press("p", "Shift+ArrowUp")
    page.get_by_text("Yes, please.").first.scroll_into_view_if_needed()
    review.select("please", within="opening")
    review.press("e", "f")
    expect(page.locator(".output:visible")).to_have_attribute("data-output", "A")
    assert list(faults_of(page, "whole")) == []
    review.press("1")
    expect(page.locator(".output:visible")).to_have_attribute("data-output", "B")
    review.press("2")
    expect(page.locator(".output:visible")).to_have_count(2)
    review.press("1")
    review.finish()
    assert cited("correct") == ["please"]


def test_a_long_trace_is_usable_before_its_later_steps_come_and_whole_afterwards(make_team, open_review):
    messages = [
        each for n in range(45) for each in (*said("user", f"😀 Day {n}?"), *called("find", {"seats": n}, day=n))
    ]
    team = make_team(**study_of(north=[*messages, *called("export", "port,fare\nOban,12"), *run()[3:]]))
    review = open_review(team.ann).ready()
    page, text = review.page, team.ann.next()["outputs"][0]["text"]
    waiting, count = page.locator(".step[data-waiting]"), page.locator("[data-search-count]")
    expect(waiting).to_have_count(0)
    page.route("**/steps/", lambda route: route.fulfill(json={"A": {"61": "Another text"}}))
    review.reload()
    expect(page.locator("main")).to_have_class(re.compile("steps-missing"))
    expect(waiting).to_have_count(35)
    assert page.locator("[data-text=A]").text_content() == text
    review.press("End", "ArrowLeft", "e", "t", "2", "3", "/")
    review.type("seats: 44")
    expect(count).to_have_text("0 so far")

    page.unroute("**/steps/")
    expect(count).to_have_text("1 of 1", timeout=30_000)
    expect(page.locator("[data-step='90'] .json")).to_be_in_viewport()
    expect(page.locator("[data-step='94'] summary .step-note")).to_have_attribute("data-gist", "Privacy · critical")
    expect(page.locator(".citation")).to_contain_text("amount: 64")
    expect(page.locator("[data-step='92'] .name-hidden")).to_have_count(1)
    assert page.locator("[data-text=A]").text_content() == text
    review.press("Escape", "Escape", "Escape", "/")
    review.type("oban 12")
    expect(page.get_by_role("cell", name="Oban")).to_be_in_viewport()
    review.press("Escape")
    page.get_by_role("button", name="Yes").click()
    review.finish()
    assert cited("errors") == cited("correct") == ['refund\n{"amount": 64, "ref": "K7Q2"}\n[Result]\ndone']


def test_open_tags_leave_four_traces_their_room(make_team, open_review):
    study = study_of(**{f"tool{n}x": run(f"Ending {n}.") for n in range(4)})
    study["questions"][1] = {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output"}
    review = open_review(make_team(**study).ann, viewport={"width": 1280, "height": 800}).ready()
    body = review.page.locator(".output-body").first
    before = body.bounding_box()["height"]
    review.press("Shift+ArrowDown", "End", "t")
    assert body.bounding_box()["height"] > before - 100
    review.card.get_by_role("button", name="Execution").click()
    expect(review.page.locator("[data-output=B] .tagged .pill")).to_have_text("Execution")


def test_pictures_are_enlarged_and_tagged_by_mouse(make_team, open_review):
    def picture(colour):
        return said("assistant", [{"type": "image_url", "image_url": {"url": data_url(png(colour, size=(600, 400)))}}])

    review = open_review(make_team(**study_of(north=picture("red"), south=picture("blue"))).ann).ready()
    page = review.page
    page.locator("[data-output=B] .picture").click()
    expect(page.locator(".enlarged b")).to_have_text("Output B")
    review.press("ArrowLeft")
    expect(page.locator(".enlarged b")).to_have_text("Output A")
    assert list(faults_of(page, "enlarged")) == []
    review.press("Escape")
    page.get_by_role("button", name="Tag this step").click()
    review.card.get_by_role("button", name="Fact").click()
    review.card.get_by_role("button", name="Minor").click()
    assert list(faults_of(page, "pictures")) == []
    for slot in "AB":
        page.locator(f"[data-output={slot}]").get_by_role("button", name="Yes").click()
    review.finish()
    assert cited("errors") == ["[Picture]"]


def test_a_json_text_keeps_its_offsets_and_shows_no_habit_of_its_tool(make_team, open_review):
    texts = [json.dumps(run()), '{"total": 5, "city": "Z\\u00fcrich"}', f"{MARKUP}\r\nend\r"]
    outputs = [{"case": "c0", "tool": f"tool{n}x", "text": text} for n, text in enumerate(texts)]
    team = make_team(questions=[CORRECT], outputs=outputs)
    review = open_review(team.ann, viewport={"width": 1280, "height": 800}).ready()
    page = review.page
    assert page.locator(".output .viewer").all_text_contents() == [each["text"] for each in team.ann.next()["outputs"]]
    city, total = (page.get_by_text(name, exact=True).bounding_box() for name in ("city", "total"))
    assert city["y"] < total["y"]
    assert "tool_call" not in page.locator("main").inner_text()
    assert page.locator("footer .status").bounding_box()["height"] < 40
    review.cite_by_search("zürich")
    expect(page.locator(".citation")).to_contain_text('city: "Zürich"')
    assert list(faults_of(page, "written")) == []
    for slot in "ABC":
        page.locator(f"[data-output={slot}]").get_by_role("button", name="Yes").click()
    review.finish()
    assert cited("correct") == ['city": "Z\\u00fcrich"']


def test_on_a_phone_no_choice_starts_under_the_buttons(make_team, open_review):
    team = make_team(questions=[EVIDENCE], cases=[{"case": "c0", "text": TEXT * 30}])
    review = open_review(team.ann, viewport={"width": 390, "height": 740}).ready()
    last, footer = review.card.locator(".choice").last.bounding_box(), review.page.locator("footer").bounding_box()
    assert last["y"] + last["height"] <= footer["y"]
