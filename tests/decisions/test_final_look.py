"""Each tool and pair gets one final look, and a closing fixes the plan only if it came blind."""

import pytest

from evaluations.blinding import exposures
from evaluations.editing.states import change_state
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from tests.cast import BEST, write_study
from tests.decisions.support import PASSES, comparison, exit_code, findings, rated, report_of, results

# A lead that the final look shows, and betting does not in this order.
LEADS = [1, 0, 1, -1, 1, 0, 1, 0, 1, 0] * 2 + [1, 0]


def study_of(leads, unreviewed=0, **rest):
    north, south = ([("no", "yes")[side * lead >= 0] for lead in leads] + [()] * unreviewed for side in (1, -1))
    contents = comparison({"north": north, "south": south}, PASSES, **rest)
    return contents | {
        "cases": [{"case": f"c{n}", "text": f"Text {n}.", "deal_order": n + 1} for n in range(len(north))]
    }


def winner(study):
    return report_of(study)["comparison"]["winner"]


def copied(study, tmp_path):
    export_folder(study, tmp_path / "out")
    return import_folder(tmp_path / "out", "copy").study


@pytest.mark.parametrize(("looked", "found"), [(False, "north"), (True, None)])
def test_cases_added_after_a_look_get_no_second_final_look(make_team, tmp_path, looked, found):
    team = make_team(**study_of(LEADS[:12]))
    if looked:
        exposures.unblind(team.ada.member)
    import_folder(write_study(tmp_path, **study_of(LEADS)))
    assert winner(team.study) == winner(copied(team.study, tmp_path)) == found


def test_a_look_before_any_answer_costs_nothing(make_team, tmp_path):
    team = make_team(**study_of(LEADS[:12]) | {"labels": []})
    exposures.unblind(team.ada.member)
    import_folder(write_study(tmp_path, **study_of(LEADS)))
    assert winner(team.study) == "north"


def test_a_winner_and_a_pass_stand_when_cases_are_added_and_say_what_they_rest_on(make_study, tmp_path):
    study = make_study(**study_of(LEADS, decision={"threshold": 0.6}))
    assert exit_code("study", "north") == 0
    import_folder(write_study(tmp_path, **study_of(LEADS, 30, decision={"threshold": 0.6})))
    report = report_of(study)
    assert report["headline"].startswith("north wins")
    assert "on the 22 cases before the last 30; 22 of 52 cases fully reviewed" in report["headline"]
    [test] = report["decision"]["tools"]["north"]["tests"]
    assert (test["result"], "rests on the 22 cases that came before the last 30" in test["text"]) == ("passes", True)


@pytest.mark.parametrize(("looked", "found"), [(False, "north"), (True, None)])
def test_a_closing_gives_the_final_look_only_if_nobody_had_looked(make_team, tmp_path, looked, found):
    team = make_team(**study_of(LEADS, 9, reviewers=2))
    if looked:
        exposures.unblind(team.ada.member)
    assert winner(team.study) is None
    change_state(team.ada.member, "closed")
    report = report_of(team.study)
    assert report["comparison"]["winner"] == winner(copied(team.study, tmp_path)) == found
    if found:
        assert ("22 of 31 cases" in report["headline"], "provisional" in findings(report)) == (True, False)


@pytest.mark.parametrize(("looked", "found"), [(True, "north"), (False, None)])
def test_a_look_during_a_closing_was_the_final_one(make_team, looked, found):
    team = make_team(**study_of(LEADS, 2))
    change_state(team.ada.member, "closed")
    if looked:
        exposures.unblind(team.ada.member)
    change_state(team.ada.member, "open")
    team.ann.answer(*({"question": "ok", "slot": slot, "label": "yes"} for slot in "AB"))
    assert winner(team.study) == found


def test_a_closing_drops_failed_runs_in_step_with_the_items_that_nobody_began(make_team):
    team = make_team(**comparison({"old": [4] * 120, "new": [()] * 108 + [None] * 12}, decision={"threshold": 3}))
    change_state(team.ada.member, "closed")
    report = report_of(team.study)
    assert (report["overall"]["tools"]["new"]["score"]["value"], report["comparison"]["winner"]) == (None, None)
    assert results(team.study) == {"old": "passes", "new": "lacks_evidence"}


def picking(team, choose):
    while assignment := team.ann.next():
        slots = {output["text"][-1]: output["slot"] for output in assignment["outputs"]}
        assert team.ann.send("lock", assignment, {"question": "best", "label": choose(slots)}).status_code == 200
    return report_of(team.study)


def win_rates(report):
    return {name: (tool["score"]["value"], *tool["score_bounds"]) for name, tool in report["overall"]["tools"].items()}


def test_two_outputs_that_were_passed_over_tie(make_team, tmp_path):
    team = make_team(**comparison(dict.fromkeys("abc", [()] * 3), BEST))
    expected = {"a": (1, 1, 1), "b": (0.25,) * 3, "c": (0.25,) * 3}
    assert win_rates(picking(team, lambda slots: slots["0"])) == expected
    assert win_rates(report_of(copied(team.study, tmp_path))) == expected


