import csv
import io
import json
import zipfile

from python_calamine import CalamineWorkbook

from evaluations.formats.writers import Sheet, csv_chunks, write_jsonl, write_xlsx


def test_csv_text_is_never_a_formula_and_numbers_stay_numbers():
    row = ["=1+1", " @a", "-2+3", "-2", -2.5, None, ["é"], "a\nb"]
    data = b"".join(csv_chunks(["+h"], [row]))
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [
        ["'+h"],
        ["'=1+1", "' @a", "'-2+3", "-2", "-2.5", "", '["é"]', "a\nb"],
    ]


def test_xlsx_keeps_types_and_continues_long_cells():
    file = io.BytesIO()
    rows = [{"a": "=1+1", "b": -2.5}, {"a": "007", "b": True}]
    write_xlsx(file, [Sheet("a/b", ["a", "b"], iter(rows)), Sheet("A:B", ["long"], [["😀" * 20_000]])])
    assert b"<f>" not in zipfile.ZipFile(file).read("xl/worksheets/sheet1.xml")
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    assert book.sheet_names == ["a b", "A B 2"]
    assert book.get_sheet_by_index(0).to_python() == [["a", "b"], ["=1+1", -2.5], ["007", True]]
    assert book.get_sheet_by_index(1).to_python() == [["long", "long (continued 2)"], ["😀" * 16_383, "😀" * 3_617]]


def test_json_lines_have_one_row_on_each_line():
    file, row = io.BytesIO(), {"a": "x\u2028y\x85é", "b": [1.5, None]}
    write_jsonl(file, [row])
    assert list(map(json.loads, file.getvalue().decode().splitlines())) == [row]
