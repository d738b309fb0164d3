"""Whether a case is a hidden check changes no byte of what its reviewer receives."""

import pytest
from django.db import transaction

from evaluations.models import Exercise, studies
from tests.blinding.test_property import VARYING
from tests.blinding.test_routes import ANNOTATORS, OWN_WORK
from tests.blinding.walk import everything_in, walk
from tests.cast import TEXT, N, Team, label, prediction

CASES = 3


@pytest.fixture(autouse=True)
def one_seed(monkeypatch):
    monkeypatch.setattr(studies.secrets, "randbits", lambda _: 2026)


def received(make_study, checks):
    """Every case has the same text, so that their order cannot matter."""
    keys = [f"c{number}" for number in range(CASES)]
    with transaction.atomic():
        team = Team(
            make_study(
                check_every=3,
                cases=[{"case": key, "text": TEXT, "exercise": "check" * (key in checks)} for key in keys],
                labels=[label(key, "source", "ambiguous", stage="reference") for key in keys],
                predictions=[prediction(key, "documented") for key in keys],
            )
        )
        sent = []

        def look(assignment):
            place = {"slug": team.study.slug, "assignment": assignment["id"], "number": 1}
            visits = walk(team.ann, place, only={"home"} | ANNOTATORS | OWN_WORK)
            sent.extend(f"{each.route} {each.status} {each.text}" for each in visits)

        while assignment := team.ann.next():
            look(assignment)
            sent.append(everything_in(team.ann.send("lock", assignment, N, seconds=5)))
            look(assignment)
        assert Exercise.objects.filter(asked=1).count() == len(checks)
        transaction.set_rollback(True)
    return [VARYING.sub("…", text) for text in sent]


def test_a_check_looks_like_any_other_case_before_and_after_its_lock(make_study):
    assert received(make_study, {"c1"}) == received(make_study, set())