def test_pairs_judged_one_at_a_time_make_no_tie(make_study):
    votes = [(0, "a", "b"), (0, "a", "c"), (1, "b", "a"), (1, "c", "a")]
    labels = [rated(case, one, "win", "best", other_tool=other) for case, one, other in votes]
    report = report_of(make_study(**comparison(dict.fromkeys("abc", [()] * 2), BEST) | {"labels": labels}))
    assert [pair["difference"]["n"] for pair in report["overall"]["tool_comparison"]["pairs"]] == [2, 2, 0]


def test_rejecting_every_output_passes_nothing_and_heads_the_report(make_team):
    team = make_team(**comparison(dict.fromkeys("ab", [()] * 40), BEST, decision={"threshold": 0.3}))
    report = picking(team, lambda slots: "none")
    assert report["headline"].endswith("reviewers rejected every output")
    assert "all_rejected" in findings(report)
    assert set(results(team.study).values()) == {"lacks_evidence"}


def test_forfeits_count_no_more_often_than_two_tools_meet(make_study):
    """Each pair meets on a third of the cases, and `a` wins whenever it does not fail, as it does on a third."""
    failing = [None if n >= 24 else () for n in range(36)]
    pairs = [("a", "b"), ("a", "c"), ("b", "c")]
    labels = [rated(n, pairs[n % 3][0], "win", "best", other_tool=pairs[n % 3][1]) for n in range(24)]
    contents = comparison({"a": failing, "b": [()] * 36, "c": [()] * 36}, BEST) | {"labels": labels}
    contents["labels"] += [rated(n, "b", "tie", "best", other_tool="c") for n in range(24, 36)]
    first = report_of(make_study(**contents))["overall"]["tool_comparison"]["pairs"][0]
    assert (first["second"], first["difference"]["value"]) == ("b", pytest.approx(1 / 3))


def more_labels(tmp_path, labels, **rest):
    import_folder(write_study(tmp_path, [PASSES], [], labels=labels, **rest))


def test_answers_after_a_reopening_can_undo_the_look_at_closing(make_team, tmp_path):
    team = make_team(**study_of([1] * 13, 187, decision={"threshold": 0.7}))
    change_state(team.ada.member, "closed")
    assert exit_code("study", "north") == 0
    [test] = report_of(team.study)["decision"]["tools"]["north"]["tests"]
    assert test["text"].endswith("The study was closed with 187 cases not fully reviewed.")
    change_state(team.ada.member, "open")
    assert (winner(team.study), results(team.study)) == ("north", {"north": "passes", "south": "fails"})
    later = [rated(n, tool, label, "ok") for n in range(13, 200) for tool, label in (("north", "no"), ("south", "yes"))]
    more_labels(tmp_path, later, reviewers=1)
    assert (winner(team.study), results(team.study)) == ("south", {"north": "fails", "south": "passes"})


def test_a_second_reviewer_after_a_reopening_can_undo_it_too(make_team, tmp_path):
    team = make_team(**study_of([1] * 20, reviewers=2))
    change_state(team.ada.member, "closed")
    exposures.unblind(team.ada.member)
    assert winner(team.study) == "north"
    change_state(team.ada.member, "open")
    more_labels(tmp_path, [rated(n, "north", "no", "ok", "second") for n in range(20)], reviewers=2)
    assert winner(team.study) is None


def test_a_closing_does_not_call_a_case_reviewed_of_which_one_field_is(make_team):
    contents = comparison({"north": [()] * 12}, PASSES | {"fields": ["total", "date"]})
    team = make_team(**contents | {"labels": [rated(n, "north", "yes", "ok", field="total") for n in range(12)]})
    change_state(team.ada.member, "closed")
    assert report_of(team.study)["headline"].endswith("0 of 12 cases fully reviewed")


def test_identical_outputs_have_no_lead_however_they_were_rated(make_study):
    contents = comparison({"north": [5] * 20, "south": [1] * 20})
    contents["outputs"] = [each | {"text": "The same."} for each in contents["outputs"]]
    assert winner(make_study(**contents)) is None


def test_a_study_in_which_every_run_failed_says_so(make_study):
    report = report_of(make_study(**comparison({"north": [None] * 3}, PASSES)))
    assert report["headline"].endswith("every run failed")


def test_an_output_that_nobody_could_judge_holds_a_gate_until_a_lead_has_looked(make_team):
    contents = comparison({"north": [5] * 60}, tags={}, decision={"primary": "quality", "gates": [{"tag": "privacy"}]})
    contents["labels"][1]["label"] = "abstain"
    team = make_team(**contents)
    assert results(team.study) == {"north": "lacks_evidence"}
    [flag] = team.lee.api("GET", "{study}/decision/tags").json()["results"]
    assert "Could not judge it" in team.lee.pages.get(f"/s/study/decision/tags/{flag['id']}/").text
    team.lee.api("POST", f"{{study}}/decision/tags/{flag['id']}", {"confirmed": False, "reason": "It is clean."})
    assert results(team.study) == {"north": "passes"}


def test_a_copy_ties_no_outputs_that_never_shared_a_screen(make_team, tmp_path):
    team = make_team(**comparison(dict.fromkeys("ab", [()] * 3), BEST))
    picking(team, lambda slots: slots["0"])
    import_folder(write_study(tmp_path, **comparison(dict.fromkeys("abc", [()] * 3), BEST)))
    pairs = report_of(copied(team.study, tmp_path))["overall"]["tool_comparison"]["pairs"]
    assert [pair["difference"]["n"] for pair in pairs] == [3, 0, 0]
