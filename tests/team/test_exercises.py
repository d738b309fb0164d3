import pytest

from evaluations.blinding import exposures
from evaluations.corpus.flags import read_given_tags
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Exposure, Item
from evaluations.references.freeze import freeze_set
from evaluations.references.rows import frozen_rows
from evaluations.reports.snapshots import take_snapshot
from tests.cast import BEST, CORRECT, QUALITY, TEXT, D, N, Team, label, prediction
from tests.jobs.running import run_due
from tests.team.support import key, row, with_exercises, work_through


def feedback(person, assignment):
    return person.api("GET", f"assignments/{assignment['id']}/feedback")


def decide(lead, decision):
    return lead.api("POST", "{study}/team/practice", {"name": "ann", "decision": decision})


def test_practice_comes_first_with_feedback_after_each_lock(make_team):
    team = make_team(**with_exercises(2, practice=2))
    first = team.ann.next()
    assert (first["practice"], first["progress"]) == (True, {"done": 0, "total": 2})
    assert (feedback(team.ann, first).status_code, team.ann.send("skip", first).status_code) == (403, 409)
    team.ann.send("lock", first, D)
    [mark] = feedback(team.ann, first).json()["marks"]
    assert (mark["given"], mark["right"], mark["correct"]) == ("documented", "not_located", False)
    assert "Nothing says so." in team.ann.pages.get(f"/work/{first['id']}/").text
    rest = work_through(team.ann)
    assert [(key(each)[0], each["progress"]["done"]) for each in rest] == [("p", 1), ("r", 0), ("r", 1)]
    assert row(team.lee, "ann", "team/scores")["practice"] == {"right": 1, "asked": 2}


def test_those_who_fail_wait_until_a_lead_lets_them_retry(make_team):
    team = make_team(**with_exercises(1, practice=2, pass_mark=50))
    assert len(work_through(team.ann, D)) == 2
    assert team.ann.api("POST", "{study}/next")["Blindreview-Reason"] == "practice"
    assert row(team.lee, "ann")["state"] == "stuck"
    decide(team.lee, "practise")
    team.ann.answer(D)
    assert [key(each)[0] for each in work_through(team.ann)] == ["p", "r"]
    assert row(team.lee, "ann")["practice"] == "passed"


@pytest.mark.parametrize("begin", [lambda ann: work_through(ann, D), lambda ann: ann.next(), lambda ann: None])
def test_a_lead_waves_someone_in(make_team, begin):
    team = make_team(**with_exercises(1, practice=1, pass_mark=100))
    begin(team.ann)
    decide(team.lee, "excuse")
    assert list(map(key, work_through(team.ann))) == ["r0"]


def test_practice_ends_blind_work_in_its_family(make_team):
    study = with_exercises(2, practice=1)
    study["cases"][0]["family"] = study["cases"][2]["family"] = "same"
    assert list(map(key, work_through(make_team(**study).ann))) == ["p0", "r1"]


def test_scales_and_preferences_are_marked_by_what_was_shown(make_team):
    def right(question, given, **rest):
        return label("p", "source", given, stage="reference", question=question, tool="good", **rest)

    team = make_team(
        questions=[CORRECT, QUALITY, BEST],
        cases=[{"case": "p", "prompt": "Why?", "exercise": "practice"}],
        outputs=[{"case": "p", "tool": tool, "text": text} for tool, text in (("good", "Thus."), ("bad", "No."))],
        labels=[right("correct", "yes"), right("quality", 5), right("best", "win", other_tool="bad")],
    )
    sheet = team.ann.next()
    good, bad = (each["slot"] for each in sorted(sheet["outputs"], key=lambda each: each["text"] == "No."))
    answers = [
        {**ask, "label": {"correct": "no", "quality": 4, "best": good}[ask["question"]]} for ask in sheet["asks"]
    ]
    team.ann.send("lock", sheet, *answers)
    marks = [(each["slot"], each["right"], each["correct"]) for each in feedback(team.ann, sheet).json()["marks"]]
    assert marks == [(good, "yes", False), (good, 5, True), ("", f"{good} over {bad}", True)]


