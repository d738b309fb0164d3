import json
from random import Random

import pytest

from evaluations.audits.seals import seal
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sources import file_source
from evaluations.models import Answer, Trial
from evaluations.references.freeze import freeze_set
from evaluations.reports.snapshots import take_snapshot
from tests.cast import EVIDENCE, TEXT, D, N, Team, label, prediction
from tests.reports.layouts import as_text
from tests.shared import SHARED, needs_shared
from tests.trials.support import follow_suggestions, ready, results, simulated, start, trial_work

STATES = {"D": "documented", "N": "not_located", "M": "explicitly_missing", "A": "ambiguous"}
LABELS = STATES | {"?": "abstain", "X": "unreadable", "P": "abstain"}


def helps(report):
    return next(check for check in report["checks"] if check["key"] == "helps")


@needs_shared
def test_the_workflow_vector_comes_out_of_an_imported_study(make_study):
    vector = json.loads((SHARED / "methods/vectors.json").read_text())["item4_workflow"]
    labels, predictions = {}, []
    for document, reviewer, arm, reference, suggestion, first, final, seconds in vector["visits"]:
        case, stage = f"d{document}", ("search", "assisted")[arm]
        for n in range(4):
            for who, said, at in (
                ("source", reference, "reference"),
                (reviewer, first, "blind"),
                (reviewer, final, stage),
            ):
                row = label(case, f"simulated-{who}", LABELS[said[n]], question=f"q{n}", stage=at, seconds=seconds)
                labels[case, n, who, at] = row
            if suggestion[n] in STATES:
                predictions.append(prediction(case, STATES[suggestion[n]], question=f"q{n}"))
    study = make_study(
        questions=[{**EVIDENCE, "key": f"q{n}"} for n in range(4)],
        cases=[{"case": f"d{n}", "text": f"{TEXT} {n}"} for n in range(12)],
        reference="imported",
        labels=list(labels.values()),
        predictions=predictions,
    )
    trial = take_snapshot(study).report["trial"]
    for name, expected in vector["numerator_denominator"].items():
        search, assisted = ([trial[arm][name]["count"], trial[arm][name]["n"]] for arm in ("search", "assisted"))
        assert {"search": search, "suggestions": assisted} == expected, name
    missed, time = vector["missed_evidence_difference"], vector["log_time_difference"]
    for found, expected in (
        (trial["difference"]["missed_evidence"], [missed["difference"], *missed["ci"]]),
        (trial["time_ratio"], [time["ratio"], *time["ratio_ci"]]),
    ):
        assert [found["value"], found["low"], found["high"]] == pytest.approx(expected, abs=1e-6)
    assert (len(trial["misled"]), trial["verdict"]) == (5, "not_enough_evidence")


@needs_shared
@pytest.mark.parametrize(
    ("missed", "false", "time", "verdict"),
    [((0.35, 0.10), (0.03, 0.15), 0.7, "helps"), ((0.10, 0.35), (0.05, 0.05), 1.3, "harms")],
)
@pytest.mark.slow
def test_simulated_reviewers_on_real_agreements_give_back_what_was_planted(db, missed, false, time, verdict):
    """Each pair is the planted rate with search, and with suggestions."""
    study = import_folder(SHARED / "data/nda-evidence").study
    import_rows(study, ImportContents([file_source("labels", SHARED / "data/nda-published-labels.csv")]))
    study.settings["reference"] = "imported"
    study.save(update_fields=["settings"])
    freeze_set(study, None)
    published = Answer.objects.values_list("item__case__document__text", "item__question__key", "label")
    truth = {(text, key): state for text, key, state in published}
    team, random = Team(study), Random(7)
    start(team, *(people := simulated(team, 8)), simulated=True)
    for person in people:
        for assignment in trial_work(person):
            arm, answers = bool(assignment["aids"]["suggestions"]), []
            for ask in assignment["asks"]:
                state = truth[assignment["case"]["text"], ask["question"]]
                if random.random() < (missed if state == "documented" else false)[arm]:
                    state = "not_located" if state == "documented" else "documented"
                answers.append({**ask, "label": state, "spans": [[0, 10]]})
            seconds = 600 * time**arm * random.lognormvariate(0, 0.3)
            assert person.send("lock", assignment, *answers, seconds=seconds).status_code == 200
    report = take_snapshot(study).report
    trial = report["trial"]
    for found, planted in (
        (trial["difference"]["missed_evidence"], missed[1] - missed[0]),
        (trial["difference"]["false_evidence"], false[1] - false[0]),
        (trial["time_ratio"], time),
    ):
        assert found["low"] < planted < found["high"]
    assert (trial["verdict"], trial["families"], "simulated reviewers" in trial["sentence"]) == (verdict, 61, True)
    assert helps(report)["answer"] == f"{verdict.capitalize()}, simulated"
    assert ("trial_trade_off" in {each["code"] for each in report["findings"]}) == (verdict == "helps")


