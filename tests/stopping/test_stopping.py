import pytest
from django.utils import timezone

from evaluations.blinding import exposures
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Assignment, Event, Item, Job, Study
from evaluations.studies.stopping import changes_until_next_look, is_decided
from tests.blinding.releases import bring
from tests.cast import BEST, QUALITY, Team, label
from tests.decisions.support import ERRORS, findings, report_of
from tests.jobs.running import run_due
from tests.stopping.support import (
    contest,
    fresh,
    lock,
    number_of,
    output_rows,
    rated_elsewhere,
    reason,
    review,
    tools_on,
)
from tests.trials.support import ready, start

CLEAR = {"good": 5, "poor": 1}
# The first two take turns to win, by too much to be close.
ONE_BEATEN = {"odd": lambda n: 3 + 2 * (n % 2), "even": lambda n: 5 - 2 * (n % 2), "poor": 1}


@pytest.fixture
def decided(make_team):
    team = make_team(**contest(CLEAR, 14, labels=rated_elsewhere(CLEAR, 10)))
    run_due()
    assert is_decided(fresh(team.study))
    return team


@pytest.fixture
def one_beaten(make_team):
    team = make_team(**contest(ONE_BEATEN, 20, labels=rated_elsewhere(ONE_BEATEN, 15)))
    run_due()
    return team


def logged(study):
    return list(Event.objects.filter(study=study, action__startswith="review.").order_by("pk").values_list("action"))


def test_it_deals_in_the_stored_order_and_ends_as_soon_as_the_report_has_a_winner(make_team):
    team = make_team(**contest(CLEAR))
    assert list(map(number_of, review(team.ann, 9))) == list(range(9))
    assert report_of(team.study)["comparison"]["state"] == "undecided"
    assert len(review(team.ann)) == 1
    assert (reason(team.ann), reason(team.bo), logged(team.study)) == ("decided", "decided", [("review.decided",)])
    summary = team.ann.api("GET", "{study}").json()
    assert (summary["decided"], summary["progress"]) == (True, {"done": 10, "total": 10})
    report = report_of(team.study)
    assert report["comparison"]["winner"] == "good"
    assert report["savings"] == {"decided": True, "planned": 60, "by_overlap": 0, "by_stopping": 40, "waiting": 0}
    assert findings(report).keys().isdisjoint({"provisional", "open_items"})


def test_by_default_it_never_stops_and_takes_no_look(make_team):
    team = make_team(**contest(CLEAR, 12, labels=rated_elsewhere(CLEAR, 10), stop="never"))
    assert (len(review(team.ann)), reason(team.ann)) == (2, "finished")
    assert not Job.objects.filter(function="review.look").exists()


@pytest.mark.slow
def test_it_ends_at_too_close_to_matter(make_team):
    tools = {"one": 3, "other": 3}
    team = make_team(**contest(tools, labels=rated_elsewhere(tools, 9), decision={"gap": 2}))
    assert (len(review(team.ann)), reason(team.ann)) == (1, "decided")
    assert report_of(team.study)["comparison"]["state"] == "too_close"


def test_it_ends_when_every_rule_is_settled_but_not_for_a_rule_that_needs_no_review(make_team):
    tools = {"only": 5}
    team = make_team(**contest(tools, labels=rated_elsewhere(tools, 10), decision={"threshold": 1.5}))
    assert reason(team.ann) == "decided"
    assert report_of(team.study)["decision"]["tools"]["only"]["result"] == "passes"
    other = make_team(**contest(tools, slug="other", decision={"max_failure_rate": 0.5}))
    assert reason(other.ann) is None


@pytest.mark.slow
def test_a_gate_keeps_the_winner_under_review_until_the_report_passes_it(make_team):
    rules = {"primary": "quality", "gates": [{"tag": "privacy", "max_rate": 0.25}]}
    team = make_team(**contest(CLEAR, questions=[QUALITY, ERRORS], decision=rules))
    assert list(map(tools_on, review(team.ann))) == [["good", "poor"]] * 10 + [["good"]] * 3
    results = {name: tool["result"] for name, tool in report_of(team.study)["decision"]["tools"].items()}
    assert (reason(team.ann), results) == ("decided", {"good": "passes", "poor": "lacks_evidence"})


