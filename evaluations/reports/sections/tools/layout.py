"""Lays out the comparison of tools: its tiles, its text and its sheets."""

from collections.abc import Iterator

from evaluations.formats.writers import Sheet
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections import Section
from evaluations.reports.sections.models.layout import pair_cells
from evaluations.reports.sections.tools.baseline_words import baseline_lines, baseline_sheets
from evaluations.reports.sections.tools.figures import Comparison, Decision, ToolFacts
from evaluations.reports.sections.tools.findings import (
    COST_PARTS,
    checks,
    compared,
    cost_caveat,
    costs_left_out,
    findings,
    headline,
    more_cases,
    rests_on,
    tool_measure,
)
from evaluations.reports.values import ESTIMATE_COLUMNS, Tile, Units, cells
from evaluations.reports.wording import (
    count,
    families,
    figure,
    fraction,
    in_full,
    interval,
    listed,
    money,
    question_name,
)
from evaluations.stats.estimate import Estimate

RESULTS = {"passes": "passes", "fails": "FAILS", "lacks_evidence": "lacks evidence"}
NO_RULE = "No rule applies to it, so none can pass it. Record a threshold, a largest drop or a gate."
FACTS = ("version", "settings", "outputs", "cases", "median_seconds", "p95_seconds", "review_seconds")


def tiles(report: Report, only: QuestionSection | None) -> list[Tile]:
    """Give none unless the whole report is shown, it is about tools, and one of them has a score."""
    if only or not (found := compared(report)):
        return []
    comparison, section, about = found
    sign = -1 if about.better == "lower" else 1
    name, best = max(section.tools.items(), key=lambda pair: (pair[1].score.n > 0, sign * (pair[1].score.value or 0)))
    if (score := best.score).value is None:
        return []
    limits = f"95% interval {interval(score)}" if interval(score) else "no interval"
    title = f"{'Lowest' if sign < 0 else 'Highest'} on {question_name(report, section)}"
    top = Tile(title, figure(score), f"{name}; {'lower is better; ' * (sign < 0)}{limits}", best.rows)
    return [_winner(comparison, section, score, report.units), top, _rules(report.decision), _cost(comparison.tools)]


def _winner(comparison: Comparison, section: QuestionSection, score: Estimate, units: Units) -> Tile:
    if comparison.winner:
        shown_on = families((comparison.rests_on or score).families, units)
        return Tile("Winner", comparison.winner, f"It beats each other tool, shown on {shown_on}")
    if comparison.state == "too_close":
        return Tile("Winner", "Too close to matter", "No tool is ahead by the gap that matters")
    more = comparison.more_cases
    if len(comparison.tools) < 2:
        note = "There is only one tool"
    elif comparison.late_acts:
        note = "It depends on what was done after unblinding"
    elif comparison.primary and any(tool.unjudged for tool in section.tools.values()):
        note = "The review is unfinished"
    elif more and more.cases:
        note = f"{'About' if more.planned else 'At least'} {count(more.cases, 'more case')} needed"
    else:
        note = "None is shown to beat every other" if comparison.primary else "No question is primary"
    return Tile("Winner", "No winner", note)


def _rules(decision: Decision | None) -> Tile:
    if decision is None:
        return Tile("Pass the decision rules", "–", "No rules are recorded")
    results = [tool.result for tool in decision.tools.values()]
    note = f"Failing: {results.count('fails')}. Lacking evidence: {results.count('lacks_evidence')}"
    return Tile("Pass the decision rules", f"{results.count('passes')} of {len(results)}", note)


def _cost(tools: dict[str, ToolFacts]) -> Tile:
    """Name the cheapest tool, unless the costs leave out different things or some of the runs."""
    costs = {name: tool.cost for name, tool in tools.items() if tool.cost.per_accepted is not None}
    if len({tuple(costs_left_out(cost)) for cost in costs.values()}) != 1 or any(map(cost_caveat, tools.values())):
        failed, runs = (
            sum(tool.failures.count or 0 for tool in tools.values()),
            sum(tool.failures.n for tool in tools.values()),
        )
        return Tile("Failed runs", f"{failed:,} of {runs:,}", "Each takes the worst score")
    name = min(costs, key=lambda each: costs[each].per_accepted or 0)
    without = f"; without {listed(costs_left_out(costs[name]))}" if costs_left_out(costs[name]) else ""
    return Tile("Lowest cost per accepted output", money(costs[name].per_accepted), name + without)


