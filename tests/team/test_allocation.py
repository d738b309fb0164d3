import pytest

from evaluations.assignment.task_plan import plan_tasks
from evaluations.blinding import exposures
from evaluations.models import Case, Item
from tests.cast import TEXT, N, prediction
from tests.team.support import key, row, with_exercises, work_through


def assign(lead, name, *keys):
    ids = [str(Case.with_exercises.get(key=each).uid) for each in keys]
    return lead.api("POST", "{study}/team/assign", {"name": name, "cases": ids})


def set_quota(lead, name, quota):
    return lead.api("PUT", "{study}/team/quota", {"name": name, "quota": quota})


def test_a_quota_of_ten_and_two_cases_end_on_a_finished_page(make_team):
    team = make_team(cases=2, quota=10)
    assert [each["progress"] for each in work_through(team.ann)] == [{"done": 0, "total": 2}, {"done": 1, "total": 2}]
    assert "You have finished" in team.ann.pages.get("/s/study/review/").text


def test_a_quota_ends_work_and_a_persons_own_replaces_it(make_team):
    team = make_team(cases=6, quota=2)
    assert [each["progress"]["total"] for each in work_through(team.ann)] == [2, 2]
    assert (row(team.lee, "ann")["state"], row(team.lee, "ann")["why"]) == ("done", "Reached their quota")
    set_quota(team.lee, "ann", 3)
    assert [each["progress"] for each in work_through(team.ann)] == [{"done": 2, "total": 3}]
    set_quota(team.lee, "ann", None)
    team.ada.api("PATCH", "{study}/team/rules", {"quota": None})
    assert len(work_through(team.ann)) == 3


def test_a_quota_that_ends_inside_a_family_does_not_hold_back_suggestions(make_team):
    cases = [{"case": f"c{n}", "text": f"{TEXT} {n}", "family": "one"} for n in range(3)]
    team = make_team(cases=cases, quota=1, predictions=[prediction(f"c{n}", "documented") for n in range(3)])
    [only] = work_through(team.ann)
    assert team.ann.suggestions(only).status_code == 200


def test_a_skipped_case_is_no_way_round_a_quota(make_team):
    team = make_team(cases=2, quota=1)
    skipped = team.ann.next()
    team.ann.send("skip", skipped)
    work_through(team.ann)
    assert team.ann.send("take-back", skipped).status_code == 409


@pytest.mark.parametrize("rules", [{"quota": 0}, {"pass_mark": 101}, {"check_every": 1}, {"sealed": []}])
def test_bad_rules_are_refused(make_team, rules):
    assert make_team().ada.api("PATCH", "{study}/team/rules", rules).status_code == 400


def test_only_an_admin_changes_the_rules(make_team):
    assert make_team().lee.api("PATCH", "{study}/team/rules", {"quota": 1}).status_code == 403


def test_a_named_case_takes_a_seat_and_comes_first(make_team):
    team = make_team(**with_exercises(5, reviewers=1))
    assert assign(team.lee, team.ann.user.username, "r3").json() == {"cases": 1}
    plan_tasks(team.study, Case.objects.values_list("pk", flat=True))
    assert sorted(map(key, work_through(team.bo))) == ["r0", "r1", "r2", "r4"]
    assert list(map(key, work_through(team.ann))) == ["r3"]
    assert {item.status for item in Item.objects.all()} == {"single"}


def test_a_named_case_keeps_its_other_seat_and_gains_none(make_team):
    team = make_team(**with_exercises(1))
    assign(team.lee, team.ann.user.username, "r0")
    assert [len(work_through(person)) for person in (team.bo, team.cy, team.ann)] == [1, 0, 1]


def test_with_a_quota_of_nothing_they_get_only_what_is_named(make_team):
    team = make_team(**with_exercises(5))
    set_quota(team.lee, team.ann.user.username, 0)
    assign(team.lee, "ann", "r1", "r4")
    dealt = work_through(team.ann)
    assert (sorted(map(key, dealt)), [each["progress"]["total"] for each in dealt]) == (["r1", "r4"], [2, 2])


@pytest.mark.parametrize(
    ("method", "path", "body"), [("POST", "team/take-back", {}), ("PATCH", "members", {"active": False})]
)
def test_named_seats_go_back(make_team, method, path, body):
    team = make_team(**with_exercises(1, reviewers=1))
    assign(team.lee, team.ann.user.username, "r0")
    assert team.bo.next() is None
    team.ada.api(method, f"{{study}}/{path}", {"name": "ann", **body})
    assert key(team.bo.next()) == "r0"


def test_one_case_that_cannot_be_named_changes_nothing_and_tells_nothing_of_who_answered(make_team):
    team = make_team(**with_exercises(2, reviewers=1))
    taken = key(team.ann.answer(N))
    causes = [assign(team.lee, name, "r0", "r1").text.replace(name, "") for name in ("ann", team.bo.user.username)]
    assert causes[0] == causes[1]
    assert "no free seat" in causes[0]
    assert key(team.cy.next()) != taken


def test_keys_say_nothing_to_someone_blind(make_team):
    team = make_team(**with_exercises(2))

    def by_key(person, wanted):
        reply = person.api("POST", "{study}/team/assign", {"name": team.ann.user.username, "keys": [wanted]})
        return reply.status_code, reply.text

    for person in (team.lee, team.ada):
        assert by_key(person, "r1") == by_key(person, "absent")
        assert by_key(person, "r1")[0] == 403
    exposures.unblind(team.ada.member)
    assert (by_key(team.ada, "absent")[0], by_key(team.ada, "r1")[0], key(team.ann.next())) == (400, 200, "r1")