def test_a_blind_lead_is_not_shown_which_output_was_beaten(one_beaten):
    [sheet] = review(one_beaten.ann, 1)
    case = Assignment.objects.get(uid=sheet["id"]).task.case
    shown = one_beaten.lee.api("GET", f"cases/{case.uid}").json()
    assert sorted(each["text"] for each in shown["outputs"]) == sorted(each["text"] for each in sheet["outputs"])
    assert [(each["output"], each["status"]) for each in shown["items"]] == [(1, "single"), (2, "single")]
    assert one_beaten.lee.pages.get(f"/cases/{case.uid}/").text.count(" stars, ") == 2
    exposures.unblind(one_beaten.ada.member)
    assert len(one_beaten.ada.api("GET", f"cases/{case.uid}").json()["outputs"]) == 3


@pytest.mark.slow
def test_a_skipped_early_family_counts_against_the_leader(make_team):
    team = make_team(**contest(CLEAR, labels=rated_elsewhere(CLEAR, 8)))
    team.ann.send("skip", team.ann.next())
    assert (len(review(team.ann, 1)), reason(team.ann)) == (1, None)
    assert (list(map(number_of, review(team.bo))), reason(team.ann)) == ([8], "decided")


def test_a_beaten_tool_leaves_undealt_tasks_and_holds_nothing_up(make_team):
    team = make_team(**contest(ONE_BEATEN, 20, labels=rated_elsewhere(ONE_BEATEN, 15)))
    held = team.bo.next()
    assert list(map(tools_on, review(team.ann))) == [["even", "odd"]] * 4
    assert tools_on(lock(team.bo, team.bo.next())) == tools_on(held) == ["even", "odd", "poor"]
    assert (reason(team.ann), team.ada.api("GET", "{study}/readiness").json()["reviews_left"]) == ("finished", 0)
    report = report_of(team.study)
    poor = report["questions"]["quality"]["tools"]["poor"]
    assert (poor["score"]["n"], poor["spared"], poor["unjudged"], report["savings"]["by_stopping"]) == (16, 4, 0, 4)
    assert "poor on 16 cases" in findings(report)["stopped_early"]["text"]
    assert findings(report).keys().isdisjoint({"provisional", "open_items"})


@pytest.mark.slow
def test_the_tools_that_are_left_still_get_their_final_look(make_team):
    tools = {"good": 5, "fair": 4, "poor": 1}
    team = make_team(**contest(tools, 16, labels=rated_elsewhere(tools, 14)))
    assert list(map(tools_on, review(team.ann))) == [["fair", "good"]] * 2
    comparison = report_of(team.study)["comparison"]
    assert (reason(team.ann), comparison["winner"], comparison["rests_on"]["method"]) == (
        "decided",
        "good",
        "final_look",
    )


@pytest.mark.slow
def test_a_preference_goes_on_between_the_tools_that_are_left(make_team):
    team = make_team(**contest(ONE_BEATEN, 24, questions=[BEST]))
    sheets = review(team.ann)
    assert (len(sheets), tools_on(sheets[0]), tools_on(sheets[-1])) == (24, ["even", "odd", "poor"], ["even", "odd"])
    pairs = report_of(team.study)["questions"]["best"]["tool_comparison"]["pairs"]
    assert sorted(pair["difference"]["n"] for pair in pairs)[-2:] == [sum(len(tools_on(s)) == 3 for s in sheets), 24]


@pytest.mark.slow
def test_the_baseline_stays_on_screens_when_it_is_beaten(make_team):
    team = make_team(**contest(ONE_BEATEN, 20, labels=rated_elsewhere(ONE_BEATEN, 15), decision={"baseline": "poor"}))
    assert tools_on(review(team.ann, 1)[0]) == ["even", "odd", "poor"]


