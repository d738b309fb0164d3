"""What anyone who reviews can do."""

from django.utils import timezone

from evaluations.models import Assignment
from tests.machine.answers import answers_to, as_said
from tests.machine.registry import RefusedError, action
from tests.machine.world import World


def open_next(world, random):
    """The next sheet of someone who has one."""
    members = world.members()
    for member in random.sample(members, len(members)):
        if sheet := world.call(member.name, "POST", "{study}/next"):
            return member.name, sheet
    raise RefusedError("Nobody has any work.")


def lock(world, random, name, sheet):
    answers = answers_to(sheet, name, random)
    for _ in range(random.choice((1, 1, 2))):
        world.call(name, "POST", f"assignments/{sheet['id']}/lock", {"answers": answers})
        world.acknowledged[sheet["id"]] = as_said(sheet, answers)


def pick_locked(world, random):
    assignment = random.choice(world.assignments(state="locked"))
    name, path = assignment.reviewer.name, f"assignments/{assignment.uid}"
    return name, path, world.call(name, "GET", path)["sheet"]


def has_locks(world):
    return world.takes_changes() and world.assignments(state="locked")


@action(World.is_open, weight=8)
def answer(world, random):
    lock(world, random, *open_next(world, random))


@action(World.is_open, weight=4)
def hold(world, random):
    """Open a case, save a draft and stay on that screen."""
    name, sheet = open_next(world, random)
    world.screens[name] = sheet
    world.page(name, f"/work/{sheet['id']}/")
    world.call(name, "PUT", f"assignments/{sheet['id']}/draft", {"answers": answers_to(sheet, name, random)})


@action(lambda world: world.screens, weight=2)
def answer_late(world, random):
    """Lock a screen that was opened some steps ago, whatever has happened since."""
    name = random.choice(sorted(world.screens))
    sheet = world.screens.pop(name)
    world.page(name, f"/work/{sheet['id']}/notice/")
    lock(world, random, name, sheet)


@action(World.is_open, weight=2)
def skip(world, random):
    name, sheet = open_next(world, random)
    world.call(name, "POST", f"assignments/{sheet['id']}/skip", {"reason": "Too long."})


@action(lambda world: world.assignments(state="skipped"), weight=2)
def take_back(world, random):
    skipped = random.choice(world.assignments(state="skipped"))
    world.call(skipped.reviewer.name, "POST", f"assignments/{skipped.uid}/take-back")


@action(lambda world: world.assignments(state="open"), weight=3)
def let_lease_end(world, random):
    held = random.choice(world.assignments(state="open"))
    Assignment.objects.filter(pk=held.pk).update(expires_at=timezone.now())


@action(has_locks, weight=2)
def amend(world, random):
    name, path, sheet = pick_locked(world, random)
    answers = answers_to(sheet, name, random)
    if world.call(name, "POST", f"{path}/amend", {"answers": answers})["stage"] == "blind":
        world.acknowledged[sheet["id"]] = as_said(sheet, answers)


@action(has_locks, weight=2)
def revise_after_suggestions(world, random):
    name, path, sheet = pick_locked(world, random)
    world.call(name, "GET", f"{path}/suggestions")
    world.call(name, "POST", f"{path}/revise", {"answers": answers_to(sheet, name, random)})
