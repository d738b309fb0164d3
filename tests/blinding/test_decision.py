"""What a blind lead or admin receives on the decision's screens does not depend on which tool made what."""

import pytest

from evaluations.blinding import exposures, flags
from evaluations.blinding.names import Masked
from tests.blinding.replay import look_around, recording
from tests.blinding.walk import routes
from tests.cast import Person, Team
from tests.decisions.support import PRIVACY, comparison, report_of

LEAK = [{"tag": "privacy", "severity": "major", "span": [0, 5]}]
ROUTES = {name for name, _ in routes() if "decision" in name} | {"home", "unblind"}


def received(make_study, culprit, other, ratings):
    """The tagged output names its maker. Costs, a signed decision and a check's reason name the tools too."""
    with recording() as sent:
        tools = dict(sorted({culprit: [ratings[0]] * 2, other: [ratings[1]] * 2}.items()))
        contents = comparison(tools, tags={(0, culprit): LEAK}, decision=PRIVACY)
        for output in contents["outputs"]:
            output["text"] = f"Hello from {output['tool']}" + "!" * (output["tool"] == culprit)
        contents["labels"] = [one | {"note": f"Sounds like {one['tool']}"} for one in contents["labels"]]
        team = Team(make_study(**contents, costs={"tools": {culprit: {"training": ratings[0]}}}))
        keeper = Person(team.study, "keeper", "admin")
        exposures.unblind(keeper.member)
        record = {"tool": other, "owner": other, "scope": other, "reason": other, "review_on": "2099-01-01"}
        number = report_of(team.study)["number"]
        assert keeper.api("POST", "{study}/decisions", record | {"report": number}).status_code == 201
        [flag] = keeper.api("GET", "{study}/decision/tags").json()["results"]
        word = {"confirmed": True, "reason": f"Typical of {culprit}"}
        assert keeper.api("POST", "{study}/decision/tags/" + flag["id"], word).status_code == 201
        assert keeper.api("PUT", "{study}/decision/rules", PRIVACY | {"threshold": 2}).status_code == 200
        [act] = keeper.api("GET", "{study}/decision/late-acts").json()["results"]
        for person in (team.lee, team.ada):
            exposures.log_results_seen(person.member)
            texts = look_around(person, ROUTES, flag=flag["id"], act="none")
            sent += [text.replace(flag["id"], "ID").replace(act["id"], "ID") for text in texts]
    assert any(text.startswith("decision-flag 200") and "Hello from" in text for text in sent)
    return sent


def test_hidden_data_changes_no_byte(make_study):
    assert received(make_study, "Aardbot", "Zebrawriter", (5, 1)) == received(make_study, "Yakscribe", "Beebot", (2, 4))


@pytest.mark.sqlite
def test_the_property_catches_an_unmasked_output(make_study, monkeypatch):
    monkeypatch.setattr(flags, "masker", lambda *_: Masked)
    assert received(make_study, "Aardbot", "Zebrawriter", (5, 1)) != received(make_study, "Yakscribe", "Beebot", (2, 4))
