import io
import json
from concurrent.futures import ThreadPoolExecutor

import pypdfium2 as pdfium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from evaluations.errors import NotFound
from evaluations.formats import limits
from evaluations.formats.documents import extract, find_quote
from evaluations.formats.documents.paged import render_page
from tests.shared import SHARED, needs_shared

PDFS = SHARED / "formats/pdf"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_document_is_kept_exactly(tmp_path, encoding):
    text = "# 😀😀 audit\r\n\r\nSeen by <NAME-2> &amp;  Zoë \n"
    (tmp_path / "a.md").write_bytes(text.encode(encoding))
    assert extract(tmp_path / "a.md").text == text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("secret.txt", b"", "is empty"),
        ("secret.txt", b" \n", "has no text"),
        ("secret.txt", b"some words and a \0", "not text"),
        ("secret.pdf", b"%PDF-1.4 broken", "damaged"),
        ("secret.docx", b"PK\x03\x04", "damaged"),
        ("secret.docx", b"\xd0\xcf\x11\xe0", "password"),
        ("secret.png", b"picture", "is not a PNG"),
    ],
)
def test_a_failure_gives_its_reason_and_not_the_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    extraction = extract(tmp_path / name)
    assert cause in extraction.failure
    assert "secret" not in extraction.failure
    assert extraction.text == ""


@needs_shared
def test_real_pdfs_give_their_pages_and_text_or_the_real_cause():
    for name, expected in json.loads((PDFS / "expected.json").read_text()).items():
        extraction = extract(PDFS / name, ocr=False)
        if expected["encrypted"]:
            assert "password" in extraction.failure
        elif not expected["chars_by_pypdf"]:
            assert (extraction.pages, extraction.waiting_pages) == (1, 1)
        else:
            assert (extraction.pages, extraction.unreadable_pages, extraction.failure) == (expected["pages"], (), "")
            assert len(extraction.text) == pytest.approx(expected["chars_by_pypdf"], rel=0.05, abs=10), name


@needs_shared
def test_a_partly_scanned_pdf_says_how_many_pages_need_ocr(tmp_path):
    with pdfium.PdfDocument.new() as mixed:
        for name in ["002-trivial-libre-office-writer.pdf", "scan_c02-22.pdf", "google-doc-document.pdf"]:
            with pdfium.PdfDocument(PDFS / name) as source:
                mixed.import_pages(source)
        mixed.new_page(100, 100)
        mixed.save(tmp_path / "mixed.pdf")
    extraction = extract(tmp_path / "mixed.pdf", ocr=False)
    assert (extraction.pages, extraction.waiting_pages, extraction.failure) == (4, 1, "")
    assert extraction.text[extraction.page_starts[2] :].startswith(extract(PDFS / "google-doc-document.pdf").text)


def test_the_number_of_pages_is_limited(tmp_path):
    with pdfium.PdfDocument.new() as long:
        for _ in range(limits.PAGES + 1):
            long.new_page(10, 10).close()
        long.save(tmp_path / "long.pdf")
    assert "more pages than the limit" in extract(tmp_path / "long.pdf").failure


@needs_shared
def test_pages_render_from_several_threads_as_bare_pixels():
    with ThreadPoolExecutor(3) as pool:
        (png,) = set(pool.map(render_page, [PDFS / "google-doc-document.pdf"] * 3, [1] * 3))
    picture = Image.open(io.BytesIO(png))
    assert picture.convert("L").getextrema() == (0, 255)
    assert picture.info == {}
    with pytest.raises(NotFound):
        render_page(PDFS / "google-doc-document.pdf", 2)


@needs_shared
@pytest.mark.parametrize(
    ("name", "lines", "part"),
    [
        ("single-paragraph", 1, "imported air"),
        ("utf8-bom", 1, "byte order mark"),
        ("strict-format", 1, "Test"),
        ("simple-list", 2, "• Apple\n"),
        ("tables", 4, "left\tTop"),
        ("text-box", 1, "Datum plane"),
        ("footnotes", 4, "\n[2] Fin."),
        ("comments", 1, "Ouch."),
    ],
)
def test_real_word_documents(name, lines, part):
    text = extract(SHARED / f"formats/docx/{name}.docx").text
    assert part in text
    assert len(text.splitlines()) == lines


@needs_shared
def test_an_empty_word_document_is_a_failure():
    assert extract(SHARED / "formats/docx/empty.docx").failure == "The document has no text."


def test_quotes_are_found_in_code_points():
    assert find_quote("😀😀 audit done", "audit") == (3, 8)
    assert find_quote("Paid:  in\r\nfull, it’s said", " Paid: in full, it's") == (0, 21)
    assert find_quote("Paid in full", "paid in part") is None
    assert find_quote("Paid in full", " ") is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("ab😀 \n\xa0", min_size=1), st.integers(0, 9), st.sampled_from(["", " ", "\r\n"]))
def test_a_quote_is_found_whatever_its_whitespace(text, start, space):
    words = f"{text}a"[min(start, len(text)) :].split()
    first, last = find_quote(f"{text}a", space.join(words))
    assert "".join(f"{text}a"[first:last].split()) == "".join(words)
