"""A lead's confirmation of a tag stands until a lead withdraws it."""

import pytest

from evaluations.adjudication.exclusions import exclude_case
from evaluations.blinding import exposures
from evaluations.corpus.flags import flags
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Case
from evaluations.studies.terms import current_rules
from evaluations.studies.tool_sight import AFTER_UNBLINDING
from tests.cast import write_study
from tests.decisions.support import ERRORS, results
from tests.uploads.support import post

TAGS = "{study}/decision/tags"
STUDY = {"questions": [ERRORS], "reviewers": 1}


def rules(severity):
    return {"primary": "errors", "gates": [{"tag": "privacy", "severity": severity}]}


def tagged(severity):
    marks = [{"tag": "privacy", "severity": severity, "span": [0, 4]}] if severity else []
    return {"question": "errors", "slot": "A", "label": [mark["tag"] for mark in marks], "marks": marks}


def output(tool, text="Call 555 0100."):
    return {"case": "c0", "tool": tool, "text": text}


def lines(lead):
    return lead.api("GET", TAGS).json()["results"]


def states(lead):
    return [line["state"] for line in lines(lead)]


def say(lead, confirmed):
    [line] = lines(lead)
    assert lead.api("POST", f"{TAGS}/{line['id']}", {"confirmed": confirmed, "reason": "Read it."}).status_code == 201


def gate_at(team, severity):
    assert team.ada.api("PUT", "{study}/decision/rules", rules(severity)).status_code == 200
    return states(team.lee)


@pytest.fixture
def team(make_team):
    """Ann has given a critical tag under a gate for major ones, and Lee has confirmed it."""
    team = make_team(outputs=[output("south")], decision=rules("major"), **STUDY)
    team.assignment = team.ann.answer(tagged("critical"))
    say(team.lee, True)
    return team


def amend(team, severity=None):
    return team.ann.send("amend", team.assignment, tagged(severity))


CHANGES = {
    "amended away": amend,
    "lowered": lambda team: amend(team, "minor"),
    "new version": lambda team: team.ada.api(
        "PUT", "{study}/questions/errors?change=meaning", ERRORS | {"prompt": "?"}
    ),
    "now by field": lambda team: team.ada.api(
        "PUT", "{study}/questions/errors?change=meaning", ERRORS | {"fields": ["name"]}
    ),
    "new document": lambda team: post(team.ada, f"cases/{Case.objects.get().uid}/document", {"new.txt": "Other."}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_stands_through_a_change_and_an_export_until_it_is_dismissed(team, tmp_path, change):
    assert CHANGES[change](team).status_code < 300
    export_folder(team.study, tmp_path / "out")
    assert results(team.study) == results(import_folder(tmp_path / "out", "copy").study) == {"south": "fails"}
    [line] = lines(team.lou)
    page = team.lou.pages.get(f"/s/study/decision/tags/{line['id']}/").text
    assert [words in page for words in ("No answer gives this tag any more", "Critical", "south")] == [
        True,
        True,
        False,
    ]
    say(team.lou, False)
    assert (states(team.lee), results(team.study)) == (["dismissed"], {"south": "lacks_evidence"})


def test_it_holds_for_a_lower_gate_and_waits_under_a_higher_one(team):
    amend(team)
    assert gate_at(team, "minor") == ["confirmed"]
    assert gate_at(team, "critical") == ["waiting"]
    say(team.lee, False)
    assert gate_at(team, "major") == ["confirmed"]
    say(team.lee, False)
    assert [gate_at(team, each) for each in ("critical", "minor")] == [["dismissed"], ["waiting"]]


def test_an_identical_output_that_comes_later_shares_it(team, tmp_path):
    import_folder(write_study(tmp_path, outputs=[output("west"), output("east", "No.")], **STUDY))
    assert results(team.study) == {"south": "fails", "west": "fails", "east": "lacks_evidence"}
    say(team.lee, False)
    assert "fails" not in results(team.study).values()


def test_late_checks_and_exclusions_can_be_left_out(team):
    def found(**options):
        return [flag.state for flag in flags(team.study, current_rules(team.study).gates[0], **options)]

    exposures.unblind(team.ada.member)
    say(team.ada, False)
    assert (found(), found(without=AFTER_UNBLINDING)) == (["dismissed"], ["confirmed"])
    case = Case.objects.get()
    exclude_case(team.ada.member, case, "Out of scope.")
    assert (found(without=AFTER_UNBLINDING), found(without=AFTER_UNBLINDING, restored=[case.pk])) == ([], ["confirmed"])
