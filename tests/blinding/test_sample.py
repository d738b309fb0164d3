"""Scorers' verdicts choose the sample, and beyond that reach nobody who is blind."""

from random import Random

import pytest

from evaluations.blinding import exposures
from evaluations.models import Item, Placement
from tests.blinding.replay import look_around, recording
from tests.blinding.walk import everything_in
from tests.cast import Team
from tests.scoring.support import define, draw, judged, scored, verdict

SCREENS = {"scorers", "scorers-define", "scorers-outputs", "scorers-output", "api-scorers", "api-transcripts"}


def received(make_study, seed, *, unblind=False):
    """What one admin is sent while they score, draw and review. The same outputs end up chosen, for other reasons."""
    random = Random(seed)
    tool, *models = (f"name{random.randrange(10**6)}" for _ in range(3))
    contents = judged(6)
    contents["outputs"] = [{**output, "tool": tool} for output in contents["outputs"]]
    contents["predictions"] = [verdict(n, model, random.random() < 0.5, tool) for model in models for n in range(6)]
    with recording() as sent:
        ada = Team(make_study(**contents)).ada
        define(ada, "regex", pattern="[135]")
        scored(ada, "hybrid", parts=["regex", "Imported scorer 2"], policy="all")
        sent += [
            everything_in(draw(ada, 6, scorer="Imported scorer 1")),
            everything_in(ada.api("GET", "{study}/sample")),
        ]
        if unblind:
            exposures.unblind(ada.member)
        sent += look_around(ada, SCREENS, kind="hybrid", item=Item.objects.earliest("pk").uid)
        while assignment := ada.next():
            sent += [everything_in(ada.pages.get(f"/s/{ada.slug}/review/")), str(assignment)]
            sent.append(
                everything_in(ada.send("lock", assignment, {"question": "correct", "slot": "A", "label": "no"}))
            )
            sent.append(everything_in(ada.suggestions(assignment)))
        strata = list(Placement.objects.order_by("output").values_list("stratum", flat=True))
    return sent, strata


def test_verdicts_and_names_change_no_byte_for_one_who_draws_and_then_reviews(make_study):
    (sent, strata), (sent_again, other_strata) = received(make_study, 1), received(make_study, 2)
    assert strata != other_strata
    assert sent == sent_again


@pytest.mark.sqlite
def test_they_do_once_unblinded(make_study):
    assert received(make_study, 1, unblind=True)[0] != received(make_study, 2, unblind=True)[0]


def test_the_tab_is_for_admins_of_studies_that_can_be_scored(make_team):
    team, unscorable = (
        make_team(**judged(1)),
        make_team(slug="other", questions=[{"key": "t", "prompt": "T", "type": "text"}]),
    )
    pages = [(team.ada, "study"), (team.lee, "study"), (unscorable.ada, "other")]
    assert [b">Scorers<" in who.pages.get(f"/s/{slug}/people").content for who, slug in pages] == [True, False, False]
