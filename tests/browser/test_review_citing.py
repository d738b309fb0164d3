import pytest
from playwright.sync_api import expect

from tests.browser.review_page import stored
from tests.cast import EVIDENCE

MARKUP = "Seen by <NAME-2> &amp; <think>x</think>"


@pytest.fixture
def review_of(make_team, open_review):
    return lambda text, **rest: open_review(make_team(cases=[{"case": "c", "text": text}], **rest).ann).ready()


@pytest.mark.parametrize(
    ("text", "words", "span"),
    [
        ("😀😀 audit done", "audit", [3, 8]),
        ("Paid:  in  full", "Paid:  in  full", [0, 15]),
        (MARKUP, MARKUP, [0, 39]),
        ("\nOne\r\ntwo\rthree 𝒳 audit\r\n", "audit", [18, 23]),
        ("מסמך audit done", "audit", [5, 10]),
    ],
    ids=["emoji", "spaces", "markup", "line ends", "right to left"],
)
@pytest.mark.slow
def test_a_selection_is_stored_in_code_points_and_survives_a_reload(review_of, text, words, span):
    review = review_of(text)
    assert review.page.locator('[data-text=""]').text_content() == text
    review.select(words)
    review.press("1", "e")
    review.saved()
    review.reload()
    assert review.highlighted("documented") == [words]
    assert review.card.locator(".quote").text_content() == words
    review.finish()
    assert stored() == [("documented", [span], "")]


@pytest.mark.slow
def test_line_ends_survive_the_swap_to_the_next_case(make_team, open_review):
    text = "\n😀\r\nan\raudit"
    review = open_review(make_team(cases=[{"case": key, "text": text} for key in "ab"]).ann).ready()
    review.press("2")
    review.finish()
    assert review.page.locator('[data-text=""]').text_content() == text


def test_a_whole_answer_by_mouse_alone(review_of):
    review = review_of("The audit was done. No fee is due.")
    page = review.page
    review.select("No fee")
    page.get_by_role("button", name="Cite", exact=True).click()
    review.select("audit was")
    page.get_by_role("button", name="Documented").click()
    page.get_by_role("button", name="cite selection").click()
    page.get_by_role("button", name="Remove this citation").first.click()
    page.get_by_role("button", name="Lock answers").click()
    review.heading("You have finished")
    assert stored() == [("documented", [[4, 13]], "")]


@pytest.mark.slow
def test_a_span_about_an_output_points_into_that_output(review_of):
    outputs = [{"case": "c", "tool": "t", "text": f"😀 {MARKUP}"}]
    review = review_of("The source.", questions=[EVIDENCE | {"about": "output"}], outputs=outputs)
    review.select("The source")
    review.press("1", "e")
    expect(review.card).to_contain_text("First select a passage in output A")
    review.select("<think>x</think>", within="A")
    review.press("e")
    review.finish()
    assert stored() == [("documented", [[25, 41]], "")]


@pytest.mark.slow
def test_search_ignores_case_and_spacing_and_steps_both_ways(review_of):
    review = review_of("An AUDIT (was)\ndone. İ 😀 an audit  (was) done. No audit.")
    count = review.page.locator("[data-search-count]")
    review.press("/")
    review.type("audit (was) done")
    expect(count).to_have_text("1 of 2")
    review.press("Shift+Enter")
    expect(count).to_have_text("2 of 2")
    assert review.highlighted("hit") == ["audit  (was) done"]
    review.type("x")
    expect(count).to_have_text("No exact match")


@pytest.mark.slow
def test_the_sentence_cursor_starts_at_a_hit_moves_and_extends(review_of):
    review = review_of("😀 First. Find me.\n2. A wrapped\nline goes on. Last one.")
    review.press("/")
    review.type("find")
    review.press("Escape")
    assert review.highlighted("cursor") == ["Find me."]
    review.press("ArrowRight", "Shift+ArrowRight")
    assert review.highlighted("cursor") == ["2. A wrapped\nline goes on. Last one."]
    review.press("e", "1")
    review.finish()
    assert stored() == [("documented", [[18, 54]], "")]


@pytest.mark.slow
def test_the_sentence_cursor_takes_a_lists_entries_one_by_one(review_of):
    entries = ["It shall:", "a) keep it", "b. return it;", "not copy, (unless asked) or", "iv) tell; and", "(c) pay."]
    review = review_of("\n".join(entries[:-1]) + " " + entries[-1])
    for entry in entries:
        review.press("ArrowRight")
        assert review.highlighted("cursor") == [entry]


@pytest.mark.slow
def test_a_quote_scrolls_to_its_passage(review_of):
    review = review_of("Filler.\n" * 300 + "The audit was done.")
    body = review.page.locator(".document-body")
    review.cite_by_search("audit")
    body.evaluate("body => body.scrollTop = 0")
    review.card.locator(".quote").click()
    assert body.evaluate("body => body.scrollTop") > 5000


@pytest.mark.slow
def test_a_search_that_finds_nothing_keeps_the_readers_place(review_of):
    review = review_of("Revenue rose.\n" + "A line of the text.\n" * 200)
    body = review.page.locator(".document-body")
    body.evaluate("(body) => { body.scrollTop = 2000 }")
    review.press("/")
    review.type("rev")
    assert body.evaluate("(body) => body.scrollTop") < 100
    review.type("erse")
    assert body.evaluate("(body) => body.scrollTop") == 2000
