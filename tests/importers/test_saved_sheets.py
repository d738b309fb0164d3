"""Sheets that release 0.1.0 misread or refused."""

from datetime import UTC, datetime

import pytest

from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case, Output
from tests.cast import CORRECT
from tests.importers.support import places, problems
from tests.shared import SHARED, needs_shared

SHEETS = SHARED / "faults/sheets"


def bring(name):
    study = import_folder((SHEETS / name).parent / "study").study
    import_files([SHEETS / name], study.slug, origin="human")


@needs_shared
@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("tsv-plain-quotes/refused.tsv", 2, '"Closed," said the sign.'),
        ("tsv-plain-quotes/lines.tsv", 4, '"We open at nine.'),
        ("legacy-cjk-encoding/notes-gbk.csv", 2, "图书馆周末开放。"),
        ("legacy-cjk-encoding/notes-sjis.csv", 2, "図書館は週末も開いています。"),
        ("parquet/cases.parquet", 2, "The pool is shut."),
    ],
)
def test_a_sheet_gives_its_cases(db, name, count, first):
    bring(name)
    assert (Case.objects.count(), Case.objects.get(key="1").document.text) == (count, first)


@needs_shared
def test_na_in_a_number_column_is_empty_and_other_dates_settle_the_day(db):
    bring("na-and-dates/labels.csv")
    assert list(Answer.objects.order_by("pk").values_list("label", "seconds", "at")) == [
        ("5", None, datetime(2025, 3, 14, tzinfo=UTC)),
        ("4", 9, datetime(2025, 3, 21, tzinfo=UTC)),
    ]


@needs_shared
def test_a_formula_that_was_never_calculated_is_named(db):
    [problem] = found = problems(import_folder, SHEETS / "xlsx-numbers")
    assert (places(found), "formula in B2" in problem.cause) == ([("cases.xlsx", 2, "")], True)


def test_ragged_rows_hide_no_other_mistake(make_study, tmp_path):
    make_study()
    (tmp_path / "more.csv").write_text("case,text,kind\na,Fine words here.,edge\nb\nc,More words here.,odd\n")
    found = problems(import_files, [tmp_path / "more.csv"], "study")
    assert places(found) == [("more.csv", 3, ""), ("more.csv", 4, "kind")]


def test_long_texts_come_back_whole_from_an_export_as_workbooks(make_study, tmp_path):
    text = " 😀 word\r\n" * 9_000
    outputs = [{"case": "c0", "tool": "north", "text": text}]
    study = make_study(questions=[CORRECT], cases=[{"case": "c0", "text": text}], outputs=outputs)
    export_folder(study, tmp_path / "out", Format.XLSX)
    copy = import_folder(tmp_path / "out", "copy").study
    assert Output.objects.values_list("text", "case__document__text", "metadata").get(study=copy) == (text, text, {})
