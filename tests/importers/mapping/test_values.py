"""Values that are not known, new questions, the preview, and what is kept for the next file."""

import re

import pytest

from evaluations.models import Answer, Batch, Case, Item, Output, Question, Reviewer
from reviewapp.cli.imports import import_
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY, Person, write_study
from tests.importers.support import problems, row_counts
from tests.jobs.running import run_due
from tests.uploads.support import confirm, finished, post, send

LAW = {"key": "a_governing_law_is_named", "prompt": "A governing law is named", "type": "evidence"}
CODED = "id,question,coder,label\nc0,law,ann,Y\nc1,law,ann,Y\nc0,law,bo,N\n"
MEANT = ["law=a_governing_law_is_named", "Y=documented", "a_governing_law_is_named:N=not_located"]
STORED = {("c0", "ann", "documented"), ("c1", "ann", "documented"), ("c0", "bo", "not_located")}


def answers():
    return set(Answer.objects.values_list("item__case__key", "reviewer__name", "label"))


def test_the_command_asks_about_each_unknown_value_once(make_study, command):
    make_study(questions=[EVIDENCE, LAW], cases=2)
    [asked] = problems(command, {"coded.csv": CODED}, origin="model")
    assert (asked.row, "3 times" in asked.cause) == (2, True)
    assert "--value question:law=a_governing_law_is_named" in asked.cause
    asked = problems(command, {"coded.csv": CODED}, origin="model", value=MEANT[:1])
    assert [each.cause.partition(" It")[0].partition(" Give")[0] for each in asked] == [
        f'Under the question "A governing law is named", what does "{value}" mean?' for value in "YN"
    ]
    command({"coded.csv": CODED}, origin="model", value=MEANT)
    assert answers() == STORED


def test_the_api_asks_and_takes_the_answers_without_another_upload(make_study, admin, stored_files):
    make_study(questions=[EVIDENCE, LAW], cases=2)
    upload = send(admin(), {"coded.csv": CODED})
    [ask] = upload["preview"]["outlook"]["asks"]
    assert (ask["topic"], ask["value"], ask["count"], ask["answer"], ask["likely"]) == (
        "question",
        "law",
        3,
        None,
        LAW["key"],
    )
    assert [LAW["key"], LAW["prompt"]] in ask["options"]
    admin().api("PATCH", f"{{study}}/uploads/{upload['id']}", {"values": {"question": {"law": LAW["key"]}}})
    assert [ask["value"] for ask in finished(admin(), upload)["preview"]["outlook"]["asks"]] == ["law", "Y", "N"]
    confirm(admin(), upload, origin="model", values={LAW["key"]: {"Y": "documented", "N": "not_located"}})
    assert (finished(admin(), upload)["state"], answers()) == ("done", STORED)


def test_the_page_asks_in_the_questions_wording(make_study, admin, stored_files):
    make_study(questions=[EVIDENCE, LAW], cases=2)
    address = f"/s/study/setup/uploads/{send(admin(), {'coded.csv': CODED})['id']}"
    for meanings, action in (([LAW["key"]], ""), ([LAW["key"], "documented", "not_located"], "import")):
        page = admin().pages.get(address).text
        assert LAW["prompt"] in page
        assert LAW["key"] not in re.sub("<[^>]*>", "", page)
        typed = dict(zip(re.findall(r'name="(value-\w+)"', page), meanings, strict=True))
        admin().pages.post(address, {**typed, "origin": "model", "action": action})
        run_due()
    assert answers() == STORED


def test_the_next_file_with_the_same_headers_is_read_alike_but_not_as_the_same_reviewers(make_study, command):
    make_study(questions=[EVIDENCE, LAW], cases=2)
    options = {"origin": "model", "column": ["Urteil=label"], "value": ["J=documented"]}
    command({"a.csv": "id,Urteil\nc0,J"}, fixed=[f"question={LAW['key']}", "reviewer=ann"], **options)
    assert "headers of an earlier file" in command({"b.csv": "Urteil,id\nJ,c1"}, origin="model")
    assert answers() == {("c0", "ann", "documented"), ("c1", "Unnamed", "documented")}


def test_a_number_beside_an_unknown_one_is_asked_about_too(make_study, command):
    make_study(questions=[BEST], cases=0)
    sheet = {"v.csv": "prompt,v1,v2,winner\nWhy?,So.,Thus.,1\nHow?,Well.,Badly.,0"}
    assert [each.row for each in problems(command, sheet, origin="model")] == [2, 3]
    command(sheet, origin="model", value=["0=a", "1=b"])
    assert set(Answer.objects.values_list("item__case__prompt", "item__output__tool", "label")) == {
        ("Why?", "v1", "loss"),
        ("How?", "v1", "win"),
    }


def test_a_value_can_be_left_out_and_a_wrong_meaning_is_refused(make_study, command):
    make_study(cases=2)
    sheet = {"a.csv": "id,coder,label\nc0,ann,documented\nc1,ann,later"}
    assert (
        '"perhaps" is none of its answers' in problems(command, sheet, origin="model", value=["later=perhaps"])[0].cause
    )
    assert '"later" was left out: 1.' in command(sheet, origin="model", value=["later="])
    assert answers() == {("c0", "ann", "documented")}


