"""In a trial's search arm, nothing that a reviewer receives depends on the suggestions, before or after the lock."""

from random import Random

import pytest

from evaluations.models import TrialSeat
from evaluations.references.freeze import freeze_set
from evaluations.schemes.questions import EVIDENCE_STATES
from tests.blinding.replay import look_around, recording
from tests.blinding.test_property import ROUTES, full_answers, hidden_world
from tests.blinding.walk import everything_in
from tests.cast import Team, label
from tests.trials.support import FOUND, start


def world(seed):
    """The passages are shown in both arms, so they stay fixed. Both cases of the first family are in the trial."""
    contents, random = hidden_world(seed), Random(seed)
    keys = [case["case"] for case in contents["cases"][:2]]
    states = ["documented", random.choice(list(EVIDENCE_STATES))]
    rationale, state = f"because {seed}", random.choice(list(EVIDENCE_STATES))
    suggested = {"label": state, "rationale": rationale, "spans": [[0, 1 + seed % 50]]}
    return contents | {
        "reference": "imported",
        "predictions": [contents["predictions"][0] | suggested | {"case": key} for key in keys[: 1 + seed // 100]],
        "passages": [FOUND | {"case": key, "retriever": f"retriever {seed}"} for key in keys],
        "labels": [label(key, "source", each, stage="reference") for key, each in zip(keys, states, strict=True)],
    }


def received(make_study, seed, timing, arm="search", routes=ROUTES):
    with recording() as sent:
        team = Team(make_study(**world(seed)))
        freeze_set(team.study, None)
        start(team, timing=timing)
        person = getattr(team, TrialSeat.objects.filter(arm=arm).first().reviewer.name)
        first = person.next()
        sent += look_around(person, routes, assignment=first["id"])
        sent.append(everything_in(person.api("POST", f"assignments/{first['id']}/search", {"query": "audit"})))
        for _ in range(2):
            assignment = person.next()
            reply = person.send("lock", assignment, *full_answers(assignment, Random(0)))
            assert reply.status_code == 200
        sent += look_around(person, routes, assignment=first["id"])
    return sent


@pytest.mark.parametrize("timing", ["start", "after"])
def test_suggestions_change_no_byte(make_study, timing):
    assert received(make_study, 1, timing) == received(make_study, 102, timing)


def test_the_property_catches_suggestions_in_the_other_arm_after_its_lock(make_study):
    one, other = (received(make_study, seed, "after", "assisted", {"api-suggestions"}) for seed in (1, 102))
    assert one != other
