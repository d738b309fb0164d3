import pytest
from django.core.management import call_command


def test_the_schema_is_valid_and_describes_every_route(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=str(tmp_path / "schema.yaml"))
    assert "/api/v1/assignments/{assignment}/lock:" in (tmp_path / "schema.yaml").read_text()


def test_the_schema_needs_no_token(client):
    assert "post" in client.get("/api/v1/schema").json()["paths"]["/api/v1/studies/{slug}/next"]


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
