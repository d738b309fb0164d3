"""From an empty site to an invited annotator's first lock, in the browser alone, by simulated people."""

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.pages_view import PagesView
from tests.browser.review_page import ReviewPage
from tests.browser.test_main_job import invite
from tests.formats.pdfs import saved, scribble
from tests.services.pages import join
from tests.shared import SHARED, needs_shared
from tests.uploads.support import zipped

pytestmark = pytest.mark.slow

PDFS = {"typed.pdf": "pdflatex-4-pages", "locked.pdf": "libreoffice-writer-password"}
SHEET = "Reports of 2025;;\r\n\r\nNr;File name;Région\r\n1;Typed.pdf;Nord\r\n2;scan.pdf;Süd\r\n3;locked.pdf;Ost\r\n"
SLOW = {"timeout": 30_000}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).click()


def answer_by_what_can_be_read(review):
    page = review.ready().page
    if page.get_by_text("protected by a password").count():
        review.press("2")
        expect(review.card).to_contain_text("Mark it as unreadable")
        assert list(faults_of(page, "pdf-locked")) == []
        review.press("u")
    elif page.get_by_text("even as a scan").count():
        PagesView(page).drawn(1)
        review.press("1", "e")
        review.type("As it reads there")
        assert list(faults_of(page, "pdf-scan")) == []
        review.press("Enter")
    else:
        pages = PagesView(page).drawn(1)
        review.press("]")
        expect(pages.drawn(2).number).to_have_value("2")
        assert list(faults_of(page, "pdf-typed")) == []
        review.press("1")
        review.cite_by_search("some text without a meaning")
    review.finish()


@needs_shared
def test_a_sheet_and_a_zip_of_pdfs_reach_an_invited_annotator(site, new_page, tmp_path):
    (tmp_path / "reports.csv").write_bytes(SHEET.encode("cp1252"))
    files = {f"reports/{name}": (SHARED / f"formats/pdf/{own}.pdf").read_bytes() for name, own in PDFS.items()}
    (tmp_path / "reports.zip").write_bytes(
        zipped(files | {"reports/scan.pdf": saved("PDF", scribble().rotate(90, expand=True))})
    )

    ada = join(new_page(), site.admin_link, "Ada")
    press(ada, "New study")
    ada.get_by_label("Title").fill("Reports")
    press(ada, "Create the study")
    expect(ada.get_by_role("button", name="Launch")).to_be_disabled()
    ada.locator("[type=file]").set_input_files([tmp_path / "reports.csv", tmp_path / "reports.zip"])
    expect(ada.get_by_label("File name", exact=True)).to_have_value("file", **SLOW)
    ada.get_by_label("Région").select_option("family")
    expect(ada.get_by_label("Région")).to_contain_class("used")
    press(ada, "Import")
    expect(ada.get_by_text('Added 3 cases to "reports".')).to_be_visible(**SLOW)
    press(ada, "Go on with the set-up")
    expect(ada.get_by_text("The text of 2 documents could not be read.")).to_be_visible()
    press(ada, "Preview")
    answer_by_what_can_be_read(ReviewPage(ada))
    press(ada, "Back to the set-up")
    press(ada, "Launch")
    press(ada, "Invite people")

    ann = join(new_page(), invite(ada, "Ann", "annotator"))
    ann.goto(f"{site.url}/s/reports/review/")
    for _ in range(3):
        assert ".pdf" not in ann.content()
        answer_by_what_can_be_read(ReviewPage(ann))
    ReviewPage(ann).heading("You have finished")
    stored = "Answer.objects.order_by('item__case__key').values_list('item__case__family', 'label', 'page_quotes')"
    printed = site.python(f"from evaluations.models import Answer; print(ascii(list({stored})))")
    quote = [{"page": 1, "text": "As it reads there"}]
    assert ascii([("Nord", "documented", []), ("Süd", "documented", quote), ("Ost", "unreadable", [])]) == printed
