"""A later import repeats outputs that the study already has."""

from tests.machine import contents
from tests.machine.actions.editing import bring
from tests.machine.registry import action
from tests.machine.world import World


@action(World.takes_changes, weight=2)
def import_unchanged_outputs(world, random):
    """On two cases, under a new name. One may come with an outsider's label."""
    tool = f"{contents.HIDDEN}again{next(world.numbers)}"
    repeated = (random.choice(list(case.outputs.order_by("pk"))) for case in random.sample(world.cases(), 2))
    rows = [{"case": output.case.key, "tool": tool, "text": output.text} for output in repeated]
    said = {"question": "ok", "reviewer": "third", "label": random.choice(("yes", "no")), "origin": "human"}
    labels = {"labels": [{"case": rows[0]["case"], "tool": tool, **said}]} if random.random() < 0.3 else {}
    bring(world, outputs=rows, **labels)
