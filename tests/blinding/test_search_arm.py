"""In a trial's search arm, nothing that a reviewer receives depends on the suggestions, before or after the lock."""

from random import Random

import pytest
from django.db import transaction

from evaluations.models import TrialSeat, studies
from evaluations.references.freezing import freeze
from evaluations.schemes.questions import EVIDENCE_STATES
from tests.blinding.test_property import VARYING, full_answers, hidden_world
from tests.blinding.test_routes import ANNOTATORS, OWN_WORK
from tests.blinding.walk import everything_in, walk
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


def received(make_study, seed, timing, arm="search"):
    with transaction.atomic():
        team = Team(make_study(**world(seed)))
        freeze(team.study, None)
        start(team, timing=timing)
        person = getattr(team, TrialSeat.objects.filter(arm=arm).first().reviewer.name)
        sent = []

        def look_around(assignment, routes):
            place = {"slug": team.study.slug, "assignment": assignment["id"], "number": 1}
            sent.extend(f"{each.route} {each.status} {each.text}" for each in walk(person, place, only=routes))

        first = person.next()
        look_around(first, ANNOTATORS | OWN_WORK)
        sent.append(everything_in(person.api("POST", f"assignments/{first['id']}/search", {"query": "audit"})))
        for _ in range(2):
            assignment = person.next()
            reply = person.send("lock", assignment, *full_answers(assignment, Random(0)))
            assert reply.status_code == 200
        look_around(first, ANNOTATORS | OWN_WORK)
        transaction.set_rollback(True)
    return [VARYING.sub("…", text) for text in sent]


@pytest.fixture(autouse=True)
def one_seed(monkeypatch):
    monkeypatch.setattr(studies.secrets, "randbits", lambda _: 2026)


@pytest.mark.parametrize("timing", ["start", "after"])
def test_suggestions_change_no_byte(make_study, timing):
    assert received(make_study, 1, timing) == received(make_study, 102, timing)


def test_the_property_catches_suggestions_in_the_other_arm_after_its_lock(make_study):
    assert received(make_study, 1, "after", "assisted") != received(make_study, 102, "after", "assisted")
