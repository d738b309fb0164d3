"""What a comparison of tools shows, in sentences."""

from collections.abc import Iterator

from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.row_index import query
from evaluations.reports.sections.tools.baseline_words import against_baseline, newest_version, say_release
from evaluations.reports.sections.tools.figures import (
    Comparison,
    Cost,
    Decision,
    RestsOn,
    ToolFacts,
    ToolPairs,
    ToolScores,
)
from evaluations.reports.values import Check, Finding, Severity
from evaluations.reports.wording import count, families, figure, label, listed, percent, question_name, score_gap
from evaluations.stats.clusters import MIN_FAMILIES
from evaluations.studies.acts import name_acts

ENOUGH_RUNS = 3
CASE = "case"
RESULTS = {"passes": ("Passes", "good"), "fails": ("Fails", "bad"), "lacks_evidence": ("Lacks evidence", "warn")}
REDO = "A lead who is still blind can do the same again under Decision. The owner can also sign with a reason."


def compared(report: Report) -> tuple[Comparison, QuestionSection, ToolPairs] | None:
    """Give the comparison, the section that it is made on and that section's pairs, if the report is about tools."""
    if report.comparison is None or not is_about_tools(report):
        return None
    section = report.questions[report.comparison.question]
    assert section.tool_comparison
    return report.comparison, section, section.tool_comparison


def is_about_tools(report: Report) -> bool:
    """Say whether tools lead the report. With one tool and models that score it, the models do."""
    comparison = report.comparison
    return bool(comparison and (len(comparison.tools) > 1 or not report.models))


def headline(report: Report) -> str | None:
    """Say who wins, or whether the newest version is worse than the baseline.

    It must be true if read alone, so it says how much is reviewed, which end is better, and what was rejected.
    """
    if not (found := compared(report)):
        return None
    comparison, section, about = found
    scores = {name: tool.score for name, tool in section.tools.items()}
    scored = {name: score for name, score in scores.items() if score.value is not None}
    if not scored:
        return None
    question, (first, best) = question_name(report, section), next(iter(scored.items()))
    if section.kind.numeric:
        question += f" ({about.range[0]:g} to {about.range[1]:g}, {about.better} is better)"
    if len(scores) == 1:
        text = f"{first} scores {figure(best)} on {question}, with no other tool to compare"
    elif newest := newest_version(report):
        text = say_release(report, newest, question)
        own = {name: section.tools[name] for name in section.tools if name in _in_question(report)}
        return "; ".join([text, *_limits(own, about, comparison)])
    elif comparison.winner and comparison.rests_on:
        text = _win(comparison.winner, comparison.rests_on, section, report.decision, question)
    else:
        close, said = comparison.state == "too_close", (f"{name} {figure(each)}" for name, each in scored.items())
        text = f"{'Too close to matter' if close else 'No winner'} on {question}: {listed(said, 3)}"
        text += f", from {families(best.families, report.units)}"
    return "; ".join([text, *_limits(section.tools, about, comparison)])


def _in_question(report: Report) -> list[str]:
    """The tools that a decision is still to be made on: with a baseline, it and the newest."""
    against = against_baseline(report)
    return [against.tool, *against.newest] if against else list(report.comparison.tools if report.comparison else ())


def _win(winner: str, rests_on: RestsOn, section: QuestionSection, decision: Decision | None, question: str) -> str:
    shown = {name: tool.score for name, tool in section.tools.items()}
    scores = rests_on.scores
    rival = next(name for name in scores if name != winner)
    text = f"{winner} wins on {question}, with {figure(scores[winner])} against {figure(scores[rival])} for {rival}"
    if rests_on.added_since:
        text += f" on the {count(rests_on.shared_cases, 'case')} before the last {rests_on.added_since:,}"
    elif any(figure(score) != figure(shown[name]) for name, score in scores.items()):
        text += f" head to head, on {count(rests_on.shared_cases, 'case')}"
    if rests_on.method == "betting" and rests_on.cases < rests_on.shared_cases:
        text += f", shown by the first {count(rests_on.cases, 'case')}"
    fails = decision and decision.tools[winner].result == "fails"
    return f"{text}, but fails the decision rules" if fails else text


def _limits(tools: dict[str, ToolScores], about: ToolPairs, comparison: Comparison) -> Iterator[str]:
    if unscored := [name for name, tool in tools.items() if tool.score.value is None]:
        yield f"no score yet for {listed(unscored, 3)}"
    if about.reviewed_cases < about.cases:
        yield f"{about.reviewed_cases:,} of {count(about.cases, 'case')} fully reviewed"
    if pending := sum(tool.pending for tool in tools.values()):
        yield f"{count(pending, 'answer')} pending"
    missing = {name: tool.missing_cases for name, tool in comparison.tools.items() if name in tools}
    missing = {name: cases for name, cases in missing.items() if cases}
    if missing:
        yield f"no output {listed((f'from {name} on {count(n, CASE)}' for name, n in missing.items()), 3)}"
    none_pass = about.measure == "pass_rate" and all(tool.score.value == 0 for tool in tools.values())
    if not about.cases:
        yield "every run failed"
    elif none_pass or about.rejected_cases >= max(about.reviewed_cases, 1):
        yield "reviewers rejected every output"
    elif about.rejected_cases:
        yield f"reviewers rejected every output on {count(about.rejected_cases, 'case')}"
    if comparison.late_acts:
        yield "the result depends on what was done after unblinding"


