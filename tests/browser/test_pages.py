"""Reading and citing a PDF on its pages."""

import json
from random import Random

import pytest
from playwright.sync_api import expect

from evaluations.models import Answer, Document, Item, Ruling, ScannedPage
from evaluations.references.freeze import freeze_to_folder
from tests.browser.looks import faults_of
from tests.browser.pages_view import PagesView
from tests.browser.review_page import sign_in
from tests.cast import N, prediction
from tests.formats.pdfs import saved, scan
from tests.pages.support import PDFS, line, pdf, team_with, worded_pdf
from tests.shared import needs_shared

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def open_pages(open_review):
    def open_for(person, **options):
        review = open_review(person, **options).ready()
        return review, PagesView(review.page).drawn(1)

    return open_for


@pytest.fixture
def open_item(live_server, new_page):
    """A lead's screen for the study's one item."""

    def open_for(lead):
        item, page = Item.objects.get().uid, new_page()
        lead.api("GET", f"items/{item}")
        sign_in(page, live_server.url, lead.user)
        page.goto(f"{live_server.url}/items/{item}/")
        return PagesView(page)

    return open_for


def cited_words():
    text = Document.objects.get().text
    return [text[start:end].split() for start, end in Answer.objects.earliest("pk").spans]


def cite_across_the_first_break(team, open_pages, open_item, folder):
    """Ann drags from the third last word of page 1 to the third of page 2. Gives those words."""
    review, pages = open_pages(team.ann)
    review.press("-", "-")
    pages.scroll(150)
    first, second = pages.drawn(1, 2).words(1)[-3:], pages.words(2)[:3]
    words = [word["text"] for word in first + second]
    pages.drag(pages.middle(1, first[0]), pages.middle(2, second[-1]))
    assert pages.marked("cursor") == words
    pages.offer.click()
    expect(review.card.locator(".quote")).to_contain_text("pp. 1–2")
    review.press("1")
    review.finish()
    assert cited_words() == [words]

    team.bo.answer(N)
    lead = open_item(team.lee).drawn(1, 2)
    assert lead.marked("documented") == words
    team.lee.rule({"id": Item.objects.get().uid}, label="documented")
    freeze_to_folder(team.study, folder)
    [quote] = json.loads((folder / "reference.jsonl").read_text())["quotes"]
    assert (quote["text"].split(), quote["page"]) == (words, 1)
    return words


@needs_shared
def test_a_citation_crosses_a_page_break_of_a_real_pdf(tmp_path, open_pages, open_item):
    team = team_with(tmp_path, {"a.pdf": (PDFS / "pdflatex-4-pages.pdf").read_bytes()}, reviewers=2)
    words = cite_across_the_first_break(team, open_pages, open_item, tmp_path / "set")
    assert words[-3:] == ["information.", "Really?", "Is"]


def test_a_citation_crosses_a_page_break_of_a_scan(tmp_path, open_pages, open_item):
    data = saved("PDF", scan("The tenant shall pay"), scan("the rent each month"))
    team = team_with(tmp_path, {"a.pdf": data}, reviewers=2)
    words = cite_across_the_first_break(team, open_pages, open_item, tmp_path / "set")
    assert words == ["tenant", "shall", "pay", "the", "rent", "each"]


def test_a_photograph_says_that_it_was_machine_read_and_marks_doubtful_words(tmp_path, open_pages):
    team = team_with(tmp_path, {"a.jpg": saved("JPEG", scan("The tenant shall pay"))})
    read = ScannedPage.objects.get().words
    ScannedPage.objects.update(words=[[*word[:-1], number == 1] for number, word in enumerate(read)])
    review, pages = open_pages(team.ann)
    expect(review.page.get_by_text("was machine-read")).to_be_visible()
    assert pages.marked("doubtful") == ["tenant"]
    review.press(".")
    review.page.wait_for_function("() => CSS.highlights.has('doubtful')")
    assert review.highlighted("doubtful") == ["tenant"]


