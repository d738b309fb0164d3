"""The review, ruling and upload journeys in Firefox and in WebKit, by simulated people."""

import pytest
from selenium.webdriver import Keys

from evaluations.models import Answer, Assignment, Document, Item, Message, Ruling
from tests.browser.engine_tab import EngineTab
from tests.browser.review_page import stored
from tests.browser.test_upload_preview import VOTES
from tests.browser.test_viewer import cited
from tests.cast import BEST, CORRECT, QUALITY, TEXT, label, prediction
from tests.jobs.running import run_due
from tests.pages.support import team_with, worded_pdf
from tests.services import webdrivers
from tests.services.processes import wait_for
from tests.viewer.support import run, study_of

pytestmark = [pytest.mark.slow, pytest.mark.processes, pytest.mark.sqlite, pytest.mark.django_db(transaction=True)]

AWKWARD = "😀 The fee is due.\r\nAn audit was done in May.\n" + "A line of the text.\n" * 120 + "The last word."


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def driver(request, tmp_path_factory):
    with getattr(webdrivers, request.param)(tmp_path_factory.mktemp(request.param) / "browser.log") as driver:
        driver.set_window_size(1280, 900)
        yield driver


@pytest.fixture
def tab(driver, live_server):
    tab = EngineTab(driver, live_server.url.replace("localhost", "127.0.0.1"))
    yield tab
    faults = tab.take_faults()
    tab.leave()
    assert faults == []


def open_review(tab, person):
    tab.open("/s/study/review/", person)
    tab.find(".ask.current")


def lock(tab, then):
    """Press Enter, and wait for a screen with this heading."""
    tab.find("[data-submit]")
    tab.press(Keys.ENTER)
    tab.find("h1, h2", then)


def find_after_jobs(tab, selector, words):
    wait_for(lambda: run_due() or tab.shown(selector, words), 60, 0.2)


def test_an_error_in_a_page_is_noticed(tab):
    tab.driver.get(f"{tab.url}/accounts/login/")
    tab.run("() => { document.body.append(Object.assign(document.createElement('script'), { text: '1' })) }")
    tab.wait("() => window.name")
    assert tab.take_faults()[0].startswith("securitypolicyviolation")


def test_a_text_is_cited_kept_through_a_reload_locked_and_revised(tab, make_team):
    cases = [{"case": key, "text": AWKWARD} for key in "ab"]
    team = make_team(cases=cases, predictions=[prediction(key, "not_located") for key in "ab"], guidance="Read it.")
    open_review(tab, team.ann)
    tab.press("?")
    tab.find("#help", "Read it.")
    tab.look("help")
    tab.press(Keys.ESCAPE, "1")
    tab.select("An audit was done")
    tab.click("Cite", ".cite-offer")
    # Firefox would take the slash for its own search.
    tab.press("/", "last WORD", Keys.ESCAPE)
    assert tab.highlighted("cursor") == ["The last word."]
    assert tab.run("() => document.querySelector('.document-body').scrollTop") > 1000
    tab.press("e", "n", "Seen 2 times", Keys.ESCAPE)
    tab.find("[data-status]", "Draft saved.")
    tab.driver.refresh()
    tab.find(".ask.current .quote", "The last word.")
    assert tab.highlighted("documented") == ["An audit was done", "The last word."]
    tab.look("text")

    tab.run("() => { window.sameLoad = true }")
    lock(tab, "Suggestions")
    spans = [[19, 36], [len(AWKWARD) - 14, len(AWKWARD)]]
    assert stored() == [("documented", spans, "Seen 2 times")]
    tab.find("[data-submit]")
    tab.press("r", "2")
    tab.look("suggestions")
    tab.press(Keys.ENTER)
    tab.find("[data-submit]", "Lock answers")
    assert stored("revised")[-1][0] == "not_located"
    assert tab.run("() => [window.sameLoad, document.querySelector('[data-text]').textContent]") == [True, AWKWARD]
    assert tab.highlighted("documented") == []

    tab.press(Keys.RIGHT, "q", "Is 1 enough?")
    tab.look("asking")
    tab.click("Send and stay")
    tab.find("main", "Your question is sent.")
    assert Message.objects.get(kind="question").text == "Is 1 enough?"
    tab.press("s", "Later", Keys.ENTER)
    wait_for(Assignment.objects.filter(skip_reason="Later").exists, 60)


