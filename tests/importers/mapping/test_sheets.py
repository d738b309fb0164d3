"""Sheets as people have them, each uploaded and accepted as proposed, and given to the command."""

import json

import pytest

from evaluations.errors import Invalid
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case, Output, Prediction
from tests.cast import BEST, CORRECT, QUALITY
from tests.shared import SHARED, needs_shared

SHEETS = SHARED / "faults" / "sheets"
FLUENCY = {"key": "fluency", "prompt": "How fluent is it?", "type": "scale", "about": "case"}
RATINGS = {
    ("d-101", 0, "5"),
    ("d-102", 0, "2"),
    ("d-103", 0, "4"),
    ("d-101", 1, "4"),
    ("d-102", 1, "2"),
    ("d-103", 1, "5"),
}


@pytest.fixture
def example(db):
    """`example(folder, *names)` makes the folder's study, and gives those files."""

    def example(folder, *names):
        if (SHEETS / folder / "study").exists():
            import_folder(SHEETS / folder / "study", "study")
        return {name: (SHEETS / folder / name).read_bytes() for name in names}

    return example


def answers(*columns):
    return set(Answer.objects.values_list(*columns, "label"))


def wins():
    """Each preference as its reviewer, its winner and its loser, or for a tie its label and both tools."""
    found = Answer.objects.values_list("reviewer__name", "label", "item__output__tool", "item__other__tool")
    return {
        (who, *{"win": (one, other), "loss": (other, one)}.get(label, (label, *sorted([one, other]))))
        for who, label, one, other in found
    }


@needs_shared
def test_a_row_for_each_rating(example, bring):
    assert "1 case, 2 outputs, 4 labels" in bring(example("row-per-rating", "ratings.csv"), origin="model")
    assert answers("item__output__tool", "reviewer__name") == {
        *(("north", "r1", "5"), ("north", "r2", "4"), ("south", "r1", "2"), ("south", "r2", "1"))
    }


@needs_shared
@pytest.mark.parametrize(("name", "who"), [("votes.csv", "r1"), ("pairs.csv", "Unnamed")])
def test_pairs_with_a_winner_by_side(example, bring, name, who):
    assert "3 cases, 6 outputs, 3 labels" in bring(example("pairwise-sheet", name), origin="model")
    assert wins() == {(who, "north", "south"), (who, "east", "south"), (who, "tie", "east", "north")}
    assert set(Output.objects.filter(case__key="2").values_list("tool", "text")) == {
        ("south", "July."),
        ("east", "January."),
    }


def test_a_winner_is_named_by_the_part_of_a_header_that_is_its_tools(make_study, command):
    make_study(questions=[BEST], cases=0)
    sheet = "Question,Réponse Alder,Réponse Birch,Gagnant\nUn fruit rouge ?,Un citron.,Une cerise.,birch\n"
    command({"votes.csv": sheet}, origin="model")
    assert wins() == {("Unnamed", "Réponse Birch", "Réponse Alder")}


def test_a_winner_is_named_in_many_ways(make_study, command):
    make_study(questions=[BEST], cases=0)
    first, second = ["A", "1", "left", "model_a", "North", "Response A"], ["b", "2.0", "Right", "B is better", "south"]
    rows = [f"Why?,south,north,Thus.,So.,{n},{w}" for n, w in enumerate([*first, *second, "Tie", "tie (bothbad)"])]
    command({"v.csv": "\n".join(["prompt,model_b,model_a,output_b,output_a,rater,winner", *rows])}, origin="model")
    expected = [("north", "south")] * 6 + [("south", "north")] * 5 + [("tie", "north", "south")] * 2
    assert wins() == {(str(number), *each) for number, each in enumerate(expected)}
    assert Answer.objects.get(picked="none").reviewer.name == "12"


def test_the_best_of_three_wins_over_each_of_the_others(make_study, command):
    make_study(questions=[BEST], cases=0)
    command({"v.csv": "prompt,v1,v2,v3,winner\nWhy?,So.,Thus.,Hence.,v2"}, origin="model")
    assert wins() == {("Unnamed", "v2", "v1"), ("Unnamed", "v2", "v3")}


