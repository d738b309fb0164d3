from dataclasses import replace

import numpy as np
import pytest

from evaluations.blinding import exposures
from evaluations.exports.study_folder import export_folder
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Item, Placement, Scorer, Task
from evaluations.reports.reading.outputs import read_outputs
from evaluations.reports.scopes import question_scopes
from evaluations.reports.sections.scorers.compute import read_design, select_outputs
from evaluations.reports.snapshots import read_report_data, take_snapshot
from evaluations.scoring.samples import choose, read_frame, scorer_runs
from evaluations.stats.scorer_audit import corrected_pass_rate
from tests.cast import label
from tests.scoring.support import audit, define, draw, judged, review_all, scored, verdict
from tests.shared import SHARED, needs_shared


def drawn(study):
    return set(Placement.objects.filter(study=study, drawn=True).values_list("output__text", flat=True))


def answer(number, said, reviewer="pat"):
    return label(f"c{number}", reviewer, said, question="correct", tool="bot")


def test_only_the_sample_is_assigned_and_nothing_else_is_left_open(make_team):
    team = make_team(**judged())
    assert draw(team.ada, 40).json() | {"scorer": ""} == {
        "question": "correct", "scorer": "", "outputs": 100, "newer": 0, "drawn": 40, "extra": 0
    }  # fmt: skip
    assert team.ann.next()["progress"] == {"done": 0, "total": 40}
    assert set(review_all(team.ann)) == drawn(team.study)
    report = take_snapshot(team.study).report
    assert (report["status"]["open"], report["status"]["single"]) == (0, 40)
    assert report["headline"].startswith("strict passes 25% of outputs; reviewers would pass 50% (")


def test_the_draw_favours_disagreement_and_the_report_weights_it_back(make_team):
    team = make_team(**judged(400))
    draw(team.ada, 50)
    review_all(team.ann)
    report = take_snapshot(team.study).report
    section = report["scorers"]["correct"]
    strata = {each["stratum"]: (each["outputs"], each["drawn"]) for each in section["sample"]["strata"]}
    assert strata == {"fail_agreed": (200, 20), "fail_disputed": (100, 20), "pass_agreed": (100, 10)}
    strict, fair = section["scorers"]
    assert [strict[key]["value"] for key in ("false_pass", "false_fail", "agreement")] == [0, 0.5, 0.75]
    assert (section["pass_rate"]["value"], fair["agreement"]["value"]) == (0.5, 1)
    assert {kind: each["count"] for kind, each in strict["errors"].items()} == {
        "scorer": 20, "tool_missed": 0, "tool_caught": 20
    }  # fmt: skip
    assert report["questions"]["correct"]["models"] == []


def test_a_top_up_keeps_what_was_drawn(make_team):
    team = make_team(**judged())
    draw(team.ada, 30)
    first = set(review_all(team.ann))
    assert draw(team.ada, 15).json()["drawn"] == 45
    assert set(review_all(team.ann)) == drawn(team.study) - first
    assert draw(team.ada, 500).json()["drawn"] == 100
    assert draw(team.ada, 1).status_code == 409


def test_later_cases_wait_for_a_top_up_and_get_strata_of_their_own(make_team, make_study):
    team = make_team(**judged())
    draw(team.ada, 30)
    later = judged(100, first=100)
    later["outputs"].append({"case": "c100", "tool": "bot", "run": 2, "error": "Timed out"})
    make_study(**later)
    assert len(review_all(team.ann)) == 30
    assert (Item.objects.filter(status="open").count(), audit(team.study)["sample"]["newer"]) == (0, 100)
    assert audit(team.study)["tools"]["bot"]["failed_runs"] == 0
    assert "It takes 30" in draw(team.ada, 29).content.decode()
    draw(team.ada, 30)
    assert min(map(int, review_all(team.ann))) >= 100
    section = audit(team.study)
    assert (section["outputs"], len(section["sample"]["strata"]), section["pass_rate"]["value"]) == (200, 6, 0.5)
    assert section["tools"]["bot"]["failed_runs"] == 1


def test_picked_cases_are_mixed_in_and_stay_out_of_the_estimates(make_team):
    team = make_team(**judged())
    draw(team.ada, 30)
    picks = [str(n) for n in range(100) if str(n) not in drawn(team.study)][:20]
    assert team.ada.api("POST", "{study}/sample/picks", {"cases": [f"c{n}" for n in picks]}).json()["extra"] == 20
    shown = review_all(team.ann, lambda text: text in picks or int(text) % 2 == 0)
    assert len(shown) == 50
    assert set(shown[:30]) & set(picks)
    section = audit(team.study)
    assert (section["reviewed"], section["sample"]["picked"], section["pass_rate"]["value"]) == (30, 20, 0.5)


