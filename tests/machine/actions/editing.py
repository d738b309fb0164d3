"""An admin's changes to a running study."""

import json

from tests.machine import contents
from tests.machine.registry import RefusedError, action
from tests.machine.world import World

EXTRA = {"key": "clear", "prompt": "Clear?", "type": "choice", "labels": ["yes", "no"]}


def questions(world):
    return {
        line["question"]["key"]: line["question"] for line in world.call("ada", "GET", "{study}/questions")["results"]
    }


def bring(world, replace=False, **tables):
    files = {f"{name}.jsonl": "".join(json.dumps(row) + "\n" for row in rows) for name, rows in tables.items()}
    path = f"{{study}}/uploads/{world.upload('ada', '{study}/uploads', files)['id']}"
    world.call("ada", "POST", f"{path}/import", {"replace": replace})
    if (upload := world.call("ada", "GET", path))["state"] != "done":
        raise RefusedError(str(upload))
    world.call("ada", "PUT", "{study}/masking", {})


@action(lambda world: world.takes_changes() and len(world.cases()) < 10, weight=2)
def import_case(world, random):
    """In a new family or an old one, and perhaps with the text of another."""
    number = next(world.numbers)
    row = contents.case_row(number, random.choice((number, number, 2)), random.choice((None, 0, 2)))
    bring(world, cases=[row], outputs=contents.output_rows(number), predictions=contents.prediction_rows(number))


@action(World.takes_changes)
def import_output(world, random):
    bring(world, outputs=contents.output_rows(random.randrange(6), [f"{contents.HIDDEN}west{next(world.numbers)}"]))


@action(World.takes_changes)
def import_labels(world, random):
    """By an outsider, or by a member, who may hold that very case."""
    bring(world, labels=contents.label_rows(random.randrange(6), random.choice(("third", "fourth", "cy"))))


@action(World.takes_changes, weight=2)
def reword_question(world, random):
    """Other words, the labels in another order and another spelling: every answer stays."""
    question, spell = questions(world)["ok"], random.choice((str.lower, str.title, str.upper))
    labels = random.sample(question["labels"], len(question["labels"]))
    changed = {"prompt": f"Right? ({next(world.numbers)})", "labels": list(map(spell, labels)), "pass": [spell("yes")]}
    world.call("ada", "PUT", "{study}/questions/ok?change=wording", question | changed)


@action(World.takes_changes, voids=True)
def change_question(world, random):
    question = questions(world)[random.choice(("ok", "audited"))]
    if "labels" in question:
        question["labels"] = [*question["labels"], f"maybe{next(world.numbers)}"]
    world.call("ada", "PUT", f"{{study}}/questions/{question['key']}?change=meaning", question)


@action(World.takes_changes, voids=True)
def add_or_remove_question(world, random):
    if EXTRA["key"] in questions(world):
        world.call("ada", "DELETE", f"{{study}}/questions/{EXTRA['key']}")
    else:
        world.call("ada", "POST", "{study}/questions", EXTRA)


@action(World.takes_changes, voids=True)
def replace_document(world, random):
    files = {"new.txt": contents.text(next(world.numbers))}
    world.upload("ada", f"cases/{random.choice(world.cases()).uid}/document", files)


@action(World.takes_changes)
def change_reviewers(world, random):
    world.call("ada", "PATCH", "{study}/protocol", {"reviewers": random.randint(1, 3)})


@action(World.is_open)
def pause(world, random):
    world.call("ada", "POST", "{study}/state", {"state": "paused"})


@action(World.takes_changes)
def close(world, random):
    world.call("ada", "POST", "{study}/state", {"state": "closed"})


@action(lambda world: not world.is_open(), weight=20)
def reopen(world, random):
    world.call("ada", "POST", "{study}/state", {"state": "open"})
