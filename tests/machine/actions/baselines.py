"""Holding versions against a baseline."""

from urllib.parse import urlencode

from evaluations.stats.changes import CHANGES
from evaluations.studies.terms import current_rules
from tests.machine.contents import TOOLS
from tests.machine.registry import RefusedError, action


@action()
def limit_the_drop(world, random):
    rules = {"primary": "ok", "baseline": random.choice(TOOLS), "max_drop": random.choice((0, "5%", 0.5))}
    world.call("ada", "PUT", "{study}/decision/rules", rules)


@action(lambda world: (rules := current_rules(world.study)) and rules.baseline)
def read_what_got_worse(world, random):
    """The grid, the rows of a count and `check` all say what the report does."""
    world.unblind()
    world.call("ada", "GET", "{study}/report")
    report = world.call("ada", "GET", "{study}/report")
    if not (report["comparison"] and (against := report["comparison"]["baseline"]) and against["tools"]):
        raise RefusedError("The report holds no tool against the baseline.")
    name = random.choice(list(against["tools"]))
    for change in CHANGES:
        counted, view = against["tools"][name][change], urlencode({"version": name, "change": change})
        grid = world.call("ada", "GET", f"{{study}}/results?{view}")
        rows = world.call("ada", "GET", f"{{study}}/reports/{report['number']}/rows?{counted['rows']}")
        assert grid["count"] == rows["count"] == counted["count"]
        if grid["next"] is None:
            assert sorted(row["key"] for row in grid["results"]) == sorted(row["case"] for row in rows["results"])
    checked = world.call("ada", "GET", f"{{study}}/check?{urlencode({'tool': name})}")
    assert checked["result"] == report["decision"]["tools"][name]["result"]
