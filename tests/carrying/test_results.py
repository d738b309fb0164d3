"""What is carried over counts for its tool, is marked wherever it shows, and is never counted as work."""

import csv
import io
import json

import pytest

from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Study, TagCheck
from evaluations.references.freeze import freeze_to_folder
from tests.blinding.releases import bring
from tests.carrying.support import first_week, outputs, release, report, review, scores
from tests.cast import BEST, QUALITY, Team
from tests.decisions.support import ERRORS, findings, rated
from tests.grid.support import cells, keys, unblinded

REMARK = {"key": "remark", "prompt": "Remarks", "type": "text", "about": "output"}
GATE = {"primary": "quality", "gates": [{"tag": "privacy"}]}


@pytest.fixture
def team(make_team):
    """v1 and v2 are reviewed twice, and one dispute is ruled on. v3 is yet to come."""
    questions = [QUALITY | {"primary": True}, ERRORS, BEST, REMARK]
    team = make_team(**first_week(questions, 2, v1=["5 leak", "2 b"], v2=["3 c", "4 d"]), decision=GATE)
    review(team.ann), review(team.bo, shift=3)
    for dispute in team.lee.pending():
        team.lee.rule(dispute, label=max(answer["label"] for answer in dispute["answers"]))
    return team


def repeat(team):
    release(team, "v3", "5 leak", "4 d")
    return team.study


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_they_count_in_scores_and_in_no_figure_of_the_review(team):
    before, after = report(team.study), report(repeat(team))
    assert review(team.ann) == review(team.cy) == []
    assert scores(after)["v3"] == 4.5
    assert after["questions"]["errors"]["tools"]["v3"]["tags"]["privacy"]["severities"]["critical"]["count"] == 1
    for key, section in before["questions"].items():
        for name in ("agreement", "support", "disputes", "reviewers", "mean_rating", "confusions"):
            assert after["questions"][key][name] == section[name], (key, name)
    assert (after["people"], after["workflow"]) == (before["people"], before["workflow"])
    assert after["comparison"]["bias"] == before["comparison"]["bias"]
    assert before["carried_over"] is None
    assert after["carried_over"] | {"rows": ""} == {"outputs": 2, "items": 10, "tools": {"v3": 2}, "rows": ""}
    assert "2 outputs (2 of v3)" in findings(after)["carried_over"]["text"]


def test_a_pair_ties_with_its_like_and_takes_the_other_pair_the_right_way_round(team):
    repeat(team)
    ada = unblinded(team)
    assert sorted(cells(ada, "c0", question="best")["v3"]) == [
        ("Tied", "Against v1, carried over"),
        ("Won", "Against v2 × 2, carried over"),
    ]
    assert sorted(cells(ada, "c1", question="best")["v3"]) == [
        ("Tied", "Against v2, carried over"),
        ("Won", "Against v1 × 2, carried over"),
    ]
    assert scores(report(team.study), "best") == {"v3": 0.75, "v1": 0.375, "v2": 0.375}


def check_tag(lead, **word):
    [flag] = lead.api("GET", "{study}/decision/tags").json()["results"]
    reply = lead.api("POST", f"{{study}}/decision/tags/{flag['id']}", word)
    assert reply.status_code in (200, 201), reply.content


def failing(study):
    return sorted(name for name, tool in report(study)["decision"]["tools"].items() if tool["result"] == "fails")


def test_a_confirmed_error_fails_the_new_version_until_a_lead_withdraws_it(team):
    check_tag(team.lee, confirmed=True)
    assert failing(repeat(team)) == ["v1", "v3"]
    check_tag(team.lee, confirmed=False, reason="It is public.")
    assert failing(team.study) == []
    assert {check.item.output.tool for check in TagCheck.objects.all()} == {"v1"}


def test_a_confirmed_error_stays_with_the_text_when_its_source_is_corrected(team):
    check_tag(team.lee, confirmed=True)
    bring(repeat(team), replace=True, outputs=outputs("v1", "5 mended"))
    assert "v3" in failing(team.study)


