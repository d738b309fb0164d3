"""The figures that scikit-learn, krippendorff and pandas give for the real studies."""

import json

import pytest

from evaluations.importers.folder import import_folder
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sources import file_source
from evaluations.reports.snapshots import take_snapshot
from tests.shared import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.django_db]
DATA = SHARED / "data"


def load(name):
    return import_folder(DATA / name).study, json.loads((DATA / "expected.json").read_text())[name]


def add_labels(study, name):
    import_rows(study, ImportContents([file_source("labels", DATA / name)]))


def close(value):
    return pytest.approx(value, abs=1e-6)


def test_forty_rows():
    study, expected = load("forty-rows")
    report = take_snapshot(study).report
    [model] = report["overall"]["models"]
    assert report["units"] == {"cases": 10, "families": 10, "items": 40}
    assert report["overall"]["support"] == expected["support"]
    for name in ("accuracy", "macro_f1"):
        assert model[name]["value"] == close(expected[name])
    assert (model["majority_baseline"], model["one_row"]) == (expected["majority_baseline"], expected["one_row"])
    assert {name: one["status"] for name, one in model["classes"].items()} == expected["status"]
    assert {finding["code"] for finding in report["findings"]} >= set(expected["findings"])
    assert report["headline"] == (
        "90% agreement with model-made labels, against 83% for always saying “not located”, "
        "and the only documented evidence was missed"
    )


def test_nda_evidence():
    study, expected = load("nda-evidence")
    add_labels(study, "nda-published-labels.csv")
    report = take_snapshot(study, "imported").report
    [model] = report["overall"]["models"]
    assert report["overall"]["support"] == expected["support"]
    assert (model["accuracy"]["count"], model["accuracy"]["n"]) == (expected["correct"], expected["items"])
    assert model["macro_f1"]["value"] == close(expected["macro_f1"])


def test_answer_scorers():
    study, expected = load("answer-scorers")
    before = take_snapshot(study).report
    add_labels(study, "answer-scorers-rulings.csv")
    after = take_snapshot(study).report
    for report, status in ((before, "status_before_rulings"), (after, "status_after_rulings")):
        assert {name: count for name, count in report["status"].items() if count} == expected[status]
        for name in ("cohen", "alpha"):
            assert report["overall"]["agreement"][name]["value"] == close(expected[name])
    scores = {each["model"]: each["accuracy"] for each in after["overall"]["models"]}
    counts = {model: {"count": score["count"], "n": score["n"]} for model, score in scores.items()}
    assert counts == expected["accuracy_after_rulings"]
    assert after["units"]["families"] == expected["families"]


def test_advice_cards():
    study, expected = load("advice-cards")
    workflow = take_snapshot(study).report["workflow"]
    counts = {name: {"count": workflow[name]["count"], "n": workflow[name]["n"]} for name in expected["workflow"]}
    assert counts == expected["workflow"]


def test_story_summaries():
    study, expected = load("story-summaries")
    report = take_snapshot(study).report
    questions = report["questions"]
    assert any("(alpha 0.46)" in finding["text"] for finding in report["findings"])
    assert {key: each["agreement"]["alpha"]["value"] for key, each in questions.items()} == close(expected["alpha"])