@pytest.mark.slow
def test_a_check_loses_the_beaten_tool_too(make_team):
    contents = contest(ONE_BEATEN, 17, labels=rated_elsewhere(ONE_BEATEN, 15), check_every=2)
    contents["cases"][16]["exercise"] = "check"
    contents["labels"] += [row | {"stage": "reference"} for row in rated_elsewhere(ONE_BEATEN, 17)[-3:]]
    assert list(map(tools_on, review(make_team(**contents).ann))) == [["even", "odd"]] * 2


@pytest.mark.slow
def test_switching_it_off_deals_every_output_that_was_spared(one_beaten):
    review(one_beaten.ann, 2)
    assert one_beaten.ada.api("PATCH", "{study}/protocol", {"stop": "never"}).status_code == 200
    assert list(map(tools_on, review(one_beaten.ann))) == [["poor"]] * 2 + [["even", "odd", "poor"]] * 3
    assert not Item.objects.filter(status="open").exists()


def test_held_work_can_still_be_locked(make_team):
    team = make_team(**contest(CLEAR, labels=rated_elsewhere(CLEAR, 10)))
    held = team.ann.next()
    assert reason(team.ann) == "decided"
    lock(team.ann, held)
    assert (reason(team.ann), Item.objects.filter(status="single").count()) == ("decided", 22)


def test_an_admin_resumes_it_to_the_end(decided):
    assert decided.lee.api("POST", "{study}/state", {"state": "open"}).status_code == 403
    assert decided.ada.api("POST", "{study}/state", {"state": "open"}).json()["decided"] is False
    assert list(map(tools_on, review(decided.ann))) == [["good", "poor"]] * 4
    assert (reason(decided.ann), logged(decided.study)) == ("finished", [("review.decided",), ("review.resumed",)])


def test_a_pause_does_not_resume_it(decided):
    for state in ("paused", "open"):
        decided.ada.api("POST", "{study}/state", {"state": state})
    assert reason(decided.ann) == "decided"


def test_it_starts_again_when_an_amendment_takes_the_verdict_away(make_team):
    team = make_team(**contest(CLEAR, labels=rated_elsewhere(CLEAR, 9)))
    [sheet] = review(team.ann)
    team.ann.send("amend", sheet, *({**ask, "label": "abstain"} for ask in sheet["asks"]))
    assert (reason(team.ann), logged(team.study)[-1]) == (None, ("review.restarted",))


@pytest.mark.slow
def test_a_new_question_version_brings_a_beaten_tool_back(one_beaten):
    assert (
        one_beaten.ada.api("PUT", "{study}/questions/quality?change=meaning", QUALITY | {"max": 7}).status_code == 200
    )
    assert tools_on(review(one_beaten.ann, 1)[0]) == ["even", "odd", "poor"]


@pytest.mark.slow
def test_sealed_labels_do_not_stop_it(make_team):
    contents = contest(CLEAR, labels=rated_elsewhere(CLEAR, 12), sealed=["test"])
    for number, case in enumerate(contents["cases"]):
        case["split"] = "test" if number < 6 else "train"
    assert reason(make_team(**contents).ann) is None


@pytest.mark.slow
def test_a_new_version_starts_the_review_again_for_itself(make_team):
    team = make_team(**contest(CLEAR, labels=rated_elsewhere(CLEAR, 10), decision={"baseline": "poor"}))
    assert reason(team.ann) == "decided"
    bring(team.study, outputs=output_rows({"next": 4}, 30))
    assert not is_decided(fresh(team.study))
    sheets = review(team.ann)
    assert {tuple(tools_on(sheet)) for sheet in sheets} == {("next", "poor")}
    assert (list(map(number_of, sheets)), reason(team.ann)) == (list(range(12)), "decided")


def copy_of(study, folder):
    export_folder(study, folder / "export")
    return Team(import_folder(folder / "export", slug="copy", accept_masking=True).study)


