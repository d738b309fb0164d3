"""A report is read in one step and computed in another, and a stored one of any release can be laid out."""

import json
import sqlite3
import zipfile
from pathlib import Path

import pytest

import evaluations
from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.reports import layout
from evaluations.reports.assembly import compute_report, read_records
from evaluations.reports.report import read_report
from evaluations.reports.snapshots import read_report_data
from tests.cast import label, prediction
from tests.decisions.support import PRIVACY, comparison
from tests.decisions.test_late_acts import exclude
from tests.release.record import FIXTURES


@pytest.fixture
def computed(django_assert_num_queries):
    def compute(study):
        records = read_records(read_report_data(study, "review"))
        with django_assert_num_queries(0):
            return compute_report(records)

    return compute


@pytest.mark.parametrize("example", ["comparison", "evidence", "scorers"])
def test_computing_makes_no_query(db, computed, example):
    report = computed(import_folder(Path(evaluations.__file__).parent / "examples" / example).study)
    assert read_report(json.dumps(report.as_json())) == report


def test_the_tools_as_they_were_before_unblinding_are_read_beforehand(make_team, computed):
    team = make_team(**comparison({"north": [1] * 6 + [5] * 14, "south": [3] * 20}, tags={}, decision=PRIVACY))
    exposures.unblind(team.ada.member)
    exclude(team, team.ada, *range(6))
    report = computed(team.study)
    assert [act.text for act in report.comparison.late_acts.acts] == ["Excluded 6 cases"]
    assert report.decision.tools["north"].late_acts.with_acts == "passes"


def test_the_models_as_they_were_before_unblinding_are_read_beforehand(make_team, computed):
    answers = ("not_located", "documented")
    team = make_team(
        cases=24,
        reviewers=1,
        labels=[label(f"c{n}", "sim", "documented") for n in range(24)],
        predictions=[
            prediction(f"c{n}", answers[(n < 10) == (model == "early")], model=model)
            for n in range(24)
            for model in ("early", "late")
        ],
    )
    exposures.unblind(team.ada.member)
    exclude(team, team.ada, *range(10))
    assert [pair.unmet for pair in computed(team.study).overall.model_comparison.pairs] == ["after_unblinding"]


@pytest.mark.parametrize("release", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_report_of_any_release_has_every_layout(release, tmp_path):
    with zipfile.ZipFile(release / "data.zip") as archive:
        archive.extractall(tmp_path)
    database = sqlite3.connect(next(tmp_path.rglob("*.sqlite3")))
    stored = database.execute("SELECT text, headline FROM evaluations_snapshot").fetchall()
    database.close()
    assert stored
    for text, headline in stored:
        report = read_report(text)
        assert layout.as_text(report).splitlines()[1] == headline
        assert "Before you compare this score" in layout.as_html(report)
        assert layout.as_workbook(report).startswith(b"PK")
