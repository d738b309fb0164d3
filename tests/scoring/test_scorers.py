import csv
import json

import pytest

from evaluations.editing.questions import remove_question
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Job, Prediction
from tests.cast import EVIDENCE, QUALITY, N, Team, prediction, write_study
from tests.scoring.support import DECOY, PASSES, audit, define, quiz, run, scored, verdict
from tests.shared import SHARED, needs_shared


@pytest.mark.parametrize(
    ("kind", "settings", "reference", "passing", "failing"),
    [
        ("exact", {}, "The Hague | Den Haag", ["hague.", " DEN  HAAG "], ["It is The Hague", "Den"]),
        ("exact", {}, "3.5", ["3.5."], ["35", "-3.5", "3 5"]),
        ("exact", {}, "A", ["a"], ["the", "B"]),
        ("exact", {"normalise": "none", "separator": ""}, "a | b", ["a | b\n"], ["a", "A | B"]),
        ("contains", {}, "Canberra", [DECOY, "Canberra's the one"], ["Canberran", "Sydney"]),
        ("contains", {}, "4", ["It is 4.", "(4)", "- 4", "Apollo-4"], ["42", "3.4", "4.5", "It is -4", "−4"]),
        ("contains", {}, "東京", ["首都は東京です"], ["京都です"]),
        ("contains", {}, "C++", ["I use C++ daily"], ["I use C daily"]),
        ("contains", {}, "Hepatitis A", ["It is hepatitis a."], ["Hepatitis B"]),
        ("exact", {}, "C#", ["c#."], ["C"]),
        ("contains", {"normalise": "words"}, "Hepatitis A", ["Hepatitis B"], ["Measles"]),
        ("exact", {"normalise": "words"}, "C#", ["C"], ["D"]),
        ("regex", {"pattern": r"\d{4}"}, "", ["in 1969"], ["in '69"]),
        ("regex", {"pattern": r"\d{4}", "mode": "whole"}, "", ["1969\n"], ["in 1969"]),
        ("regex", {"pattern": "(?i)sorry", "mode": "absent"}, "", ["Yes"], ["Sorry, no"]),
        ("regex", {"pattern": r"Answer: (\w)", "mode": "extract"}, "B", ["Answer: b"], ["B. Answer: C", "B"]),
        ("numeric", {"absolute": 0.1}, "0.3", ["0.4", "1 less 0.8 is .2"], ["0.41", "-0.3", "none"]),
        ("numeric", {"relative": 0.01, "number": "first"}, "$1,200", ["1212 in 3 days", "1.2e3"], ["3, then 1200"]),
        (
            "json_schema",
            {"schema": {"required": ["a"]}},
            "",
            ['{"a": 1}', '```json\n{"a": 1}\n```'],
            ["{}", "a", "NaN"],
        ),
    ],
)
def test_verdicts(make_team, kind, settings, reference, passing, failing):
    team = make_team(**quiz(*passing, *failing, reference=reference))
    verdicts = scored(team.ada, kind, **settings)
    assert [each.label for each in verdicts] == ["yes"] * len(passing) + ["no"] * len(failing)
    assert all(each.rationale for each in verdicts)


@pytest.mark.parametrize(
    ("reference", "labels"),
    [
        ("5", {"3,5": "no", "5,0": "yes", "It is five.": "yes", "5 million": "", "twenty-five": "no"}),
        (
            "3,000",
            {"3 thousand": "yes", "3000": "yes", "3.000": "", "0,5 mal 6.000 ist 3.000": "yes", "3 million": "no"},
        ),
        ("1", {"One.": "yes", "No one knows": ""}),
    ],
)
def test_a_number_gets_no_verdict_where_another_reading_would_pass_it(make_team, reference, labels):
    verdicts = scored(make_team(**quiz(*labels, reference=reference)).ada, "numeric")
    assert [each.label for each in verdicts] == list(labels.values())


@pytest.mark.parametrize(("kind", "reference"), [("exact", ""), ("contains", ""), ("numeric", "many")])
def test_no_usable_reference_is_a_failure(make_team, kind, reference):
    [failed] = scored(make_team(**quiz("7", reference=reference)).ada, kind)
    assert (failed.label, "reference" in failed.error) == ("", True)


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "regex", "pattern": '^"(a|aa)+"$'},
        {"kind": "json_schema", "schema": {"pattern": "^(a+)+$"}},
    ],
)
def test_a_pattern_that_would_never_end_fails_that_output_alone(make_team, settings):
    stuck, fine = scored(make_team(**quiz(json.dumps("a" * 80 + "!"), '"aa"')).ada, **settings)
    assert (stuck.label, "did not finish" in stuck.error, fine.label) == ("", True, "yes")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kind": "guess"}, "kind must be one of"),
        ({"kind": "exact", "normalize": "case"}, "normalize: unknown name"),
        ({"kind": "exact", "question": "other"}, "pass/fail questions: correct"),
        ({"kind": "regex", "pattern": "(a"}, "not a regular expression: missing )"),
        ({"kind": "json_schema", "schema": "{"}, "not a JSON Schema"),
        ({"kind": "json_schema", "schema": {"type": "thing"}}, "not a JSON Schema"),
        ({"kind": "json_schema", "schema": {"items": {"$ref": "other.json"}}}, "never fetched"),
        ({"kind": "hybrid", "parts": ["a", "b"], "policy": "all"}, "neither an imported scorer"),
        ({"kind": "hybrid", "parts": ["a", "b"], "policy": "decider"}, "decider must name"),
        ({"kind": "hybrid", "parts": ["a", "b"]}, "policy"),
        ({"kind": "evidence", "model": "m"}, "no such evidence question"),
    ],
)
def test_a_bad_definition_is_refused(make_team, settings, cause):
    ada = make_team(**quiz("x")).ada
    reply = define(ada, **settings)
    assert (reply.status_code, cause in reply.content.decode()) == (400, True), reply.content
    assert ada.api("GET", "{study}/scorers").json()["results"] == []


