"""Whoever is blind learns that a review has ended, but not why, which tool was beaten, or which cases overlap."""

import pytest

from evaluations.blinding import exposures
from evaluations.models import Task
from evaluations.studies import stopping
from tests.blinding.replay import look_around, recording
from tests.blinding.walk import everything_in
from tests.cast import Team
from tests.jobs.running import run_due
from tests.stopping.support import answers_to, contest, fresh, rated_elsewhere

ROUTES = {"home", "overview", "overview-results", "review", "setup", "queue", "people-progress", "people-log"}
ROUTES |= {"api-study", "api-next", "api-readiness", "api-protocol", "api-team", "api-log"}


def received(make_study, tools, **rest):
    """The texts are the same in every study. The ratings, and so the verdicts, differ."""
    with recording() as sent:
        contents = contest(tools, 18, labels=rated_elsewhere(tools, 15), **rest)
        for number, output in enumerate(contents["outputs"]):
            output["text"] = f"Reply {number // len(tools)}{'!' * (number % len(tools))}"
        team = Team(make_study(**contents))
        run_due()
        standing = stopping.read_standing(study := fresh(team.study))
        for person in (team.lee, team.ada):
            exposures.log_results_seen(person.member)
        for person in (team.ann, team.lee, team.ada):
            sent += look_around(person, ROUTES if study.decided_at else ROUTES - {"review", "api-next"})
    assert {text.split()[0] for text in sent if text.split()[1] == "200"} >= ROUTES - {"review", "api-next"}
    return sent, (stopping.is_decided(study), standing.spared)


def test_a_winner_and_too_close_end_alike(make_study):
    won, close = (
        received(make_study, tools, decision={"gap": 2}) for tools in ({"aa": 5, "bb": 1}, {"yy": 3, "zz": 3})
    )
    assert won == close
    assert won[1] == (True, ())


@pytest.mark.slow
def test_nothing_says_which_tool_was_beaten(make_study):
    odd, even = (lambda n: 3 + 2 * (n % 2)), (lambda n: 5 - 2 * (n % 2))
    one, other = (
        received(make_study, {"aa": 1, "bb": odd, "cc": even}),
        received(make_study, {"xx": odd, "yy": even, "zz": 1}),
    )
    assert (one[1], other[1]) == ((False, ("aa",)), (False, ("zz",)))
    assert one[0] == other[0]


def reviewed(make_study, overlap_seed):
    with recording() as sent:
        team = Team(make_study(**contest({"aa": 5, "bb": 1}, 4, reviewers=2, overlap=0.5, overlap_seed=overlap_seed)))
        while sheet := team.ann.next():
            sent += look_around(team.ann, {"review", "overview", "work", "api-study"})
            sent.append(everything_in(team.ann.send("lock", sheet, *answers_to(sheet), next=True)))
        seats = list(Task.objects.order_by("position").values_list("seats", flat=True))
    return sent, seats


@pytest.mark.slow
def test_a_reviewer_cannot_tell_which_cases_overlap(make_study):
    (one, seats), (other, other_seats) = reviewed(make_study, 0), reviewed(make_study, 2**30)
    assert [3 - each for each in seats] == other_seats
    assert one == other
