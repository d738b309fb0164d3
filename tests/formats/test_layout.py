import pytest

from evaluations.errors import Invalid
from evaluations.formats.layout import apply_mapping, propose, unpivot
from evaluations.formats.tables import read_table


@pytest.fixture
def table(tmp_path):
    (tmp_path / "wide.csv").write_text("CaseID,Text,GPT 4,Old-Bot\n\n1,Hi,a,\n")
    return read_table(tmp_path / "wide.csv")


def test_a_column_goes_to_its_own_name_before_a_synonym(table):
    assert propose(table.columns, {"case": ["case id"], "prompt": ["text"], "text": []}) == {
        "case": "caseid",
        "text": "text",
    }


def test_a_corrected_mapping_sets_aside_the_column_that_it_displaces(table):
    (row,) = apply_mapping(table, {"case": "CaseID", "text": "GPT 4"}).rows()
    assert row == (3, {"case": "1", "text": "a", "original_text": "Hi", "old_bot": ""})


def test_wide_columns_become_rows_under_their_own_spelling(table):
    long = unpivot(apply_mapping(table, {"prompt": "text"}), ["gpt_4", "Old-Bot"], "tool", "text")
    assert list(long.rows()) == [
        (3, {"prompt": "Hi", "caseid": "1", "tool": "GPT 4", "text": "a"}),
        (3, {"prompt": "Hi", "caseid": "1", "tool": "Old-Bot", "text": ""}),
    ]


def test_missing_and_clashing_columns_are_named(table):
    with pytest.raises(Invalid, match="no column 'nope'"):
        apply_mapping(table, {"case": "nope"})
    with pytest.raises(Invalid, match="cannot also be a column 'Text'"):
        unpivot(table, ["gpt_4"], "tool", "text")
