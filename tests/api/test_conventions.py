import pytest

from tests.jobs.running import run_due


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Token wrong"}])
def test_a_missing_or_unknown_token_is_401(db, client, headers):
    assert client.get("/api/v1/studies", headers=headers).status_code == 401


@pytest.mark.parametrize("body", ["{", "[1]", "[" * 5000, '{"seconds": NaN}', '"' + "x" * 3_000_000 + '"'], ids=len)
def test_a_malformed_body_is_400(make_team, client, body):
    team = make_team()
    reply = client.post(
        f"/api/v1/assignments/{team.ann.next()['id']}/lock",
        body,
        content_type="application/json",
        headers={"Authorization": f"Token {team.ann.token}"},
    )
    assert reply.status_code == 400


def test_a_caller_lists_only_their_own_studies(make_team):
    team = make_team(slug="mine")
    make_team(slug="theirs").bo.next()
    assert [study["slug"] for study in team.ann.api("GET", "studies").json()["results"]] == ["mine"]
    assert team.ann.api("GET", "studies/theirs").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("GET", "nowhere", 404), ("GET", "items/7", 404), ("PUT", "studies", 405), ("GET", "{study}/log", 403)],
)
def test_every_refusal_has_one_shape(make_team, method, path, status):
    reply = make_team().ann.api(method, path)
    assert (reply.status_code, set(reply.json())) == (status, {"detail", "problems"})


def test_a_misspelt_key_is_refused(make_team):
    reply = make_team().ada.api("POST", "{study}/unblinding", {"raeson": "To report"})
    assert [problem["field"] for problem in reply.json()["problems"]] == ["raeson"]


def test_a_page_past_the_end_is_empty(make_team):
    ada = make_team().ada
    ada.api("POST", "{study}/unblinding")
    ada.api("GET", "{study}/report")
    run_due()
    assert len(ada.api("GET", "{study}/reports").json()["results"]) == 1
    assert ada.api("GET", "{study}/reports?page=2").json() == {"count": 1, "next": None, "results": []}


def test_a_job_is_followed_at_its_location_by_whoever_may_start_it(make_team):
    team = make_team()
    audit, freeze = team.lee.api("POST", "{study}/audit"), team.ada.api("POST", "{study}/references")
    run_due()
    audit, freeze = (reply["Location"].split("/api/v1/")[1] for reply in (audit, freeze))
    assert team.lee.api("GET", audit).json()["state"] == team.ada.api("GET", freeze).json()["state"] == "done"
    assert team.lee.api("GET", freeze).status_code == 403


def test_a_question_can_be_sent_back_as_it_was_read(make_team):
    ada = make_team().ada
    added = ada.api("POST", "{study}/questions", {"key": "tone", "prompt": "How warm?", "type": "scale"}).json()
    changed = ada.api("PUT", "{study}/questions/tone", added["question"] | {"prompt": "How kind?"}).json()
    assert changed["question"] == added["question"] | {"prompt": "How kind?"}
    assert ada.api("GET", "{study}/questions").json()["results"][-1] == changed
    assert ada.api("DELETE", "{study}/questions/tone").status_code == 204


def test_an_example_is_started_by_those_who_may_create_studies(make_team):
    team = make_team()
    address = f"examples/{team.ada.api('GET', 'examples').json()['results'][0]['name']}/start"
    assert team.ann.api("POST", address).status_code == 403
    assert team.ada.api("POST", address).json()["role"] == "admin"
