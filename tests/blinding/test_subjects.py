"""A word of a tool's name stays in view if the study is about it, and only then."""

import pytest

from evaluations.blinding.masking import Masker
from evaluations.blinding.names import MARK, name_list
from evaluations.blinding.subjects import SubjectTally
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Case
from tests.cast import CORRECT, Team, write_study

PYTHON = ["Use Python 3.11.", "Python here is the best choice."]
STUDIES = [
    ("invoice_extractor_v3", ['{"invoice_number": 7, "type": "Invoice"}', "The invoice total is 4."], [], []),
    ("invoice_extractor_v3", ['{"invoice_number": 7}'], ['{"invoice_number": 8}'], []),
    ("diabetes-qa", ["Diabetes is chronic; type 2 diabetes is common."], [], []),
    ("refund-policy-bot", ["Our refund policy allows 30 days. Refund Policy: see site."], [], []),
    ("rag-v2", ["Use a rag to clean it. RAG means retrieval."], [], []),
    ("python-agent", PYTHON, PYTHON, []),
    ("python-agent", PYTHON, [], ["Is Python fast?", "Sort in Python."]),
    ("python-agent", [*PYTHON, "I am <Python Agent>. Run python3.", "Ask <python-agent>."], PYTHON, []),
    ("Larkspur answer", ["<Larkspur> says yes.", "You can ask <larkspur> anything."], ["Unlike <Larkspur>, no."], []),
    ("Larkspur answer", ["Write to the <larkspur> team."], [], []),
    ("Larkspur answer", ["Hi, I'm <Larkspur>!", "A <larkspur> is blue."], ["A <larkspur> is blue."], []),
    ("Larkspur answer", ["Yes.\n\u2014 <Larkspur>", "<Larkspur> says so."], ["It is <Larkspur>."] * 2, []),
    ("Larkspur answer", ["<Larkspur> says yes."] * 9, ["It is <Larkspur>."] * 2, ["Hi Larkspur"]),
    ("larkspur", ["A <larkspur> is blue."], ["A <larkspur> is blue."], []),
]


@pytest.mark.parametrize(("tool", "own", "rivals", "prompts"), STUDIES)
def test_a_word_is_hidden_unless_the_study_shows_it_to_be_the_subject(tool, own, rivals, prompts):
    tally = SubjectTally([tool, "other"])
    for number in range(10):
        tally.add_case("".join(prompts[number : number + 1]))
        for by, texts in ((tool, own), ("other", rivals)):
            tally.add_output(by, "".join(texts[number : number + 1]).replace("<", "").replace(">", ""))
    hide = Masker(name_list([tool, "other"], (), (), tally.subjects()), Case())
    for text in own + rivals:
        parts = text.replace(">", "<").split("<")
        assert hide("".join(parts)).text == MARK.join(parts[::2])


def test_a_subject_is_still_hidden_where_it_introduces_or_signs():
    hide = Masker(name_list(["python-agent"], (), (), ["python"]), Case(prompt="Is Python fast?"))
    assert hide("i'm python. Python is.\n\u2014 Python").text == f"i'm {MARK}. Python is.\n\u2014 {MARK}"


@pytest.mark.django_db
def test_an_import_settles_the_subject_and_an_opened_screen_keeps_its_masking(tmp_path):
    said = "Use Python 3.11."
    outputs = [{"case": case, "tool": "python-agent", "text": said} for case in ("c0", "c1")]
    folder = write_study(tmp_path, questions=[CORRECT], cases=2, outputs=outputs)
    team = Team(import_folder(folder, accept_masking=True).study)
    opened = team.ann.next()["outputs"]
    assert [each["text"] for each in opened] == [f"Use {MARK}."]
    (path := tmp_path / "more.csv").write_text(f"case,tool,text\nc0,tessel,{said}\nc1,tessel,{said}\n")
    import_files([path], "study", table="outputs")
    assert team.ann.next()["outputs"] == opened
    assert {each["text"] for each in team.bo.next()["outputs"]} == {said}


@pytest.mark.django_db
def test_a_subject_that_only_its_own_tool_uses_waits_for_the_admin(tmp_path):
    said = {"diabetes-qa": "It is type 2 diabetes.", "tessel": "No."}
    outputs = [{"case": "c0", "tool": tool, "text": text} for tool, text in said.items()]
    team = Team(import_folder(write_study(tmp_path, questions=[CORRECT], outputs=outputs)).study)
    seen = team.ada.api("GET", "{study}/masking").json()
    assert (seen["accepted"], seen["count"], [each["name"] for each in seen["misses"]]) == (False, 0, ["diabetes"])
    assert team.ada.api("PUT", "{study}/masking", {"names": ["diabetes"]}).json()["count"] == 1
