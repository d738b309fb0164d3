"""Any action, in any order: the counts stay true, nothing is lost and nothing hidden is sent.

With MACHINE_MINUTES set, the machine runs that long from a new seed, or from MACHINE_SEED.
"""

import os
import secrets
import time
from collections import Counter
from contextlib import contextmanager
from itertools import count
from random import Random

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from evaluations.stats import scorer_sample
from tests.machine import registry
from tests.machine.registry import ACTIONS, INVARIANTS, RefusedError
from tests.machine.world import World

registry.load()
MINUTES = float(os.environ.get("MACHINE_MINUTES") or 0)
pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def small_and_seeded(monkeypatch):
    """One order of dealing, and samples that leave something out of so small a study."""
    monkeypatch.setattr(scorer_sample, "MIN_PER_STRATUM", 1)
    monkeypatch.setattr(secrets, "randbits", lambda _: 2026)


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def take_step(world, name, random):
    """Run one action and then every invariant. Gives the refusal, or ""."""
    world.last_action, world.steps, refusal = ACTIONS[name], world.steps + 1, ""
    try:
        world.last_action.run(world, random)
    except RefusedError as error:
        refusal = str(error)
    for check in INVARIANTS:
        with undone():
            check(world)
    return refusal


def run_machine(folder, number, tried, succeeded, **limits):
    @seed(number)
    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.transaction = undone()
            self.transaction.__enter__()

        @initialize(reviewers=st.sampled_from((2, 1)), exercises=st.booleans())
        def start(self, reviewers, exercises):
            self.world = World(folder, reviewers, exercises, thorough=bool(MINUTES))

        # One rule, since Hypothesis has no weights, and a study that nobody reopens or answers tests little.
        @rule(data=st.data(), details=st.integers(0, 999))
        def act(self, data, details):
            possible = [name for name, each in ACTIONS.items() if each.when(self.world) for _ in range(each.weight)]
            random = Random(f"{number}:{details}:{self.world.steps}")
            random.shuffle(possible)
            name = data.draw(st.sampled_from(possible))
            refusal = take_step(self.world, name, random)
            note(refusal or "done")
            tried[name] += 1
            succeeded[name] += not refusal

        def teardown(self):
            self.transaction.__exit__(None, None, None)

    quiet = {"database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(Machine, settings=settings(phases=[Phase.generate], **quiet, **limits))


def try_actions(world, waiting, random, refusals):
    """Each step takes the first waiting action that can be tried, or else one at random, until that stops helping."""
    tried, idle = Counter(), 0
    while waiting and idle < 12:
        possible = [name for name, each in ACTIONS.items() if each.when(world) for _ in range(each.weight)]
        name = next((name for name in waiting if name in possible and tried[name] < 3), None) or random.choice(possible)
        name = "reopen" if "reopen" in possible else name
        refusals[name], idle = take_step(world, name, random), idle + 1
        tried[name] += 1
        if name in waiting:
            waiting.remove(name)
            waiting += [name] * bool(refusals[name])
            idle *= bool(refusals[name])


@pytest.mark.slow
def test_every_action_succeeds_once(tmp_path):
    """Some actions rule others out, so those that are left get a new study."""
    waiting, refusals = list(ACTIONS), {}
    for number in range(1, 6):
        if waiting:
            with undone():
                world = World(tmp_path, 2, exercises=number == 1, thorough=False)
                try_actions(world, waiting, Random(number), refusals)
    assert {name: refusals.get(name) for name in waiting} == {}


def test_any_actions_in_any_order(tmp_path):
    tried, succeeded = Counter(), Counter()
    if not MINUTES:
        run_machine(tmp_path, 1, tried, succeeded, max_examples=3, stateful_step_count=12)
        assert succeeded.total() > tried.total() / 2
        return
    end = time.monotonic() + 60 * MINUTES
    for number in count(int(os.environ.get("MACHINE_SEED") or time.time())):
        print(f"MACHINE_SEED={number}")
        run_machine(tmp_path, number, tried, succeeded, max_examples=3, stateful_step_count=50)
        if time.monotonic() > end:
            break
    print(*(f"{name}: {succeeded[name]} of {tried[name]} succeeded" for name in ACTIONS), sep="\n")
    assert [name for name in ACTIONS if tried[name] >= 10 and succeeded[name] < tried[name] / 10] == []
