"""Feedback on rulings, objections, and second reviews."""

from evaluations.models import Answer, Exposure, Item
from tests.machine.actions.leading import decide
from tests.machine.registry import RefusedError, action
from tests.machine.world import World


def own_answers(world):
    found = Answer.objects.filter(
        study=world.study_id,
        stage="blind",
        reviewer__in=[each for each in world.members() if each.name != "lee"],
        item__in=Item.objects.filter(retired=False, case__exclusion="", question__key="audited"),
    )
    return list(found.select_related("item", "reviewer").order_by("pk")) if world.takes_changes() else []


def opened(world):
    found = Exposure.objects.filter(kind="ruling", reviewer__in=world.members(), item__retired=False)
    return list(found.select_related("item", "reviewer").order_by("pk")) if world.takes_changes() else []


def objected(world):
    return list(Item.objects.filter(study=world.study_id, queue="objection").order_by("pk"))


@action(own_answers, weight=2)
def overrule_and_learn(world, random):
    answer = random.choice(own_answers(world))
    decide(world, answer.item, label="not_located" if answer.label == "ambiguous" else "ambiguous")
    if not world.call(answer.reviewer.name, "POST", "{study}/feedback")["opened"]:
        raise RefusedError("They have work left in that family, or it is sealed.")
    world.call(answer.reviewer.name, "GET", "{study}/feedback")


@action(opened, weight=2)
def object_to_ruling(world, random):
    look = random.choice(opened(world))
    world.call(look.reviewer.name, "POST", f"{{study}}/feedback/{look.item.uid}/objection", {"text": "I disagree."})


@action(lambda world: world.takes_changes() and objected(world))
def uphold(world, random):
    world.call("lee", "POST", f"items/{random.choice(objected(world)).uid}/replies", {"text": "No.", "uphold": True})


@action(World.takes_changes, weight=2)
def send_back(world, random):
    cases = [str(case.uid) for case in world.cases()]
    body = {"question": random.choice(("", "audited")), "anyone": random.random() < 0.3}
    body |= {"action": "again", "cases": random.sample(cases, min(len(cases), 4))}
    if not world.call("lee", "POST", "{study}/results/actions", body)["done"]:
        raise RefusedError("None of them has been reviewed.")
