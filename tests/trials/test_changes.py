from evaluations.blinding import exposures
from evaluations.models import Case, TrialSeat
from tests.cast import D, N
from tests.trials.support import follow_suggestions, ready, results, simulated, start, status


def reassign(team, **handover):
    return team.lee.api("POST", "{study}/trials/1/reassign", handover).json()


def departures(team, kind):
    return {each["name"]: each[kind] for each in status(team)["reviewers"] if each[kind]}


def plan():
    return sorted(TrialSeat.objects.filter(replaced="").values_list("case", "arm"))


def test_a_skip_is_shown_and_reassigned_within_its_arm(make_team):
    team = ready(make_team, 6)
    start(team, team.ann, team.bo, team.cy)
    before = plan()
    team.ann.send("skip", skipped := team.ann.next())
    assert departures(team, "stalled") == {"ann": {"skipped": 1}}
    assert reassign(team) == {"moved": 1, "stuck": 0}
    assert (departures(team, "stalled"), departures(team, "replaced")) == ({}, {"ann": {"skipped": 1}})
    assert (plan(), team.ann.send("take-back", skipped).status_code) == (before, 409)
    for person in (team.ann, team.bo, team.cy):
        follow_suggestions(person)
    found = results(team)
    assert (status(team)["state"], found["provisional"], found["missing"]) == (
        "complete",
        False,
        {"search": 0, "assisted": 0},
    )
    assert sum(found["replaced"].values()) == 1


def test_a_dropout_keeps_their_answers_and_hands_over_the_rest(make_team):
    team = ready(make_team, 8)
    first, *_ = people = simulated(team, 4)
    start(team, *people)
    before = plan()
    first.answer(D)
    held = first.next()
    assert reassign(team, dropout="Simulated-0") == {"moved": 3, "stuck": 0}
    assert (plan(), first.send("lock", held, D).status_code, first.next()["aids"]) == (before, 409, None)
    met = list(TrialSeat.objects.values_list("reviewer", "case"))
    assert len(met) == len(set(met)) == 19


def test_with_nobody_eligible_the_cases_stay_until_a_new_member_is_named(make_team):
    team = ready(make_team)
    start(team)
    team.ada.api("PATCH", "{study}/members", {"name": "ann", "active": False})
    assert departures(team, "stalled") == {"ann": {"deactivated": 4}}
    assert reassign(team) == {"moved": 0, "stuck": 4}
    assert reassign(team, to=team.cy.member.name) == {"moved": 4, "stuck": 0}
    assert team.cy.next()["progress"] == {"done": 0, "total": 4}


def test_a_reviewer_who_unblinds_stalls(make_team):
    team = ready(make_team)
    start(team, team.ann, team.ada)
    exposures.unblind(team.ada.member)
    assert (departures(team, "stalled"), team.ada.next()) == ({"ada": {"no longer blind": 4}}, None)


def test_missing_answers_are_counted_and_bounded(make_team):
    team = ready(make_team)
    start(team)
    follow_suggestions(team.ann)
    early = results(team)
    assert (early["provisional"], early["sentence"][:12]) == (True, "Provisional:")
    held = team.bo.next()
    assert team.lee.api("POST", "{study}/trials/1/end").json()["state"] == "ended"
    found = results(team)
    assert (found["provisional"], found["missing"]) == (False, {"search": 2, "assisted": 2})
    missed = found["assisted"]["missed_evidence"]["count"]
    assert found["bounds"] == [missed / 4 - 0.5, (missed + 2) / 4]
    assert team.bo.send("lock", held, N).status_code == team.lee.api("POST", "{study}/trials/1/end").status_code == 409


def test_ending_makes_answers_final_and_frees_the_families_never_met(make_team):
    team = ready(make_team)
    start(team)
    locked = team.ann.answer(N)
    team.lee.api("POST", "{study}/trials/1/end")
    assert team.ann.send("revise", locked, D).status_code == 409
    assert [team.ann.answer(N)["aids"] for _ in range(3)] == [None] * 3


def test_an_excluded_case_leaves_both_arms_until_it_is_restored(make_team):
    team = ready(make_team, 1)
    start(team)
    address = f"cases/{Case.objects.get().uid}/exclusion"
    team.ann.next()
    assert team.lee.api("PUT", address, {"reason": "A duplicate."}).status_code < 300
    assert (team.ann.next(), team.bo.next(), status(team)["search"]["assigned"]) == (None, None, 0)
    team.lee.api("DELETE", address)
    assert None not in (team.ann.next()["aids"], team.bo.next()["aids"])


def test_no_sample_is_drawn_while_every_case_of_a_trial_is_held(make_team):
    team = ready(make_team, cases=1)
    start(team)
    assert team.ann.next()["aids"]
    assert team.bo.next()["aids"]
    assert "A trial is under way" in team.ada.api("POST", "{study}/sample", {"budget": 10}).text
