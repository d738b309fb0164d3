import json

import pytest
from django.db import IntegrityError, transaction

from evaluations.blinding import exposures, masking
from evaluations.editing import withdrawal
from evaluations.editing.import_undo import list_imports, undo_import
from evaluations.errors import Conflict
from evaluations.exports.study_folder import export_folder
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sources import Source
from evaluations.models import Answer, Assignment, Batch, Case, Item, ModelRun, Reviewer, Study, Task
from evaluations.schemes.questions import read_scheme
from evaluations.studies import backlog
from evaluations.studies.lifecycle import delete_study
from reviewapp.cli.import_list import imports
from tests.cast import BEST, CORRECT, EVIDENCE, TEXT, D, N, label, prediction, write_study
from tests.decisions.support import PASSES, comparison, rated, results
from tests.importers.support import row_counts, statuses
from tests.jobs.running import run_due


def output(tool, case="c0", **rest):
    return {"case": case, "tool": tool, "text": f"Reply {len(tool)}.", **rest}


@pytest.fixture
def bring(tmp_path):
    def bring(finished=False, accept_masking=True, **tables):
        for table, rows in tables.items():
            (tmp_path / f"{table}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        paths = [tmp_path / f"{table}.jsonl" for table in tables]
        return import_files(paths, "study", finished=finished, accept_masking=accept_masking)

    return bring


def undo(team, number):
    return team.ada.api("POST", f"{{study}}/imports/{number}/undo")


def as_it_stands(study):
    study = Study.objects.get(pk=study.pk)
    tasks = Task.objects.filter(study=study, closed=False).order_by("position")
    items = Item.objects.filter(study=study, retired=False).order_by("pk")
    return {
        "items": list(items.values_list("case__key", "question__key", "output__tool", "other__tool", "status")),
        "tasks": list(tasks.values_list("case__key", "slots", "seats", "taken", "vacant")),
        "counts": (study.task_count, study.vacant_count, study.free_seats, study.state, study.settings),
        "reviewers": list(Reviewer.objects.filter(study=study).order_by("pk").values_list("name", "shut_out_count")),
        "names": (masking.tool_names(study), list(ModelRun.objects.values_list("model", flat=True))),
    }


def test_an_undone_import_leaves_the_study_as_it_was_and_its_keys_free(make_team, bring, tmp_path):
    outputs = [output(tool, case) for tool in ("north", "southern") for case in ("c0", "c1")]
    team = make_team(questions=[EVIDENCE, CORRECT, BEST], cases=2, outputs=outputs)
    assert team.ann.member != team.ada.member
    before = as_it_stands(team.study)
    pair = {"question": "best", "tool": "north", "other_tool": "southern"}
    rows = {
        "cases": [{"case": "c2", "text": TEXT}],
        "outputs": [output("west"), output("west", "c2")],
        "predictions": [prediction("c0", "documented"), prediction("c2", "documented")],
        "labels": [
            label("c1", "ann", "not_located"),
            label("c2", "zed", "ambiguous"),
            label("c1", "zed", "win", **pair),
        ],
    }
    first = bring(**rows)
    imported = as_it_stands(team.study)
    assert undo(team, 2).json()["effects"][0] == "Withdrawn: 1 case, 2 outputs, 2 predictions, 3 labels."
    assert as_it_stands(team.study) == before
    assert (Answer.objects.count(), Answer._base_manager.count()) == (0, 3)
    with pytest.raises(IntegrityError), transaction.atomic():
        Answer._base_manager.all().delete()
    assert undo(team, 2).status_code == 409

    export_folder(team.study, tmp_path / "out")
    history = [json.loads(line) for line in (tmp_path / "out/history.jsonl").read_text().splitlines()]
    withdrawn = [(each["case"], each["reviewer"]) for each in history if each["entry"] == "withdrawn_label"]
    assert withdrawn == [("c1", "ann"), ("c2", "zed"), ("c1", "zed")]
    assert statuses(import_folder(tmp_path / "out", "copy").study) == statuses(team.study)

    assert bring(**rows).added == first.added
    assert sorted(as_it_stands(team.study)["items"], key=str) == sorted(imported["items"], key=str)
    assert [(each.number, bool(each.undone_at)) for each in list_imports(team.study, None)] == [
        (1, False),
        (2, True),
        (3, False),
    ]
    for study in Study.objects.all():
        delete_study(study)
    assert not row_counts().keys() & {"Answer", "Batch", "Case", "Reviewer"}


def test_someone_whom_only_the_labels_had_barred_gets_the_case(make_team, bring):
    team = make_team(reviewers=1)
    bring(labels=[label("c0", "ann", "not_located")])
    assert team.ann.next() is None
    undo(team, 2)
    team.ann.answer(D)
    assert Item.objects.values_list("status", "label").get() == ("single", "documented")


def test_a_held_screen_is_taken_back_and_its_draft_comes_back_without_the_withdrawn_output(make_team, bring):
    team = make_team(questions=[EVIDENCE, CORRECT], outputs=[output("north")])
    bring(outputs=[output("west")])
    held = team.ann.next()
    draft = {"answers": [N | {"note": "Half done."}], "number": 1}
    assert team.ann.api("PUT", f"assignments/{held['id']}/draft", draft).status_code < 300
    assert "1 unlocked screen, 1 with a draft" in team.ada.pages.get("/s/study/setup/imports/2/undo").text
    assert team.ada.pages.post("/s/study/setup/imports/2/undo").status_code == 302
    late = team.ann.send("lock", held, N, *({"question": "correct", "slot": slot, "label": "no"} for slot in "AB"))
    assert (late.status_code, "was withdrawn" in late.text) == (409, True)
    assert team.ann.api("GET", f"assignments/{held['id']}").status_code == 200
    again = team.ann.next()
    assert ([each["text"] for each in again["outputs"]], again["draft"][0]["note"]) == (["Reply 5."], "Half done.")


def answer(team, bring):
    team.ann.answer(N)


def rule(team, bring):
    team.lee.rule(team.lee.api("GET", f"items/{team.lee.pending()[0]['id']}").json(), label="not_located")


def build_on_it(team, bring):
    bring(predictions=[prediction("c1", "documented")])


def seal(team, bring):
    Study.objects.update(settings=team.study.settings | {"sealed": ["test"]})


def freeze(team, bring):
    team.ada.api("POST", "{study}/references")
    run_due()


def close(team, bring):
    team.ada.api("POST", "{study}/state", {"state": "closed"})


@pytest.mark.parametrize(
    ("act", "reason"),
    [
        (answer, "Someone has answered"),
        (rule, "A lead has ruled"),
        (build_on_it, "undo import 3 first"),
        (seal, "sealed split"),
        (freeze, "A reference set holds"),
        (close, "Reopen it first"),
    ],
)
def test_an_import_that_something_rests_on_is_refused_with_the_reason(make_team, bring, act, reason):
    team = make_team(cases=[], reviewers=2)
    bring(
        cases=[{"case": "c1", "text": TEXT, "split": "test"}, {"case": "c2", "text": TEXT}],
        predictions=[prediction("c2", "not_located")],
        labels=[label("c2", "x", "ambiguous"), label("c2", "y", "not_located")],
    )
    act(team, bring)
    before = as_it_stands(team.study)["items"]
    assert reason in "".join(team.ada.api("GET", "{study}/imports/2").json()["obstacles"])
    refused = undo(team, 2)
    assert (refused.status_code, as_it_stands(team.study)["items"]) == (409, before)
    assert reason in refused.text


def test_a_lock_that_comes_between_the_checks_and_the_undo_stops_it(make_team, monkeypatch):
    team = make_team()
    held = team.ann.next()
    monkeypatch.setattr("evaluations.editing.import_undo._find_heirs", lambda rows: team.ann.send("lock", held, N))
    with pytest.raises(Conflict, match="Someone has answered"):
        undo_import(team.study, None, 1)
    assert Assignment.objects.get().state == "locked"


def test_a_large_undo_shows_at_once_deals_nothing_withdrawn_and_can_be_repeated(make_team, bring, monkeypatch):
    team = make_team()
    bring(cases=[{"case": f"d{number}", "text": TEXT} for number in range(3)])
    monkeypatch.setattr(backlog, "MOST_ITEMS_IN_A_REQUEST", 0)
    undo(team, 2)
    assert (Case.objects.count(), Task.objects.count(), team.ann.next()) == (1, 4, None)
    run_due()
    done = as_it_stands(team.study)
    for work in (withdrawal.withdraw_items, withdrawal.withdraw_rest):
        work(team.study, Batch.objects.latest("pk").pk)
    assert as_it_stands(team.study) == done
    assert team.ann.next()["progress"]["total"] == 1


@pytest.mark.parametrize("how", ["closed", "waiting for its masking"])
def test_a_study_that_the_import_had_shut_opens_again(make_team, bring, how):
    team = make_team(questions=[EVIDENCE, CORRECT], outputs=[output("north")])
    if how == "closed":
        bring(finished=True, labels=[label("c0", "x", "not_located")])
    else:
        bring(accept_masking=False, outputs=[output("Larkspur", text="I am Larkspur.")])
    assert Study.objects.get().state != "open"
    undo(team, 2)
    assert Study.objects.get().state == "open"


def test_a_blind_admin_is_told_nothing_hidden(make_team, bring):
    team = make_team(questions=[CORRECT], outputs=[output("north")])
    bring(outputs=[output("Larkspur")])
    Batch.objects.update(summary={"by": None, "added": {"outputs": 1}, "lines": ["Read Larkspur.csv."]})
    pages = [team.ada.pages.get(f"/s/study/setup/{path}").text for path in ("", "imports/2/undo")]
    assert "Import 2:" in pages[0]
    assert not [text for text in [*pages, team.ada.api("GET", "{study}/imports").text] if "Larkspur" in text]
    exposures.unblind(team.ada.member)
    assert "Larkspur" in team.ada.api("GET", "{study}/imports").text


def test_an_unblinding_outlives_the_cases_that_it_covered(make_team, bring, tmp_path):
    team, rows = make_team(), [{"case": "c1", "text": TEXT}]
    bring(cases=rows)
    exposures.unblind(team.ada.member)
    undo(team, 2)
    export_folder(team.study, tmp_path / "out")
    copy = import_folder(tmp_path / "out", "copy").study
    assert Reviewer.objects.get(study=copy, name="ada").unblinded_through == Case.objects.get(study=copy).pk
    bring(cases=rows)
    assert team.ada.next() is None


@pytest.mark.parametrize("unblinded", [False, True])
def test_undoing_bad_results_that_one_has_seen_earns_no_pass_until_a_blind_lead_agrees(make_team, bring, unblinded):
    contents = comparison({"north": ["yes"] * 60}, PASSES, decision={"threshold": 0.8})
    team, bad = make_team(**contents), range(60, 100)
    bring(
        cases=[{"case": f"c{n}", "prompt": "?"} for n in bad],
        outputs=[output("north", f"c{key}") for key in bad],
        labels=[rated(key, "north", "no", PASSES["key"]) for key in bad],
    )
    assert results(team.study) == {"north": "fails"}
    if unblinded:
        exposures.unblind(team.ada.member)
    assert undo(team, 2).status_code == 200
    assert (results(team.study) == {"north": "passes"}) == (not unblinded)
    for act in team.lee.api("GET", "{study}/decision/late-acts").json()["results"]:
        assert act["text"] == "Undid import 2"
        assert team.ada.api("POST", f"{{study}}/decision/late-acts/{act['id']}").status_code == 403
        assert team.lee.api("POST", f"{{study}}/decision/late-acts/{act['id']}").status_code < 300
    assert results(team.study) == {"north": "passes"}


def test_the_command_lists_imports_and_a_folder_comes_in_again_after_its_undo(db, tmp_path, capsys):
    folder = write_study(tmp_path, cases=2, labels=[label("c0", "x", "not_located")])
    added = import_folder(folder).added
    imports("study", undo=1)
    imports("study")
    assert capsys.readouterr().out.endswith("operator  2 cases, 1 label  (undone)\n")
    assert import_folder(folder).added == added


def test_what_a_later_sheet_filled_in_on_documents_is_taken_off_again(make_study, tmp_path):
    study = make_study(cases=[])
    (tmp_path / "zen.txt").write_text(TEXT)
    (tmp_path / "list.csv").write_text("case,file,family,shelf\nk1,zen.txt,poems,top\n")
    import_files([tmp_path / "zen.txt"], "study")
    before = list(Case.objects.values()), as_it_stands(study)
    import_files([tmp_path / "list.csv"], "study")
    assert Case.objects.values_list("family", "metadata").get() == ("poems", {"shelf": "top"})
    with pytest.raises(Conflict, match="undo import 3 first"):
        undo_import(study, None, 2)
    undo_import(study, None, 3)
    assert (list(Case.objects.values()), as_it_stands(study)) == before
    assert Task.objects.get().family == Case.objects.get().family


def test_a_question_that_an_import_brought_goes_with_it(make_team):
    team = make_team()
    before, brought = as_it_stands(team.study)["items"], read_scheme(EVIDENCE | {"key": "paid"})
    rows = [("labels.csv", 2, label("c0", "x", "not_located", question="paid"))]
    for _ in range(2):
        import_rows(team.study, ImportContents([Source("labels", rows)], questions=[brought]))
        assert Item.objects.filter(retired=False).count() == 2
        undo_import(team.study, None, Batch.objects.count())
    assert as_it_stands(team.study)["items"] == before
    assert [each["key"] for each in team.ann.next()["questions"]] == ["audited"]


def test_only_an_import_that_a_sample_was_drawn_from_has_to_stay(make_team, bring):
    def rows(case):
        verdict = prediction(case, "yes", question="ok", tool="north")
        return {"cases": [{"case": case, "text": TEXT}], "outputs": [output("north", case)], "predictions": [verdict]}

    team = make_team(questions=[PASSES], **rows("c0"))
    assert team.ada.api("POST", "{study}/sample", {"budget": 1, "question": "ok", "scorer": "finder"}).status_code < 300
    bring(**rows("c1"))
    assert undo(team, 2).status_code == 200
    assert "sample was drawn" in undo(team, 1).text


def test_a_folder_defines_its_study_afresh_once_its_first_import_is_undone(db, tmp_path):
    study = import_folder(write_study(tmp_path, labels=[label("c0", "x", "not_located")])).study
    undo_import(study, None, 1)
    asked = {"key": "audited", "prompt": "Audited?", "type": "choice", "labels": ["yes", "no"]}
    mended = write_study(tmp_path, questions=[asked], reviewers=1, labels=[label("c0", "x", "no")])
    import_folder(mended)
    assert list(Item.objects.values_list("status", "label")) == [("single", "no")]
    assert import_folder(mended).lines()[0] == 'Nothing new for "study".'
