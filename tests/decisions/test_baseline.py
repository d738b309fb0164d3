"""Versions against the baseline: what changed, the largest drop, and what a later version does to a verdict."""

import pytest

from evaluations.blinding import exposures
from evaluations.blinding.flags import flag_groups
from evaluations.decisions.tag_checks import NewTagCheck, check_flag
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Item
from evaluations.stats.changes import CHANGES
from tests.blinding.releases import bring
from tests.cast import BEST, QUALITY
from tests.decisions.support import PASSES, comparison, exit_code, report_of, results
from tests.decisions.test_late_acts import exclude
from tests.jobs.running import run_due
from tests.versions import support as weeks

DROP = {"baseline": "v1", "max_drop": 0.5}


def later(*names, against="v1"):
    """The `[tools]` of versions that came one after another."""
    return {name: {"joined": number, "held_against": against} for number, name in enumerate(names, 1)}


def copy_outputs(contents, tool, cases, of="v1"):
    texts = {row["case"]: row.get("text") for row in contents["outputs"] if row["tool"] == of}
    for row in contents["outputs"]:
        if row["tool"] == tool and int(row["case"][1:]) in cases:
            row["text"] = texts[row["case"]]
    return contents


def untidy(**rest):
    """Ten cases, one for each way in which v2 can stand to v1."""
    ratings = {
        "v1": [(2, 2), (4, 4), (3, 3), (4, 4), None, (), (3, 3), (5, 5), (3, 3), (3, 3)],
        "v2": [(4, 4), (2, 2), (3, 3), None, None, (), (1, 5), (1, 4), (5,)],
    }
    return copy_outputs(comparison(ratings, reviewers=2, decision={"baseline": "v1"}, **rest), "v2", [5])


UNTIDY = {
    "improved": ["c0"],
    "regressed": ["c1", "c3", "c7"],
    "unchanged": ["c2", "c4", "c5"],
    "unknown": ["c6", "c8", "c9"],
}


def listed(admin, report, counted):
    reply = admin.api("GET", f"{{study}}/reports/{report['number']}/rows?{counted['rows']}").json()
    assert reply["count"] == counted["count"]
    return sorted(row["case"] for row in reply["results"])


def changes(team, tool="v2"):
    exposures.unblind(team.ada.member)
    report = report_of(team.study)
    own = report["comparison"]["baseline"]["tools"][tool]
    return {change: listed(team.ada, report, own[change]) for change in CHANGES}


def test_each_case_has_one_change_and_each_count_opens_exactly_its_cases(make_team):
    assert changes(make_team(**untidy())) == UNTIDY


def test_where_lower_is_better_a_failed_run_is_still_the_worst(make_team):
    found = changes(make_team(**untidy(question=QUALITY | {"better": "lower"})))
    assert found == UNTIDY | {"improved": ["c1", "c7"], "regressed": ["c0", "c3"]}


def test_excluded_and_sealed_cases_are_in_no_count(make_team):
    contents = untidy(sealed=["test"])
    contents["cases"] = [{"case": f"c{n}", "prompt": f"Ask {n}", "split": "test" * (n == 1)} for n in range(10)]
    team = make_team(**contents)
    exclude(team, team.lee, 3)
    assert changes(team) == UNTIDY | {"regressed": ["c7"]}


def test_a_confirmed_error_is_new_unless_the_baseline_has_it_too(make_team):
    privacy, rules = [{"tag": "privacy"}], {"baseline": "v1", "gates": [{"tag": "privacy"}]}
    tags = dict.fromkeys([(0, "v2"), (1, "v2"), (1, "v1"), (2, "v1"), (3, "v2")], privacy)
    team = make_team(**comparison({"v1": [4] * 4, "v2": [4] * 4}, tags=tags, decision=rules))
    for flag in flag_groups(team.study):
        confirmed = flag.items[0].case.key != "c3"
        check_flag(team.lee.member, flag.id, NewTagCheck(confirmed=confirmed, reason="Read it."))
    exposures.unblind(team.ada.member)
    report = report_of(team.study)
    assert listed(team.ada, report, report["comparison"]["baseline"]["tools"]["v2"]["new_errors"]) == ["c0"]


