import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evaluations.models import Answer, Assignment
from tests.browser.review_page import stored
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY, prediction
from tests.services.pages import join
from tests.shared import SHARED, needs_shared

SECOND = EVIDENCE | {"key": "fee", "prompt": "A fee is due"}
OUTPUTS = [{"case": "c0", "tool": tool, "text": f"Reply {tool}"} for tool in "xy"]
RUBRIC = [
    QUALITY | {"min": 0, "max": 100},
    CORRECT,
    {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output", "labels": ["fact", "tone"]},
    BEST,
    {"key": "why", "prompt": "Why?", "type": "text"},
]


def test_a_whole_review_without_a_mouse_or_a_page_load(make_team, open_review):
    suggested = [prediction("c0", "documented", question="fee", spans=[[54, 68]]), prediction("c0", "documented")]
    review = open_review(make_team(questions=[EVIDENCE, SECOND], predictions=suggested).ann).ready()
    loads = []
    review.page.on("load", loads.append)
    review.press("1")
    review.cite_by_search("audit")
    review.press("2", "n")
    review.type("Nothing")
    review.press("Escape")
    review.finish()
    assert stored() == [("documented", [[28, 53]], ""), ("not_located", [], "Nothing")]

    expect(review.page.get_by_text("differ from your answers on 1 of 2")).to_be_visible()
    expect(review.page.locator(".ask").first).to_contain_text("A fee is due")
    review.press("r", "3", "e")
    review.finish()
    review.heading("You have finished")
    assert stored("revised")[-1] == ("explicitly_missing", [[54, 68]], "Nothing")
    assert loads == []


@pytest.mark.slow
def test_a_changed_mind_leaves_one_answer(make_team, open_review):
    review = open_review(make_team().ann).ready()
    review.press("1")
    review.cite_by_search("audit")
    review.saved()
    review.press("2")
    review.finish()
    assert stored() == [("not_located", [], "")]


@pytest.mark.slow
def test_fifteen_labels_have_one_key_each_and_typing_changes_none(make_team, open_review):
    labels = [f"kind{number}" for number in range(15)]
    review = open_review(make_team(questions=[CORRECT | {"about": "case", "labels": labels}]).ann).ready()
    keys = review.card.locator(".choice kbd").all_text_contents()
    for key, label in zip(keys, labels, strict=True):
        review.press(key.lower())
        assert review.chosen() == [label]
    review.press("Control+1", "n")
    review.type("1 2 0 use")
    review.press("Escape", "/")
    review.type("3u")
    review.press("Escape")
    review.finish()
    assert stored() == [("kind14", [], "1 2 0 use")]


def test_nothing_is_preselected_and_no_reply_holds_a_suggestion_before_the_lock(make_team, open_review):
    team = make_team(predictions=[prediction("c0", "documented", rationale="MARKER")])
    review = open_review(team.ann).ready()
    replies = []
    review.page.on("response", replies.append)
    review.reload()
    assert review.chosen() == []
    review.press("2")
    review.saved()
    bodies = [reply.text() for reply in replies if reply.status == 200 and "/static/" not in reply.url]
    assert ["MARKER" in body for body in bodies] == [False]
    review.finish()
    expect(review.card).to_contain_text("MARKER")
    review.press("r")
    assert review.chosen() == ["not_located"]
    expect(review.card.locator(".citations .quote")).to_have_count(0)


@pytest.mark.slow
def test_an_incomplete_lock_points_at_the_question(make_team, open_review):
    review = open_review(make_team(questions=[EVIDENCE, SECOND]).ann).ready()
    review.press("1", "ArrowDown", "2", "ArrowDown", "Enter")
    expect(review.page.locator(".ask.current.refused")).to_contain_text("An audit was done")
    assert (review.chosen(), stored()) == (["documented", "not_located"], [])


@pytest.mark.slow
def test_a_held_or_doubled_enter_does_not_dismiss_the_suggestions(make_team, open_review):
    review = open_review(make_team(predictions=[prediction("c0", "documented")]).ann, clock=True).ready()
    page, posts = review.page, []
    page.on("request", lambda request: posts.append(request.url))
    review.press("2")
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 5)
    page.keyboard.down("Enter")
    review.heading("Suggestions")
    page.keyboard.up("Enter")
    page.keyboard.down("Enter")
    page.clock.run_for(2000)
    review.ready()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    expect(review.submit).to_be_enabled()
    assert not any(url.endswith("/revise/") for url in posts)
    review.finish()