def test_a_selection_and_its_span_give_the_same_words_on_turned_and_two_column_pages(tmp_path, open_pages):
    """The mouse goes to where the file was made to have its words, not to where the server says that they are."""
    layouts = [(0, 2), (90, 2), (180, 1), (270, 1)]
    made = [worded_pdf(seed, columns=columns, rotation=turn) for seed, (turn, columns) in enumerate(layouts)]
    team = team_with(tmp_path, {f"{n}.pdf": data for n, (data, _) in enumerate(made)})
    review, pages = open_pages(team.ann, viewport={"width": 1366, "height": 1300})
    random = Random(0)
    for _ in made:
        review.ready()
        text = pages.drawn(1).page.locator('[data-text=""]').text_content()
        [placed] = [words for _, words in made if all(each.text in text for each in words)]
        for _ in range(4):
            ends = random.sample(range(len(placed)), 2)
            pages.drag(*(pages.point(1, placed[end].x, placed[end].y) for end in ends))
            review.press("e")
            start, end = map(int, review.card.locator(".quote").get_attribute("data-span").split())
            meant = [each.text for each in placed[min(ends) : max(ends) + 1]]
            assert text[start:end].split() == pages.marked("cited") == meant
            review.press("x")
        review.press("2")
        review.finish()


def test_a_long_document_by_keyboard_alone(tmp_path, open_pages):
    data, placed = worded_pdf(0, pages=40, lines=38, outline=[("Start", 1), ("Fees", 30)])
    team = team_with(tmp_path, {"a.pdf": data}, predictions=[prediction("c0", "ambiguous", quote=placed[400].text)])
    review, pages = open_pages(team.ann)
    page, at = review.page, next(n for n, each in enumerate(placed) if each.page == 25) + 200
    review.press("/")
    review.type(placed[at].text)
    assert pages.drawn(25).marked("hit") == [placed[at].text]
    expect(page.locator('[data-layer="hit"]')).to_be_in_viewport()
    expect(pages.number).to_have_value("25")
    assert page.locator(".paper").count() <= 4

    top = pages.box.evaluate("box => box.scrollTop")
    page.locator("[data-search]").blur()
    review.press(".")
    expect(pages.box).to_be_hidden()
    in_view = "() => { const [hit] = CSS.highlights.get('hit'); return hit.getBoundingClientRect().top }"
    assert 100 < page.evaluate(in_view) < 850
    review.press(".")
    assert pages.box.evaluate("box => box.scrollTop") == pytest.approx(top, abs=10)
    review.press("+", "+")
    expect(pages.drawn(25).number).to_have_value("25")
    review.press("-", "-")

    page.get_by_role("button", name="Fees").press("Enter")
    expect(pages.drawn(30).number).to_have_value("30")
    review.press("]")
    pages.drawn(31)
    review.card.focus()
    review.press(*["Control+ArrowRight"] * 2, *["Control+Shift+ArrowRight"] * 3, "Control+Shift+ArrowLeft", "e", "1")
    meant = [each.text for each in placed if each.page == 31][1:4]
    assert pages.marked("documented") == meant
    assert list(faults_of(page, "pages")) == []
    review.finish()
    assert cited_words() == [meant]
    assert pages.drawn(placed[400].page).marked("model") == [placed[400].text]


def test_regions_by_mouse_and_keyboard_reach_the_lead_and_the_ruling(tmp_path, open_pages, open_item):
    team = team_with(tmp_path, {"a.pdf": pdf([line("Signed in May"), line("Annex")])}, reviewers=2)
    review, pages = open_pages(team.ann)
    review.page.get_by_role("button", name="Region").click()
    pages.drag(pages.point(1, 0.05, 0.1), pages.point(1, 0.2, 0.15))
    pages.offer.click()
    review.press("]")
    pages.drawn(2)
    review.press(",", "ArrowLeft", "Shift+ArrowRight", "e", "1")
    review.saved()
    review.reload()
    expect(review.card.locator("[data-region]")).to_have_count(2)
    review.finish()
    dragged, keyed = Answer.objects.get().page_quotes
    assert dragged == {"page": 1, "text": "Signed in", "box": pytest.approx([0.05, 0.1, 0.2, 0.15], abs=0.003)}
    assert (keyed["page"], keyed["text"], keyed["box"][::2]) == (2, "", [0.28, 0.7])

    team.bo.answer(N)
    lead = open_item(team.lee).drawn(1)
    drawn = lead.page.locator('.paper[data-page="1"] .region').bounding_box()
    assert (drawn["x"], drawn["y"]) == pytest.approx(lead.point(1, 0.05, 0.1), abs=3)
    for key in (",", "e", "1", "r"):
        lead.page.keyboard.press(key)
    lead.page.keyboard.type("The stamp decides it.")
    with lead.page.expect_navigation():
        lead.page.keyboard.press("Control+Enter")
    assert [quote["box"][::2] for quote in Ruling.objects.get().page_quotes] == [[0.3, 0.7]]