def test_a_drop_passes_fails_or_lacks_evidence_and_the_baseline_is_not_held_to_it(make_study):
    ratings = {"v1": [4] * 30, "same": [4] * 30, "worse": [2] * 30, "unsure": [4, 4, 3] * 10}
    study = make_study(**comparison(ratings, decision=DROP))
    tools = report_of(study)["decision"]["tools"]
    assert {name: tool["result"] for name, tool in tools.items()} == {
        "v1": "passes",
        "same": "passes",
        "worse": "fails",
        "unsure": "lacks_evidence",
    }
    assert (tools["v1"]["tests"], tools["unsure"]["tests"][0]["more_cases"] > 0) == ([], True)
    assert [exit_code(study.slug, name) for name in ("same", "WORSE", "unsure")] == [0, 3, 4]


@pytest.mark.parametrize(("cases", "result"), [(28, "lacks_evidence"), (29, "passes")])
def test_an_identical_version_needs_enough_cases_but_no_review(make_study, cases, result):
    contents = comparison({"v1": [()] * cases, "v2": [()] * cases}, PASSES, decision=DROP | {"max_drop": "10%"})
    assert results(make_study(**copy_outputs(contents, "v2", range(cases))))["v2"] == result


def test_what_is_not_judged_could_be_a_drop(make_study):
    study = make_study(**comparison({"v1": [4] * 30, "v2": [4] * 24 + ["abstain"] * 6}, decision=DROP))
    assert results(study)["v2"] == "lacks_evidence"


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"max_drop": 0.5}, "decision.max_drop: a drop is measured from the baseline"),
        (DROP | {"max_drop": "5%"}, "a percentage is ambiguous"),
        (DROP | {"max_drop": -0.5}, "without a minus sign"),
        (DROP | {"max_drop": 5}, "no tool could drop by more than 4"),
    ],
)
def test_a_drop_that_cannot_be_meant_is_refused(make_study, rules, cause):
    with pytest.raises(Invalid, match=cause):
        make_study(**comparison({"v1": [4], "v2": [4]}, decision=rules))


def test_the_form_and_the_api_take_a_drop_once_there_is_a_baseline(make_team):
    ada = make_team(**comparison({"v1": ["yes"], "v2": ["no"]}, PASSES)).ada
    assert ada.api("PUT", "{study}/decision/rules", {"max_drop": 0.05}).status_code == 400
    assert ada.api("PUT", "{study}/decision/rules", {"baseline": "v1", "max_drop": "5%"}).json()["max_drop"] == 0.05
    ada.pages.post("/s/study/decision/rules/", {"primary": "ok", "max_drop": "7,5 %"})
    assert ada.api("GET", "{study}/decision/rules").json()["rules"]["max_drop"] == 0.075
    assert "at most 7.5 percentage points worse than the baseline" in ada.pages.get("/s/study/decision/").text


# Just enough for a win between two tools, and not once it is corrected for two more pairs.
NARROW = {"v1": [3] * 14, "v2": [5] * 6 + [4] * 5 + [3] * 3}


def pairs(report):
    found = report["questions"]["quality"]["tool_comparison"]["pairs"]
    return {(pair["first"], pair["second"]): (pair["winner"], pair["p_holm"]) for pair in found}


def test_a_later_version_meets_only_the_baseline_and_undoes_no_verdict(make_study):
    ratings = NARROW | {"v3": [3] * 14}
    first, together, second = (
        report_of(make_study(**comparison(given, decision=DROP, slug=slug, **tools)))
        for slug, given, tools in (("a", NARROW, {}), ("b", ratings, {}), ("c", ratings, {"tools": later("v3")}))
    )
    assert (first["comparison"]["winner"], pairs(together)["v1", "v2"][0]) == ("v2", None)
    assert pairs(second) == pairs(first) | {("v1", "v3"): (None, 1)}
    found = second["comparison"]
    assert (found["state"], found["earlier"]) == (
        "undecided",
        [{"state": "winner", "winner": "v2", "tools": ["v1", "v2"]}],
    )
    assert {name: own["verdict"] for name, own in found["baseline"]["tools"].items()} == {
        "v2": "better",
        "v3": "undecided",
    }


