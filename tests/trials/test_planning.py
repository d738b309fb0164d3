import pytest

from evaluations.blinding import exposures
from evaluations.models import Case, Prediction, Trial, TrialSeat
from tests.cast import N, label, prediction
from tests.trials.support import reach, ready, simulated, start


def forecast(team, *people, **plan):
    names = [each.user.username for each in people]
    return team.lee.api("POST", "{study}/trials/forecast", {"reviewers": names, **plan}).json()


def seats():
    return list(TrialSeat.objects.order_by("pk").values_list("reviewer__name", "case__key", "arm"))


def test_the_forecast_says_what_can_be_detected_and_starts_nothing(make_team):
    team = ready(make_team, 400)
    people = simulated(team, 8)
    full, small = forecast(team, *people), forecast(team, *people[:3], families=20)
    assert (full["families"], full["pilot"], full["detectable_fall"]) == (400, False, 0.15)
    assert (small["families"], small["pilot"], small["detectable_fall"]) == (20, True, None)
    assert (small["warnings"][0]["code"], Trial.objects.count()) == ("few_reviewers", 0)


def test_it_warns_of_a_weak_reference_and_a_trained_model(make_team):
    team = ready(
        make_team,
        [
            {
                "case": "c0",
                "text": "Some words that are long enough to hold every span of the passages.",
                "split": "train",
            }
        ],
        labels=[label("c0", "judge", "not_located", stage="reference", origin="model")],
        models={"finder": {"trained_on": ["train"]}},
    )
    assert {each["code"] for each in forecast(team, team.ann, team.bo)["warnings"]} == {
        *("model_made_reference", "no_documented", "no_ambiguous", "no_explicitly_missing", "no_unreadable"),
        *("few_reviewers", "few_families", "seen_in_training"),
    }


def test_arms_are_balanced_and_nobody_meets_a_family_twice(make_team):
    team = ready(make_team, [{"case": f"c{n}", "text": "x" * 60, "family": f"f{n // 2}"} for n in range(48)])
    trial = start(team, *simulated(team, 4))
    assert {(each["search"]["assigned"], each["assisted"]["assigned"]) for each in trial["reviewers"]} == {(12, 12)}
    visits = set(TrialSeat.objects.values_list("case__family", "reviewer", "arm"))
    assert len(visits) == len({visit[:2] for visit in visits}) == len({visit[::2] for visit in visits}) == 48


def test_the_seed_decides_the_assignment(make_team):
    team = ready(make_team, 12)
    drawn = []
    for number, seed in enumerate((1, 1, 2), 1):
        assert start(team, team.ann, team.bo, team.cy, seed=seed)["seed"] == seed
        drawn.append(seats()[-24:])
        team.lee.api("POST", f"{{study}}/trials/{number}/end")
    assert drawn[0] == drawn[1] != drawn[2]


def test_whoever_labelled_ruled_on_or_saw_a_family_never_meets_it(make_team):
    team = ready(make_team, 1)
    team.ann.answer(N)
    team.bo.answer({**N, "label": "abstain"})
    [dispute] = team.lou.pending()
    team.lou.api("GET", f"items/{dispute['id']}")
    fresh = simulated(team, 2)
    assert forecast(team, team.ann, team.bo, team.lou, fresh[0])["left_out"] == 1
    start(team, team.ann, team.bo, team.lou, *fresh)
    assert {name for name, *_ in seats()} == {"simulated-0", "simulated-1"}


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"reviewers": ["ann"]}, "at least two"),
        ({"reviewers": ["ann", "nobody"]}, "is not an active member"),
        ({"reviewers": ["ann", "ada"]}, "ada has unblinded"),
        ({"reference": "v7"}, "is not one of v1"),
        ({"model": 2}, "from 1 to 1"),
        ({"primary": "false_evidence"}, "no reference label"),
        ({"primary": "speed"}, "missed_evidence"),
        ({"families": 1001}, "1000"),
    ],
)
def test_a_bad_plan_is_refused(make_team, plan, cause):
    team = ready(make_team)
    exposures.unblind(team.ada.member)
    names = [team.ann.member.name, team.bo.member.name]
    reply = team.lee.api("POST", "{study}/trials", {"reviewers": names, **plan})
    assert (reply.status_code, cause in reply.text, Trial.objects.count()) == (400, True, 0)


def test_one_trial_at_a_time_and_none_where_suggestions_are_never_shown(make_team):
    team, never = ready(make_team), ready(make_team, slug="never", suggestions="never")
    start(team)
    for each in (team, never):
        assert each.lee.api("POST", "{study}/trials", {"reviewers": ["ann", "bo"]}).status_code == 409


def test_suggestions_are_the_chosen_models_as_they_were_at_the_start(make_team):
    other = [prediction(f"c{n}", "ambiguous", model="other") for n in range(4)]
    team = ready(make_team, predictions=[prediction("c0", "documented"), *other])
    start(team, model=2)
    Prediction.objects.update(label="not_located")
    assert [each["label"] for each in reach(team.ann, suggested=True)["aids"]["suggestions"]] == ["ambiguous"]


def test_a_model_is_named_only_after_unblinding(make_team):
    team = ready(make_team)
    assert start(team)["model"] == "Model 1"
    assert team.ada.api("GET", "{study}/trials/1/results").status_code == 403
    exposures.unblind(team.ada.member)
    assert team.ada.api("GET", "{study}/trials/options").json()["models"][0]["name"] == "finder"


def test_the_tab_appears_with_a_frozen_set_and_a_model(make_team):
    teams = ready(make_team), make_team(slug="unfrozen", predictions=[prediction("c0", "documented")])
    assert [">Trial<" in each.lee.pages.get(f"/s/{each.study.slug}/work/").text for each in teams] == [True, False]
    assert ">Trial<" not in teams[0].ann.pages.get("/s/study/work/").text


def test_a_case_that_became_a_practice_case_since_the_freeze_is_left_out(make_team):
    team = ready(make_team)
    address = f"cases/{Case.objects.get(key='c1').uid}/exercise"
    assert team.lee.api("PUT", address, {"kind": "practice"}).status_code == 204
    assert start(team)["families"] == 3
