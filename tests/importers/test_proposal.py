import pytest

from evaluations.importers.proposal import Profile, open_table, propose_arrangement
from evaluations.schemes.questions import read_scheme

QUESTION = read_scheme({"key": "ok", "prompt": "Right?", "type": "choice", "about": "output", "labels": ["yes", "no"]})


@pytest.mark.parametrize(("header", "rows"), [("#", 2), ("Zeile", 8)])
def test_a_running_number_is_not_proposed_as_a_tool(tmp_path, header, rows):
    lines = [f"{number},What is {number} doubled?,{2 * number},About {2 * number}" for number in range(1, rows + 1)]
    (tmp_path / "sheet.csv").write_text("\n".join([f"{header},Customer question,Abacus,Guesser", *lines]))
    proposed = propose_arrangement(Profile.of(open_table(tmp_path / "sheet.csv", None)), [QUESTION])
    assert proposed.columns == {"customer_question": "prompt", "abacus": "each_tool", "guesser": "each_tool"}


@pytest.mark.parametrize(
    ("header", "cell", "role"),
    [
        ("Customer question", "Double it", "prompt"),
        ("Frage", "Wie viel?", "prompt"),
        ("Oracle", "It is so", "each_tool"),
    ],
)
def test_a_prompt_beside_an_id_is_told_from_a_tool(tmp_path, header, cell, role):
    (tmp_path / "sheet.csv").write_text(f"No.,Topic,{header},Abacus\n1,Easy sums,{cell},Is it two?")
    proposed = propose_arrangement(Profile.of(open_table(tmp_path / "sheet.csv", None)), [QUESTION])
    assert list(proposed.columns.values()) == ["case", role, "each_tool"]
