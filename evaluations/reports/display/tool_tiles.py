"""The figures at the head of a report that compares tools."""

from evaluations.reports.display.tiles import Tile
from evaluations.reports.findings.tools import is_about_tools, leading
from evaluations.reports.sections import Json
from evaluations.reports.wording import cost_caveat, count, families, figure, interval, label, left_out, listed, money


def tool_tiles(report: Json, only: Json | None) -> list[Tile]:
    """Empty unless the whole report is shown, it is about tools, and one of them has a score."""
    section = leading(report)
    if only or section is None or not is_about_tools(report):
        return []
    # A report stored before scales had a direction has no `better`.
    sign = -1 if section["tool_comparison"].get("better") == "lower" else 1
    name, best = max(
        section["tools"].items(), key=lambda pair: (pair[1]["score"]["n"] > 0, sign * (pair[1]["score"]["value"] or 0))
    )
    if (score := best["score"])["value"] is None:
        return []
    limits = f"95% interval {interval(score)}" if interval(score) else "no interval"
    title = f"{'Lowest' if sign < 0 else 'Highest'} on {label(section['key'])}"
    top = Tile(title, figure(score), f"{name}; {'lower is better; ' * (sign < 0)}{limits}", best["rows"])
    return [
        _winner(report["comparison"], section, score),
        top,
        _rules(report["decision"]),
        _cost(report["comparison"]["tools"]),
    ]


def _winner(comparison: Json, section: Json, score: Json) -> Tile:
    if comparison["winner"]:
        shown_on = families((comparison.get("rests_on") or score)["families"])
        return Tile("Winner", comparison["winner"], f"It beats each other tool, shown on {shown_on}")
    if comparison.get("state") == "too_close":
        return Tile("Winner", "Too close to matter", "No tool is ahead by the gap that matters")
    more = comparison["more_cases"]
    if len(comparison["tools"]) < 2:
        note = "There is only one tool"
    elif comparison.get("late_acts"):
        note = "It depends on what was done after unblinding"
    elif comparison["primary"] and any(tool["unjudged"] for tool in section["tools"].values()):
        note = "The review is unfinished"
    elif more and more["cases"]:
        note = f"{'About' if more['planned'] else 'At least'} {count(more['cases'], 'more case')} needed"
    else:
        note = "None is shown to beat every other" if comparison["primary"] else "No question is primary"
    return Tile("Winner", "No winner", note)


def _rules(decision: Json | None) -> Tile:
    if decision is None:
        return Tile("Pass the decision rules", "–", "No rules are recorded")
    results = [tool["result"] for tool in decision["tools"].values()]
    note = f"Failing: {results.count('fails')}. Lacking evidence: {results.count('lacks_evidence')}"
    return Tile("Pass the decision rules", f"{results.count('passes')} of {len(results)}", note)


def _cost(tools: Json) -> Tile:
    """Costs that leave out different things, or some of the runs, cannot be ranked."""
    costs = {name: tool["cost"] for name, tool in tools.items() if tool["cost"]["per_accepted"] is not None}
    if len({tuple(left_out(cost)) for cost in costs.values()}) != 1 or any(map(cost_caveat, tools.values())):
        failed, runs = (sum(tool["failures"][key] for tool in tools.values()) for key in ("count", "n"))
        return Tile("Failed runs", f"{failed:,} of {runs:,}", "Each takes the worst score")
    name = min(costs, key=lambda each: costs[each]["per_accepted"])
    without = f"; without {listed(left_out(costs[name]))}" if left_out(costs[name]) else ""
    return Tile("Lowest cost per accepted output", money(costs[name]["per_accepted"]), name + without)
