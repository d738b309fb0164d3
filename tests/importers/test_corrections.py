import json

import pytest

from evaluations.blinding import exposures
from evaluations.editing.import_undo import undo_import
from evaluations.errors import Conflict
from evaluations.exports.study_folder import export_folder
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sources import Source
from evaluations.models import Answer, Case, Item, Output, Passage, Prediction, Study
from tests.cast import BEST, CORRECT, EVIDENCE, TEXT, D, label, prediction
from tests.decisions.support import PASSES, comparison, rated, results
from tests.importers.support import problems, statuses
from tests.jobs.running import run_due
from tests.uploads.support import post

OUTPUTS = [{"case": "c0", "tool": tool, "text": f"Reply {n}."} for n, tool in enumerate(("north", "south", "west"))]
ALL = [D, {"question": "best", "label": "A"}, *({"question": "correct", "slot": x, "label": "yes"} for x in "ABC")]


def correct(study, replace=True, by=None, accept_masking=True, **tables):
    sources = [Source(name, [("fix.csv", n, row) for n, row in enumerate(rows, 2)]) for name, rows in tables.items()]
    return import_rows(study, ImportContents(sources, replace=replace, accept_masking=accept_masking), by=by)


@pytest.fixture
def team(make_team):
    team = make_team(
        questions=[EVIDENCE, CORRECT, BEST],
        cases=[{"case": "c0", "text": TEXT, "prompt": "Wat was done?", "family": "f", "shelf": "top", "room": "1"}],
        outputs=OUTPUTS,
        predictions=[prediction("c0", "not_located")],
        passages=[{"case": "c0", "question": "audited", "retriever": "r", "start": 0, "end": 5}],
        reviewers=1,
        suggestions="never",
    )
    team.locked = team.ann.answer(*ALL)
    return team


def looked_back(team):
    return team.ann.api("GET", f"assignments/{team.locked['id']}").text


def test_a_row_that_differs_is_refused_with_the_flag_and_two_that_clash_are_refused_with_it(team):
    [problem] = problems(correct, team.study, False, outputs=[OUTPUTS[0] | {"text": "Mended."}])
    assert "--replace" in problem.cause
    [problem] = problems(correct, team.study, outputs=[OUTPUTS[0], OUTPUTS[0] | {"text": "Mended."}])
    assert (problem.row, Output.objects.get(tool="north").text) == (3, "Reply 0.")
    [problem] = problems(correct, team.study, cases=[{"case": "c0", "text": TEXT, "family": "g"}])
    assert "merge families" in problem.cause


def test_metadata_and_predictions_reopen_nothing_and_columns_left_out_stay(team):
    before = statuses(team.study)
    rows = {"cases": [{"case": "c0", "text": TEXT, "shelf": "low"}], "predictions": [prediction("c0", "ambiguous")]}
    assert correct(team.study, **rows).notes == (
        "Replaced by new versions: 1 case, 1 prediction.",
        "That reopens nothing.",
    )
    assert Case.objects.values_list("metadata", "family", "prompt").get() == (
        {"shelf": "low", "room": "1"},
        "f",
        "Wat was done?",
    )
    assert (Prediction.objects.get().label, statuses(team.study), team.ann.next()) == ("ambiguous", before, None)
    assert correct(team.study, **rows).lines()[0] == 'Nothing new for "study".'


def test_a_corrected_output_is_asked_again_with_its_pairs_and_old_answers_keep_their_text(team, tmp_path):
    said = label("c0", "x", "no", question="correct", tool="south")
    summary = correct(team.study, outputs=[OUTPUTS[1] | {"text": "Mended."}], labels=[said])
    assert summary.notes[1:3] == ("That reopens 4 items.", "Kept with the old text, and no longer counted: 3 answers.")
    assert "Left out" in summary.notes[3]
    assert "Reply 1." in looked_back(team)
    assert "Mended." not in looked_back(team)
    sheet = team.ann.next()
    [slot] = [each["slot"] for each in sheet["outputs"] if each["text"] == "Mended."]
    assert [(ask["question"], ask["slot"]) for ask in sheet["asks"]] == [("correct", slot), ("best", "")]
    team.ann.answer({"question": "correct", "slot": slot, "label": "no"}, ALL[1])
    labels = Item.objects.filter(retired=False, question__key="correct").values_list("output__tool", "label")
    assert dict(labels) == {"north": "yes", "south": "no", "west": "yes"}
    with pytest.raises(Conflict, match="Someone has answered"):
        undo_import(team.study, None, 2)

    export_folder(team.study, tmp_path / "out")
    history = map(json.loads, (tmp_path / "out/history.jsonl").read_text().splitlines())
    assert [each["before"] for each in history if each["entry"] == "correction"] == [{"text": "Reply 1."}]
    copy = import_folder(tmp_path / "out", "copy").study
    assert statuses(copy) == statuses(team.study)
    assert Answer.objects.filter(study=copy).count() == Answer.objects.filter(study=team.study).count()