def lines(report: Report) -> Iterator[str]:
    if not (comparison := report.comparison):
        return
    for key, section in report.questions.items():
        if section.tool_comparison:
            primary = key == comparison.primary
            yield ""
            yield f"{tool_measure(section)}: {section.prompt}" + " (primary)" * primary
            yield from (f"  {name}: {in_full(tool.score, report.units)}" for name, tool in section.tools.items())
            if primary and len(section.tools) > 1:
                won = section.winner
                yield (
                    f"  Winner: {won}. {rests_on(comparison.rests_on)}".rstrip()
                    if won
                    else f"  {comparison.reason} {more_cases(report)}"
                )
    yield from baseline_lines(report)
    yield from ("", "Service and cost")
    for name, tool in comparison.tools.items():
        text, cost = f"  {name}: {fraction(tool.failures)} runs failed", tool.cost
        text += f", {tool.abstention.count:,} abstained"
        if cost.per_accepted is not None:
            text += f", {money(cost.per_accepted)} per accepted output"
            text += f" (without {', '.join(costs_left_out(cost))})" if costs_left_out(cost) else ""
            text += f"; {caveat}" if (caveat := cost_caveat(tool)) else ""
        yield text
    yield from ("", "Blinding and bias")
    yield f"  The output shown first wins: {in_full(comparison.bias.position.share, report.units)}"
    yield f"  The longer output wins: {in_full(comparison.bias.length.share, report.units)}"
    if comparison.blinding:
        yield f"  Right guesses of the tool: {in_full(comparison.blinding.right, report.units)}"
    if decision := report.decision:
        yield from ("", "Decision rules")
        yield from (f"  {line}" for line in decision_lines(decision, list(decision.tools)))


def decision_lines(decision: Decision, names: list[str]) -> Iterator[str]:
    if decision.changed_after_unblinding:
        yield "These rules were set or changed after unblinding."
    for name in names:
        yield f"{name}: {RESULTS[decision.tools[name].result]}"
        if not decision.tools[name].tests:
            passes = decision.tools[name].result == "passes"
            yield "  It is the baseline, and no other rule applies." if passes else f"  {NO_RULE}"
        for test in decision.tools[name].tests:
            yield f"  [{RESULTS[test.result]}] {test.rule}. {test.text}"


def sheets(report: Report) -> Iterator[Sheet]:
    if not (comparison := report.comparison):
        return
    yield from _tool_scores(report)
    yield from baseline_sheets(report)
    tools = comparison.tools
    costs = [
        [
            name,
            *(tool.version, tool.settings, tool.outputs, tool.cases),
            *(tool.median_seconds, tool.p95_seconds, tool.review_seconds),
            tool.failures.count,
            tool.abstention.count,
            *dict(tool.cost.parts).values(),
            tool.cost.accepted.value,
            tool.cost.per_accepted,
        ]
        for name, tool in tools.items()
    ]
    columns = ("tool", *FACTS, "failed", "abstained", *(f"{part}_per_run" for part in COST_PARTS))
    yield Sheet("Tool costs", (*columns, "accepted", "cost_per_accepted"), costs)
    worst = [
        [name, each.case, each.run, each.score, each.prompt, each.text]
        for name, tool in tools.items()
        for each in tool.worst
    ]
    yield Sheet("Worst outputs", ("tool", "case", "run", "score", "prompt", "text"), worst)
    leans = {"position": comparison.bias.position.share, "length": comparison.bias.length.share}
    leans |= {"right_guesses": comparison.blinding.right} if comparison.blinding else {}
    yield Sheet("Blinding and bias", ("measure", *ESTIMATE_COLUMNS), [[name, *cells(e)] for name, e in leans.items()])
    if decision := report.decision:
        tests = [
            [name, tool.result, test.rule, test.result, test.text]
            for name, tool in decision.tools.items()
            for test in tool.tests
        ]
        yield Sheet("Decision", ("tool", "overall", "rule", "result", "text"), tests)


def _tool_scores(report: Report) -> Iterator[Sheet]:
    scores, counts, pairs = [], [], []
    for key, section in report.named_sections:
        for name, tool in section.tools.items():
            scores.append([key, name, "all", None, name == section.winner, *cells(tool.score)])
            for by, parts in {
                "kind": tool.by_kind,
                "run": tool.by_run,
                "round": tool.by_round,
                "field": tool.by_field,
            }.items():
                scores += [[key, name, by, part, None, *cells(e)] for part, e in parts.items()]
            if tool.no_intervention:
                scores.append([key, name, "no_intervention", None, None, *cells(tool.no_intervention)])
            counts += [[key, name, band.label, None, band.count] for band in tool.distribution]
            for tag, found in tool.tags.items():
                counts += [[key, name, tag, severity, one.count] for severity, one in found.severities.items()]
        if section.tool_comparison:
            pairs += [[key, *pair_cells(pair)] for pair in section.tool_comparison.pairs]
    yield Sheet("Tools", ("question", "tool", "by", "part", "winner", *ESTIMATE_COLUMNS), scores)
    yield Sheet("Tool pairs", ("question", "first", "second", "winner", "p_holm", *ESTIMATE_COLUMNS), pairs)
    yield Sheet("Tool distributions", ("question", "tool", "label", "severity", "count"), counts)


TOOLS = Section(
    template="report/tools/all.html",
    question_template="report/tools/scores.html",
    headline=headline,
    tiles=tiles,
    findings=findings,
    checks=checks,
    lines=lines,
    sheets=sheets,
)
OUTPUTS = Section(template="report/tools/outputs.html", fold="outputs")