@needs_shared
def test_raters_as_rows(example, bring):
    bring(example("raters-as-rows", "survey.csv"), origin="model")
    assert answers("item__case__key", "reviewer__name") == {(key, f"p{who + 1}", label) for key, who, label in RATINGS}
    assert Case.objects.count() == 3


@needs_shared
@pytest.mark.parametrize("steps", [[["cases.csv"], ["ratings.csv"]], [["ratings.csv", "cases.csv"]]])
def test_ids_are_not_read_as_texts(example, bring, steps):
    files = example("ids-read-as-text", "ratings.csv", "cases.csv")
    for names in steps:
        bring({name: files[name] for name in names}, origin="model")
    assert answers("item__case__key", "reviewer__name") == {(key, f"r{who + 1}", label) for key, who, label in RATINGS}
    assert Case.objects.count() == 3


@needs_shared
def test_not_every_column_is_a_tool(example, make_study, bring):
    make_study(questions=[CORRECT, BEST], cases=0)
    bring(example("every-column-a-tool", "scored.csv"))
    assert set(Output.objects.values_list("case__prompt", "tool", "text")) == {
        ("offer(name=Mill)", "north", "The Mill is a good choice."),
        ("offer(name=Mill)", "south", "Mill is choice good."),
        ("ask(area)", "north", "Which part of town do you want?"),
    }
    assert all(each.metadata.keys() == {"bleu", "quality"} for each in Output.objects.all())


@needs_shared
def test_nested_json(example, bring):
    bring(example("nested-json", "qa.json"))
    assert set(Case.objects.values_list("key", "prompt", "document__text", "reference")) == {
        ("q1", "When did it freeze?", "The harbour froze in 1902.", ""),
        ("q2", "What colour is the lighthouse?", "Its lighthouse is green.", ""),
    }
    hidden = {"title": "Harbour", "paragraphs.qas.answers": [{"text": "1902", "answer_start": 21}]}
    assert Case.objects.get(key="q1").metadata == hidden


@needs_shared
def test_a_dot_leads_into_a_record_and_through_a_list(example, command):
    columns = ["data.paragraphs.context=text", "paragraphs.qas.id=case", "paragraphs.qas.answers.text=reference"]
    command(example("nested-json", "qa.json"), column=[*columns, "paragraphs.qas.question="])
    assert set(Case.objects.values_list("key", "prompt", "reference")) == {("q1", "", "1902"), ("q2", "", "green")}


def test_a_list_of_answers_without_names_is_one_reviewer_for_each_place(make_study, command):
    make_study(questions=[QUALITY], cases=0)
    record = {"id": "a", "prompt": "Why?", "model": "m", "output": "So.", "experts": [{"quality": 4}, {"quality": 2}]}
    command({"s.jsonl": json.dumps(record)}, origin="model")
    assert answers("reviewer__name") == {("experts 1", "4"), ("experts 2", "2")}


def test_lists_are_read_side_by_side_or_refused(make_study, command):
    make_study(questions=[CORRECT], cases=0)
    options = {"column": ["models=tool", "texts=output"]}
    with pytest.raises(Invalid, match=r's\.jsonl, row 1: lists .* "models" has 2 and "texts" has 1'):
        command({"s.jsonl": json.dumps({"prompt": "Why?", "models": ["a", "b"], "texts": ["So."]})}, **options)
    command({"s.jsonl": json.dumps({"prompt": "Why?", "models": ["a", "b"], "texts": ["So.", "Thus."]})}, **options)
    assert set(Output.objects.values_list("tool", "text")) == {("a", "So."), ("b", "Thus.")}


def test_records_may_stand_under_their_ids(make_study, command):
    make_study(cases=0)
    command({"s.json": json.dumps({"a": {"text": "One."}, "b": {"text": "Two."}})})
    assert dict(Case.objects.values_list("key", "document__text")) == {"a": "One.", "b": "Two."}