@pytest.mark.slow
def test_abstaining_unreadable_and_help(make_team, open_review):
    review = open_review(make_team(questions=[EVIDENCE, SECOND], cases=2, guidance="Read *twice*.").ann).ready()
    review.press("?", "2")
    expect(review.page.get_by_role("dialog")).to_contain_text("Read twice.")
    review.press("Escape", "0", "2", "u", "u")
    review.finish()
    review.press("u")
    review.finish()
    assert [label for label, _, _ in stored()] == ["abstain", "not_located", "unreadable", "unreadable"]


def test_a_rubric_of_every_type_by_keyboard(make_team, open_review):
    review = open_review(make_team(questions=RUBRIC, outputs=OUTPUTS).ann).ready()
    first, second = (review.page.locator(f"[data-text={slot}]").text_content() for slot in "AB")
    review.type("101\n")
    expect(review.card).to_contain_text("Enter a number from 0 to 100")
    review.type("72,5\n11221\n0\n2\n2")
    review.card.get_by_role("textbox", name="Why?").fill("Shorter")
    review.finish("Control+Enter")
    said = Answer.objects.values_list("item__question__key", "item__output__text", "label")
    assert {row for row in said if row[0] != "best"} == {
        ("quality", first, "72.5"),
        ("correct", first, "yes"),
        ("errors", first, '["fact", "tone"]'),
        ("quality", second, "0"),
        ("correct", second, "no"),
        ("errors", second, "[]"),
        ("why", None, "Shorter"),
    }
    best = Answer.objects.get(picked="B")
    assert (best.item.output if best.label == "win" else best.item.other).text == second


@pytest.mark.slow
def test_skip_take_back_and_amend(make_team, open_review):
    review = open_review(make_team().ann).ready()
    page = review.page
    review.press("2", "s")
    review.type("Later\n")
    review.heading("Nothing to review")
    assert Assignment.objects.get().skip_reason == "Later"
    page.get_by_role("link", name="Look back").click()
    page.get_by_role("button", name="Take back").click()
    assert review.ready().chosen() == ["not_located"]
    review.finish()
    review.heading("You have finished")
    assert page.url.endswith("/s/study/review/")

    page.get_by_role("link", name="Look back").click()
    page.get_by_role("link", name="The supplier").click()
    expect(page.get_by_text("will count as your blind answer")).to_be_visible()
    review.ready().press("r", "0")
    review.finish()
    expect(page.get_by_text("Saved as your blind answer")).to_be_visible()
    assert stored() == [("not_located", [], ""), ("abstain", [], "")]


@pytest.mark.parametrize(("width", "scheme"), [(1360, "light"), (390, "dark")])
@pytest.mark.slow
def test_the_screens_are_accessible_and_fit(make_team, open_review, width, scheme):
    team = make_team(questions=[EVIDENCE, *RUBRIC], outputs=OUTPUTS, predictions=[prediction("c0", "documented")])
    review = open_review(team.ann, viewport={"width": width, "height": 800}, color_scheme=scheme).ready()

    def check():
        assert [found["id"] for found in Axe().run(review.page).response["violations"]] == []
        assert review.page.evaluate("document.documentElement.scrollWidth") == width

    check()
    review.type("1\n1\n1\n1\n21")
    review.finish()
    review.ready().press("r")
    check()


@needs_shared
@pytest.mark.slow
def test_a_real_agreement_loads_within_the_budget(site, new_page):
    site.run("import", str(SHARED / "data" / "nda-evidence"))
    signed_in = join(new_page(), site.invite("ann", "nda-evidence", "annotator"))
    # Another browser, so that nothing is cached.
    page = new_page(storage_state=signed_in.context.storage_state())
    page.goto(f"{site.url}/s/nda-evidence/review/")
    expect(page.locator(".ask")).to_have_count(17)
    expect(page.locator(".editor:visible")).to_have_count(1)
    sent = page.evaluate("performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)")
    assert 0 < sent < 150_000