@pytest.mark.parametrize(
    ("v2", "v3", "winner", "reason"),
    [(5, 1, "v2", None), (1, 5, "v3", None), (5, 5, None, "No winner: v2 was not compared with v3.")],
)
@pytest.mark.slow
def test_a_winner_is_ahead_of_every_tool_through_the_baseline(make_study, v2, v3, winner, reason):
    contents = comparison({"v1": [3] * 14, "v2": [v2] * 14, "v3": [v3] * 14}, decision=DROP, tools=later("v3"))
    found = report_of(make_study(**contents))["comparison"]
    assert (found["winner"], found["reason"]) == (winner, reason)


def check(admin, query=""):
    if (reply := admin.api("GET", f"{{study}}/check{query}")).status_code == 202:
        run_due()
        reply = admin.api("GET", f"{{study}}/check{query}")
    return reply


@pytest.mark.parametrize(
    ("v2", "v3", "result", "code"), [(4, 2, "fails", 3), (2, 4, "passes", 0), (4, (), "lacks_evidence", 4)]
)
@pytest.mark.slow
def test_check_holds_the_newest_version_alone(make_team, v2, v3, result, code):
    team = make_team(**comparison({"v1": [4] * 25, "v2": [v2] * 25, "v3": [v3] * 25}, decision=DROP, tools=later("v3")))
    assert team.ada.api("GET", "{study}/check").status_code == 403
    exposures.unblind(team.ada.member)
    checked = check(team.ada).json()
    assert (checked["result"], list(checked["tools"]), exit_code("study")) == (result, ["v3"], code)
    assert check(team.ada, "?tool=v2").json()["result"] == ("passes" if v2 == 4 else "fails")
    assert check(team.ada, "?tool=v9").status_code == 400


def test_check_does_not_pass_on_the_baseline_alone(make_study):
    make_study(**comparison({"v1": [4] * 25}, decision=DROP))
    assert (exit_code("study"), exit_code("study", "v1")) == (4, 0)


@pytest.mark.slow
def test_a_later_baseline_does_not_excuse_a_drop(make_team):
    ratings = {"v1": [4] * 25, "v2": [2] * 25, "v3": [2] * 25, "v4": [1] * 25}
    team = make_team(**comparison(ratings, decision=DROP, tools=later("v3", "v4")))
    exposures.unblind(team.ada.member)
    assert team.ada.api("PUT", "{study}/decision/rules", DROP | {"baseline": "v4"}).status_code == 200
    assert results(team.study) == {"v1": "passes", "v2": "fails", "v3": "fails", "v4": "fails"}


@pytest.mark.parametrize(("lead", "result"), [("lee", "passes"), ("ada", "lacks_evidence")])
@pytest.mark.slow
def test_lowering_the_baseline_by_rulings_earns_a_pass_only_if_they_were_blind(make_team, lead, result):
    ratings = {"v1": [(3, 5)] * 25, "v2": [(3, 3)] * 25}
    team = make_team(**comparison(ratings, decision=DROP, reviewers=2, tools=later("v2")))
    exposures.unblind(team.ada.member)
    for item in Item.objects.filter(output__tool="v1"):
        ruled = getattr(team, lead).api("POST", f"items/{item.uid}/rulings", {"label": 3, "reason": "Read it."})
        assert ruled.status_code == 201, ruled.text
    assert results(team.study)["v2"] == result


