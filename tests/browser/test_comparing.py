import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evaluations.models import Answer, Guess, Output
from tests.browser.review_page import stored
from tests.cast import BEST, CORRECT, QUALITY

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow]

ERRORS = {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output"}


def outputs(*texts, **rest):
    return [{"case": "c0", "tool": f"tool{n}x", "text": text, **rest} for n, text in enumerate(texts)]


def test_an_error_is_tagged_graded_and_cited_by_keyboard(make_team, open_review):
    text = "😀 As ChatGPT-4o, I checked. Ada is in cabin 12."
    review = open_review(make_team(questions=[QUALITY, ERRORS], outputs=outputs(text)).ann).ready()
    expect(review.page.locator(".name-hidden")).to_be_visible()
    review.press("t", "1", "x", "9", "ArrowUp", "2", "Enter")
    expect(review.card).to_contain_text("Say how bad this error is")
    review.press("3", "ArrowRight", "ArrowRight", "e", "6", "1")
    assert Axe().run(review.page).violations_count == 0
    review.saved()
    review.reload()
    expect(review.page.locator(".tagged .pill")).to_have_text(["Privacy · critical", "Formatting · minor"])
    review.finish()
    assert Answer.objects.get(item__question__key="errors").marks == [
        {"tag": "formatting", "severity": "minor", "span": None},
        {"tag": "privacy", "severity": "critical", "span": [text.index("Ada"), len(text)]},
    ]


def test_outputs_are_ranked_and_their_tools_guessed_by_keyboard(make_team, open_review):
    team = make_team(questions=[{**BEST, "ranked": True}], outputs=outputs("One", "Two", "Three"), guess_tools=True)
    review = open_review(team.ann).ready()
    assert "tool0x" not in review.page.content()
    review.press("2", "3", "3", "1", "Enter")
    expect(review.card).to_contain_text("Choose the next best")
    review.press("=", "3")
    expect(review.page.locator(".ranking")).to_have_text("B > A = C")
    review.finish()
    review.heading("Which tool wrote each?")
    expect(review.page.get_by_role("radio").first).to_be_focused()
    assert Axe().run(review.page).violations_count == 0
    with review.page.expect_navigation():
        review.press("2", "0", "1", "Enter")
    assert set(Answer.objects.values_list("picked", flat=True)) == {"B>A=C"}
    assert list(Guess.objects.order_by("pk").values_list("tool", flat=True)) == ["tool1x", "", "tool0x"]


def test_markdown_loads_nothing_and_every_character_can_be_cited(make_team, open_review):
    text = "# Title\n\nIt is **very** late. <think>x</think> &amp; ![a](/picture.png)\n\n|a|\n|:-:|\n|b|"
    review = open_review(make_team(questions=[CORRECT], outputs=outputs(text)).ann).ready()
    drawn = review.page.locator(".viewer")
    expect(drawn).to_contain_text("It is very late. <think>x</think>", use_inner_text=True)
    expect(review.page.locator("main img")).to_have_count(0)
    review.select("very", within="A")
    review.press("e")
    review.press("/")
    review.type("&amp;")
    review.press("Escape")
    review.select("&amp;", within="A")
    review.press("e", "1")
    review.finish()
    assert [text[start:end] for start, end in stored()[0][1]] == ["very", "&amp;"]


def test_fields_and_retrieval_are_judged_one_by_one(make_team, open_review):
    questions = [{**CORRECT, "key": "found", "judges": "retrieval"}, {**CORRECT, "fields": ["total", "date"]}]
    team = make_team(questions=questions, outputs=outputs(json.dumps({"total": 12}), context="Total due: 12."))
    review = open_review(team.ann).ready()
    expect(review.page.locator(".field-value")).to_have_text(["12", "Missing"])
    review.press("ArrowRight", "e", "1", "1", "2")
    review.finish()
    assert list(Answer.objects.order_by("pk").values_list("item__field", "label", "spans")) == [
        ("", "yes", [[0, len(Output.objects.get().context)]]),
        ("total", "yes", []),
        ("date", "no", []),
    ]