@pytest.mark.parametrize(("ordinary", "checks", "every", "expected"), [(9, 5, 4, 3), (7, 1, 2, 1), (2, 3, 10, 1)])
def test_checks_come_at_their_rate_and_the_count_never_shows_which(make_team, ordinary, checks, every, expected):
    team = make_team(**with_exercises(ordinary, check=checks, check_every=every))
    for person in (team.ann, team.bo):
        dealt, total = work_through(person), ordinary + expected
        assert [each["progress"] for each in dealt] == [{"done": done, "total": total} for done in range(total)]
        places = [place for place, each in enumerate(dealt) if key(each)[0] == "c"]
        assert [place // every for place in places] == list(range(expected))
    assert row(team.lee, "ann", "team/scores")["checks"] == {"right": expected, "asked": expected}


def test_an_amended_check_is_scored_again(make_team):
    team = make_team(**with_exercises(1, check=1))
    [check] = [each for each in work_through(team.ann, D) if key(each) == "c0"]
    team.ann.send("amend", check, N)
    assert row(team.lee, "ann", "team/scores")["checks"] == {"right": 1, "asked": 1}


def test_scores_are_results_and_progress_is_not(make_team):
    team = make_team(**with_exercises(1, check=1))
    work_through(team.ann)
    assert "1 of 1" not in team.lee.pages.get("/s/study/people/progress").text
    assert not Exposure.objects.exists()
    team.lee.api("GET", "{study}/team/scores")
    assert Exposure.objects.get().kind == "results"
    assert "1 of 1" in team.lee.pages.get("/s/study/people/progress").text


def test_they_are_in_no_result_and_survive_export(make_team, tmp_path):
    study = with_exercises(2, practice=1, check=1, pass_mark=1, check_every=2)
    study["cases"][2]["text"] = study["cases"][3]["text"] = f"{TEXT} twins"
    team = make_team(**study, predictions=[prediction(each["case"], "documented") for each in study["cases"]])
    work_through(team.ann)
    while sheet := team.bo.next():
        team.bo.send("lock", sheet, D if key(sheet) == "twins" and not sheet["practice"] else N)
    assert row(team.lee, "bo", "team/scores")["checks"] == {"right": 0, "asked": 1}
    export_folder(team.study, tmp_path / "out")
    again = Team(import_folder(tmp_path / "out", slug="again").study)

    for each in (team, again):
        report = take_snapshot(each.study).report
        assert (report["units"]["cases"], report["excluded_cases"], report["status"]["agreed"]) == (2, 0, 2)
        assert (each.lee.pending(), each.lee.api("GET", "{study}/cases").json()["count"]) == ([], 2)
        assert len(list(frozen_rows(freeze_set(each.study, None)))) == 2
        exposures.unblind(each.ada.member)
        each.ada.api("POST", "{study}/audit")
        run_due()
        assert each.ada.api("GET", "{study}/audit.json").json()["duplicates"] == []
    assert dict(Case.with_exercises.filter(study=again.study).values_list("key", "exercise")) == {
        "r0": "",
        "r1": "",
        "p0": "practice",
        "c0": "check",
    }
    assert (again.study.protocol.pass_mark, again.cy.next()["practice"]) == (1, True)


def test_a_lead_rules_on_a_case_and_sets_it_aside(make_team):
    team = make_team(**with_exercises(2))
    case = Case.objects.get(key="r0")

    def mark():
        return team.lee.api("PUT", f"cases/{case.uid}/exercise", {"kind": "practice"}).status_code

    def unmark():
        return team.lee.api("DELETE", f"cases/{case.uid}/exercise").json()["ordinary"]

    assert mark() == 409
    item = {"id": Item.objects.get(case=case).uid}
    team.lee.api("GET", f"items/{item['id']}")
    assert team.lee.rule(item, label="not_located").status_code == 201
    assert (mark(), unmark(), Case.objects.count(), mark(), Case.objects.count()) == (204, True, 2, 204, 1)
    assert feedback(team.ann, team.ann.answer(D)).json()["marks"][0]["why"] == "Read it again."
    assert (unmark(), Case.objects.count(), key(team.bo.next())) == (False, 1, "r1")
    assert row(team.lee, "ann", "team/scores")["practice"] is None


def test_a_case_without_right_answers_is_not_dealt_and_says_so(make_team):
    team = make_team(**with_exercises(1, practice=1) | {"labels": []})
    assert list(map(key, work_through(team.ann))) == ["r0"]
    assert team.lee.api("GET", "{study}/exercises").json()["results"][0]["has_right_answers"] is False


def test_a_checks_outputs_and_tags_reach_no_comparison_or_gate(make_team):
    errors = {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output"}
    team = make_team(
        questions=[CORRECT | {"pass": ["yes"], "primary": True}, BEST, errors],
        reviewers=1,
        guess_tools=True,
        cases=[{"case": "r", "prompt": "real"}, {"case": "c", "prompt": "check", "exercise": "check"}],
        outputs=[{"case": case, "tool": tool, "text": text} for case in "rc" for tool, text in ("x1", "y2")],
        labels=[label("c", "source", "yes", stage="reference", question="correct", tool=tool) for tool in "xy"],
    )
    while sheet := team.ann.next():
        tags = ["privacy"] * (sheet["case"]["prompt"] == "check")
        given = {"correct": "no" if tags else "yes", "best": "A", "errors": tags}
        reply = team.ann.send("lock", sheet, *({**ask, "label": given[ask["question"]]} for ask in sheet["asks"]))
        guesses = [{"slot": slot, "tool": "x"} for slot in "AB"]
        guessed = team.ann.api("POST", f"assignments/{sheet['id']}/guesses", {"guesses": guesses})
        assert (reply.status_code, guessed.status_code < 300) == (200, True)
    score = take_snapshot(team.study).report["questions"]["correct"]["tools"]["x"]["score"]
    assert (score["value"], score["n"], list(read_given_tags(team.study, "errors"))) == (1, 1, [])
    assert row(team.lee, "ann", "team/scores")["checks"] == {"right": 0, "asked": 2}
