from evaluations.blinding import exposures
from evaluations.models import Trial
from evaluations.reports.snapshots import take_snapshot
from tests.blinding.walk import routes, walk
from tests.cast import TEXT, prediction
from tests.trials.support import follow_suggestions, join, ready, results, start

PLAN = {"reviewers": ["ann", "bo"], "seed": "5", "timing": "after", "simulated": "true"}


def planner(team):
    join(team, "ann", "bo")
    exposures.log_results_seen(team.lee.member)
    return team.lee.pages


def test_planning_asks_before_it_shows_the_references_support(make_team):
    page = ready(make_team).lee.pages.get("/s/study/trial/", follow=True)
    assert page.templates[0].name == "results.html"


def test_the_form_forecasts_and_then_starts_that_plan(make_team):
    pages = planner(ready(make_team))
    forecast = " ".join(pages.get("/s/study/trial/new/", PLAN | {"families": "2"}).text.split())
    assert "2 cases and 2 answers in each arm" in forecast
    assert not Trial.objects.exists()
    assert "Simulated reviewers" in pages.post("/s/study/trial/new/", PLAN, follow=True).text
    assert Trial.objects.values_list("seed", "timing").get() == (5, "after")


def test_a_refused_plan_keeps_its_choices(make_team):
    page = planner(ready(make_team)).post("/s/study/trial/new/", PLAN | {"reviewers": ["ann"]})
    assert (page.status_code, "name at least two" in page.text, 'value="after" checked' in page.text) == (
        400,
        True,
        True,
    )


def test_a_lead_reassigns_and_ends(make_team):
    team = ready(make_team)
    start(team)
    team.ann.send("skip", team.ann.next())
    assert "1 case has stalled" in team.lee.pages.get("/s/study/trial/1/").text
    assert "Nobody eligible" in team.lee.pages.post("/s/study/trial/1/reassign", follow=True).text
    page = team.lee.pages.post("/s/study/trial/1/reassign", {"to": team.cy.member.name}, follow=True)
    assert "1 reassigned: skipped" in page.text
    assert "4 missing" in team.lee.pages.post("/s/study/trial/1/end", follow=True).text


def test_results_are_on_their_own_page_and_in_the_report(make_team):
    team = ready(make_team)
    start(team, simulated=True)
    follow_suggestions(team.ann)
    sentence = results(team)["sentence"]
    assert (
        sentence == "Provisional: no verdict on what suggestions do for simulated reviewers until the trial is finished"
    )
    take_snapshot(team.study)
    for address in ("trial/1/results/", "reports/1/", "reports/1.html"):
        assert sentence in team.ada.pages.get(f"/s/study/{address}").getvalue().decode()
    assert team.ada.pages.get("/s/study/reports/1.xlsx").status_code == 200


def test_no_trial_route_tells_a_blind_lead_or_admin_anything_hidden(make_team):
    cases = [{"case": "secret-key", "text": TEXT, "family": "secret-family", "split": "secret-split"}]
    team = ready(make_team, cases, predictions=[prediction("secret-key", "ambiguous", model="secret-model")])
    start(team)
    follow_suggestions(team.ann)
    names = {name for name, _ in routes() if "trial" in name}
    for person in (team.lee, team.ada):
        exposures.log_results_seen(person.member)
        visits = list(walk(person, {"slug": "study", "number": 1}, only=names))
        assert [each.route for each in visits if "secret-" in each.text or each.status >= 500] == []
        assert {each.route for each in visits if each.status == 403} == {"trial-results", "api-trial-results"}