def test_words_and_a_region_are_cited_on_a_page(tab, tmp_path):
    data, placed = worded_pdf(0, pages=3, outline=[("Start", 1)])
    open_review(tab, team_with(tmp_path, {"a.pdf": data}).ann)
    tab.drag(*(tab.point(1, placed[end].x, placed[end].y) for end in (3, 14)))
    tab.click("Cite", ".offer")
    tab.click("Region")
    tab.drag(tab.point(1, 0.1, 0.25), tab.point(1, 0.5, 0.35))
    tab.press("e", "1")
    tab.find('[data-layer="documented"]')
    tab.look("pages")
    later = placed[-1]
    tab.press("/", later.text, Keys.ESCAPE)
    x, y = tab.point(3, later.x, later.y)
    hit = tab.run("(mark) => mark.getBoundingClientRect().toJSON()", tab.find('[data-layer="hit"]'))
    assert 0 < hit["top"] < y < hit["bottom"] < 800
    assert hit["left"] < x < hit["right"]
    lock(tab, "You have finished")
    answer = Answer.objects.get()
    assert [Document.objects.get().text[slice(*span)].split() for span in answer.spans] == [
        [each.text for each in placed[3:15]]
    ]
    assert answer.page_quotes[0]["box"] == pytest.approx([0.1, 0.25, 0.5, 0.35], abs=0.005)


def test_a_step_of_a_conversation_is_unfolded_cited_and_tagged(tab, make_team):
    open_review(tab, make_team(**study_of(north=run())).ann)
    tab.press(Keys.RIGHT, " ")
    tab.find(".step[aria-current] dfn", "refundable")
    tab.press("e", Keys.END, Keys.LEFT, "t", "2", "3")
    tab.find(".tagged .pill", "Privacy · critical")
    tab.look("conversation")
    tab.press("2")
    lock(tab, "You have finished")
    assert cited("errors") == ['refund\n{"amount": 64, "ref": "K7Q2"}\n[Result]\ndone']
    assert cited("correct")[0].startswith("find_booking")


def test_three_outputs_are_rated_and_one_is_cited_across_its_markup(tab, make_team):
    texts = [f"# Plan {n}\n\nPay **no fee** at all.\n\n| a | b |\n|---|---|\n| 1 | 2 |" for n in range(3)]
    outputs = [{"case": "c0", "tool": f"tool{n}x", "text": text} for n, text in enumerate(texts)]
    open_review(tab, make_team(questions=[CORRECT, QUALITY | {"max": 100}, BEST], outputs=outputs).ann)
    tab.select("Pay **no fee** at", within="A")
    tab.press("e")
    tab.find(".quote", "Pay no fee at")
    tab.press("1", "72,5", Keys.ENTER, "2", "10", Keys.ENTER, "2", "20", Keys.ENTER, "1")
    tab.look("outputs")
    lock(tab, "You have finished")
    assert cited("correct") == ["Pay **no fee** at"]
    ratings = Answer.objects.filter(item__question__key="quality").values_list("label", flat=True)
    assert sorted(ratings) == ["10", "20", "72.5"]


def test_a_ruling_outlasts_a_reload_and_back_and_is_sent_by_keyboard(tab, make_team):
    team = make_team(labels=[label("c0", "x", "documented", spans=[[28, 53]]), label("c0", "y", "not_located")])
    tab.open(f"/items/{Item.objects.get().uid}/", team.lee)
    tab.click("See the answers")
    tab.find(".answer .quote")
    assert tab.highlighted("documented") == [TEXT[28:53]]
    tab.select("keeps records")
    tab.press("e", "3", "r", "Line 1", Keys.ENTER, "and 2")
    tab.driver.refresh()
    tab.find("[data-cited] .quote", "keeps records")
    tab.click("Whole case")
    tab.wait("() => location.pathname.startsWith('/cases/')")
    tab.driver.back()
    tab.find("[data-cited] .quote", "keeps records")
    tab.wait("() => document.querySelector('[name=reason]').value")
    tab.look("ruling")
    tab.press(Keys.ENTER, holding=Keys.CONTROL)
    tab.find("body", "Your ruling is stored.")
    ruling = Ruling.objects.get()
    assert (ruling.label, ruling.spans, ruling.reason) == ("explicitly_missing", [[13, 26]], "Line 1\nand 2")


def test_a_file_is_uploaded_corrected_in_its_preview_and_imported(tab, make_team, tmp_path):
    (sheet := tmp_path / "Stimmen März.csv").write_text(VOTES)
    tab.open("/s/study/setup/", make_team(questions=[BEST], cases=[]).ada)
    tab.wait("() => document.querySelector('[type=file]')").send_keys(str(sheet))
    find_after_jobs(tab, "#outlook", "Say what 1 value means.")
    tab.find("#outlook .seen", "A cherry.")
    tab.look("upload")
    tab.choose('what does "meh" mean', "none")
    find_after_jobs(tab, "#outlook", "3 answers")
    tab.click("A model", "label")
    tab.click("Import", "button.primary")
    find_after_jobs(tab, "body", "Added 3 cases, 6 outputs")
    assert Answer.objects.count() == 3
