import re
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.test import RequestFactory
from pydantic import Field, StrictBool

from evaluations.errors import Invalid
from evaluations.inputs.forms import read_form
from evaluations.schemes.validation import Strict

ROOT = Path(__file__).parents[2]


class Form(Strict):
    text: str
    note: str | None = "unsent"
    count: int = 3
    box: StrictBool = False
    lines: tuple[str, ...] = ()
    tools: dict[str, str] = Field(alias="tool-*")
    roles: dict[str, list[str]] = Field(alias="role-*")


class Answer(Strict):
    holds: StrictBool
    tool: str | None


def post(fields, path="/"):
    return RequestFactory().post(path, urlencode(fields, doseq=True), "application/x-www-form-urlencoded")


@pytest.mark.parametrize(
    ("sent", "name", "value"),
    [
        ({"text": " a\r\nb\rc "}, "text", " a\nb\nc "),
        ({"other": "\0"}, "text", ""),
        ({}, "note", "unsent"),
        ({"note": " "}, "note", None),
        ({"count": ""}, "count", 3),
        ({"count": " 7 "}, "count", 7),
        ({}, "box", False),
        ({"box": "on"}, "box", True),
        ({"box": ""}, "box", True),
        ({"box": "no"}, "box", False),
        ({"lines": [" a \r\n\r\nb", "", "c"]}, "lines", ("a", "b", "c")),
        ({"tool-A": "x", "tool-B": ""}, "tools", {"A": "x", "B": ""}),
        ({"role-0": ["", "case"]}, "roles", {"0": ["", "case"]}),
    ],
)
def test_each_kind_of_field(sent, name, value):
    assert getattr(read_form(post(sent), Form), name) == value


@pytest.mark.parametrize("name", ["text", "note", "count", "box", "lines", "tool-A", "role-0"])
def test_a_nul_is_refused_wherever_it_is_read(name):
    with pytest.raises(Invalid, match=f"^{name.split('-')[0]}s?: .*NUL"):
        read_form(post({name: "a\0"}), Form)


@pytest.mark.parametrize("sent", [{}, {"holds": ""}, {"holds": "perhaps"}])
def test_a_choice_that_was_not_made_is_never_filled_in(sent):
    with pytest.raises(Invalid) as refused:
        read_form(post(sent), Answer)
    assert [problem.field for problem in refused.value.problems] == ["holds", "tool"]


def test_what_the_view_knows_cannot_be_overridden():
    assert read_form(post({"count": "9"}), Form, {"count": 1}).count == 1


def test_the_query_is_read_only_when_asked_for():
    request = post({}, "/?text=a")
    assert (read_form(request, Form).text, read_form(request, Form, query=True).text) == ("", "a")


def test_a_script_may_send_the_whole_value_as_json():
    assert read_form(post({"all": '{"holds": true, "tool": null}'}), Answer, json_in="all").holds
    with pytest.raises(Invalid, match="JSON"):
        read_form(post({"all": "[" * 10_000}), Answer, json_in="all")


def test_only_the_reader_and_the_sending_middleware_touch_a_raw_form():
    sources = [*ROOT.glob("evaluations/**/*.py"), *ROOT.glob("reviewapp/**/*.py"), *ROOT.glob("templates/**/*.html")]
    found = {path.relative_to(ROOT) for path in sources if re.search(r"\.POST\b", path.read_text())}
    assert {path for path in found if path.parent != Path("evaluations/sending")} == {
        Path("evaluations/inputs/forms.py")
    }
