"""Questions to the leads, their replies, and examples."""

from evaluations.models import Item, Message
from tests.machine.actions.reviewing import open_next
from tests.machine.registry import action
from tests.machine.world import World


def waiting(world):
    return list(Message.objects.filter(study=world.study_id, waiting=True, case__batch__undone_at=None).order_by("pk"))


def rulings(world):
    items = Item.objects.filter(study=world.study_id, status="adjudicated", retired=False, case__exclusion="")
    return list(items.order_by("pk")) if world.takes_changes() and len(world.study.protocol.examples) < 2 else []


@action(World.is_open, weight=3)
def ask_lead(world, random):
    name, sheet = open_next(world, random)
    park = not sheet["practice"] and random.random() < 0.8
    world.call(name, "POST", f"assignments/{sheet['id']}/ask", {"text": "Does a plan count?", "park": park})


@action(waiting, weight=3)
def reply(world, random):
    body = {"text": f"Rule {world.steps}.", "to": random.choice(("asker", "everyone"))}
    world.call("lee", "POST", f"messages/{random.choice(waiting(world)).uid}/reply", body)


@action(waiting)
def mark_done(world, random):
    world.call("lee", "GET", "{study}/inbox")
    world.call("lee", "POST", f"messages/{random.choice(waiting(world)).uid}/done")


@action(rulings)
def make_example(world, random):
    world.call("lee", "POST", f"items/{random.choice(rulings(world)).uid}/example")
