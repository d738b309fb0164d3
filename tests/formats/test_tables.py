import json
from datetime import datetime

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.tables import read_table
from evaluations.formats.text import decode
from evaluations.importers.folder import import_folder
from tests.cast import write_study
from tests.shared import SHARED, needs_shared

KNOWN = ["case", "text", "model", "label"]
CLEAN = [{"case": "007", "text": "Zoë paid 1,5 € for the café"}, {"case": "8", "text": " two  spaces "}]
TYPED = 'case,text\n007,"Zoë paid 1,5 € for the café"\n8, two  spaces \n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="cases.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, KNOWN, **options)

    return read


def cells(table):
    return [row.cells for row in table.rows()]


def refusal(read, *arguments, **options):
    with pytest.raises(Invalid) as caught:
        cells(read(*arguments, **options))
    return caught.value


@pytest.mark.parametrize(
    "content",
    [
        TYPED,
        TYPED.encode("utf-8-sig"),
        TYPED.encode("utf-16"),
        TYPED.encode("cp1252"),
        TYPED.replace("\n", "\r\n"),
        TYPED.replace("\n", "\r"),
        TYPED.replace("\n", ",,\n"),
        TYPED.replace("\n", "\n\n,\n"),
        TYPED.replace("case,text", " Case , TEXT "),
        "Review of March, second try\n\n" + TYPED,
        TYPED + "case,text\n",
        "case;text\n007;Zoë paid 1,5 € for the café\n8; two  spaces \n",
        "case\ttext\n007\tZoë paid 1,5 € for the café\n8\t two  spaces \n",
        "sep=|\ncase|text\n007|Zoë paid 1,5 € for the café\n8| two  spaces \n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_rows(read, content):
    assert cells(read(content)) == CLEAN


def test_a_space_after_every_separator_is_not_part_of_the_cell(read):
    table = read('case, text\n1, "a, b"\n2,"c"\n3, d')
    assert [row["text"] for row in cells(table)] == ["a, b", "c", "d"]


def test_rows_have_the_numbers_that_a_spreadsheet_shows(read):
    table = read('Title\n\nCase,Text\n1,"a\nb"\n\n2,c\n')
    assert [row.number for row in table.rows()] == [4, 6]
    assert table.columns == {"case": "Case", "text": "Text"}


def test_an_unknown_header_is_not_displaced_by_a_value_that_is_a_known_name(read):
    assert list(read("My labels\nid;who;source\n1;a;model\n2;b;human\n").columns) == ["id", "who", "source"]


def test_an_index_column_gets_a_name(read):
    assert cells(read(",id,body\n0,a,b\n1,c,d\n"))[0] == {"column_1": "0", "id": "a", "body": "b"}


def test_a_very_long_cell_is_whole(read):
    assert len(cells(read("case,text\n1," + "word " * 100_000))[0]["text"]) == 500_000


@pytest.mark.parametrize("text", ["ر<اr|", "larr語", "✓ done → ok", "x²+y²", "charset=cp1252 é"])
def test_valid_utf8_is_never_taken_for_another_encoding(read, text):
    assert cells(read(f"case,text\n{text},")) == [{"case": text, "text": ""}]


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\ufeff"), max_size=4), st.sampled_from(["", "caf", TYPED])
)
def test_nor_is_any_short_text(text, before):
    assert decode((before + text).encode(), "a.txt") == before + text


def test_an_explicit_encoding(read):
    content = "case,text\n1,Привет\n".encode("cp1251")
    assert "was read as Windows-1251" in read(content).notes[0]
    assert read(content, encoding="cp1251").notes == ()
    assert cells(read(content, encoding="cp1251")) == [{"case": "1", "text": "Привет"}]
    assert "line 2 is not UTF-8" in str(refusal(read, content, encoding="utf-8"))
    assert "not a known text encoding" in str(refusal(read, content, encoding="klingon"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv: the file is empty"),
        ("a.csv", "case,text,Text\n", "row 1: columns 2 and 3 are both named 'Text'"),
        ("a.csv", 'case,text\n1,a\n2,"b\n3,c\n', 'row 3: a quote (") opens in this row and is never closed'),
        ("a.csv", 'case,text\n2,"b\n3,"c"\n', "row 2: a quote"),
        ("a.csv", "case,text\n1,some words\n2,a\0b\n", "row 3: a text holds a NUL"),
        ("a.csv", ",".join(map(str, range(limits.COLUMNS + 1))), "more columns than the limit"),
        ("a.jsonl", '{"case": 1}\n\n{"case": "\\ud83d"}', "row 3: a text holds half of a surrogate pair"),
        ("a.jsonl", '{"case": 1}\n{"case": ', "row 2: this is not valid JSON"),
        ("a.jsonl", '{"case": 1, "case": 2}', "row 1: the key 'case' is given twice"),
        ("a.jsonl", '{"case": 1, "Case": 2}', "row 1: 'case' and 'Case' name the same column"),
        ("a.jsonl", '{"case": ' + "[" * 200 + "]" * 200 + "}", "nested deeper"),
        ("a.json", "[" * 5000, "nested deeper"),
        ("a.json", '[{"case": "\\u0000"}]', "row 1: a text holds a NUL"),
        ("a.json", '{"case": {"0": "a"}}', "a list with one object for each row"),
        ("a.xlsx", "case,text\n", "damaged or is not what its name says"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0", "has a password"),
        ("a.pdf", "x", "a table must be one of"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(read, name, content, message):
    assert message in str(refusal(read, content, name))


def test_all_ragged_rows_are_named_at_once(read):
    assert [problem.row for problem in refusal(read, "case,text\n1\n2,a\n3,a,b\n").problems] == [2, 4]


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(Invalid, match="larger than the limit"):
        read_table(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_values_keep_their_types_in_either_format(read, name):
    rows = [{"Case": 7, "spans": [[0, 1]]}, {"case": "a\u2028b", "cost": float("nan")}]
    expected = [{"case": 7, "spans": [[0, 1]]}, {"case": "a\u2028b", "cost": None}]
    assert cells(read(json.dumps(rows, indent=1), name)) == expected
    assert cells(read("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), name)) == expected


def test_a_workbook_gives_the_text_of_its_cells_from_the_sheet_that_fits(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "A title")
        sheet.write_row(3, 1, ["Case", "Text", "At", "Score", "Done"])
        sheet.write_row(5, 1, [7, " 007\n", datetime(2025, 2, 1, 9, 30), 0.1 + 0.2, True])
    table = read_table(tmp_path / "a.xlsx", KNOWN)
    row = {"case": "7", "text": " 007\n", "at": "2025-02-01T09:30:00", "score": "0.3", "done": "TRUE"}
    assert list(table.rows()) == [(6, row)]
    assert table.notes == ("a.xlsx: the sheet 'Data' was read, and not 'Notes'.",)


def test_merged_cells_hold_for_each_row_and_errors_are_noted(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 2, ["label", "a", "b", "c"])
        sheet.write(0, 1, "case")
        sheet.merge_range(1, 1, 2, 1, "one")
        sheet.write_formula(3, 1, "=NA()", value="#N/A")
    table = read_table(tmp_path / "a.xlsx", KNOWN)
    assert [row["case"] for row in cells(table)] == ["one", "one", ""]
    assert "#N/A" in table.notes[0]


@needs_shared
def test_every_file_of_csv_spectrum_gives_its_rows():
    folder = SHARED / "formats/csv-spectrum"
    found = {path.stem: cells(read_table(path)) for path in (folder / "csvs").iterdir()}
    assert found == {path.stem: json.loads(path.read_bytes()) for path in (folder / "json").iterdir()}


def test_an_import_passes_on_what_the_reader_noted(db, tmp_path):
    folder = write_study(tmp_path)
    for path in folder.glob("cases.*"):
        path.unlink()
    (folder / "cases.csv").write_bytes(TYPED.encode("cp1252"))
    assert "cases.csv was read as Windows-1252" in "".join(import_folder(folder).lines())