def test_search_finds_a_word_that_a_line_broke_and_marks_both_halves(tmp_path, open_pages):
    team = team_with(tmp_path, {"a.pdf": pdf([line("They may re-") + line("sign at will", y=686)])})
    review, pages = open_pages(team.ann)
    review.press("/")
    review.type("resign")
    assert [word.strip("-") for word in pages.marked("hit")] == ["re", "sign"]


def test_words_that_an_earlier_text_lacks_are_cited_as_a_region(tmp_path, open_pages):
    team = team_with(tmp_path, {"a.pdf": pdf([line("Date signed: 14 May")])})
    Document.objects.update(text="Date\nsigned:")
    review, pages = open_pages(team.ann)
    words = pages.words(1)
    pages.drag(pages.middle(1, words[1]), pages.middle(1, words[3]))
    review.press("e", "1")
    review.finish()
    assert (cited_words(), [each["text"] for each in Answer.objects.get().page_quotes]) == ([["signed:"]], ["14 May"])


def test_on_a_phone_fingers_cite_words_and_regions_with_the_question_in_view(tmp_path, open_pages):
    data, placed = worded_pdf(0, pages=3, outline=[("Start", 1)])
    review, pages = open_pages(team_with(tmp_path, {"a.pdf": data}).ann, **PHONE)
    page, touch = review.page, review.page.context.new_cdp_session(review.page)

    def point(number):
        return pages.point(1, placed[number].x, placed[number].y)

    def slide(start, end, rest):
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": start[0], "y": start[1]}]})
        rest()
        for share in (0.5, 1):
            x, y = (one + share * (other - one) for one, other in zip(start, end, strict=True))
            touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": x, "y": y}]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    expect(review.card.locator(".ask-head")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.touchscreen.tap(*point(1))
    page.touchscreen.tap(*point(5))
    pages.offer.tap()
    slide(point(30), point(60), expect(page.locator('[data-layer="cursor"]')).to_be_attached)
    pages.offer.tap()
    page.get_by_role("button", name="Region").tap()
    slide(pages.point(1, 0.1, 0.15), pages.point(1, 0.6, 0.3), lambda: None)
    pages.offer.tap()
    page.get_by_role("button", name="Documented").tap()
    expect(pages.box).to_be_in_viewport(ratio=0.9)
    review.finish()
    assert cited_words() == [[each.text for each in placed[start : end + 1]] for start, end in ((1, 5), (30, 60))]
    assert Answer.objects.get().page_quotes[0]["box"] == pytest.approx([0.1, 0.15, 0.6, 0.3], abs=0.01)


def test_pages_that_do_not_load_say_so_and_leave_the_text(tmp_path, open_pages):
    team = team_with(tmp_path, {"a.pdf": worded_pdf(0, pages=9, lines=1)[0]})
    review, pages = open_pages(team.ann, allow="ERR_FAILED")
    page = review.page
    page.route("**/pages/7?*", lambda route: route.abort(), times=1)
    pages.number.fill("7")
    review.press("Enter")
    page.get_by_role("button", name="Try again").click()
    pages.drawn(7)
    page.route("**/pages", lambda route: route.abort())
    review.reload()
    expect(page.get_by_text("The pages did not load")).to_be_visible()
    expect(page.locator('[data-text=""]')).to_be_visible()
