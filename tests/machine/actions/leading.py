"""A lead's decisions on items and cases."""

from evaluations.models import Item
from tests.machine.actions.editing import bring
from tests.machine.actions.reviewing import lock
from tests.machine.registry import RefusedError, action
from tests.machine.world import World


def disputes(world):
    items = Item.objects.filter(study=world.study_id, queue__gt="").select_related("question").order_by("pk")
    return list(items) if world.takes_changes() else []


def decide(world, item, **verdict):
    version = world.call("lee", "GET", f"items/{item.uid}")["version"]
    world.call("lee", "POST", f"items/{item.uid}/rulings", {"reason": "Read again.", "version": version, **verdict})


@action(lambda world: world.takes_changes() and not disputes(world), weight=4)
def import_a_dispute(world, random):
    case, number = random.choice(world.cases(exclusion="")).key, next(world.numbers)
    said = {"case": case, "question": "audited", "origin": "human", "note": "Unclear."}
    labels = [said | {"reviewer": f"{label}{number}", "label": label} for label in ("not_located", "ambiguous")]
    bring(world, labels=labels)


@action(disputes)
def answer_first(world, random):
    sheet = world.call("lee", "POST", f"items/{random.choice(disputes(world)).uid}/answer-first")
    lock(world, random, "lee", sheet)


@action(disputes, weight=2)
def rule(world, random):
    item = random.choice(disputes(world))
    decide(world, item, label="not_located" if item.question.scheme.type == "evidence" else "yes")


@action(disputes, weight=2)
def ask(world, random):
    decide(world, random.choice(disputes(world)), action="ask")


@action(lambda world: world.takes_changes() and len(world.cases(exclusion="")) > 3, weight=2)
def exclude(world, random):
    world.call(
        "lee", "PUT", f"cases/{random.choice(world.cases(exclusion='')).uid}/exclusion", {"reason": "Off topic."}
    )


@action(lambda world: world.takes_changes() and world.cases(exclusion__gt=""), weight=2)
def restore(world, random):
    world.call("lee", "DELETE", f"cases/{random.choice(world.cases(exclusion__gt='')).uid}/exclusion")


@action(World.takes_changes, weight=2)
def act_on_many(world, random):
    view = random.choice(("", "status=pending", "status=agreed", "words=a", "sort=column.audited"))
    rows = world.call("lee", "GET", f"{{study}}/results?{view}")["results"]
    actions = ["ask", "restore", *["exclude"] * (len(world.cases(exclusion="")) > 4)]
    body = {"action": random.choice(actions), "reason": "Off topic.", "cases": [row["id"] for row in rows[:2]]}
    world.call("lee", "POST", f"{{study}}/results/actions?{view}", body)


@action(World.takes_changes)
def merge(world, random):
    world.call("lee", "POST", "{study}/audit")
    if not (groups := world.call("lee", "GET", "{study}/audit/groups")["results"]):
        raise RefusedError("No cases are alike.")
    if random.random() < 0.5:
        world.call("lee", "POST", "{study}/audit/duplicates/merge", {"across_seal": True})
    else:
        world.call("lee", "POST", f"{{study}}/audit/groups/{groups[0]['id']}/merge", {"across_seal": True})