@needs_shared
def test_several_labels_in_a_cell(example, bring):
    bring(example("multi-label-cells", "coded.csv"), origin="model")
    expected = ["delay damage", "price delay", "price damage", "price", "delay damage"]
    assert answers("item__case__key") == {(str(n), json.dumps(tags.split())) for n, tags in enumerate(expected, 1)}


@pytest.mark.parametrize("sheet", ["The kettle boils.\nThe broom sweeps.", "7,The kettle boils.\n8,The broom sweeps."])
def test_a_sheet_without_a_header_keeps_its_first_row(make_study, bring, sheet):
    make_study(cases=0)
    assert "no header" in bring({"texts.csv": sheet})
    assert set(Case.objects.values_list("document__text", flat=True)) == {"The kettle boils.", "The broom sweeps."}


def test_a_doubtful_header_can_be_denied(make_study, command):
    make_study(cases=0)
    command({"words.csv": "kettle\nbroom"}, header=False)
    assert set(Case.objects.values_list("document__text", flat=True)) == {"kettle", "broom"}


def test_ratings_that_repeat_stored_cases_and_outputs_need_not_repeat_the_rest(make_study, bring):
    cases = [{"case": "k", "prompt": "Why?", "split": "test", "topic": "causes"}]
    make_study(questions=[QUALITY], cases=cases, outputs=[{"case": "k", "tool": "m", "text": "So.", "cost": 2}])
    assert "Added 1 label to" in bring({"r.csv": "prompt,system,output,rater,score\nWhy?,m,So.,r1,4"}, origin="model")
    with pytest.raises(Invalid, match="differs in prompt"):
        bring({"s.csv": "id,prompt,system,output,rater,score\nk,How?,m,So.,r2,4"}, origin="model")


def test_rejected_work_is_left_out(make_study, bring):
    make_study(questions=[FLUENCY])
    sheet = "HITId,WorkerId,AssignmentStatus,Input.id,Answer.fluency\nH1,W1,Approved,c0,4\nH1,W2,Rejected,c0,1"
    assert '"Rejected" was left out: 1.' in bring({"batch.csv": sheet}, origin="model")
    assert answers("reviewer__name") == {("W1", "4")}


def test_a_judges_column_is_a_models_beside_peoples(make_study, bring):
    make_study(questions=[CORRECT], cases=0)
    bring(
        {"s.csv": "prompt,output,rater 1,gpt-4o judge,judge rationale\nWhy?,So.,Y,0,It says too little."}, origin="rule"
    )
    assert answers("reviewer__name", "origin") == {("rater 1", "rule", "yes")}
    assert list(Prediction.objects.values_list("model_run__model", "label")) == [("gpt-4o judge", "no")]


def test_files_with_the_same_headers_are_a_tool_each(make_study, bring):
    make_study(questions=[BEST], cases=0)
    bring({"old.csv": "prompt,response\nWhy?,So.", "new.csv": "prompt,response\nWhy?,Thus."})
    assert (Case.objects.count(), set(Output.objects.values_list("tool", "text"))) == (
        1,
        {("old", "So."), ("new", "Thus.")},
    )


def test_the_command_shows_nothing_on_a_weak_guess(make_study, command):
    make_study(questions=[BEST], cases=0)
    sheet = {"a.csv": "prompt,Alder,Birch\nWhy?,So.,Thus."}
    with pytest.raises(Invalid, match="--column Alder=each_tool --column Birch=each_tool"):
        command(sheet)
    assert "2 outputs" in command(sheet, column=["Alder=each_tool", "Birch=each_tool"])


def test_a_study_folders_table_keeps_its_other_columns_hidden_at_the_terminal(make_study, command):
    make_study(questions=[BEST], cases=0)
    command({"more.csv": "case,prompt,response,Alder,Birch\n1,Why?,So.,Thus.,Hence."})
    assert (Output.objects.count(), set(Case.objects.get().metadata)) == (0, {"response", "alder", "birch"})
