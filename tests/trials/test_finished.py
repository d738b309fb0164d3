"""What can and cannot move a trial's verdict. The reviewers are simulated."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations.audits.seals import seal
from evaluations.blinding import exposures
from evaluations.editing.documents import replace_document
from evaluations.editing.questions import change_question
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Trial, TrialSeat
from evaluations.reports.snapshots import take_snapshot
from evaluations.schemes.questions import read_scheme
from tests.cast import EVIDENCE, TEXT, D, N, label, prediction
from tests.trials.support import follow_suggestions, ready, results, simulated, start, status, trial_work


def split_cases(count):
    return [{"case": f"c{n}", "text": f"{TEXT} ({n})", "split": "test" if n < 2 else "dev"} for n in range(count)]


def exclude(team, keys):
    for case in Case.objects.filter(study=team.study, key__in=keys):
        assert team.lee.api("PUT", f"cases/{case.uid}/exclusion", {"reason": "Out of scope."}).status_code < 300


def figures(study):
    return {name: part for name, part in take_snapshot(study).report["trial"].items() if name != "misled"}


def find_only_with_suggestions(people):
    for person in people:
        for assignment in trial_work(person):
            person.send("lock", assignment, D if assignment["aids"]["suggestions"] else N)


@pytest.mark.parametrize("ended", [False, True])
def test_a_finished_trial_keeps_its_cases_whatever_happens_to_them(make_team, tmp_path, ended):
    team = ready(make_team, split_cases(6))
    start(team)
    for person in (team.ann, team.bo):
        follow_suggestions(person)
    if ended:
        team.lee.api("POST", "{study}/trials/1/end")
    assert [row["case"] for row in results(team)["misled"]] == ["c1", "c3", "c5"]
    before = figures(team.study)

    Case.objects.update(family="merged", deal_order=1)
    exclude(team, ["c2"])
    replace_document(team.ada.member, Case.objects.get(key="c3"), SimpleUploadedFile("new.txt", b"Typed up."))
    change_question(team.ada.member, read_scheme({**EVIDENCE, "prompt": "An outside audit"}), new_meaning=True)
    seal(team.ada.member, "test")
    export_folder(team.study, tmp_path / "export")
    assert figures(team.study) == figures(import_folder(tmp_path / "export", "copy").study) == before
    assert (before["families"], before["provisional"], status(team)["families"]) == (6, False, 6)
    assert [row["case"] for row in results(team)["misled"]] == ["c3", "c5"]


def test_an_export_that_names_no_families_takes_those_of_its_cases(make_team, tmp_path):
    team = ready(make_team)
    start(team)
    exclude(team, ["c0"])
    for person in (team.ann, team.bo):
        follow_suggestions(person)
    export_folder(team.study, tmp_path / "export")
    path, newer = tmp_path / "export/history.jsonl", {"family", "withdrawn", "finished_at", "withdrawn_questions"}
    entries = [
        {key: value for key, value in entry.items() if key not in newer or not entry["entry"].startswith("trial")}
        for entry in map(json.loads, path.read_text().splitlines())
    ]
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    found = figures(import_folder(tmp_path / "export", "copy").study)
    assert (found, found["families"], found["provisional"]) == (figures(team.study), 3, False)


def test_a_stored_trial_is_fixed_as_it_stands_at_the_upgrade(make_team):
    team = ready(make_team)
    start(team)
    exclude(team, ["c0"])
    for person in (team.ann, team.bo):
        follow_suggestions(person)
    before = figures(team.study)
    Trial.objects.update(finished_at=None)
    TrialSeat.objects.update(family="", withdrawn=False)
    import_module("evaluations.migrations.0004_fixed_trials_and_dropped_samples").fix_trial_cases(apps, None)
    exclude(team, ["c1"])
    assert (figures(team.study), before["families"]) == (before, 3)


@pytest.mark.parametrize(("seen", "unmet"), [(False, None), (True, "changed")])
def test_excluding_the_rest_of_a_trial_earns_a_verdict_only_if_nobody_could_see_its_results(make_team, seen, unmet):
    team = ready(make_team, 30)
    start(team, *(people := simulated(team, 4)))
    exclude(team, rest := [f"c{n}" for n in range(14, 30)])
    find_only_with_suggestions(people[:3])
    if seen:
        early = results(team)
        assert (early["verdict"], early["unmet"]) == ("not_enough_evidence", "unfinished")
    find_only_with_suggestions(people[3:])
    found = results(team)
    assert (found["unmet"], found["verdict"] == "helps", found["families"]) == (unmet, not seen, 14)
    assert set(TrialSeat.objects.filter(withdrawn=True).values_list("case__key", flat=True)) == set(rest)


def imported_trial(numbers, assisted):
    """Search finds two thirds of the evidence, which half of the cases hold, and claims none that is not there."""
    rows = []
    for n in numbers:
        truth = "documented" if n % 2 else "not_located"
        rows += [
            label(f"c{n}", "source", truth, stage="reference"),
            label(f"c{n}", f"r{n % 7}", truth if n % 3 else "not_located", stage="search"),
            label(f"c{n}", f"r{(n + 1) % 7}", assisted or truth, stage="assisted"),
        ]
    predictions = [prediction(f"c{n}", "documented") for n in numbers]
    return {"cases": 240, "reference": "imported", "labels": rows, "predictions": predictions}


@pytest.mark.parametrize(("assisted", "unmet"), [(None, None), ("documented", "trade_off")])
def test_saying_yes_to_everything_does_not_help(make_study, assisted, unmet):
    trial = take_snapshot(make_study(**imported_trial(range(120), assisted))).report["trial"]
    assert trial["difference"]["missed_evidence"]["high"] < -0.01
    assert (trial["unmet"], trial["verdict"] == "helps") == (unmet, not unmet)


@pytest.mark.parametrize("seen", [False, True])
def test_an_imported_trial_earns_no_verdict_by_growing_after_it_was_seen(make_study, seen):
    study = make_study(**imported_trial(range(12), None))
    if seen:
        exposures.log_unblinding(study, None, "A report.")
    make_study(**imported_trial(range(12, 120), None))
    assert take_snapshot(study).report["trial"]["unmet"] == ("changed" if seen else None)


def test_an_imported_trial_keeps_the_cases_that_it_came_with(make_team, tmp_path):
    team = make_team(**imported_trial(range(12), "documented") | {"cases": split_cases(12)})
    exposures.unblind(team.ada.member)
    before = figures(team.study)
    exclude(team, ["c2", "c3"])
    seal(team.ada.member, "test")
    change_question(team.ada.member, read_scheme({**EVIDENCE, "prompt": "An outside audit"}), new_meaning=True)
    export_folder(team.study, tmp_path / "export")
    assert figures(team.study) == before
    # An imported copy has no predictions for retired items, and the verdict needs none.
    copied = figures(import_folder(tmp_path / "export", "copy").study)
    for measure in ("missed_evidence", "false_evidence"):
        assert copied["difference"][measure] == before["difference"][measure]
    assert [row["case"] for row in take_snapshot(team.study).report["trial"]["misled"]] == [
        "c10",
        "c2",
        "c4",
        "c6",
        "c8",
    ]
