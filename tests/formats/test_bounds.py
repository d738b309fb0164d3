"""Readers hold a bounded part of a file, and refuse what would expand past a limit."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.errors import Invalid
from evaluations.formats import json_stream, limits
from evaluations.formats.archives import ZipFile, zipfile
from evaluations.formats.documents import extract
from evaluations.formats.documents.paged import render_page
from evaluations.formats.foreign import convert, recognise
from evaluations.formats.json_stream import LongList, read_json
from evaluations.formats.tables import read_table
from evaluations.formats.text import parse_json
from tests.formats import expanding
from tests.shared import SHARED, needs_shared

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(width=16) | st.text('a\n"é😀', max_size=30),
    lambda parts: st.lists(parts, max_size=6) | st.dictionaries(st.text("ab", max_size=3), parts, max_size=6),
)


def filled_in(value):
    if isinstance(value, dict):
        return {key: filled_in(part) for key, part in value.items()}
    return list(value) if isinstance(value, LongList) else value


def outcome(read):
    try:
        return read()
    except Invalid as error:
        return Invalid, error.problems[0].cause.rpartition(" at ")[2]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(JSON, st.sampled_from([None, 1]), st.integers(0, 300), st.sampled_from(["", ",", "x", "]"]))
@pytest.mark.slow
def test_json_through_a_small_window_is_read_as_it_is_whole_with_faults_in_the_same_place(value, indent, at, slip):
    source = json.dumps([value, {"a": value}, value], indent=indent)
    for text in (source, f'{{"k": {source[:at]}{slip}{source[at:]}}}'):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(json_stream, "WINDOW", 40)
            streamed = outcome(lambda text=text: filled_in(read_json(lambda: io.StringIO(text), "")))
        assert streamed == outcome(lambda text=text: parse_json(text))


@needs_shared
@pytest.mark.slow
def test_real_logs_give_the_same_study_through_a_small_window(monkeypatch):
    logs = [
        path for suffix in ("json", "eval") for path in (SHARED / "formats").rglob(f"*.{suffix}") if recognise(path)
    ]

    def studies():
        return [outcome(lambda log=log: convert([log])) for log in logs]

    whole = studies()
    monkeypatch.setattr(json_stream, "WINDOW", 3_000)
    assert len(logs) > 5
    assert studies() == whole


@pytest.mark.parametrize(
    ("name", "encoding", "start"), [("a.csv", "cp1252", ""), ("a.csv", "utf-16", ""), ("a.csv", "utf-8", "\ufeff")]
)
def test_the_encoding_is_told_from_the_whole_of_a_long_file(tmp_path, name, encoding, start):
    (tmp_path / name).write_bytes(f"{start}case,text\n1,{'a' * limits.MEGABYTE}\n2,café\n".encode(encoding))
    assert [row.cells["text"][:4] for row in read_table(tmp_path / name).rows()] == ["aaaa", "café"]


@pytest.mark.parametrize(
    ("name", "start", "unit"),
    [
        ("a.csv", "case,text\n1", ","),
        ("a.csv", "case,text\n", '"\n",'),
        ("a.jsonl", '{"a": [', "[],"),
        ("a.json", '[{"a": [', "[],"),
    ],
)
def test_a_row_of_endless_values_is_refused(tmp_path, monkeypatch, name, start, unit):
    monkeypatch.setattr(limits, "ROW_VALUES", 1_000)
    (tmp_path / name).write_text(start + unit * limits.MEGABYTE)
    with pytest.raises(Invalid, match="a row is longer than the limit"):
        list(read_table(tmp_path / name).rows())


@pytest.mark.parametrize("address", ["AU1048576", "XFD1048576", "XFD4000"])
def test_a_stray_cell_in_a_far_corner_is_named(tmp_path, address):
    with pytest.raises(Invalid, match=f"a.xlsx: reading this file takes more than the limit .* cell {address},"):
        read_table(expanding.stray_workbook(tmp_path / "a.xlsx", address))


def test_a_far_cell_with_only_formatting_is_no_obstacle(tmp_path):
    path = expanding.stray_workbook(tmp_path / "a.xlsx", "XFD1048576")
    expanding.rewrite(path, {b' t="s"><v>4</v></c>': b"/>"})
    assert [row.cells for row in read_table(path).rows()] == [{"case": "one", "text": "A text."}]


def test_files_that_outgrow_their_reader_are_refused_and_the_next_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "READER_BYTES", 200 * limits.MEGABYTE)
    with pytest.raises(Invalid, match="takes more than the limit"):
        read_table(expanding.repeating_workbook(tmp_path / "a.xlsx", 500))
    pdf = expanding.dense_pdf(tmp_path / "a.pdf", 20)
    assert extract(pdf).failure.startswith("Reading this file takes more than the limit")
    with pytest.raises(Invalid, match="too large to draw"):
        render_page(pdf, 1)
    assert extract(expanding.long_docx(tmp_path / "a.docx", 0)).text == "The end."


def test_a_docx_is_read_as_its_xml_goes_by(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "READER_BYTES", 200 * limits.MEGABYTE)
    bookmark = b'<w:bookmarkStart w:name="%s"/>' % (b"a" * 1_000)
    assert extract(expanding.long_docx(tmp_path / "a.docx", 150, bookmark)).text == "The end."
    words = b"<w:p><w:r><w:t>%s</w:t></w:r></w:p>" % (b"a" * 1_000)
    assert (
        extract(expanding.long_docx(tmp_path / "a.docx", 20, words)).failure
        == "The document is past the limits on size."
    )


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_a_log_is_limited_by_what_is_taken_from_it(tmp_path, monkeypatch, method):
    def log(**long):
        with ZipFile(tmp_path / "a.eval", "w", method) as archive:
            archive.writestr("header.json", json.dumps({"eval": {"task": "t", "model": "m"}}))
            for number in range(3):
                archive.writestr(f"samples/{number}.json", json.dumps({"id": number, "input": "Why?", **long}))
        return convert([tmp_path / "a.eval"])

    monkeypatch.setattr(limits, "LOG_BYTES", 4 * limits.MEGABYTE)
    monkeypatch.setattr(limits, "ROW_LENGTH", 3 * limits.MEGABYTE)
    assert len(log(events=["a" * 10_000] * 400).tables["cases"]) == 3
    with pytest.raises(Invalid, match="come to more than the limit of 4 MB"):
        log(output={"completion": "a" * 2 * limits.MEGABYTE})
