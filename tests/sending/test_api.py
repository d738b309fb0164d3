"""`Idempotency-Key` and `If-Match`."""

import json

import pytest

from evaluations.access import tokens
from evaluations.editing.members import change_member
from evaluations.models import Receipt, Study, Upload
from tests.cast import EVIDENCE, QUALITY, N, Person, prediction
from tests.uploads.support import as_files


def call(person, method, path, body=None, token=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers["Authorization"] = f"Token {token or person.token}"
    return person.pages.generic(
        method, f"/api/v1/{path}", "" if body is None else json.dumps(body), "application/json", headers=headers
    )


def create(person, title="New", key="1", **options):
    return call(person, "POST", "studies", {"title": title}, Idempotency_Key=key, **options)


def test_a_key_belongs_to_one_request_of_one_user(team):
    first, again = create(team.ada), create(team.ada, token=tokens.issue(team.ada.user))
    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (201, first.json(), "true")
    assert "Idempotent-Replayed" not in first
    other_route = call(team.ada, "POST", "studies/study/copies", {"title": "New"}, Idempotency_Key="1")
    for refused in (create(team.ada, "Other"), other_route):
        assert refused.status_code == 422
        assert "another route or body" in refused.json()["detail"]
    assert create(team.lee).json()["slug"] != first.json()["slug"]
    assert Study.objects.count() == 3


def test_a_refusal_leaves_the_key_free(team):
    assert create(team.ada, title="").status_code == 400
    assert create(team.ada).status_code == 201


@pytest.mark.parametrize("key", ["", "x" * 256, "é"])
def test_a_bad_key_is_refused(team, key):
    assert create(team.ada, key=key).json()["problems"][0]["field"] == "Idempotency-Key"
    assert create(team.ada, key=key, token="unknown").status_code == 401
    assert Study.objects.count() == 1


def test_a_secret_is_replayed_only_to_the_token_that_asked(team):
    def make(**options):
        return call(team.ada, "POST", "tokens", {}, Idempotency_Key="1", **options)

    first = make()
    assert make(token=tokens.issue(team.ada.user)).status_code == 403
    assert make().json() == first.json()


def test_an_upload_is_known_by_its_files(team):
    headers = {"Authorization": f"Token {team.ada.token}", "Idempotency-Key": "1"}
    replies = [
        team.ada.pages.post("/api/v1/studies/study/uploads", {"files": as_files({"a.txt": text})}, headers=headers)
        for text in ("one", "one", "two")
    ]
    assert [each.status_code for each in replies] == [202, 202, 422]
    assert Upload.objects.count() == 1


@pytest.mark.parametrize("loss", ["suggestions", "role"])
def test_a_reply_is_withheld_once_its_reader_may_not_see_it(make_team, loss):
    team = make_team(predictions=[prediction("c0", "documented")])
    team.ann.answer(N), team.bo.answer(N | {"label": "ambiguous", "note": "Unclear."})
    path = f"items/{team.lee.pending()[0]['id']}/suggestions"
    assert "documented" in call(team.lee, "POST", path, Idempotency_Key="1").text
    assert Receipt.objects.get().study == team.study
    if loss == "suggestions":
        team.ada.api("PATCH", "{study}/protocol", {"suggestions": "never"})
    else:
        change_member(team.ada.member, "lee", role="annotator")
    assert call(team.lee, "POST", path, Idempotency_Key="1").status_code == 403


@pytest.mark.parametrize(
    ("read", "method", "save", "theirs", "mine", "field"),
    [
        ("protocol", "PATCH", "protocol", {"suggestions": "never"}, {"suggestions": "after"}, "suggestions"),
        ("masking", "PUT", "masking", {"names": ["Lark"]}, {"names": ["Quill"]}, "names"),
        ("team/rules", "PATCH", "team/rules", {"quota": 1}, {"quota": 2}, "quota"),
        ("team", "PUT", "team/quota", {"name": "ann", "quota": 1}, {"name": "ann", "quota": 2}, "quotas"),
        ("members", "PATCH", "members", {"name": "ann", "role": "lead"}, {"name": "ann", "role": "admin"}, "members"),
        ("questions", "PUT", "questions/quality", QUALITY | {"max": 7}, QUALITY | {"prompt": "Good?"}, "questions"),
        ("decision/costs", "PUT", "decision/costs", {"hourly_rate": 1}, {"hourly_rate": 2}, "hourly_rate"),
        ("decision/rules", "PUT", "decision/rules", {"primary": "quality", "gap": 1}, {"primary": "quality"}, "gap"),
    ],
)
def test_if_match_refuses_a_save_over_a_change(make_team, read, method, save, theirs, mine, field):
    team = make_team(questions=[QUALITY], outputs=[{"case": "c0", "tool": "one", "text": "A reply."}])
    al, read, save = Person(team.study, "al", "admin"), f"studies/study/{read}", f"studies/study/{save}"
    for admin in (al, team.ada):
        admin.api("POST", "{study}/unblinding")
    ann, tag = team.ann, call(team.ada, "GET", read)["ETag"]
    ann.answer({"question": "quality", "slot": "A", "label": 3})
    save += "?change=meaning" * ("questions" in save)
    saved = call(al, method, save, theirs, If_Match=f"W/{tag}")
    assert saved.status_code < 300, saved.text
    refused = call(team.ada, method, save, mine, If_Match=tag)
    assert refused.status_code == 412
    assert " by al " in {each["field"]: each["cause"] for each in refused.json()["problems"]}[field]
    assert call(team.ada, "GET", read)["ETag"] == saved["ETag"]
    assert call(team.ada, method, save, mine, If_Match=saved["ETag"]).status_code < 300


def test_without_if_match_a_put_is_held_to_what_its_sender_last_read(team):
    al, path = Person(team.study, "al", "admin"), "studies/study/masking"
    call(team.ada, "GET", path)
    assert call(al, "PUT", path, {"names": ["Lark"]}).status_code == 200
    refused = call(team.ada, "PUT", path, {"names": ["Quill"]})
    assert (refused.status_code, " by al " in refused.text) == (412, True)
    assert Study.objects.get().protocol.masking.names == ("Lark",)
    call(team.ada, "GET", path)
    for names in (["Lark", "Quill"], ["Quill"]):
        assert call(team.ada, "PUT", path, {"names": names}).status_code == 200
    call(al, "GET", path)
    call(team.ada, "PUT", path, {"names": ["Wren"]})
    assert call(al, "PUT", path, {"names": []}, If_Match="*").status_code == 200


def test_a_put_is_not_refused_for_a_change_that_it_leaves_alone(make_team):
    team = make_team(questions=[EVIDENCE, EVIDENCE | {"key": "paid"}])
    al = Person(team.study, "al", "admin")
    for read in ("questions", "team"):
        team.ada.api("GET", f"{{study}}/{read}")
    for admin, key, member in ((al, "paid", team.ann), (team.ada, "audited", team.bo)):
        reworded = EVIDENCE | {"key": key, "prompt": "Was it?"}
        assert admin.api("PUT", f"{{study}}/questions/{key}", reworded).status_code == 200
        assert admin.api("PUT", "{study}/team/quota", {"name": member.user.username, "quota": 1}).status_code < 300


def test_a_condition_is_never_passed_over(team):
    assert call(team.ada, "POST", "studies/study/state", {"state": "paused"}, If_Match='"x"').status_code == 400
    assert call(team.ada, "PATCH", "studies/study/protocol", {"title": "x"}, If_Match="x").status_code == 400
    assert call(team.ann, "PATCH", "studies/study/protocol", {"title": "x"}, If_Match='"x"').status_code == 403


def test_the_schema_has_the_headers(client, db):
    paths = client.get("/api/v1/schema").json()["paths"]
    for path, methods in paths.items():
        if "post" in methods:
            assert "Idempotency-Key" in [each["name"] for each in methods["post"]["parameters"]], path
    protocol = paths["/api/v1/studies/{slug}/protocol"]
    assert "ETag" in protocol["get"]["responses"]["200"]["headers"]
    assert "If-Match" in [each["name"] for each in protocol["patch"]["parameters"]]
