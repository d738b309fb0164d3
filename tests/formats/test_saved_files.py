"""Tables as other programs and other countries save them."""

import io
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from evaluations.errors import Invalid
from evaluations.formats.long_cells import CUT_MARK, EXCEL_CELL_LENGTH
from evaluations.formats.tables import read_table
from evaluations.formats.writers import Sheet, write_xlsx
from tests.formats.test_tables import KNOWN, cells, read, refusal

__all__ = ["read"]

ENGLISH = "".join(f"{number},The ferry leaves at nine.\r\n" for number in range(12_000))


@pytest.mark.parametrize("before", ["", ENGLISH], ids=["short", "deep"])
@pytest.mark.parametrize(
    ("encoding", "name", "text"),
    [
        ("utf-8", "UTF-8", "é"),
        ("utf-8", "UTF-8", "\x1b[0m plain"),
        ("utf-16", "UTF-16", "Zoë"),
        ("utf-16-le", "UTF-16", "plain"),
        ("cp1252", "Windows-1252", "Zoë"),
        ("cp1250", "Windows-1250", "Příliš žluťoučký kůň"),
        ("cp1251", "Windows-1251", "Библиотека открыта по выходным."),
        ("cp1253", "Windows-1253", "Η βιβλιοθήκη είναι ανοιχτή."),
        ("gbk", "GBK", "图书馆周末开放。"),
        ("shift_jis", "Shift-JIS", "図書館は週末も開いています。"),
    ],
)
def test_an_encoding_is_found_and_named_wherever_its_first_sign_is(read, before, encoding, name, text):
    table = read(f"case,text\r\n{before}x,{text}\r\n".encode(encoding))
    assert (cells(table)[-1]["text"], table.encoding) == (text, name)
    assert [name in note for note in table.notes] == ([] if name.startswith("UTF") else [True])


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.tsv", '1\t"Closed," said the sign.\n2\tb\n', ['"Closed," said the sign.', "b"]),
        ("a.tsv", '1\t"We open.\n2\tb\n3\tWe close."\n4\t"Mind."\n', ['"We open.', "b", 'We close."', '"Mind."']),
        ("a.tsv", '1\t"two\nlines"\n2\t"a ""b"""\n', ["two\nlines", 'a "b"']),
        ("a.tsv", '1\t"def f():\n\treturn"\n', ["def f():\n\treturn"]),
        (
            "a.csv",
            '1,"Closed" is on the sign\n2,"a, b" \n3,5" nails\n',
            ['"Closed" is on the sign', "a, b", '5" nails'],
        ),
        ("a.csv", '1,"Dear Ann\nhello, world"\n', ["Dear Ann\nhello, world"]),
    ],
)
def test_a_quote_is_text_where_it_encloses_no_cell(read, name, content, texts):
    header = "case\ttext\n" if name.endswith("tsv") else "case,text\n"
    assert [row["text"] for row in cells(read(header + content, name))] == texts


def test_a_quote_that_leaves_doubt_hides_no_later_row(read):
    found = refusal(read, 'case,text\n1,"Closed," said the sign\n2,"He said "no" twice"\n3\n4,fine\n')
    assert [problem.row for problem in found.problems] == [2, 3, 4]


def test_a_workbooks_ids_are_as_it_shows_them_and_its_errors_are_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        hidden, sheet = book.add_worksheet(), book.add_worksheet()
        hidden.write_row(0, 0, KNOWN)
        sheet.activate()
        hidden.hide()
        sheet.write_row(1, 1, ["case", "text"])
        sheet.write_row(2, 1, [1234567890123450000, "a"])
        sheet.write(3, 1, 7, book.add_format({"num_format": "000"}))
        sheet.write_formula(3, 2, "=1/0", value="#DIV/0!")
        sheet.write_formula(4, 1, "=4+4", value=8)
    table = read_table(tmp_path / "a.xlsx", KNOWN)
    assert [row["case"] for row in cells(table)] == ["1234567890123450000", "007", "8"]
    assert table.notes == ("a.xlsx: cells with an error such as #N/A were read as empty: C4.",)


def test_a_formula_that_was_never_calculated_is_named_and_one_that_gave_0_is_read(read):
    file, saved = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["case", "text"])
        sheet.write_row(1, 0, ["a", "=1-1"])
    assert "row 2: the formula in B2 was never calculated" in str(refusal(read, file.getvalue(), "a.xlsx"))
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(saved, "w") as target:
        for part in source.namelist():
            target.writestr(part, source.read(part).replace(b' fullCalcOnLoad="1"', b""))
    assert cells(read(saved.getvalue(), "a.xlsx")) == [{"case": "a", "text": "0"}]


def test_any_text_comes_back_whole_from_a_workbook(read):
    texts = ["😀" * 40_000, "a" + " " * 70_000 + "\r\n_x000D_ ", "<r>&</r>", "x" * EXCEL_CELL_LENGTH, "short"]
    file = io.BytesIO()
    write_xlsx(file, [Sheet("cases", ["text", "case"], ([text, 2**60 + 1] for text in texts))])
    table = read(file.getvalue(), "a.xlsx")
    assert list(table.columns) == ["text", "case"]
    assert cells(table) == [{"text": text, "case": str(2**60 + 1)} for text in texts]


def test_a_cell_that_an_earlier_release_cut_is_named(read):
    file = io.BytesIO()
    write_xlsx(file, [Sheet("cases", ["case", "text"], [["a", "b"], ["c", "x" * 32_000 + CUT_MARK]])])
    assert "cut long texts short when it exported these rows: 3." in read(file.getvalue(), "a.xlsx").notes[0]


def test_parquet_gives_values_as_json_would_hold_them(tmp_path):
    columns = {
        "Case": [7, 8],
        "score": pa.array([0.1, float("nan")], pa.float32()),
        "answers": [[{"text": "a", "on": date(2025, 3, 14)}], None],
        "votes": pa.array([[("ann", 1)], []], pa.map_(pa.string(), pa.int8())),
        "at": pa.array([datetime(2025, 3, 14, 9, tzinfo=UTC), None], pa.timestamp("ns", "UTC")),
        "cost": [Decimal("1.50"), None],
        "image": [b"\x89PNG\0", None],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet", row_group_size=1)
    table = read_table(tmp_path / "a.parquet")
    first = {"case": 7, "score": 0.1, "answers": [{"text": "a", "on": "2025-03-14"}], "votes": {"ann": 1}}
    first |= {"at": "2025-03-14T09:00:00", "cost": "1.50", "image": None}
    assert list(table.rows()) == [(1, first), (2, dict.fromkeys(first) | {"case": 8, "votes": {}})]
    assert table.notes == ("a.parquet: binary data in 'image', such as pictures, was left out.",)


def test_a_bad_parquet_file_is_refused_with_its_cause(read, tmp_path):
    assert "not a readable Parquet file" in str(refusal(read, "case,text\n", "a.parquet"))
    pq.write_table(pa.table({"text": ["a", "b\0"]}), tmp_path / "b.parquet")
    with pytest.raises(Invalid, match="row 2: a text holds a NUL"):
        cells(read_table(tmp_path / "b.parquet"))
