"""The report's first page, as a browser shows and prints it."""

from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import expect

import evaluations
from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sources import file_source
from evaluations.reports.snapshots import take_snapshot
from tests.browser.looks import faults_of
from tests.browser.review_page import sign_in
from tests.cast import Team
from tests.decisions.support import PRIVACY, comparison
from tests.shared import SHARED, needs_shared

EXAMPLES = sorted(path.parent for path in (Path(evaluations.__file__).parent / "examples").glob("*/study.toml"))
REAL = ("forty-rows", "story-summaries", "advice-cards", "answer-scorers", "nda-evidence")


@pytest.fixture
def open_report(live_server, new_page):
    def open_for(study, reference=None):
        admin = Team(study).ada
        exposures.unblind(admin.member)
        number = take_snapshot(study, reference).number
        page = new_page(viewport={"width": 1360, "height": 800})
        sign_in(page, live_server.url, admin.user)
        page.goto(f"{live_server.url}/s/{study.slug}/reports/{number}/")
        return page

    return open_for


def printed(page, paper):
    return [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf(format=paper))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder",
    [*EXAMPLES, *(pytest.param(SHARED / "data" / name, marks=needs_shared) for name in REAL)],
    ids=lambda folder: folder.name,
)
def test_it_is_short_starts_with_the_answer_and_prints_on_one_sheet(open_report, folder):
    study, reference = import_folder(folder).study, None
    if folder.name == "nda-evidence":
        import_rows(study, ImportContents([file_source("labels", folder.parent / "nda-published-labels.csv")]))
        reference = "imported"
    page = open_report(study, reference)
    words = [word for word in page.locator("main").inner_text().split() if any(map(str.isalnum, word))]
    assert 30 < len(words) <= 300
    for part in ("h1", ".lead-chart" if folder.name in REAL else ".lead"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert [len(printed(page, paper)) for paper in ("A4", "Letter")] == [1, 1]
    assert list(faults_of(page, f"first-page-{folder.name}")) == []


def test_links_open_their_folds_and_the_whole_report_prints(open_report, make_study):
    ratings = {"north": [4, 5] * 12, "south": [None, *[5] * 11, *[1, 2] * 6]}
    cases = [{"case": f"c{n}", "prompt": f"Question {n}", "topic": ("times", "refunds")[n > 11]} for n in range(24)]
    page = open_report(make_study(**comparison(ratings, tags={}, decision=PRIVACY) | {"cases": cases}))
    assert list(faults_of(page, "first-page-rules")) == []
    expect(page.locator("#failed-2")).to_be_hidden()
    page.locator('.points a[href="#failed-2"]').click()
    expect(page.locator("#failed-2")).to_be_in_viewport()

    page.get_by_role("button", name="Unfold all").click()
    expect(page.get_by_role("button", name="Fold all", exact=True)).to_be_visible()
    whole = " ".join(printed(page, "A4"))
    assert [words for words in ("Timed out", "By topic", "Blinding and bias", "Pending") if words not in whole] == []
    assert list(faults_of(page, "report-unfolded")) == []