def test_without_a_trial_there_is_no_verdict(make_study):
    study = make_study()
    report = take_snapshot(study).report
    assert (report["trial"], helps(report)["answer"]) == (None, "Not measured")


def test_the_cases_in_which_a_suggestion_misled_are_listed(make_team):
    team = ready(make_team)
    start(team)
    for person in (team.ann, team.bo):
        follow_suggestions(person)
    found = results(team)
    assert [(row["case"], row["reference"], row["suggestion"]) for row in found["misled"]] == [
        (case, "documented", "not_located") for case in ("c1", "c3")
    ]
    assert (found["difference"]["missed_evidence"]["value"], found["coincidence"]["value"]) == (0.5, 0)
    assert "    Difference: +50.0 points (no interval)" in as_text(take_snapshot(team.study).report).splitlines()
    assert (found["time_ratio"]["value"], found["assisted"]["self_correction"]["value"]) == (pytest.approx(0.5), None)


def test_sealed_splits_stay_out_of_a_trial_and_its_results(make_team):
    team = ready(make_team, [{"case": split, "text": TEXT + split, "split": split} for split in ("a", "b", "c")])
    results(team)
    seal(team.ada.member, "a")
    assert start(team)["families"] == 2
    seal(team.ada.member, "b")
    assert results(team)["families"] == 1


def test_an_imported_trial_says_what_weakens_it(make_study):
    rows = [label("c0", "bot", "not_located", stage=stage, origin="model") for stage in ("search", "assisted")]
    report = take_snapshot(make_study(labels=rows)).report
    assert {"trial_met_twice", "trial_simulated"} <= {each["code"] for each in report["findings"]}


@pytest.fixture
def exported(make_team, tmp_path):
    """A trial with a revision, a search, a reassigned skip and missing answers, and its export."""
    team = ready(make_team, 12)
    start(team, *(people := simulated(team, 4)), timing="after")
    people[0].send("skip", people[0].next())
    team.lee.api("POST", "{study}/trials/1/reassign")
    for person in people[:3]:
        for number, assignment in enumerate(trial_work(person)):
            person.api("POST", f"assignments/{assignment['id']}/search", {"query": "audit"})
            person.send("lock", assignment, N if number % 3 else D, seconds=10 + number)
            if person.suggestions(assignment).status_code == 200:
                person.send("revise", assignment, *[D][: number % 2], seconds=4)
    export_folder(team.study, tmp_path / "export")
    return team.study, tmp_path / "export"


def test_a_trial_survives_export_and_import(exported, tmp_path):
    study, folder = exported
    original, copy = take_snapshot(study).report["trial"], import_folder(folder, "copy").study
    assert original["assisted"]["self_correction"]["count"] > 0
    assert any(original["missing"].values())
    export_folder(copy, tmp_path / "again")
    second = import_folder(tmp_path / "again", "second").study
    assert take_snapshot(copy).report["trial"] == take_snapshot(second).report["trial"] == original
    assert Team(copy).lee.api("POST", "{study}/trials/1/end").status_code == 409


@pytest.mark.parametrize(
    ("entry", "damage", "cause"),
    [
        ("trial", {"timing": "soon"}, "timing"),
        ("trial_item", {"reference": "perhaps"}, "reference"),
        ("trial_seat", {}, "gives it already"),
        ("lookup", {"trial": 9}, "no earlier entry gives this trial"),
    ],
)
@pytest.mark.slow
def test_a_damaged_entry_is_refused(exported, entry, damage, cause):
    path = exported[1] / "history.jsonl"
    line = next(each for each in map(json.loads, path.read_text().splitlines()) if each["entry"] == entry)
    path.write_text(path.read_text() + json.dumps(line | damage) + "\n")
    with pytest.raises(Invalid, match=rf"history.jsonl, row \d+.*{cause}"):
        import_folder(exported[1], "copy")
    assert Trial.everything.count() == 1
