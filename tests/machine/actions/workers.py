"""Outside workers, discards and reminders."""

from urllib.parse import urlsplit

from tests.machine.actions.team import annotator
from tests.machine.registry import RefusedError, action
from tests.machine.world import World
from tests.team.crowd import Outsider


@action(World.is_open)
def join_by_link(world, random):
    """A worker takes a seat and fails, so that the five people are the whole team again."""
    made = world.call("ada", "POST", "{study}/join-links", {"most_people": 1, "consent": "Agreed."})
    worker = Outsider(urlsplit(made["link"]).path, f"w{next(world.numbers)}")
    if worker.visit().status_code == 410:
        raise RefusedError("The study has no work left.")
    worker.join().held()
    world.call("ada", "DELETE", f"{{study}}/join-links/{made['id']}")
    world.call("lee", "POST", "{study}/team/discards", {"name": worker.member.name, "reason": "Idle."})


@action(lambda world: world.takes_changes() and len(world.members(role="annotator")) > 1)
def discard(world, random):
    name = annotator(world, random)
    world.call("lee", "POST", "{study}/team/discards", {"name": name, "reason": "Failed the checks."})
    world.screens.pop(name, None)


def discarded(world):
    return world.takes_changes() and world.members(active=False, discarded_at__isnull=False)


@action(discarded, weight=3)
def count_again(world, random):
    name = random.choice(discarded(world)).name
    world.call("lee", "POST", "{study}/team/restore", {"name": name})
    world.call("ada", "PATCH", "{study}/members", {"name": name, "active": True})


@action(World.is_open)
def remind(world, random):
    world.call("ada", "PATCH", "{study}/team/rules", {"due": random.choice((None, "2031-01-01"))})
    forecast = world.call("lee", "GET", "{study}/team/forecast")
    assert forecast["nobody_can_take"] + forecast["only_idle_can_take"] <= forecast["reviews_left"]
    world.call("lee", "POST", "{study}/team/remind")
    assert world.call("lee", "POST", "{study}/team/remind")["reminded"] == []
