"""Whatever a file holds, a reader gives a result or `Invalid`."""

import io
import json
import zipfile
from contextlib import suppress
from datetime import datetime
from tempfile import mkdtemp

import pypdfium2 as pdfium
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.archives import unpack
from evaluations.formats.documents import extract
from evaluations.formats.foreign import convert, recognise
from evaluations.formats.tables import SUFFIXES, read_table
from evaluations.formats.text import unstorable
from evaluations.formats.writers import Sheet, csv_chunks, write_xlsx
from tests.formats import logs

quick = settings(
    max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)

PIECES = ["case", "text", ",", ";", "\t", '"', "\n", "\r", " ", "\0", "é", "{", "}", "[", "]", ":", "1", "\\ud800"]
TYPED = st.lists(st.sampled_from([*PIECES, "sep=", '{"case":', "\ufeff"])).map(lambda parts: "".join(parts).encode())
ODD_VALUES = [None, True, -1, 0.5, 10**400, "", " ", "\0\ud800", [], [[]], [None], {}, {"a": {}}]


def zipped(entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def workbook():
    write_xlsx(file := io.BytesIO(), [Sheet("a", ["case", "text"], [[1, "a"], [2.5, True]])])
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.startswith("docProps")}


def blank_pdf():
    with pdfium.PdfDocument.new() as document:
        document.new_page(10, 10)
        document.save(file := io.BytesIO())
    return file.getvalue()


@st.composite
def damaged(draw, content):
    start = draw(st.integers(0, len(content)))
    patch = draw(st.binary(max_size=4) | TYPED)
    return content[:start] + patch + content[start + draw(st.sampled_from([0, len(patch), 20])) :]


@st.composite
def damaged_zips(draw, entries):
    name = draw(st.sampled_from(list(entries)))
    return draw(damaged(zipped(entries)) | damaged(entries[name]).map(lambda part: zipped({**entries, name: part})))


def with_one_odd_value(value):
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from ({**value, key: odd} for key in value for odd in with_one_odd_value(value[key]))
    elif isinstance(value, list) and value:
        yield from ([odd, *value[1:]] for odd in with_one_odd_value(value[0]))


WORD = {"word/document.xml": b'<?xml version="1.0" encoding="UTF-8"?><document><p><t>Hi</t></p></document>'}
EVAL = {"header.json": json.dumps(logs.inspect_log()).encode(), "samples/1.json": json.dumps(logs.sample()).encode()}
FILES = st.one_of(st.binary(), TYPED, damaged(blank_pdf()), *map(damaged_zips, [workbook(), WORD, EVAL]))


@quick
@given(FILES, st.sampled_from(SUFFIXES))
def test_tables(tmp_path, content, suffix):
    (tmp_path / f"a{suffix}").write_bytes(content)
    with suppress(Invalid):
        table = read_table(tmp_path / f"a{suffix}", ["case", "text"])
        assert all(row.cells.keys() <= table.columns.keys() and not unstorable(row.cells) for row in table.rows())


@quick
@given(FILES, st.sampled_from([".txt", ".docx", ".pdf", ""]))
def test_documents(tmp_path, content, suffix):
    (tmp_path / f"a{suffix}").write_bytes(content)
    extraction = extract(tmp_path / f"a{suffix}")
    assert bool(extraction.text.strip()) != bool(extraction.failure)


@quick
@given(FILES)
def test_zips_and_logs(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with suppress(Invalid):
        assert unpack(tmp_path / "a", tmp_path / mkdtemp(dir=tmp_path)).is_relative_to(tmp_path)
    source = recognise(tmp_path / "a")
    with suppress(Invalid):
        assert convert([tmp_path / "a"]).source == source


@pytest.mark.parametrize(
    "value",
    [
        logs.inspect_log(logs.sample(scores={"match": {"value": "C"}})),
        logs.promptfoo_results(logs.result(latencyMs=5, gradingResult={"pass": True})),
        logs.harness_row(),
        logs.export(logs.annotation(logs.region("labels", "a", start=3, end=8, text="audit", labels=["b"]))),
        logs.export(logs.annotation(logs.region("rating", "a", rating=2))),
    ],
)
def test_logs_with_a_value_of_the_wrong_kind(tmp_path, value):
    for odd in with_one_odd_value(value):
        (tmp_path / "a.json").write_text(json.dumps(odd))
        with suppress(Invalid):
            assert not unstorable(
                [row.cells for rows in convert([tmp_path / "a.json"]).tables.values() for row in rows]
            )


@quick
@given(st.text("0123456789.,-+:/ eTZ%٣²[") | st.sampled_from(ODD_VALUES))
def test_cells(cell):
    for reader, kind in [(cells.number, float), (cells.integer, int), (cells.moment, datetime)]:
        with suppress(Invalid):
            assert isinstance(reader(cell), kind | None)


@quick
@given(st.lists(st.text('ab,;\t"\r\n é😀').map("x{}".format), min_size=1))
def test_text_survives_writing_and_reading(tmp_path, texts):
    rows = [{"case": str(number), "text": text} for number, text in enumerate(texts)]
    (tmp_path / "a.csv").write_bytes(b"".join(csv_chunks(["case", "text"], rows)))
    assert [row.cells for row in read_table(tmp_path / "a.csv", ["case", "text"]).rows()] == rows
