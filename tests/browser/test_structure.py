"""Word and Markdown documents are drawn with their structure, and cited by their plain text."""

import pytest
from playwright.sync_api import expect

from evaluations.importers.folder import import_folder
from evaluations.models import Document
from tests.browser.review_page import stored
from tests.cast import Team, prediction, write_study
from tests.formats.word_files import docx, item, p, r, tbl, tc, tr

pytestmark = pytest.mark.slow

MARKDOWN = (
    "# Fees 😀\r\n\r\n- **Pay** now\r\n\r\n"
    "| Item | Fee |\r\n|---|---|\r\n| Audit | 40 euros |\r\n\r\n```\r\nx\r\n```\r\n"
)
WORD = (
    p("Fees 😀", layout='<outlineLvl val="0"/>')
    + item(r("Pay", "<b/>") + r(" now"))
    + tbl(tr(tc("Item", layout='<vMerge val="restart"/>'), "Fee"), tr(tc(layout="<vMerge/>"), "40 euros"))
)


@pytest.mark.parametrize("name", ["fees.md", "fees.docx"])
def test_a_cell_is_cited_and_a_models_quotes_are_marked(db, tmp_path, open_review, name):
    said = prediction("c", "ambiguous", quote=["PAY NOW", "Pay never"])
    folder = write_study(tmp_path, cases=[{"case": "c", "file": name}], predictions=[said])
    (folder / "fees.md").write_bytes(MARKDOWN.encode())
    docx(folder / "fees.docx", WORD)
    review = open_review(Team(import_folder(folder).study).ann).ready()
    text, shown = Document.objects.get().text, review.page.locator('[data-text=""]')
    assert shown.text_content() == text
    expect(shown.get_by_role("heading")).to_have_text("Fees 😀", use_inner_text=True)
    expect(shown.get_by_role("listitem").locator("strong")).to_have_text("Pay", use_inner_text=True)
    expect(shown.get_by_role("row")).to_have_count(2)

    review.select("40 euros")
    review.press("1", "e")
    review.finish()
    start = text.index("40 euros")
    assert stored() == [("documented", [[start, start + 8]], "")]
    expect(review.page.locator("[data-match=approximate]")).to_contain_text("PAY NOW")
    expect(review.page.locator("[data-match=not_found]")).to_contain_text("Pay never")
    assert [words.replace("*", "") for words in review.highlighted("model")] == ["Pay now"]
