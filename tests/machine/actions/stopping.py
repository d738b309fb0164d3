"""Changing the overlap, and stopping when decided."""

from evaluations.studies.stopping import stops_when_decided
from tests.machine.registry import action
from tests.machine.world import World


@action(World.takes_changes)
def change_overlap(world, random):
    world.call("ada", "PATCH", "{study}/protocol", {"overlap": random.choice((0, 0.5, 1))})


@action(World.takes_changes)
def switch_stopping(world, random):
    world.call(
        "ada", "PATCH", "{study}/protocol", {"stop": "never" if stops_when_decided(world.study) else "when_decided"}
    )


@action(lambda world: world.is_open() and stops_when_decided(world.study))
def resume_review(world, random):
    """It changes nothing unless the review has ended."""
    assert not world.call("ada", "POST", "{study}/state", {"state": "open"})["decided"]