def test_imported_labels_stand_in_on_drawn_outputs_only(make_team):
    team = make_team(**judged(labels=[answer(n, "yes") for n in range(100)] + [answer(1, "no", "sam")]))
    draw(team.ada, 30)
    assert team.ann.next() is None
    assert audit(team.study)["reviewed"] + len(team.lee.pending()) == 30


def test_work_begun_outside_the_sample_takes_no_more_seats(make_team):
    team = make_team(**judged(reviewers=2))
    review_all(team.ann)
    draw(team.ada, 30)
    assert set(review_all(team.bo)) == drawn(team.study)


def test_only_a_cases_drawn_outputs_are_shown(make_team):
    contents = judged(60)
    contents["outputs"] += [{"case": f"c{n}", "tool": "other", "text": str(n + 1000)} for n in range(60)]
    team = make_team(**contents)
    draw(team.ada, 45)
    assert sorted(review_all(team.ann)) == sorted(drawn(team.study))


@pytest.mark.parametrize(("settings", "count"), [({}, 0), ({"suggest_from": "fair"}, 1)])
def test_verdicts_are_suggested_only_if_a_model_is_named(make_team, settings, count):
    team = make_team(**judged(**settings))
    draw(team.ada, 30)
    locked = team.ann.answer({"question": "correct", "slot": "A", "label": "yes"})
    assert len(team.ann.suggestions(locked).json()["suggestions"]) == count


def test_a_hybrid_sends_its_conflicts_to_reviewers_outside_the_estimates(make_team):
    team = make_team(**judged())
    draw(team.ada, 30)
    scored(team.ada, "hybrid", parts=["strict", "fair"], policy="person")
    assert set(review_all(team.ann)) == drawn(team.study) | {str(n) for n in range(2, 100, 4)}
    assert audit(team.study)["reviewed"] == 30


def test_a_removed_hybrid_takes_its_conflicts_back_but_for_those_picked_by_a_person(make_team):
    team = make_team(**judged())
    draw(team.ada, 30)
    scored(team.ada, "hybrid", parts=["strict", "fair"], policy="person")
    picked = min({str(n) for n in range(2, 100, 4)} - drawn(team.study))
    exposures.unblind(team.ada.member)
    assert team.ada.api("POST", "{study}/sample/picks", {"cases": [f"c{picked}"]}).status_code < 300
    assert team.ada.api("POST", "{study}/scorers/remove", {"name": Scorer.objects.get().name}).status_code < 300
    assert team.ann.next()["progress"]["total"] == 31
    assert set(review_all(team.ann)) == drawn(team.study) | {picked}


def test_the_report_says_when_the_correction_changes_the_order(make_team):
    contents = judged(200)
    contents["outputs"] += [{"case": f"c{n}", "tool": "wordy", "text": str(1000 + 2 * n)} for n in range(200)]
    contents["outputs"] += [{"case": f"c{n}", "tool": "wordy", "run": 2, "error": "Timed out"} for n in range(50)]
    contents["predictions"] += [
        verdict(n, name, name == "fair", "wordy") for name in ("strict", "fair") for n in range(200)
    ]
    team = make_team(**contents)
    draw(team.ada, 200)
    review_all(team.ann)
    report = take_snapshot(team.study).report
    section = report["scorers"]["correct"]
    assert {name: tool["pass_rate"]["value"] for name, tool in section["tools"].items()} == {"bot": 0.5, "wordy": 0.8}
    assert [each["reversals"] for each in section["scorers"]] == [
        [{"above": "bot", "below": "wordy", "clear": True}],
        [],
    ]
    assert "correction_changes_order" in [finding["code"] for finding in report["findings"]]


def test_a_sealed_split_stays_out_of_the_audit_and_the_transcripts(make_team):
    probes = [{"case": case, "tool": "bot", "probe": "decoy", "text": "x"} for case in ("c0", "c99")]
    contents = judged(sealed=["test"], probes=probes)
    contents["cases"] = [{**case, "split": "test" if n >= 60 else "dev"} for n, case in enumerate(contents["cases"])]
    team = make_team(**contents)
    draw(team.ada, 60)
    review_all(team.ann)
    section = audit(team.study)
    assert (section["outputs"], section["tools"]["bot"]["outputs"], section["probes"]["decoy"]["count"]) == (60, 60, 1)
    assert section["reviewed"] == sum(int(text) < 60 for text in drawn(team.study))
    exposures.unblind(team.ada.member)
    assert team.ada.api("GET", "{study}/transcripts").json()["count"] == 60


def test_without_a_sample_unreviewed_outputs_widen_the_interval(make_study):
    section = audit(make_study(**judged(labels=[answer(n, "yes") for n in range(20)])))
    assert (section["sample"], section["pass_rate"]["value"], section["pass_rate_bounds"]) == (None, 1, [0.2, 1])
    assert section["pass_rate"]["low"] < 0.2


