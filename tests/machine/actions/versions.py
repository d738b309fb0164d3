"""An admin brings a new version, or chooses another baseline."""

import json

from evaluations.studies.tool_versions import list_tools
from tests.machine import contents
from tests.machine.registry import RefusedError, action


@action(weight=2)
def add_version(world, random):
    """On some of the cases, and perhaps into a closed study."""
    name = f"{contents.HIDDEN}next{next(world.numbers)}"
    rows = [row for number in random.sample(range(6), 2) for row in contents.output_rows(number, [name])]
    files = {"outputs.jsonl": "".join(json.dumps(row) + "\n" for row in rows)}
    path = f"{{study}}/uploads/{world.upload('ada', '{study}/uploads', files, tool=name)['id']}"
    world.call("ada", "POST", f"{path}/import", {})
    if (upload := world.call("ada", "GET", path))["state"] != "done":
        raise RefusedError(str(upload))
    world.call("ada", "PUT", "{study}/masking", {})


@action()
def change_baseline(world, random):
    rules = world.call("ada", "GET", "{study}/decision/rules")["rules"] or {"primary": "ok"}
    world.call("ada", "PUT", "{study}/decision/rules", rules | {"baseline": random.choice(list_tools(world.study))})
