"""An act is blind for a tool whose results its author had not yet seen."""

import pytest

from evaluations.blinding import exposures
from evaluations.decisions import sign_offs
from evaluations.editing.states import change_state
from evaluations.models import Case, Item
from evaluations.reports.layout import as_text
from evaluations.reports.report import read_report
from evaluations.reports.snapshots import take_snapshot
from tests.blinding.releases import bring, first_week, judge, outputs
from tests.decisions.support import PASSES, comparison, findings, rated, report_of

RULES = {"primary": "ok", "threshold": 0.7, "baseline": "v1"}
# V2 misses 70% through its first nine cases, and passes without them.
FIRST = {"v1": ["no"] * 30, "v2": ["no"] * 9 + ["yes"] * 21}


@pytest.fixture
def team(make_team):
    team = make_team(**comparison(FIRST, PASSES, decision=RULES))
    exposures.unblind(team.ada.member)
    return team


def release(team, labels=("yes",) * 30, tool="v3"):
    made = [{"case": f"c{case}", "tool": tool, "text": f"Reply {case} of {tool[1]}."} for case in range(30)]
    given = [rated(case, tool, label, "ok", "sim0") for case, label in enumerate(labels) if label]
    bring(team.study, team.ada, outputs=made, labels=given)


def exclude(team, cases):
    for case in Case.objects.filter(key__in=[f"c{number}" for number in cases]):
        assert team.ada.api("PUT", f"cases/{case.uid}/exclusion", {"reason": "Odd."}).status_code < 300


def overrule(team, tool, cases, label):
    for item in Item.objects.filter(output__tool=tool, case__key__in=[f"c{number}" for number in cases]):
        assert team.ada.rule({"id": item.uid}, label=label).status_code < 300


def set_rules(team, **changes):
    reply = team.ada.api("PUT", "{study}/decision/rules", RULES | changes)
    assert reply.status_code == 200, reply.content


def outcome(report):
    """Each tool's result, with a star where it depends on a late act."""
    return {name: tool["result"] + "*" * bool(tool["late_acts"]) for name, tool in report["decision"]["tools"].items()}


def pair_winners(report):
    pairs = report["questions"]["ok"]["tool_comparison"]["pairs"]
    return {"-".join(sorted((pair["first"], pair["second"]))): pair["winner"] for pair in pairs}


@pytest.mark.parametrize(
    "act", [lambda team: exclude(team, range(9)), lambda team: overrule(team, "v2", range(9), "yes")]
)
def test_an_act_that_is_late_for_one_version_is_blind_for_the_next(team, act):
    act(team)
    release(team, ["no"] * 9 + ["yes"] * 21 if Case.objects.exclude(exclusion="").exists() else ["yes"] * 30)
    exposures.unblind(team.ada.member)
    assert outcome(report_of(team.study)) == {"v1": "fails", "v2": "lacks_evidence*", "v3": "passes"}


@pytest.mark.parametrize(("seen", "winner"), [(False, "v3"), (True, None)])
def test_a_ruling_on_the_baseline_is_late_for_a_version_only_once_that_was_seen(make_team, seen, winner):
    team = make_team(**comparison({"v1": ["yes"] * 30, "v2": ["yes"] * 30}, PASSES, decision=RULES | {"max_drop": 0.1}))
    exposures.unblind(team.ada.member)
    release(team, ["no"] * 10 + ["yes"] * 20)
    if seen:
        exposures.unblind(team.ada.member)
    overrule(team, "v1", range(30), "no")
    exposures.unblind(team.ada.member)
    report = report_of(team.study)
    assert (pair_winners(report)["v1-v3"], pair_winners(report)["v1-v2"]) == (winner, None)
    assert bool(report["decision"]["tools"]["v3"]["late_acts"]) == seen


def test_choosing_the_next_baseline_costs_nothing(make_team):
    ratings, rules = {"v1": ["no"] * 30, "v2": ["yes"] * 30}, {"primary": "ok", "max_drop": 0.3, "baseline": "v1"}
    team = make_team(**comparison(ratings, PASSES, decision=rules))
    exposures.unblind(team.ada.member)
    assert team.ada.api("PUT", "{study}/decision/rules", rules | {"baseline": "v2"}).status_code == 200
    release(team)
    exposures.unblind(team.ada.member)
    report = report_of(team.study)
    assert not any(tool["late_acts"] for tool in report["decision"]["tools"].values())
    assert (outcome(report)["v3"], report["decision"]["changed_after_unblinding"]) == ("passes", False)

    assert team.ada.api("PUT", "{study}/decision/rules", rules).status_code == 200
    assert report_of(team.study)["decision"]["changed_after_unblinding"]


def test_rules_changed_between_versions_are_late_for_the_earlier_ones_alone(team):
    set_rules(team, threshold=0.4)
    release(team, ["no"] * 9 + ["yes"] * 21)
    exposures.unblind(team.ada.member)
    report = report_of(team.study)
    assert outcome(report) == {"v1": "fails", "v2": "lacks_evidence*", "v3": "passes"}
    assert report["decision"]["set_blind_for"] == ["v3"]
    set_rules(team, threshold=0.3)
    assert report_of(team.study)["decision"]["set_blind_for"] == []


@pytest.mark.parametrize(("seen", "result"), [(False, "passes"), (True, "lacks_evidence")])
def test_closing_before_a_version_is_seen_gives_it_the_final_look(team, seen, result):
    release(team, ["yes"] * 20 + [None] * 10)
    if seen:
        exposures.unblind(team.ada.member)
    change_state(team.ada.member, "closed")
    exposures.unblind(team.ada.member)
    assert outcome(report_of(team.study))["v3"] == result


def test_the_report_and_the_signed_record_say_who_could_recognise_the_baseline(make_team):
    question = first_week()["questions"][0] | {"pass": ["yes"]}
    team = make_team(**first_week(questions=[question], decision={"primary": "correct", "threshold": 0.5}))
    judge(team.ada)
    exposures.unblind(team.ada.member)
    assert "baseline_known" not in findings(report_of(team.study))
    bring(team.study, team.ada, outputs=outputs("v3"))
    judge(team.ada)
    bring(team.study, team.ada, outputs=outputs("v4"))
    judge(team.ann)
    exposures.unblind(team.ada.member)

    snapshot = take_snapshot(team.study)
    assert {one["name"]: one["judged_after_results"] for one in snapshot.report["people"]} == {"ada": ["v3"], "ann": []}
    said = "ada (admin) judged v3 after reading earlier results, and so could recognise the baseline."
    assert findings(snapshot.report)["baseline_known"]["text"] == said
    assert said in as_text(read_report(snapshot.text))
    signature = {"report": snapshot.number, "tool": None, "owner": "Ada", "scope": "All", "review_on": "2999-01-01"}
    assert team.ada.api("POST", "{study}/decisions", signature).status_code == 201
    record = sign_offs.download(team.ada.member, 1).file.read().decode()
    assert said in record[: record.index("SHA-256")]
