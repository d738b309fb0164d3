"""A comparison of tools as lines of text and as sheets of a workbook."""

import math
from collections.abc import Iterator

from evaluations.formats.writers import Sheet
from evaluations.reports.parts import Json
from evaluations.reports.sheets import ESTIMATE, estimate_cells, named_sections
from evaluations.reports.tools.findings import more_cases
from evaluations.reports.wording import UNDEFINED, fraction, in_full

RESULTS = {"passes": "passes", "fails": "FAILS", "lacks_evidence": "lacks evidence"}
COST_PARTS = {"price": "price", "review": "review time", "rework": "rework", "one_off": "one-off costs"}
FACTS = ("version", "settings", "outputs", "cases", "median_seconds", "slow_seconds", "review_seconds")


def money(amount: float | None) -> str:
    """A price can be a small fraction of a cent."""
    if amount is None:
        return UNDEFINED
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.{1 - math.floor(math.log10(amount))}f}"


def left_out(cost: Json) -> list[str]:
    return [words for part, words in COST_PARTS.items() if cost["parts"][part] is None]


def cost_caveat(tool: Json) -> str:
    """Disputed outputs tend to be the poor ones, so a cost that leaves them out flatters the tool."""
    settled, runs = tool["cost"]["accepted"]["n"], tool["outputs"]
    return f"provisional: {settled:,} of {runs:,} runs settled" if settled < runs else ""


def lines(report: Json) -> Iterator[str]:
    if not (comparison := report.get("comparison")):
        return
    for key, section in report["questions"].items():
        if "tool_comparison" in section:
            primary = key == comparison["primary"]
            yield ""
            yield f"{section['tool_comparison']['measure']}: {section['prompt']}" + " (primary)" * primary
            yield from (f"  {name}: {in_full(tool['score'])}" for name, tool in section["tools"].items())
            if primary and len(section["tools"]) > 1:
                won = section["winner"]
                yield f"  Winner: {won}" if won else f"  {comparison['reason']} {more_cases(comparison)}"
    yield from ("", "Service and cost")
    for name, tool in comparison["tools"].items():
        text, cost = f"  {name}: {fraction(tool['failures'])} runs failed", tool["cost"]
        text += f", {tool['abstention']['count']:,} abstained"
        if cost["per_accepted"] is not None:
            text += f", {money(cost['per_accepted'])} per accepted output"
            text += f" (without {', '.join(left_out(cost))})" if left_out(cost) else ""
            text += f"; {caveat}" if (caveat := cost_caveat(tool)) else ""
        yield text
    yield from ("", "Blinding and bias")
    yield f"  The output shown first wins: {in_full(comparison['bias']['position']['share'])}"
    yield f"  The longer output wins: {in_full(comparison['bias']['length']['share'])}"
    if comparison["blinding"]:
        yield f"  Right guesses of the tool: {in_full(comparison['blinding']['right'])}"
    if decision := report["decision"]:
        yield from ("", "Decision rules")
        yield from (f"  {line}" for line in decision_lines(decision, list(decision["tools"])))


def decision_lines(decision: Json, names: list[str]) -> Iterator[str]:
    if decision["changed_after_unblinding"]:
        yield "These rules were set or changed after unblinding."
    for name in names:
        yield f"{name}: {RESULTS[decision['tools'][name]['result']]}"
        for test in decision["tools"][name]["tests"]:
            yield f"  [{RESULTS[test['result']]}] {test['rule']}. {test['text']}"


def sheets(report: Json) -> Iterator[Sheet]:
    if not (comparison := report.get("comparison")):
        return
    yield from _scores(report)
    tools = comparison["tools"]
    costs = [
        [
            name,
            *(tool[fact] for fact in FACTS),
            tool["failures"]["count"],
            tool["abstention"]["count"],
            *tool["cost"]["parts"].values(),
            tool["cost"]["accepted"]["value"],
            tool["cost"]["per_accepted"],
        ]
        for name, tool in tools.items()
    ]
    columns = ("tool", *FACTS, "failed", "abstained", *(f"{part}_per_run" for part in COST_PARTS))
    yield Sheet("Tool costs", (*columns, "accepted", "cost_per_accepted"), costs)
    worst = [{"tool": name} | each for name, tool in tools.items() for each in tool["worst"]]
    yield Sheet("Worst outputs", ("tool", "case", "run", "score", "prompt", "text"), worst)
    leans = {name: comparison["bias"][name]["share"] for name in ("position", "length")}
    leans |= {"right_guesses": comparison["blinding"]["right"]} if comparison["blinding"] else {}
    yield Sheet("Blinding and bias", ("measure", *ESTIMATE), [[name, *estimate_cells(e)] for name, e in leans.items()])
    if decision := report["decision"]:
        tests = [
            {"tool": name, "overall": tool["result"]} | test
            for name, tool in decision["tools"].items()
            for test in tool["tests"]
        ]
        yield Sheet("Decision", ("tool", "overall", "rule", "result", "text"), tests)


def _scores(report: Json) -> Iterator[Sheet]:
    scores, counts, pairs = [], [], []
    for key, section in named_sections(report):
        for name, tool in section["tools"].items():
            scores.append([key, name, "all", None, name == section["winner"], *estimate_cells(tool["score"])])
            for by in ("kinds", "runs", "rounds", "fields"):
                scores += [[key, name, by, part, None, *estimate_cells(e)] for part, e in tool.get(by, {}).items()]
            if "no_intervention" in tool:
                scores.append([key, name, "no_intervention", None, None, *estimate_cells(tool["no_intervention"])])
            counts += [[key, name, band["label"], None, band["count"]] for band in tool.get("distribution", [])]
            for tag, found in tool.get("tags", {}).items():
                counts += [[key, name, tag, severity, one["count"]] for severity, one in found["severities"].items()]
        pairs += [
            [key, *map(pair.get, ("first", "second", "winner", "p_holm")), *estimate_cells(pair["difference"])]
            for pair in section.get("tool_comparison", {}).get("pairs", [])
        ]
    yield Sheet("Tools", ("question", "tool", "by", "part", "winner", *ESTIMATE), scores)
    yield Sheet("Tool pairs", ("question", "first", "second", "winner", "p_holm", *ESTIMATE), pairs)
    yield Sheet("Tool distributions", ("question", "tool", "label", "severity", "count"), counts)
