"""An admin takes an import back, or corrects a row."""

from tests.machine import contents
from tests.machine.actions.editing import EXTRA, bring, import_case
from tests.machine.registry import RefusedError, action
from tests.machine.world import World


@action(World.takes_changes, weight=2, voids=True)
def undo_import(world, random):
    """The latest that nothing rests on, or else one that is made for the purpose."""
    standing = [each for each in world.call("ada", "GET", "{study}/imports")["results"][1:] if not each["undone_at"]]
    plans = (world.call("ada", "GET", f"{{study}}/imports/{each['number']}") for each in reversed(standing))
    if not (plan := next((each for each in plans if not each["obstacles"]), None)):
        import_case(world, random)
        plan = world.call("ada", "GET", "{study}/imports")["results"][-1]
    world.call("ada", "POST", f"{{study}}/imports/{plan['number']}/undo")


@action(World.takes_changes, weight=2, voids=True)
def correct_row(world, random):
    """A case's text, prompt or metadata, or an output's text, whose first word stays."""
    case, mark = random.choice(world.cases()), next(world.numbers)
    output = random.choice(list(case.outputs.order_by("pk")))
    changes = [{"text": contents.text(mark)}, {"prompt": f"Read this ({mark})."}, {"shelf": f"{contents.HIDDEN}{mark}"}]
    tables = [("cases", change) for change in changes]
    tables += [("outputs", {"tool": output.tool, "text": f"{output.text} Mended ({mark})."})] * 2
    table, row = random.choice(tables)
    bring(world, replace=True, **{table: [{"case": case.key, **row}]})


@action(World.takes_changes, voids=True)
def import_new_question(world, random):
    """A column of an outsider's answers, which becomes a question of every case."""
    header, keys = EXTRA["prompt"], [case.key for case in world.in_turn(world.cases(), 2)[:2]]
    sheet = f"case,coder,{header}\n{keys[0]},third,Y\n{keys[1]},third,N\n"
    path = f"{{study}}/uploads/{world.upload('ada', '{study}/uploads', {'coded.csv': sheet})['id']}"
    table = {"table": "labels", "columns": {"case": "case", "coder": "reviewer", header: "each_question"}}
    world.call("ada", "POST", f"{path}/import", {"tables": [table], "values": {"": {header: "new"}}, "origin": "model"})
    if (upload := world.call("ada", "GET", path))["state"] != "done":
        raise RefusedError(str(upload))