def rests_on(proof: RestsOn | None) -> str:
    """Which cases a winner rests on."""
    if not proof:
        return ""
    support = count(proof.cases, "case") + f" in {families(proof.families)}" * (proof.families != proof.cases)
    if proof.method == "betting":
        text = f"The first {support} of the study's random order were enough, however often anyone looks."
    else:
        text = f"This is the one final look, at {support}."
    if added := proof.added_since:
        text += f" It stands unless the {count(added, 'case')} added since show the opposite."
    return text


def more_cases(report: Report) -> str:
    """What it would take to have a winner."""
    comparison = report.comparison
    assert comparison
    primary, more = comparison.primary, comparison.more_cases
    if comparison.late_acts:
        return REDO
    if primary is None:
        return "Record the primary question under Decision, before looking at new results."
    if comparison.state == "too_close":
        return "Decide on other grounds, such as cost."
    if _unjudged(report.questions[primary]):
        return "Finish the review."
    if more is None and comparison.earlier and not report.status.pending:
        return "Read each version against the baseline. To compare two versions, make the earlier one the baseline."
    if more is None:
        return "Rule on the pending answers." if report.status.pending else "Add cases that reviewers can judge."
    if not more.planned:
        cases = count(more.families or 0, "more independent case")
        return f"Review at least {cases}, so that the tools share {MIN_FAMILIES}."
    gap = f"a true gap of {score_gap(more.gap, not report.questions[primary].kind.numeric)}"
    assumed = " That is a tenth of the range: record the gap that matters to you under Decision." * more.assumed
    if more.families is None or more.cases is None:
        return f"No practical number of cases would show {gap}: a lead of 1% of the range or less never counts."
    if not more.families:
        return f"There are already enough cases to show {gap} four times in five, so decide on other grounds.{assumed}"
    within = f" in {count(more.families, 'new family', 'new families')}" if more.cases != more.families else ""
    return f"About {count(more.cases, 'more case')}{within} would show {gap} four times in five.{assumed}"


def findings(report: Report) -> Iterator[Finding]:
    yield from _decision(report.decision, _in_question(report))
    if not (found := compared(report)):
        return
    comparison, section, about = found
    against, newest = against_baseline(report), newest_version(report)
    settled = against and newest and against.tools[newest].verdict != "undecided"
    if len(comparison.tools) > 1 and not comparison.winner and not settled:
        yield Finding("no_winner", "caution", comparison.reason or "", more_cases(report))
    if late := comparison.late_acts:
        text = "What was done after unblinding changes who wins. "
        ruled = any(act.kind == "ruling" for act in late.acts)
        rows = query(section.rows, after_unblinding="yes") if ruled else None
        yield Finding("winner_changed", "serious", text + name_acts(late.acts), REDO, rows)
    if rejected := about.rejected_cases:
        text = f"Reviewers picked none of the outputs on {count(rejected, 'case')}. Those count as ties."
        step = "Read those cases: a tie here means that no output would do."
        yield Finding("all_rejected", "serious", text, step, query(**{f"rejected-{section.key}": "yes"}))
    if comparison.primary_edited_after_unblinding:
        text = "The primary question was edited after unblinding."
        yield Finding("primary_edited", "caution", text, "Check that the edit did not follow from the results.")
    if later := sum(each.cases for each in comparison.rounds[1:]):
        text = f"Results had been seen before {count(later, 'case')} joined the study as a new round. "
        text += "A verdict on them takes more evidence, and a tool may have been tuned in between."
        yield Finding("results_seen", "caution", text, "Compare the rounds.")
    if unjudged := _unjudged(section):
        text = f"The tools' scores are provisional: the review is unfinished on {count(unjudged, 'answer')}."
        yield Finding("provisional", "caution", text, "Finish the review.", query(**{f"unjudged-{section.key}": "yes"}))
    yield from _design(comparison)
    yield from _about_bias(comparison)