def test_the_reviewers_agreement_is_weighted_too(make_team):
    team = make_team(**judged(400, reviewers=2))
    draw(team.ada, 50)
    review_all(team.ann)
    review_all(team.bo, lambda text: int(text) % 4 == 0)
    assert audit(team.study)["reviewer_agreement"]["value"] == 0.75


def test_dropping_the_sample_assigns_the_rest(make_team):
    team = make_team(**judged(50))
    draw(team.ada, 30)
    review_all(team.ann)
    assert team.ada.api("DELETE", "{study}/sample").status_code == 204
    assert (Item.objects.filter(status="open").count(), len(review_all(team.ann))) == (20, 20)


def test_a_dropped_sample_keeps_its_weights_until_the_rest_is_reviewed(make_team, tmp_path):
    team = make_team(**judged(120))
    draw(team.ada, 50)
    review_all(team.ann)
    team.ada.api("DELETE", "{study}/sample")
    export_folder(team.study, tmp_path / "export")
    for study in (team.study, import_folder(tmp_path / "export", "copy").study):
        report = take_snapshot(study).report
        section = report["scorers"]["correct"]
        assert (section["sample"]["dropped"], section["pass_rate"]["value"]) == (True, 0.5)
        assert (report["comparison"], report["questions"]["correct"]["models"]) == (None, [])
        assert "reviewers would pass 50%" in report["headline"]
        assert Item.objects.filter(study=study, status="open").count() == 70
    review_all(team.ann)
    report = take_snapshot(team.study).report
    assert (report["scorers"]["correct"]["sample"], len(report["questions"]["correct"]["models"])) == (None, 2)


def test_a_draw_after_a_drop_starts_afresh(make_team):
    team = make_team(**judged())
    draw(team.ada, 60)
    team.ada.api("DELETE", "{study}/sample")
    assert draw(team.ada, 30).json()["drawn"] == len(review_all(team.ann)) == 30


@pytest.mark.parametrize(
    ("body", "status"), [({"budget": 29}, 400), ({"budget": 0}, 400), ({"budget": 30, "scorer": "nobody"}, 400)]
)
def test_a_refused_draw_changes_nothing(make_team, body, status):
    assert draw(make_team(**judged()).ada, **body).status_code == status
    assert (Placement.objects.count(), Task.objects.filter(vacant=True).count()) == (0, 100)


def test_the_sample_scorers_and_probes_survive_export_and_import(make_team, tmp_path):
    probe = {"case": "c0", "tool": "bot", "probe": "decoy", "text": "Not 0", "model": "fair", "label": "no"}
    team = make_team(**judged(probes=[probe]))
    define(team.ada, "regex", pattern="0")
    scored(team.ada, "hybrid", parts=["regex", "fair"], policy="person")
    draw(team.ada, 45)
    for _ in range(20):
        team.ann.answer({"question": "correct", "slot": "A", "label": "yes"})
    export_folder(team.study, tmp_path / "export")
    copy = import_folder(tmp_path / "export", "copy").study

    def figures(value):
        if isinstance(value, dict):
            return {key: figures(each) for key, each in value.items() if key != "rows"}
        return list(map(figures, value)) if isinstance(value, list) else value

    def left(study):
        return set(Task.objects.filter(study=study, vacant=True).values_list("case__key", flat=True))

    assert figures(audit(copy)) == figures(audit(team.study))
    assert left(copy) == left(team.study) != set()
    assert not any(import_folder(tmp_path / "export", "copy").added.values())


@needs_shared
def test_audits_of_150_cover_the_published_pass_rate(db):
    """benchmarks/scorer_audits.py does the same with each sample stored and assigned."""
    study = import_folder(SHARED / "data" / "answer-scorers").study
    import_files([SHARED / "data" / "answer-scorers-rulings.csv"], study.slug, table="labels")
    data = read_report_data(study, "review")
    [question], [scope] = data.rows.questions, question_scopes(data.rows)
    every, runs = (
        select_outputs(data, read_design(data.rows, read_outputs(data.rows)), scope).outputs,
        scorer_runs(study, question),
    )
    frame = read_frame(question, next(run for run in runs if run.model == "exact_match"), runs)
    assert (every.human.sum(), len(every.human)) == (816, 1490)
    samples = (np.isin(np.arange(1490), choose(frame, 150, seed)) for seed in range(200))
    rates = [corrected_pass_rate(replace(every, stratum=frame.stratum, sampled=each)).pass_rate for each in samples]
    assert np.mean([not rate.excludes(816 / 1490) for rate in rates]) >= 0.93
    assert np.mean([rate.high - rate.low for rate in rates]) <= 0.2