def test_study_toml_is_held_to_the_same_checks(make_study):
    with pytest.raises(Invalid, match=r"study\.toml, scorers\.r: the pattern is not"):
        make_study(**quiz("x", scorers=[{"name": "r", "kind": "regex", "pattern": "("}]))


@pytest.mark.parametrize(
    ("policy", "label"),
    [
        ({"policy": "all"}, "no"),
        ({"policy": "decider", "decider": "contains"}, "yes"),
        ({"policy": "decider", "decider": "judge"}, "no"),
        ({"policy": "person"}, "abstain"),
    ],
)
def test_a_hybrid_records_the_conflict_over_a_decoy(make_team, policy, label):
    team = make_team(**quiz(DECOY, "Canberra", predictions=[verdict(0, "judge", False), verdict(1, "judge", True)]))
    define(team.ada, "contains")
    decoy, plain = scored(team.ada, "hybrid", parts=["contains", "judge"], **policy)
    assert (decoy.label, decoy.metadata["conflict"], plain.label, plain.metadata["conflict"]) == (
        label,
        True,
        "yes",
        False,
    )
    assert {part["scorer"]: part["outcome"] for part in decoy.metadata["components"]} == {
        "contains": "pass",
        "judge": "fail",
    }
    assert audit(team.study)["scorers"][-1]["conflicts"]["count"] == 1


def test_a_hybrid_gives_no_verdict_where_a_part_gave_none(make_team):
    team = make_team(**quiz("Canberra", "Canberra", predictions=[verdict(0, "judge", True)]))
    define(team.ada, "contains")
    whole, lacking = scored(team.ada, "hybrid", parts=["contains", "judge"], policy="all")
    assert (whole.label, lacking.label, lacking.error) == ("yes", "", "contains passes it; judge gave no verdict.")


def test_a_later_run_scores_only_what_is_new(make_team, make_study):
    team = make_team(**quiz("Canberra"))
    [first] = scored(team.ada, "exact")
    make_study(**quiz("Canberra", "Perth"))
    assert [(each.pk == first.pk, each.label) for each in run(team.ada, "exact")] == [(True, "yes"), (False, "no")]
    assert set(Job.objects.filter(key="exact").values_list("state", "done")) == {("done", 1)}


def test_removing_a_scorer(make_team):
    ada = make_team(**quiz("Canberra")).ada
    scored(ada, "exact")
    scored(ada, "contains")
    scored(ada, "hybrid", parts=["exact", "contains"], policy="all")
    assert define(ada, "contains", name="EXACT").status_code == 409
    removals = [ada.api("POST", "{study}/scorers/remove", {"name": name}) for name in ("exact", "hybrid", "exact", "x")]
    assert [reply.status_code for reply in removals] == [409, 204, 204, 404]
    assert list(Prediction.objects.values_list("model_run__model", flat=True)) == ["contains"]


@needs_shared
def test_exact_match_nearly_repeats_the_published_verdicts(db):
    folder = SHARED / "data" / "answer-scorers"
    ours = scored(Team(import_folder(folder).study).ada, "exact")
    with (folder / "predictions.csv").open(encoding="utf-8") as file:
        theirs = [row["label"] for row in csv.DictReader(file) if row["model"] == "exact_match"]
    # SQuAD's normalisation deletes punctuation, where ours reads it as a space and keeps it within numbers.
    assert sum(mine.label != published for mine, published in zip(ours, theirs, strict=True)) <= 30


def test_a_scorer_whose_question_is_gone_does_not_spoil_an_export(make_team, tmp_path):
    team = make_team(**quiz("Canberra", questions=[PASSES, QUALITY]))
    scored(team.ada, "exact")
    remove_question(team.ada.member, "correct")
    export_folder(team.study, tmp_path / "export")
    assert "scorers" not in import_folder(tmp_path / "export", "copy").added
    assert team.ada.pages.get("/s/study/scorers/").status_code == 200


def test_a_folder_that_leaves_the_default_to_us_still_fits_its_stored_scorer(make_team, tmp_path):
    scorer = {"name": "exact", "kind": "exact"}
    team = make_team(**quiz("C", reference="C#", scorers=[scorer | {"normalise": "words"}]))
    assert (
        "Nothing new" in import_folder(write_study(tmp_path, **quiz("C", reference="C#", scorers=[scorer]))).lines()[0]
    )
    assert [each.label for each in run(team.ada, "exact")] == ["yes"]


@pytest.mark.parametrize("model", ["exact", "judge"])
@pytest.mark.parametrize("chosen", [False, True])
def test_a_scorers_verdicts_are_suggestions_only_by_choice(make_team, model, chosen):
    imported = [verdict(0, "judge", True)] if model == "judge" else []
    team = make_team(**quiz("Canberra", predictions=imported, **{"suggest_from": model} if chosen else {}))
    scored(team.ada, "exact")
    locked = team.ann.answer({"question": "correct", "slot": "A", "label": "no"})
    assert [each["label"] for each in team.ann.suggestions(locked).json()["suggestions"]] == ["yes"] * chosen


def test_the_first_model_that_is_no_scorer_suggests(make_team):
    contents = quiz("Canberra", questions=[PASSES, EVIDENCE], cases=1)
    team = make_team(**contents, predictions=[verdict(0, "judge", True), prediction("c0", "ambiguous")])
    locked = team.ann.answer({"question": "correct", "slot": "A", "label": "no"}, N)
    assert [each["label"] for each in team.ann.suggestions(locked).json()["suggestions"]] == ["ambiguous"]
