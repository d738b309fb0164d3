"""Who works, and how much."""

from evaluations.assignment.exercises import exercise_cases
from tests.machine.actions.reviewing import open_next
from tests.machine.registry import RefusedError, action
from tests.machine.world import World


def annotator(world, random):
    return random.choice(world.members(role="annotator")).name


@action(weight=2)
def set_quota(world, random):
    quota = random.choice((None, None, 0, 1, 2, 4))
    if random.random() < 0.3:
        world.call("ada", "PATCH", "{study}/team/rules", {"quota": quota or None})
    else:
        world.call("lee", "PUT", "{study}/team/quota", {"name": annotator(world, random), "quota": quota})


@action(lambda world: world.cases(tasks__vacant=True), weight=2)
def assign(world, random):
    case = random.choice(world.cases(tasks__vacant=True))
    name = random.choice(world.members()).name
    world.call("lee", "POST", "{study}/team/assign", {"name": name, "cases": [str(case.uid)]})


@action(lambda world: world.members(named_left__gt=0), weight=3)
def take_cases_back(world, random):
    world.call("lee", "POST", "{study}/team/take-back", {"name": random.choice(world.members(named_left__gt=0)).name})


@action(World.is_open)
def free_seat(world, random):
    name, world.screens[name] = open_next(world, random)
    assert world.call("lee", "POST", "{study}/team/free-seat", {"name": name})["freed"]


@action(lambda world: len(world.members(role="annotator")) > 1)
def deactivate(world, random):
    name = annotator(world, random)
    world.call("ada", "PATCH", "{study}/members", {"name": name, "active": False})
    world.screens.pop(name, None)


@action(lambda world: len(world.members(role="annotator")) > 2)
def make_viewer(world, random):
    name = annotator(world, random)
    world.call("ada", "PATCH", "{study}/members", {"name": name, "role": "viewer"})
    world.screens.pop(name, None)
    assert world.people[name].api("POST", "{study}/next").status_code == 403
    assert world.people[name].api("GET", "{study}/results").status_code == 200


@action(lambda world: world.members(active=False, discarded_at=None), weight=3)
def reactivate(world, random):
    name = random.choice(world.members(active=False, discarded_at=None)).name
    world.call("ada", "PATCH", "{study}/members", {"name": name, "active": True})
    world.sign_in(name)


@action()
def decide_practice(world, random):
    decision = random.choice(("practise", "excuse")) if world.study.practice_count else "excuse"
    world.call("lee", "POST", "{study}/team/practice", {"name": annotator(world, random), "decision": decision})


def ruled_cases(world):
    return world.takes_changes() and world.cases(items__status="adjudicated", items__retired=False, exclusion="")


@action(ruled_cases, weight=2)
def set_case_aside(world, random):
    case = random.choice(ruled_cases(world))
    world.call("lee", "PUT", f"cases/{case.uid}/exercise", {"kind": random.choice(("practice", "check"))})


@action(World.takes_changes)
def stop_using_case(world, random):
    if not (cases := list(exercise_cases(world.study).filter(exclusion="").order_by("pk"))):
        raise RefusedError("No case is set aside.")
    world.call("lee", "DELETE", f"cases/{random.choice(cases).uid}/exercise")