@pytest.mark.parametrize(
    "tables",
    [
        {"cases": [{"case": "c0", "prompt": "Mended?"}]},
        {"cases": [{"case": "c0", "text": f"Mended. {TEXT}"}], "outputs": [OUTPUTS[0] | {"text": "Mended too."}]},
        {"outputs": [OUTPUTS[2] | {"text": "Mended."}]},
    ],
)
def test_undoing_a_correction_brings_back_the_old_version_with_its_answers(team, tables):
    def state():
        items = Item.objects.filter(retired=False).order_by("pk").values_list("pk", "label", "former_document")
        texts = [*Case.objects.values_list("prompt", "document"), *Output.objects.order_by("pk").values_list("text")]
        return list(items), texts, Passage.objects.count(), looked_back(team), team.ann.member.voided_count

    before = state()
    correct(team.study, **tables)
    assert "Mended" in json.dumps(team.ann.next())
    assert "Mended" not in looked_back(team)
    undo_import(team.study, None, 2)
    assert (state(), team.ann.next(), team.bo.next()) == (before, None, None)


def test_a_name_in_a_corrected_output_is_masked_afresh_for_whoever_holds_it(make_team):
    team = make_team(questions=[CORRECT], outputs=OUTPUTS[:2])
    held = team.ann.next()
    correct(team.study, accept_masking=False, outputs=[OUTPUTS[0] | {"text": "Hello, I am Larkspur."}])
    assert Study.objects.get().state == "draft"
    team.ada.api("PUT", "{study}/masking", {})
    assert team.ann.send("lock", held, *ALL[2:4]).status_code == 409
    sheet = team.ann.next()
    assert "Hello" in json.dumps(sheet)
    assert "Larkspur" not in json.dumps(sheet)
    assert len(sheet["asks"]) == 2


@pytest.mark.parametrize("unblinded", [False, True])
def test_correcting_bad_outputs_after_unblinding_earns_no_pass(make_team, unblinded):
    contents = comparison({"north": ["no"] * 30 + ["yes"] * 30}, PASSES, decision={"threshold": 0.8})
    team, bad = make_team(**contents), contents["outputs"][:30]
    if unblinded:
        exposures.unblind(team.ada.member)
    correct(team.study, by=team.ada.user, outputs=[row | {"text": "Better."} for row in bad])
    correct(team.study, labels=[rated(row["case"][1:], "north", "yes", PASSES["key"]) for row in bad])
    assert (results(team.study) == {"north": "passes"}) == (not unblinded)


def test_a_sheet_of_metadata_leaves_a_conversation_as_it_is(make_study, tmp_path):
    messages = [{"role": role, "content": "Hello."} for role in ("user", "assistant", "user")]
    make_study(cases=[{"case": "c0", "messages": messages, "shelf": "top"}])
    parts = Case.objects.get().parts
    (tmp_path / "cases.csv").write_text("case,shelf,room\nc0,low,2\n")
    assert "That reopens nothing." in import_files([tmp_path / "cases.csv"], "study", replace_rows=True).notes
    assert Case.objects.values_list("parts", "metadata").get() == (parts, {"shelf": "low", "room": "2"})


def test_an_upload_says_what_a_correction_reopens_before_it_is_imported(team):
    files = {"outputs.csv": "case,tool,text\nc0,south,Mended.\n"}
    path = f"{{study}}/uploads/{post(team.ada, '{study}/uploads', files).json()['id']}"
    run_due()
    assert "--replace" in team.ada.api("GET", path).text
    assert team.ada.api("PATCH", path, {"replace": True}).status_code < 300
    run_due()
    assert "That reopens 4 items." in team.ada.api("GET", path).text
    assert Output.objects.get(tool="south").text == "Reply 1."
    team.ada.api("POST", f"{path}/import", {"replace": True})
    run_due()
    assert Output.objects.get(tool="south").text == "Mended."