def test_the_grid_and_its_download_mark_them(team):
    repeat(team)
    ada = unblinded(team)
    assert cells(ada, "c0", question="quality")["v3"] == [("5", "Ruled, carried over")]
    assert cells(ada, "c0", question="remark")["v3"] == [("On 5 leak", "Carried over")] * 2
    assert cells(ada, "c0", question="errors")["v3"] == [("Privacy", "Critical, 2 of 2 reviewers, carried over")]
    assert keys(ada, tool="v3", question="quality", noted="true") == ["c0", "c1"]
    sheet = ada.api("GET", "{study}/results.csv?question=quality").getvalue().decode("utf-8-sig")
    assert [row["Quality (v3): status"] for row in csv.DictReader(io.StringIO(sheet))] == ["Ruled, carried over"] * 2


def test_a_pending_one_is_found_by_its_status(make_team):
    team = make_team(**first_week(reviewers=2, v1=["5 a"]))
    review(team.ann), review(team.bo, shift=4)
    release(team, "v2", "5 a")
    assert keys(unblinded(team), tool="v2", status="pending") == ["c0"]
    assert report(team.study)["questions"]["quality"]["disputes"]["waiting"] == 1


def test_a_reference_set_says_where_each_label_came_from(team, tmp_path):
    freeze_to_folder(Study.objects.get(), tmp_path / "before")
    freeze_to_folder(repeat(team), tmp_path / "after")
    rows = {(each["case"], each["question"], each["tool"], each["other_tool"]): each for each in
            lines(tmp_path / "after/reference.jsonl")}  # fmt: skip
    rating, vote = rows["c0", "quality", "v3", None], rows["c0", "best", "v2", "v3"]
    assert (rating["label"], rating["ruling_reason"], rating["carried_from"]["tool"]) == (5, "Read it again.", "v1")
    assert vote["carried_from"] == {"tool": "v2", "run": "1", "other_tool": "v1", "other_run": "1"}
    assert sum(row["carried_over"] for row in rows.values()) == 10
    for name in ("answers.jsonl", "rulings.jsonl"):
        assert lines(tmp_path / "after" / name) == lines(tmp_path / "before" / name)
    before, after = ((tmp_path / name / "datasheet.md").read_text() for name in ("before", "after"))
    assert "carried over from an identical output: 10 of" in after
    assert (
        after.partition("## Support")[2].split("## Roles")[0] == before.partition("## Support")[2].split("## Roles")[0]
    )


@pytest.mark.parametrize("kind", [Format.JSONL, Format.CSV])
def test_an_export_imports_again_still_marked_and_not_doubled(team, tmp_path, kind):
    export_folder(repeat(team), tmp_path / "out", kind)
    copy = import_folder(tmp_path / "out", "copy", accept_masking=True).study
    first, second = report(team.study), report(copy)
    assert second["carried_over"] == first["carried_over"]
    assert (scores(second), scores(second, "best")) == (scores(first), scores(first, "best"))
    assert Answer.objects.filter(study=copy).count() == Answer.objects.filter(study=team.study).count()
    assert review(Team(copy).cy) == []


def test_an_imported_reference_is_carried_too(make_team):
    said = {"case": "c0", "question": "quality", "tool": "v1", "reviewer": "key", "origin": "rule", "label": 2}
    team = make_team(**first_week(v1=["5 a"]), labels=[said | {"stage": "reference"}], reference="imported")
    release(team, "v2", "5 a")
    assert scores(report(team.study)) == {"v1": 2, "v2": 2}


def test_a_dismissal_made_after_unblinding_does_not_clear_the_version_that_takes_it(team):
    check_tag(team.lee, confirmed=True)
    repeat(team)
    check_tag(unblinded(team), confirmed=False, reason="It is public.")
    assert failing(team.study) == ["v1", "v3"]


def test_closing_early_does_not_let_the_unchanged_cases_hide_a_drop(make_team):
    """Half the outputs fell from 5 to 1, and a fifth of those were reviewed."""
    said = [rated(case, "v1", 5) for case in range(20)]
    team = make_team(**first_week(v1=["5 a"] * 20), labels=said)
    release(team, "v2", *["5 a", "1 worse"] * 10)
    review(team.ann, most=2)
    assert team.ada.api("POST", "{study}/state", {"state": "closed"}).status_code == 200
    score = report(team.study)["questions"]["quality"]["tools"]["v2"]["score"]
    assert (score["value"], score["n"]) == (3, 4)
