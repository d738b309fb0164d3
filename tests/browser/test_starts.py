"""The home page's three starts, from the admin's link to their ends, by simulated people who count their actions."""

import json
import re

import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

from tests.browser.looks import faults_of
from tests.browser.pages_view import PagesView
from tests.browser.review_page import ReviewPage
from tests.formats.pdfs import lines, pdf, saved, scan
from tests.services.pages import open_tab

pytestmark = pytest.mark.slow
SLOW = {"timeout": 40_000}


class Newcomer:
    """Someone who has only the admin's link. Each click, filled field and choice of files is an action."""

    def __init__(self, page, link):
        self.page, self.actions = page, 0
        page.set_default_timeout(SLOW["timeout"])
        page.goto(link)
        self.fill("Your name", "Ada")
        self.press("Continue")

    def press(self, name):
        self.actions += 1
        button, link = (self.page.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
        button.or_(link).first.click()

    def fill(self, label, text):
        self.actions += 1
        self.page.get_by_label(label).fill(text)

    def tick(self, label):
        self.actions += 1
        self.page.get_by_role("radio", name=label).check()

    def choose_files(self, start, folder):
        self.actions += 1
        self.page.get_by_role("region", name=start).locator("[type=file]").set_input_files(sorted(folder.iterdir()))
        self.sees("Check how your files are read")

    def sees(self, heading):
        expect(self.page.get_by_role("heading", name=heading).first).to_be_visible(**SLOW)

    def looks_at(self, name):
        assert list(faults_of(self.page, name)) == []
        self.page.set_viewport_size({"width": 1280, "height": 850})

    def first_case(self):
        expect(self.page.locator(".ask.current")).to_be_visible(**SLOW)
        assert self.actions <= 10
        return ReviewPage(self.page).ready()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


RETURNED = "Copies must be returned"
SUGGESTIONS = f"""Checked by the firm's model

Contract;Clause;AI answer;Supporting text;Reasoning
ALDER.PDF;Return of copies;Yes;{RETURNED};Said in so many words.
birch;Return of copies;No;;Said nowhere in it.
"""


def test_a_lawyer_gets_from_pdfs_and_a_models_sheet_to_a_workbook(site, new_page, folder):
    (folder / "alder.pdf").write_bytes(pdf(lines(40, 250, "Agreement with Alder", f"{RETURNED} in May.")))
    (folder / "birch.pdf").write_bytes(pdf(lines(40, 250, "Agreement with Birch", "Fees are due in June.")))
    # The model said nothing of the scan.
    (folder / "cedar.pdf").write_bytes(saved("PDF", scan("Agreement with Cedar", RETURNED)))
    (folder / "model.csv").write_text(SUGGESTIONS)
    ada = Newcomer(page := new_page(allow="status of 403 "), site.admin_link)
    ada.sees("Document review")
    ada.looks_at("start-home")
    ada.choose_files("Document review", folder)
    expect(page.locator("[name^=prompt-]")).to_have_value("Return of copies")
    expect(page.get_by_label('Where the model says "No"')).to_have_value("not_located")
    ada.looks_at("start-documents")
    ada.press("Import and launch")
    ada.sees("Your study is ready")
    ada.press("Start reviewing")
    review = ada.first_case()
    assert ada.actions == 5

    for _ in range(3):
        sent = review.ready().page.content()
        assert not any(hidden in sent for hidden in ("Said in", "Said nowhere", ".pdf"))
        PagesView(page).drawn(1)
        if "Birch" in sent:
            review.press("2")
        else:
            review.press("1")
            review.cite_by_search(RETURNED)
        review.finish()
        if "Cedar" not in sent:
            expect(review.card.get_by_text("Suggestion", exact=True)).to_be_visible()
            review.finish()
    ada.sees("You have finished")
    ada.press("Download Excel")
    with page.expect_download() as download:
        ada.press("Unblind me")
    download.value.save_as(folder / "answers.xlsx")
    rows = {
        row[0]: row for row in CalamineWorkbook.from_path(folder / "answers.xlsx").get_sheet_by_index(0).to_python()
    }
    assert [rows[name][3:7] for name in ("alder", "birch", "cedar")] == [
        ["Documented", "One reviewer", f"{RETURNED} in May.", 1],
        ["Not located", "One reviewer", "", ""],
        ["Documented", "One reviewer", RETURNED, 1],
    ]


def test_an_engineer_gets_from_two_versions_to_a_release_check(site, new_page, folder):
    for version, advice in (("march", "restart the router"), ("april", "we cannot help")):
        rows = (
            {"input": f"Line {n} is down. What now?", "model": "gpt-4o", "response": f"For line {n}, {advice}."}
            for n in range(14)
        )
        (folder / f"build-{version}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ada = Newcomer(page := new_page(allow="status of 403 "), site.admin_link)
    ada.choose_files("Release check", folder)
    ada.tick("build-march")
    ada.looks_at("start-versions")
    ada.press("Import and launch")
    ada.press("Start reviewing")
    review = ada.first_case()
    assert ada.actions == 6

    while review.card.count():
        assert not any(hidden in review.ready().page.content() for hidden in ("build-", "gpt"))
        helps = ["restart" in text for text in page.locator("[data-text]:not([data-text=''])").all_text_contents()]
        review.press(*("1" if each else "2" for each in helps), str(helps.index(True) + 1))
        review.finish()
        expect(review.card.or_(page.get_by_role("heading", name=re.compile("finished|ended")))).to_be_visible(**SLOW)
    ada.press("Read the report")
    ada.press("Unblind me")
    expect(page.locator("h1")).to_contain_text("build-april is worse than the baseline build-march", **SLOW)
    expect(page.locator("h1")).to_contain_text("it fails the decision rules")
    ada.looks_at("start-check")
    assert site.run("check", "release-check", check=False).returncode == 3


def test_a_researcher_gets_from_old_ratings_and_an_outsider_to_a_report(site, new_page, folder):
    rows = (
        ["Pilot of 2019"],
        [],
        ["Nr", "Text", "Rater 1", "Rater 2", "Mean", "Comment"],
        [1, "Take one tablet each morning.", 5, 5, 5, "Both found it plain."],
        [2, "Dosage is contingent upon tolerability.", 1, 2, 1.5, "Both found it murky."],
        [3, "Keep the bottle in the fridge.", 4, "4,0", 4, None],
    )
    with Workbook(folder / "pilot.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    ada = Newcomer(page := new_page(allow="status of 403 "), site.admin_link)
    ada.choose_files("Rating study", folder)
    ada.fill("The sheet does not say what its raters were asked", "How clear is this?")
    with page.expect_response(re.compile("/uploads/")):
        ada.tick("People")
    ada.sees("What this would add")
    ada.looks_at("start-ratings")
    ada.press("Import and launch")
    ada.sees("Your study is ready")
    ada.looks_at("start-ready")
    ada.press("See their first case")
    expect(ada.first_case().card).to_contain_text("How clear is this?")
    assert ada.actions == 7

    page.go_back()
    ada.press("Invite outside reviewers")
    ada.fill("Most people", "2")
    ada.fill("What they agree to", "We store your ID and answers.")
    ada.press("Make the link")
    link = page.get_by_role("textbox", name="Join link").input_value()
    for worker in ("one", "two"):
        review = ReviewPage(new_page())
        review.page.goto(f"{link}?worker={worker}")
        review.page.get_by_role("button", name="I agree").click()
        for done in range(3):
            expect(review.page.get_by_text(f"{done} of 3 done")).to_be_attached(**SLOW)
            sent = review.ready().page.content()
            assert not any(hidden in sent for hidden in ("Rater 1", "Both found", "pilot"))
            review.press("5" if "tablet" in sent else "1" if "Dosage" in sent else "4", "Enter")
        expect(review.page.get_by_label("Your code")).to_be_visible(**SLOW)
    open_tab(page, "Report")
    ada.press("Unblind me")
    expect(page.locator("h1")).to_contain_text("Agreement between blind reviewers has an alpha of 0.97", **SLOW)
    ada.looks_at("start-report")


def test_what_is_typed_while_a_check_is_on_its_way_is_kept(site, new_page, folder):
    (folder / "old.csv").write_text("Text,Rater 1,Rater 2\nThe cat sat on the mat.,1,2\nDogs run in the park.,4,5\n")
    ada = Newcomer(new_page(), site.admin_link)
    ada.choose_files("Rating study", folder)
    page, held = ada.page, []
    page.route(re.compile("/uploads/"), lambda route: held.append(route), times=1)
    with page.expect_request(lambda request: request.method == "POST"):
        ada.tick("People")
    highest = page.locator("[name=max-rating]")
    highest.fill("7")
    page.evaluate("document.getElementById('upload').dataset.before = ''")
    held[0].continue_()
    expect(page.locator("#upload:not([data-before])")).to_contain_text("What this would add", **SLOW)
    expect(highest).to_have_value("7")
