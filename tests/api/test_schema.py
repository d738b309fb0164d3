import json

from django.core.management import call_command

from tests.api.schema import departures, schema
from tests.safety.addresses import addresses, fill, send, uids
from tests.safety.furnished import furnish


def replies(status):
    """Each operation's name, with the properties of its JSON reply."""
    for methods in schema()["paths"].values():
        for operation in methods.values():
            if content := operation["responses"].get(status, {}).get("content", {}).get("application/json"):
                name = content["schema"]["$ref"].rpartition("/")[2]
                yield operation["operationId"], schema()["components"]["schemas"][name]["properties"]


def test_the_schema_is_valid(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=str(tmp_path / "schema.yaml"))
    assert "/api/v1/assignments/{assignment}/lock:" in (tmp_path / "schema.yaml").read_text()


def test_it_needs_no_token_and_is_the_same_each_time(client):
    assert "post" in schema()["paths"]["/api/v1/studies/{slug}/next"]
    assert client.get("/api/v1/schema").json() == schema()


def test_it_names_none_of_our_modules():
    assert "evaluations" not in json.dumps(schema()).lower()


def test_every_list_has_one_shape():
    lists = {name: set(fields) for name, fields in replies("200") if name.startswith("list_") or "results" in fields}
    assert len(lists) > 20
    assert [name for name, fields in lists.items() if not fields >= {"count", "next", "results"}] == []


def test_what_can_be_read_is_as_described(make_study):
    admin, ann = furnish(make_study, "study", lambda name, long=False: name, "ada")
    found, read = [], set()
    for person in (ann, admin):
        for route, pattern, values in addresses("study", uids(person)):
            if not route.startswith("api-") or route == "api-schema":
                continue
            reply = send(person, "GET", fill(pattern, values))
            if reply.status_code != 405:
                found += departures(reply)
            if reply.status_code == 200:
                read.add(route)
    assert found == []
    assert len(read) > 45
