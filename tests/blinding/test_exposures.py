import pytest

from evaluations.blinding import exposures
from evaluations.errors import Forbidden
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Exposure, Reviewer, Role
from tests.cast import N, write_study


def test_unblinding_is_logged_once_and_ends_blind_work(make_team):
    team = make_team(cases=2)
    held = team.ada.next()
    with pytest.raises(exposures.StillBlind):
        exposures.require_unblinded(team.ada.member)
    for _ in range(2):
        exposures.unblind(team.ada.member, "Deciding today")
    exposures.require_unblinded(team.ada.member)
    assert Exposure.objects.values_list("kind", "reviewer__name", "reason").get() == (
        "unblinded",
        "ada",
        "Deciding today",
    )
    assert (team.ada.send("lock", held, N).status_code, team.ada.next()) == (409, None)


def test_cases_added_later_are_a_new_blind_round(make_team, tmp_path):
    team = make_team()
    exposures.unblind(team.ada.member)
    assert team.ada.next() is None
    import_folder(write_study(tmp_path, cases=[{"case": "new", "text": "Added later."}]))
    assert not exposures.is_unblinded(team.ada.member)
    assert team.ada.next()["case"]["text"] == "Added later."


def test_only_admins_unblind_and_only_leads_see_results(make_team):
    team = make_team()
    with pytest.raises(Forbidden):
        exposures.unblind(team.lee.member)
    with pytest.raises(Forbidden):
        exposures.log_results_seen(team.ann.member)
    assert not Exposure.objects.exists()


def test_opening_results_is_logged_again_only_after_a_new_lock(make_team):
    team = make_team()
    team.lee.pending()
    team.lee.pending()
    team.lee.answer(N)
    team.lee.pending()
    assert list(Exposure.objects.values_list("kind", flat=True)) == ["results", "results"]


def test_unblinding_frees_the_seats_that_were_kept_for_the_admin(make_team):
    team = make_team(reviewers=1)
    team.ada.api("POST", "{study}/team/assign", {"name": "ada", "cases": [str(Case.objects.get().uid)]})
    assert team.ann.next() is None
    exposures.unblind(team.ada.member)
    assert team.ann.next() is not None


def test_an_admin_who_becomes_a_lead_sees_no_more_but_stays_barred(make_team):
    ada = make_team().ada
    exposures.unblind(ada.member)
    Reviewer.objects.update(role=Role.LEAD)
    assert (exposures.is_unblinded(ada.member), ada.next()) == (False, None)


def test_opening_a_dispute_frees_the_seat_that_was_kept_for_the_lead(make_team):
    team = make_team()
    team.ann.answer({**N, "label": "abstain"})
    team.lee.api("POST", "{study}/team/assign", {"name": "lee", "cases": [str(Case.objects.get().uid)]})
    assert team.bo.next() is None
    team.lee.pending()
    assert team.bo.next() is not None