def checks(report: Report) -> Iterator[Check]:
    """Ask two of the six questions of the tools, where no model is scored."""
    comparison = report.comparison
    if comparison is None or report.models:
        return
    if len(comparison.rounds) > 1:
        yield Check("fresh", "In part", "warn", "Some cases were added after results had been seen.")
    else:
        yield Check("fresh", "Not known", "warn", "The study cannot tell whether a tool was tuned on these cases.")
    if (decision := report.decision) is None:
        yield Check("task", "No rules", "warn", "Nothing says which labels a tool must earn.", "record_rules")
    elif comparison.late_acts or any(tool.late_acts for tool in decision.tools.values()):
        yield Check("task", "Moved late", "bad", "What was done after unblinding changes a verdict.")
    elif decision.set_blind_for:
        text = f"The rules were set before the results of {listed(decision.set_blind_for)} were seen, but after others."
        yield Check("task", "Rules set blind", "good", text)
    elif decision.changed_after_unblinding:
        yield Check("task", "Rules set late", "bad", "The rules were set or changed after unblinding.")
    else:
        yield Check("task", "Rules set blind", "good", "The question that decides was recorded before unblinding.")


def _unjudged(section: QuestionSection) -> int:
    """Count the items that wait for answers. A pair is counted under both of its tools."""
    return sum(tool.unjudged for tool in section.tools.values()) // (2 if section.kind.paired else 1)


def _design(comparison: Comparison) -> Iterator[Finding]:
    tools = comparison.tools
    if few := [name for name, tool in tools.items() if tool.runs_per_case[0] < ENOUGH_RUNS]:
        text = f"Some cases have fewer than three runs of {listed(few)}, so variation between runs is poorly known."
        yield Finding("few_runs", "caution", text, "In your next study, run each tool three times on each case.")
    if short := [f"{name} lacks {count(n, 'case')}" for name, tool in tools.items() if (n := tool.missing_cases)]:
        text = (
            f"Outputs are missing: {listed(short)}. A pair is compared on the cases that it shares; a rule needs all."
        )
        yield Finding("unequal_cases", "caution", text, "Add the missing outputs, with an error where a run failed.")
    if missing := comparison.missing_kinds:
        said = f"No case is of the kind {listed(map(label, missing))}" if comparison.kinds else "No case has a kind"
        step = "Add ordinary, edge, incomplete and out-of-scope cases, and say which is which under “kind”."
        yield Finding("missing_kinds", "note", f"{said}, so the tools may be untested on such input.", step)


def _about_bias(comparison: Comparison) -> Iterator[Finding]:
    for name, lean, which, step in (
        (
            "position",
            comparison.bias.position,
            "output shown first",
            "Positions are balanced here, but check the guidance and any imported order.",
        ),
        (
            "length",
            comparison.bias.length,
            "longer output",
            "Read some pairs: longer outputs may really be better, or only look it.",
        ),
    ):
        if lean.flagged:
            text = f"The {which} was judged better in {figure(lean.share)} of the pairs that differed."
            yield Finding(f"{name}_bias", "caution", text, step)
    if (guesses := comparison.blinding) and guesses.flagged:
        text = f"Blinding may not have held: reviewers named the right tool in {figure(guesses.right)} of their "
        text += f"guesses, where chance gives {percent(guesses.chance)}."
        yield Finding("blinding_failed", "serious", text, "Look for a style or a phrase that gives a tool away.")


def _decision(decision: Decision | None, in_question: list[str]) -> Iterator[Finding]:
    """What the rules find. Of a version that later ones have replaced it is only a note."""
    if decision is None:
        return
    if decision.changed_after_unblinding:
        how = "first recorded" if decision.history[0].after_unblinding else "changed"
        text = f"The decision rules were {how} after unblinding, when the results could be known."
        if blind_for := decision.set_blind_for:
            text += f" That was before their author had seen those of {listed(blind_for)}."
        step = "Read the changes under the decision before relying on it."
        yield Finding("rules_changed", "note" if blind_for else "serious", text, step)
    for name, tool in decision.tools.items():
        severity: Severity = "serious" if name in in_question else "note"
        if tool.late_acts:
            text = f"The result of {name} depends on what was done after unblinding. {tool.tests[-1].text}"
            yield Finding("result_changed", severity, text, REDO)
        own = tool.tests[:-1] if tool.late_acts else tool.tests
        if failed := [test for test in own if test.result == "fails"]:
            rules = "; ".join(test.rule[0].lower() + test.rule[1:] for test in failed)
            text, rows = f"{name} fails {count(len(failed), 'rule')}: {rules}.", failed[0].rows
            yield Finding("gate_failed", severity, text, "Do not adopt it under these rules.", rows)


COST_PARTS = {"price": "price", "review": "review time", "rework": "rework", "one_off": "one-off costs"}


def costs_left_out(cost: Cost) -> list[str]:
    return [COST_PARTS[part] for part, amount in cost.parts if amount is None]


def cost_caveat(tool: ToolFacts) -> str:
    """Warn of a cost that leaves runs out. Disputed outputs tend to be the poor ones, so it flatters."""
    settled, runs = tool.cost.accepted.n, tool.outputs
    return f"provisional: {settled:,} of {runs:,} runs settled" if settled < runs else ""


def tool_measure(section: QuestionSection) -> str:
    return section.kind.measure.title if section.tool_comparison and section.kind.measure else ""