def test_an_export_keeps_a_decision(decided, tmp_path):
    copy = copy_of(decided.study, tmp_path)
    assert is_decided(fresh(copy.study))
    assert (reason(copy.ann), report_of(copy.study)["savings"]) == ("decided", report_of(decided.study)["savings"])


@pytest.mark.slow
def test_an_export_keeps_a_resumption(decided, tmp_path):
    decided.ada.api("POST", "{study}/state", {"state": "open"})
    assert len(review(copy_of(decided.study, tmp_path).ann)) == 4


@pytest.mark.slow
def test_an_export_keeps_a_beaten_tool_off_the_screens(one_beaten, tmp_path):
    review(one_beaten.ann, 2)
    copy = copy_of(one_beaten.study, tmp_path)
    assert report_of(copy.study)["savings"] == report_of(one_beaten.study)["savings"]
    assert list(map(tools_on, review(copy.bo))) == [["even", "odd"]] * 3


def test_looks_grow_with_the_logarithm_of_the_work():
    looks, changes = 0, 0
    while changes < 1_000_000:
        looks, changes = looks + 1, changes + changes_until_next_look(changes)
    assert looks < 300


@pytest.mark.slow
def test_the_browser_sets_both_and_forecasts_each(make_team):
    team = make_team(**contest(CLEAR, 200, reviewers=2, stop="never"))
    form = {"title": "A study", "reviewers": 2, "suggestions": "after", "reference": "review", "render": "auto"}
    form |= {"outputs_per_task": 4, "feedback": "never", "overlap": "25%", "stop": "when_decided"}
    assert team.ada.pages.post("/s/study/setup/rules", form).status_code == 302
    plans = team.ada.api("GET", "{study}/readiness").json()["plans"]
    assert [(each["overlap"], each["stop"], each["chosen"]) for each in plans] == [
        (1, "never", False),
        (0.25, "never", False),
        (1, "when_decided", False),
        (0.25, "when_decided", True),
    ]
    full, overlap, stop, both = (each["minutes"] for each in plans)
    assert (overlap, both) == pytest.approx((full * 5 / 8, stop * 5 / 8), abs=1)
    assert stop < full / 2
    assert "Stop when decided" in team.ada.pages.get("/s/study/setup/").text


def test_the_comparison_template_stops_when_decided(make_team):
    ada = make_team().ada
    for template, stop in (("comparison", "when_decided"), ("evidence", "never")):
        ada.api("POST", "studies", {"title": template, "template": template})
        assert ada.api("GET", f"studies/{template}/protocol").json()["stop"] == stop


@pytest.mark.slow
def test_a_lead_who_read_the_report_decides_a_version_on_cases_that_were_never_reached(make_team):
    tools = {"old": 4, "poor": 1}
    contents = contest(tools, 40, labels=rated_elsewhere(tools, 12), decision={"baseline": "old"})
    team = make_team(**contents)
    assert reason(team.ada) == "decided"
    exposures.unblind(team.ada.member)
    # Every other output repeats the beaten tool's, which nobody judged beyond the twelfth case.
    worse = zip(output_rows({"next": 2}, 40), output_rows({"poor": 1}, 40), strict=True)
    bring(team.study, outputs=[own | {"text": old["text"]} if n % 2 else own for n, (own, old) in enumerate(worse)])
    assert list(map(number_of, review(team.ada)))[:8] == [0, 2, 4, 6, 8, 10, 12, 13]
    against = report_of(team.study)["comparison"]["baseline"]["tools"]["next"]
    assert (reason(team.ada), against["verdict"], against["unknown"]["count"] > 15) == ("decided", "worse", True)


@pytest.mark.slow
def test_a_trial_goes_on_once_the_review_has_ended(make_team):
    team = ready(
        make_team, cases=6, labels=[label(f"c{n}", "source", "documented", stage="reference") for n in range(4)]
    )
    start(team)
    Study.objects.update(decided_at=timezone.now())
    assert team.ann.api("GET", "{study}").json()["progress"] == {"done": 0, "total": 4}
    for _ in range(4):
        team.ann.send("skip", team.ann.next())
    assert reason(team.ann) == "decided"
