"""Rows above, between and below a sheet's data that are no data."""

import pytest

from evaluations.importers.mapping.sheets import open_sheet
from evaluations.models import Answer, Case
from tests.cast import QUALITY

P, Q = "Name a red fruit.", "Name a cold month."


@pytest.mark.parametrize(
    ("sheet", "kept"),
    [
        (f"id,prompt,score|1,{P},4|2,{Q},2|Total,,6", [2, 3]),
        (f"Nr;Frage;Note|1;{P};4|2;{Q};3|;;|;Mittelwert:;3,5|Gesamt;;7", [2, 3]),
        (f"prompt,score|{P},4|Subtotal,4|{Q},2|Grand total,6|Average score,3", [2, 4]),
        ("id,score|d-1,4|d-2,2|Mean,3", [2, 3]),
        ("name,output,score|fruit,A lime.,4|month,May.,2|Total,,6", [2, 3]),
        (f"id,prompt,score,time|,,(1-5),s|1,{P},4,2.5|2,{Q},2,3", [3, 4]),
        (f"id,prompt,correct|,,yes/no|1,{P},yes|2,{Q},no", [3, 4]),
        (f"1,{P},4|2,{Q},2|Total,,6", [1, 2]),
        # These only look like them.
        ("word,score|kind,5|mean,1|total,3", [2, 3, 4]),
        ("word,note,score|mean,,1|kind,It is warm.,5", [2, 3]),
        (f"prompt,output,score|{P},A lime.,4|Sum 2 and 3,,1|Average,It is 3.,2", [2, 3, 4]),
        ("id,score|1-2,4|1-3,2", [2, 3]),
        (f"prompt,output,score|(no prompt),,|{P},A lime.,4", [2, 3]),
    ],
)
def test_only_totals_and_units_are_left_out(tmp_path, sheet, kept):
    (path := tmp_path / "sheet.csv").write_text(sheet.replace("|", "\n"))
    assert [row.number for row in open_sheet(path, None).table.rows()] == kept


def test_the_summary_names_the_rows_that_were_left_out(make_study, bring):
    make_study(questions=[QUALITY], cases=0)
    sheet = f"id,prompt,model,output,quality\n,,,,1-5\n1,{P},north,A lime.,2\n2,{Q},north,July.,1\nMean,,,,1.5\n"
    summary = bring({"ratings.csv": sheet}, origin="model")
    assert "rows of totals or units, which were left out (row 2, row 5): 2." in summary
    assert set(Case.objects.values_list("key", flat=True)) == {"1", "2"}


def test_a_sheet_without_a_header_keeps_first_rows_that_repeat_each_other(tmp_path):
    (path := tmp_path / "sheet.csv").write_text(f"{P},north,A lime.,2\n{P},south,A plum.,2\n{Q},north,July.,1\n")
    assert [row.number for row in open_sheet(path, None).table.rows()] == [1, 2, 3]


def test_a_header_in_two_rows_names_each_columns_tool(make_study, command):
    make_study(questions=[QUALITY], cases=0)
    sheet = f",,North,,South,\nid,prompt,response,quality,response,quality\n1,{P},A lime.,2,A cherry.,5\n"
    command({"ratings.csv": sheet}, origin="model")
    assert set(Answer.objects.values_list("item__output__text", "label")) == {("A lime.", "2"), ("A cherry.", "5")}