def test_a_reviewer_named_like_a_model_is_not_taken_for_a_person(make_study, command):
    make_study()
    sheet = {"a.csv": "id,annotator,label\nc0,ann,ambiguous\nc0,gpt-4o,ambiguous"}
    assert "--value origin:gpt-4o=model" in problems(command, sheet, origin="human")[0].cause
    command(sheet, origin="human", value=["origin:gpt-4o=model"])
    assert dict(Answer.objects.values_list("reviewer__name", "origin")) == {"ann": "human", "gpt-4o": "model"}


def test_repeats_are_more_reviewers_or_more_runs_only_if_that_is_said(make_study, command):
    make_study(questions=[QUALITY], cases=0)
    sheet = {"a.csv": "prompt,system,output,rating\nWhy?,m,So.,4\nWhy?,m,So.,4\nWhy?,m,Thus.,2"}
    asked = " ".join(each.cause for each in problems(command, sheet, origin="model"))
    command(sheet, origin="model", value=re.findall(r"--value (\S+);", asked))
    found = set(Answer.objects.values_list("item__output__run", "reviewer__name", "label"))
    assert found == {("1", "Unnamed", "4"), ("1", "Unnamed 2", "4"), ("2", "Unnamed", "2")}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("2|4|NA", {"type": "scale", "min": 1, "max": 5}),
        ("Y|N|Y", {"type": "choice", "labels": ["yes", "no"]}),
        ("warm|Cold|cold", {"type": "choice", "labels": ["Cold", "warm"]}),
        ("a;b|b|a", {"type": "tags", "labels": ["a", "b"]}),
    ],
)
def test_a_column_can_become_a_new_question(make_study, command, cells, expected):
    study = make_study(cases=4)
    rows = "".join(f"\nc{number},ann,{cell}" for number, cell in enumerate(cells.split("|")))
    assert 'New question: "Tone of voice"' in command(
        {"a.csv": f"id,coder,Tone of voice{rows}"},
        origin="model",
        column=["Tone of voice=each_question"],
        value=["Tone of voice=new"],
    )
    assert Question.objects.get(key="tone_of_voice", current=True).definition.items() >= expected.items()
    assert (Item.objects.count(), Answer.objects.count()) == (8, 3 - cells.count("NA"))
    assert [each["key"] for each in Person(study, "bo").next()["questions"]] == ["audited", "tone_of_voice"]


def test_a_refused_import_or_a_dry_run_stores_nothing(make_study, command, stored_files):
    make_study(questions=[CORRECT], cases=0)
    before, options = row_counts(), {"origin": "model", "fixed": ["question=new"]}
    sheet = "id,prompt,system,output,rater,score,Expected\n1,Why?,north,I am north.,r1,4,Because.\n"
    printed = command({"a.csv": sheet}, dry_run=True, **options)
    assert 'Would add 1 case, 1 output, 1 label to "study".' in printed
    assert "a.csv is in UTF-8.\nReviewers would see, of the first case:\n  Prompt: Why?\n  Output A: I am " in printed
    assert (
        "I am north" not in printed,
        "Hidden from reviewers in a.csv: id, system, rater, score, Expected." in printed,
    ) == (True, True)
    for dry_run in (True, False):
        assert (
            problems(command, {"a.csv": f"{sheet}1,Why?,north,I am north.,r1,2,"}, dry_run=dry_run, **options)[0].row
            == 3
        )
    assert (row_counts(), stored_files()) == (before, [])


def test_a_dry_run_of_a_study_folder_makes_no_study(db, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)
    import_([write_study(tmp_path, cases=2)], dry_run=True)
    assert capsys.readouterr().out == 'Would create the study "study" with 2 cases.\nNothing was stored.\n'
    assert row_counts() == {}


def test_one_file_is_replaced_and_the_rest_keep_their_mapping(make_study, admin, stored_files):
    make_study(questions=[CORRECT], cases=0)
    upload = send(admin(), {"a.csv": "Nr,Ask,Said\n1,Why?,So.\n1,How?,Well.", "b.txt": "A note.", "c.md": "A letter."})
    path = f"{{study}}/uploads/{upload['id']}"
    tables = [{"table": "cases", "columns": {"Nr": "case", "Ask": "prompt", "Said": "each_tool"}}]
    admin().api("PATCH", path, {"tables": tables})
    assert "row 3" in finished(admin(), upload)["preview"]["outlook"]["problems"][0]
    assert (
        post(admin(), f"{path}/files", {"a.csv": "Nr,Ask,Said\n1,Why?,So.\n2,How?,Well."}, remove="b.txt").status_code
        == 202
    )
    changed = finished(admin(), upload)
    assert (changed["files"], len(stored_files())) == (["c.md", "a.csv"], 2)
    assert (changed["preview"]["outlook"]["adds"], Batch.objects.count()) == ({"cases": 3, "outputs": 2}, 1)
    confirm(admin(), upload)
    run_due()
    assert (Case.objects.count(), Output.objects.count(), Reviewer.objects.count(), stored_files()) == (3, 2, 1, [])
