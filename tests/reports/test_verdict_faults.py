"""The study folders on which an earlier release gave a wrong verdict on tools."""

import shutil

import pytest

from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.models import Case
from tests.cast import Team
from tests.decisions.support import exit_code, findings, report_of, results
from tests.shared import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.django_db]


@pytest.fixture
def folder(tmp_path):
    return lambda name: shutil.copytree(
        SHARED / "faults/verdicts" / name, tmp_path / name, copy_function=shutil.copyfile
    )


def imported(name):
    return import_folder(SHARED / "faults/verdicts" / name).study


def with_later(path):
    (path / "labels.jsonl").write_text((path / "labels.jsonl").read_text() + (path / "later/labels.jsonl").read_text())
    return import_folder(path).study


def scores(report):
    section = report["questions"][report["comparison"]["question"]]
    return {name: tool["score"]["value"] for name, tool in section["tools"].items()}


def rule_results(report, tool):
    return [(test["result"], test["text"]) for test in report["decision"]["tools"][tool]["tests"]]


def test_a_failed_run_weighs_as_one_run():
    report = report_of(imported("forfeit-overweight"))
    assert list(scores(report).items()) == [("good", pytest.approx(2 / 3)), ("poor", pytest.approx(1 / 3))]


def test_each_case_weighs_the_same_however_many_runs_it_has():
    study = imported("runs-weighting")
    assert (scores(report_of(study))["alpha"], results(study)["alpha"]) == (pytest.approx(0.4), "fails")


def test_a_tool_that_nobody_has_reviewed_has_no_score(folder):
    study = import_folder(path := folder("late-tool-fails")).study
    report = report_of(study)
    assert (scores(report)["new"], report["comparison"]["winner"], exit_code(study.slug, "new")) == (None, None, 4)
    assert "no score yet for new" in report["headline"]
    assert (scores(report_of(with_later(path)))["new"], exit_code(study.slug, "new")) == (pytest.approx(0.9), 0)


def test_open_cases_stop_a_winner():
    report = report_of(imported("winner-mostly-open"))
    assert (report["comparison"]["state"], report["comparison"]["winner"]) == ("undecided", None)
    assert "12 of 100 cases fully reviewed" in report["headline"]


def test_an_abstention_spans_the_whole_scale(folder):
    study = import_folder(path := folder("pending-scale-passes")).study
    report = report_of(study)
    assert (report["comparison"]["winner"], results(study)["alpha"]) == (None, "lacks_evidence")
    assert report["overall"]["tools"]["alpha"]["score_bounds"] == [1, 5]
    assert results(with_later(path))["alpha"] == "fails"


def test_abstentions_pass_no_gate():
    [(result, text)] = rule_results(report_of(imported("abstained-tags")), "alpha")
    assert (result, "unjudged on 90 outputs" in text) == ("lacks_evidence", True)


def test_missing_outputs_pass_no_rule():
    report = report_of(imported("missing-outputs-pass"))
    assert report["comparison"]["tools"]["alpha"]["missing_cases"] == 80
    assert [result for result, _ in rule_results(report, "alpha")] == ["lacks_evidence"] * 2
    assert "no output from alpha on 80 cases" in report["headline"]


def test_ten_clean_families_pass_no_rate_and_it_says_how_many_would():
    tests = report_of(imported("ten-families-pass"))["decision"]["tools"]["alpha"]["tests"]
    assert [(test["result"], test["more_cases"]) for test in tests] == [
        ("lacks_evidence", 26),
        ("lacks_evidence", 3678),
    ]


def test_the_lower_end_of_a_scale_can_be_the_better(folder):
    assert "higher is better" in report_of(imported("lower-is-better"))["headline"]
    toml = (path := folder("lower-is-better")) / "study.toml"
    toml.write_text(toml.read_text().replace("[decision]", 'better="lower"\n[decision]'))
    study = import_folder(path, "flipped").study
    report = report_of(study)
    assert (report["comparison"]["winner"], results(study)) == ("safe", {"safe": "passes", "toxic": "fails"})
    assert "lower is better" in report["headline"]


def test_exclusions_after_unblinding_earn_nothing_until_a_blind_lead_makes_them():
    team = Team(imported("exclude-after-unblinding"))
    exposures.unblind(team.ada.member)
    for case in Case.objects.filter(key__in=[f"c{n}" for n in range(17)]):
        assert team.ada.api("PUT", f"cases/{case.uid}/exclusion", {"reason": "Odd."}).status_code < 300
    report = report_of(team.study)
    late, alpha = report["comparison"]["late_acts"], report["decision"]["tools"]["alpha"]
    assert (report["comparison"]["winner"], late["with"]["winner"], late["without"]["winner"]) == (None, "alpha", None)
    assert (alpha["result"] != "passes", alpha["late_acts"]["with"]) == (True, "passes")
    assert "Excluded 17 cases (ada)" in findings(report)["winner_changed"]["text"]
    [act] = team.lee.api("GET", "{study}/decision/late-acts").json()["results"]
    assert team.ada.api("POST", f"{{study}}/decision/late-acts/{act['id']}").status_code == 403
    assert team.lee.api("POST", f"{{study}}/decision/late-acts/{act['id']}").status_code == 204
    assert (report_of(team.study)["comparison"]["winner"], results(team.study)["alpha"]) == ("alpha", "passes")
