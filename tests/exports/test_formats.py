import io
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case
from tests.cast import TEXT, D
from tests.jobs.running import run_due


def exported(team, kind):
    exposures.unblind(team.ada.member)
    assert team.ada.api("POST", "{study}/export", {"format": kind}).status_code == 202
    run_due()
    return b"".join(team.ada.api("GET", "{study}/export.zip").streaming_content)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_spreadsheet_export_imports_again(make_team, tmp_path, kind):
    team = make_team(cases=[{"case": "007", "text": TEXT}])
    team.ann.answer(D)
    (tmp_path / "out.zip").write_bytes(exported(team, kind))
    summary = import_folder(tmp_path / "out.zip", "again")
    again = Answer.objects.filter(study=summary.study).values_list("item__case__key", "label", "spans")
    assert (list(again), summary.not_read) == ([("007", "documented", D["spans"])], ())


def test_users_text_is_never_a_formula(make_team):
    team = make_team(cases=[{"case": "c", "text": "=1+1"}])
    assert '"\'=1+1"' in zipfile.ZipFile(io.BytesIO(exported(team, "csv"))).read("cases.csv").decode()
    workbook = io.BytesIO(zipfile.ZipFile(io.BytesIO(exported(team, "xlsx"))).read("cases.xlsx"))
    assert b"<f>" not in zipfile.ZipFile(workbook).read("xl/worksheets/sheet1.xml")
    workbook.seek(0)
    assert "=1+1" in CalamineWorkbook.from_filelike(workbook).get_sheet_by_index(0).to_python()[1]


@pytest.mark.parametrize("text", ["- A list", "'=1+1", "''-2", "-2", "'Tis so"])
def test_the_mark_against_formulas_comes_off_on_import(make_team, tmp_path, text):
    (tmp_path / "out.zip").write_bytes(exported(make_team(cases=[{"case": "c", "text": text}]), "csv"))
    assert Case.objects.get(study=import_folder(tmp_path / "out.zip", "again").study).document.text == text
