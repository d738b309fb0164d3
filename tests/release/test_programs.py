"""Programs that were written against any release keep working."""

from copy import deepcopy
from pathlib import Path

import pytest
from django.urls import is_valid_path

from tests.release import surface
from tests.release.record import FIXTURES, read

RELEASES = pytest.mark.parametrize("release", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
DOCS = "".join(path.read_text() for path in (Path(__file__).parents[2] / "docs").glob("*.md"))

ANSWER = {
    "type": "object",
    "required": ["label"],
    "properties": {
        "label": {"type": "string", "enum": ["yes", "no"]},
        "note": {"type": "string", "maxLength": 10},
        "spans": {"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "null"}]},
        "earlier": {"anyOf": [{"$ref": "#/components/schemas/Answer"}, {"type": "null"}]},
    },
}
BODY = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Answer"}}}}
SMALL = {
    "paths": {"/lock": {"post": {"parameters": [], "requestBody": BODY, "responses": {"200": BODY}}}},
    "components": {"schemas": {"Answer": ANSWER}},
}


@RELEASES
def test_the_api_satisfies_the_schema(release):
    assert list(surface.broken_routes(read(release / "openapi.json.gz"), surface.schema())) == []


@RELEASES
def test_the_commands_and_settings_are_still_there(release):
    recorded = read(release / "recorded.json.gz")
    assert list(surface.broken_commands(recorded["commands"], surface.commands())) == []
    assert {"DATABASE_URL"} <= set(recorded["variables"]) <= set(surface.variables())


@pytest.mark.parametrize(
    "path", ["/healthz", "/livez", "/join/secret", "/accept/secret", "/accounts/sso/callback/", "/api/v1/schema"]
)
def test_the_addresses_that_are_kept_elsewhere_still_lead_somewhere(path):
    assert is_valid_path(path)


def test_every_command_flag_and_setting_is_documented():
    commands = surface.commands()
    flags = {key for parameters in commands.values() for key in parameters if key.startswith("--")}
    words = [*(f"`{name}" for name in commands), *flags, *surface.variables()]
    assert [word for word in words if word not in DOCS] == []


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda paths, answer: paths.clear(), "POST /lock is gone"),
        (lambda paths, answer: paths["/lock"].update(put=paths["/lock"].pop("post")), "POST /lock is gone"),
        (lambda paths, answer: paths["/lock"]["post"].update(responses={"201": BODY}), "reply.200 is gone"),
        (lambda paths, answer: answer["properties"].pop("note"), "note is gone"),
        (lambda paths, answer: answer["properties"]["label"]["enum"].pop(), "label has a stricter enum"),
        (lambda paths, answer: answer["properties"]["note"].update(maxLength=9), "note has a stricter maxLength"),
        (lambda paths, answer: answer["properties"]["note"].update(type="integer"), "note has another type"),
        (lambda paths, answer: answer["properties"]["note"].update(type=["string", "null"]), "note has another type"),
        (lambda paths, answer: answer["properties"]["spans"]["anyOf"].pop(), "spans has another type"),
        (lambda paths, answer: answer["properties"]["spans"]["anyOf"][0]["items"].update(type="number"), "spans[] has"),
        (lambda paths, answer: answer["required"].append("note"), "note is newly required"),
        (lambda paths, answer: answer["required"].clear(), "label may now be left out"),
        (
            lambda paths, answer: paths["/lock"]["post"]["parameters"].append(
                {"name": "page", "required": True, "schema": {}}
            ),
            "page is newly required",
        ),
    ],
)
def test_a_breaking_change_to_the_api_is_found(change, fault):
    changed = deepcopy(SMALL)
    change(changed["paths"], changed["components"]["schemas"]["Answer"])
    assert fault in "\n".join(surface.broken_routes(SMALL, changed))


def test_additions_to_the_api_break_nothing():
    changed = deepcopy(SMALL)
    changed["paths"]["/skip"] = changed["paths"]["/lock"]
    properties = changed["components"]["schemas"]["Answer"]["properties"]
    properties["seconds"] = {"type": "number"}
    properties["label"]["enum"].append("abstain")
    del properties["note"]["maxLength"]
    assert list(surface.broken_routes(SMALL, changed)) == []


def test_a_breaking_change_to_the_commands_is_found():
    changed = surface.commands()
    del changed["audit"], changed["serve"]["--port"], changed["report"]["--format"]["choices"][0]
    changed["token"]["--label"]["required"] = True
    assert set(surface.broken_commands(surface.commands(), changed)) == {
        "audit is gone",
        "serve --port is gone",
        "report --format has lost a choice",
        "token --label is newly required",
    }