@pytest.mark.django_db
@pytest.mark.parametrize("question", [QUALITY, BEST], ids=["rating", "preference"])
@pytest.mark.slow
def test_a_week_later_exactly_the_planted_regressions_are_listed(tmp_path, question):
    team = weeks.start(tmp_path, "v3", "v4", questions=[question], cases=6, decision={"baseline": "v3"})
    team.ada.api("PUT", "{study}/masking", {})
    weeks.review(team.ann)
    before = changes(team, "v4")
    rows = [*weeks.outputs("v3", range(3)), *weeks.outputs("v1", (3, 4)), *weeks.outputs("v5", [5])]
    weeks.join(team, tmp_path, "next", [row | {"tool": "next"} for row in rows])
    unchanged = {"improved": [], "regressed": [], "unchanged": ["c0", "c1", "c2"], "unknown": []}
    assert changes(team, "next") == unchanged | {"unknown": ["c3", "c4", "c5"]}
    weeks.review(team.ann)
    assert changes(team, "next") == unchanged | {"regressed": ["c3", "c4"], "improved": ["c5"]}
    assert changes(team, "v4") == before
    scores = report_of(team.study)["questions"][question["key"]]["tools"]
    assert scores["v4"]["score"]["value"] == (4 if question is QUALITY else 1)


@pytest.mark.slow
def test_a_verdict_says_which_cases_came_after_it(make_team):
    contents = comparison({"v1": [2] * 14 + [5] * 3, "v2": [5] * 14 + [1] * 3}, decision=DROP)
    late = {name: [row for row in contents[name] if int(row["case"][1:]) >= 14] for name in ("outputs", "labels")}
    team = make_team(**comparison({"v1": [2] * 14, "v2": [5] * 14}, decision=DROP))
    exposures.unblind(team.ada.member)
    bring(team.study, cases=[{"case": f"c{n}", "prompt": f"Ask {n}"} for n in range(14, 17)], **late)
    assert ", as shown before the last 3 cases; now 4.29 against 2.53" in report_of(team.study)["headline"]


@pytest.mark.parametrize(("answered", "result"), [(59, "passes"), (40, "lacks_evidence")])
def test_a_version_cannot_pass_by_leaving_out_the_cases_that_it_would_fail(make_study, answered, result):
    study = make_study(**comparison({"v1": [4] * 60, "v2": [4] * answered}, decision=DROP))
    [test] = report_of(study)["decision"]["tools"]["v2"]["tests"]
    assert (test["result"], f"{60 - answered} case" in test["text"]) == (result, True)


def test_a_drop_needs_no_baseline_while_there_is_one_tool_or_none(make_team, tmp_path):
    team = make_team(**comparison({"v1": [4] * 12}, decision={"max_drop": 0.5}))
    assert team.ada.api("PUT", "{study}/decision/rules", {"max_drop": 0.25}).status_code == 200
    weeks.join(team, tmp_path, "v2", weeks.outputs("v2", range(12)))
    weeks.review(team.ann, rating=2)
    assert results(team.study) == {"v1": "passes", "v2": "fails"}


@pytest.mark.django_db
def test_a_version_whose_changes_met_the_old_baseline_is_dealt_beside_the_new_one(tmp_path):
    team = weeks.start(tmp_path, "v1", "v2", questions=[BEST], cases=16, decision={"baseline": "v1", "max_drop": 0.4})
    weeks.review(team.ann)
    same, worse = weeks.outputs("v2", range(11)), weeks.outputs("v0", range(11, 16))
    weeks.join(team, tmp_path, "v3", [row | {"tool": "v3"} for row in same + worse])
    weeks.review(team.ann)
    assert team.ada.api("PUT", "{study}/decision/rules", {"baseline": "v2", "max_drop": 0.2}).status_code == 200
    assert results(team.study)["v3"] == "lacks_evidence"
    assert list(map(weeks.stars, weeks.review(team.ann))) == [[0, 2]] * 5
    against = report_of(team.study)["comparison"]["baseline"]["tools"]["v3"]
    assert [against[change]["count"] for change in ("regressed", "unchanged", "unknown")] == [5, 11, 0]
    export_folder(team.study, tmp_path / "export")
    assert weeks.vacant_tasks(import_folder(tmp_path / "export", "copy", accept_masking=True).study) == 0
