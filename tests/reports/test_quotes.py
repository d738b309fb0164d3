"""A model's quotes from their import to the suggestion, the report and an export."""

import json

import pytest

from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Document, Prediction, TrialItem
from evaluations.reports.snapshots import take_snapshot
from tests.cast import CORRECT, TEXT, N, Team, label, prediction, write_study
from tests.importers.support import problems
from tests.trials.support import reach, ready, start

DOC = "documented"
EXACT, NEAR, INVENTED = "An audit was done in May.", "An audit … in May", "An audit was not done in May."
QUOTES = [EXACT, NEAR, INVENTED, ["No fee is due", "The supplier keeps no records", "No fee due"], "n/a"]


@pytest.fixture
def imported(db, tmp_path):
    keys = [f"c{number}" for number in range(len(QUOTES))]
    predictions = [prediction(key, DOC, quote=quote) for key, quote in zip(keys, QUOTES, strict=True)]
    predictions += [prediction(key, DOC, model="offsets", spans=[[0, 3]]) for key in keys]
    labels = [label(key, "zelda", DOC, spans=[[28, 53]]) for key in keys]
    return import_folder(write_study(tmp_path, cases=len(keys), reviewers=1, predictions=predictions, labels=labels))


def stored(study):
    found = Prediction.objects.filter(study=study, model_run__model="finder").order_by("item__case__key")
    return list(found.values_list("spans", "quotes", "metadata"))


def test_no_quote_refuses_the_import_and_one_that_is_not_found_has_no_span(imported):
    assert "Models' quotes: 2 exact, 2 approximate, 2 not found. All are kept." in imported.lines()
    cited = [[TEXT[start:end] for start, end in spans] for spans, *_ in stored(imported.study)]
    assert cited == [[EXACT], [EXACT[:-1]], [], ["No fee is due"], []]


def test_a_persons_quote_must_still_be_in_the_text(db, tmp_path):
    [problem] = problems(import_folder, write_study(tmp_path, labels=[label("c0", "zelda", DOC, quote=NEAR)]))
    assert "is not in the text" in str(problem)


def test_the_report_counts_each_models_quotes(imported):
    report = take_snapshot(imported.study).report
    for finder, offsets in (report["models"], report["questions"]["audited"]["models"]):
        assert finder["quotes"] == {"exact": 2, "approximate": 2, "not_found": 2}
        rate = finder["quote_rates"]["not_found"]
        assert (rate["value"], rate["n"], rate["families"]) == (pytest.approx(1 / 3), 6, 4)
        assert (offsets["quotes"], offsets["quote_rates"]) == (None, None)
    [finding] = [each for each in report["findings"] if each["code"] == "invented_quotes"]
    assert finding["text"] == "2 of 6 quotes by finder are not in the text, or change what it says."


def test_excluded_and_unreadable_cases_are_not_held_against_a_model(imported):
    Case.objects.filter(key="c2").update(exclusion="Out of scope.")
    Document.objects.filter(text__endswith="(3)").update(unreadable_pages=[2])
    report = take_snapshot(imported.study).report
    assert report["models"][0]["quotes"] == {"exact": 1, "approximate": 1, "not_found": 0}
    assert "invented_quotes" not in [each["code"] for each in report["findings"]]


@pytest.mark.parametrize(("quote", "overlap"), [("Fees are due", 1), ("FEES ARE DUE", 1), ("Fees are not due", 0)])
def test_a_quote_that_occurs_twice_overlaps_the_reference_if_either_copy_does(make_study, quote, overlap):
    study = make_study(
        cases=[{"case": "c0", "text": "Fees are due. Summary: Fees are due."}],
        reviewers=1,
        labels=[label("c0", "zelda", DOC, spans=[[23, 35]])],
        predictions=[prediction("c0", DOC, quote=quote)],
    )
    assert take_snapshot(study).report["questions"]["audited"]["models"][0]["citation_overlap"]["value"] == overlap


@pytest.mark.parametrize("kind", list(Format))
def test_an_export_imports_with_the_same_quotes(imported, tmp_path, kind):
    export_folder(imported.study, tmp_path / "out", kind)
    assert stored(import_folder(tmp_path / "out", "copy").study) == stored(imported.study)
    if kind == Format.JSONL:
        rows = map(json.loads, (tmp_path / "out" / "predictions.jsonl").read_text().splitlines())
        assert [row["quote_match"] for row in rows][:6] == ["exact", "approximate", "not_found", "not_found", "", ""]


def test_predictions_that_were_stored_without_their_quotes_import_again(make_study, tmp_path):
    study = make_study(predictions=[prediction("c0", DOC, spans=[[28, 53]])])
    (path := tmp_path / "predictions.jsonl").write_text(json.dumps(prediction("c0", DOC, quote=EXACT)))
    assert import_files([path], study.slug).known["predictions"] == 1


def test_a_suggestion_says_which_quotes_are_off(make_team):
    team = make_team(predictions=[prediction("c0", DOC, quote=[NEAR, "<b>It is void</b>", "No fee is due"])])
    assignment = team.ann.answer(N)
    [shown] = team.ann.suggestions(assignment).json()["suggestions"]
    assert [TEXT[start:end] for start, end in shown["spans"]] == [EXACT[:-1], "No fee is due"]
    assert [each["match"] for each in shown["inexact_quotes"]] == ["approximate", "not_found"]


def test_a_tools_name_in_a_judges_quote_is_masked(make_study):
    outputs = [{"case": "c0", "tool": "alderwood", "text": "Yes."}]
    judged = [prediction("c0", "yes", question="correct", tool="alderwood", quote="I am Alderwood")]
    ann = Team(make_study(questions=[CORRECT], outputs=outputs, predictions=judged, suggest_from="finder")).ann
    reply = ann.suggestions(ann.answer({"question": "correct", "slot": "A", "label": "no"}))
    assert (b"not_found" in reply.content, b"alderwood" in reply.content.lower()) == (True, False)


def test_a_trial_shows_and_exports_the_quotes_that_it_froze(make_team, tmp_path):
    team = ready(make_team, predictions=[prediction(f"c{n}", DOC, quote=[EXACT, INVENTED]) for n in range(4)])
    start(team)
    frozen = [{"text": INVENTED, "match": "not_found"}]
    assert reach(team.ann, suggested=True)["aids"]["suggestions"][0]["inexact_quotes"] == frozen
    export_folder(team.study, tmp_path / "out")
    copy = import_folder(tmp_path / "out", "copy").study
    assert [each.quotes for each in TrialItem.objects.filter(study=copy)] == [frozen] * 4


def test_a_label_studio_prediction_with_words_that_are_not_there_is_kept(db, tmp_path):
    def marked(words):
        value = {"start": 31, "end": 36, "text": words, "labels": ["Event"]}
        return [{"from_name": "names", "to_name": "text", "type": "labels", "value": value}]

    task = {"id": 1, "data": {"text": TEXT}, "annotations": [{"id": 1, "completed_by": 1, "result": marked("audit")}]}
    task["predictions"] = [{"model_version": "finder", "result": marked("review")}]
    (path := tmp_path / "export.json").write_text(json.dumps([task]))
    [(spans, [quote], _)] = stored(import_files([path], "new", origin="model").study)
    assert (spans, quote["text"], quote["match"]) == ([], "review", "not_found")
