"""Each tool against each decision rule, read from the table of verdicts."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from evaluations.reports.reading.columns import positions
from evaluations.reports.row_index import RowIndex, query
from evaluations.reports.scopes import study_units
from evaluations.reports.sections.tools import rule_wording
from evaluations.reports.sections.tools.changes import change_fact
from evaluations.reports.sections.tools.gradebook import STATES, Gradebook
from evaluations.reports.sections.tools.grades import Grades, ScoreUnits, planned_cases
from evaluations.reports.sections.trial.figures import TrialResults
from evaluations.reports.wording import count, families
from evaluations.schemes.decision import TagGate
from evaluations.stats.changes import hold_to_drop, without_moot_reviews
from evaluations.stats.clusters import MIN_FAMILIES, Ints, group
from evaluations.stats.comparison import UNKNOWN, Judgments, Runs, Scoreboard
from evaluations.stats.table import Evidence, Table
from evaluations.stats.verdicts import Result, Verdict, hold_to_rate, hold_to_threshold
from evaluations.studies.stopping import is_reviewed_no_more

WORST_FIRST: tuple[Result, ...] = ("fails", "lacks_evidence", "passes")
NO_QUESTION = "Its question is no longer asked. Record the rules again."


@dataclass(frozen=True)
class Test:
    """One rule applied to one tool. `rows` is a row index query, and `more_cases` about what would settle it."""

    result: Result
    text: str
    rows: str | None = None
    more_cases: int | None = None


def rule_tests(
    gradebook: Gradebook, trial: TrialResults | None, row_index: RowIndex
) -> Iterator[tuple[str, Callable[[int], Test | None]]]:
    """Each rule in words, with the function that holds a tool against it, or gives None if it is exempt."""
    if (rules := gradebook.rules) is None:
        return
    schemes = {question.key: question.scheme for question in gradebook.rows.questions}
    if (threshold := rules.threshold) is not None:
        rule = rule_wording.threshold_rule(rules.primary, threshold, schemes.get(rules.primary))
        yield rule, lambda tool: _threshold(gradebook, rules.primary, tool, threshold)
    if (drop := rules.max_drop) is not None:
        rule = rule_wording.drop_rule(rules.primary, drop, schemes.get(rules.primary))
        yield rule, lambda tool: _drop(gradebook, rules.primary, tool, drop)
    for number, gate in enumerate(rules.gates):
        yield str(gate), _tag_gate(gradebook, gate, row_index, f"gate{number}")
    if (most := rules.max_failure_rate) is not None:
        yield rule_wording.failure_rule(most), _failure_gate(gradebook, most)
    if rules.trial_must_help:
        names = gradebook.outputs.tools
        yield rule_wording.TRIAL_RULE, lambda tool: _trial(trial, names[tool], names)


def _threshold(gradebook: Gradebook, key: str, tool: int, threshold: float) -> Test:
    if key not in gradebook.scopes:
        return Test("lacks_evidence", NO_QUESTION)
    scores = gradebook.of_tool(key, tool, lambda grades: grades.board.of_tool(tool, rejected_at_worst=True))
    grades = gradebook.shown(key, tool)
    units, form = grades.units, ".1%" if grades.units.is_rate else ".3g"
    verdict = hold_to_threshold(scores, float(units.share(threshold)), units.estimate)
    said = []
    if verdict.limits:
        worst, best = map(units.score, verdict.limits)
        said.append(f"From {worst:{form}} at worst to {best:{form}} at best.")
    elif verdict.proof:
        side = "meet" if verdict.result == "passes" else "miss"
        said.append(
            f"The first {_families(gradebook, verdict.proof.families)} show that it will {side} this, whatever follows."
        )
    if grades.board.judgments.rejected[grades.sides(tool)].any():
        said.append("A vote that rejects every output is no ground for a pass.")
        if verdict.proof is None:
            return Test(verdict.result, " ".join(said), query(question=key, tool=gradebook.outputs.tools[tool]))
    return _explained(gradebook, key, tool, scores, verdict, said)


def _drop(gradebook: Gradebook, key: str, tool: int, drop: float) -> Test | None:
    """Hold a tool against the baseline. A baseline that came after it cannot excuse a drop from the one of its day."""
    name, baseline = gradebook.outputs.tools[tool], gradebook.baseline
    if name == baseline:
        return None
    test = _drop_from(gradebook, key, tool, drop, baseline)
    if test.rows and test.result == "fails":
        test = replace(test, rows=query(**{change_fact(name): "regressed"}))
    versions = gradebook.versions
    if versions.round_of(name) >= versions.round_of(baseline):
        return test
    former = versions.held_against.get(name) or versions.held_against[min(versions.joined, key=versions.round_of)]
    if former == name or former not in gradebook.outputs.tools:
        return test
    return min(test, _drop_from(gradebook, key, tool, drop, former), key=lambda each: WORST_FIRST.index(each.result))


def _drop_from(gradebook: Gradebook, key: str, tool: int, drop: float, name: str) -> Test:
    names = gradebook.outputs.tools
    if key not in gradebook.scopes:
        return Test("lacks_evidence", NO_QUESTION)
    if name not in names:
        return Test("lacks_evidence", "No baseline has an output that counts. Choose one under Decision.")
    baseline, grades = names.index(name), gradebook.grades(key)
    leads, units = gradebook.against_baseline(key, tool, baseline), grades.units
    met = gradebook.shown(key, tool, baseline).board.of_pair(tool, baseline)
    if not met or (grades.board.votes and tuple(sorted((tool, baseline))) in grades.board.apart):
        return Test("lacks_evidence", f"It has been judged beside {name} on no case.")
    verdict, said = hold_to_drop(leads, drop / abs(units.step)), []
    if verdict.limits:
        worst, best = (_say_lead(each, units) for each in verdict.limits)
        said.append(f"Against {name}, from {worst} at worst to {best} at best.")
    elif verdict.proof:
        side = "meet" if verdict.result == "passes" else "miss"
        first = _families(gradebook, verdict.proof.families)
        said.append(f"Against {name}, the first {first} show that it will {side} this, whatever follows.")
    if verdict.proof and (lacking := int(np.sum(grades.board.attempted(baseline) & ~grades.board.attempted(tool)))):
        said.append(f"That holds whatever it would have scored on the {count(lacking, 'case')} that it left out.")
    leads = replace(leads, planned=without_moot_reviews(leads.planned), shown=without_moot_reviews(leads.shown))
    return _explained(gradebook, key, tool, leads, verdict, said)


def _say_lead(lead: float, units: ScoreUnits) -> str:
    size = f"{100 * abs(lead):.1f} points" if units.is_rate else f"{abs(lead * units.step):.3g}"
    return f"{size} {'worse' if lead < 0 else 'better'}"


def _tag_gate(gradebook: Gradebook, gate: TagGate, row_index: RowIndex, fact: str) -> Callable[[int], Test]:
    found, outputs = gradebook.flags.get(gate), gradebook.outputs
    if found is None:
        return lambda tool: Test("lacks_evidence", NO_QUESTION)
    item, output, state, late = found.item, found.output, found.state, found.late
    at = positions(gradebook.rows.items.id, item)
    row_index.add(fact, str(gate), state[at >= 0], STATES, at[at >= 0])
    tally = Counter(zip(outputs.tool[output].tolist(), (STATES[code] for code in state), strict=True))

    def test(tool: int) -> Test:
        rows = {each: query(tool=outputs.tools[tool], **{fact: each}) for each in STATES}
        seen = f" {n:,} checked after unblinding." if (n := int(late[outputs.tool[output] == tool].sum())) else ""
        if confirmed := tally[tool, "confirmed"]:
            return Test("fails", f"A lead confirmed it on {count(confirmed, 'output')}.{seen}", rows["confirmed"])
        if waiting := tally[tool, "waiting"]:
            text = f"Tagged or left unjudged on {count(waiting, 'output')} that no lead has checked.{seen}"
            return Test("lacks_evidence", text, rows["waiting"])
        clean = gradebook.of_tool(gate.question, tool, lambda grades: _judged_clean(grades, tool, output))
        stopped = is_reviewed_no_more(gradebook.rows.study, outputs.tools[tool])
        verdict, dismissed = hold_to_rate(clean, gate.max_rate, stopped=stopped), tally[tool, "dismissed"]
        said = [f"None in {_families(gradebook, len(group(clean.shown.known().family)))}"]
        said[0] += (f"; a lead dismissed {dismissed:,}." if dismissed else ".") + seen
        result = _explained(
            gradebook, gate.question, tool, clean, verdict, [*said, *_rate_limit(verdict, gate.max_rate)]
        )
        return replace(result, rows=rows["dismissed"]) if dismissed and verdict.proof else result

    return test


def _judged_clean(grades: Grades, tool: int, dismissed: Ints) -> Table:
    """Give the table of a tool's clean outputs.

    With every flag dismissed, a reviewed output is clean. A failed run has nothing that could be tagged.
    """
    board, outputs = grades.of_runs(~grades.outputs.failed), grades.outputs
    judged = board.judgments.scores[1] == board.judgments.scores[2]
    judged |= np.isin(board.judgments.run, dismissed) & ~board.judgments.open
    table = replace(board, judgments=replace(board.judgments, scores=np.where(judged, 1.0, UNKNOWN))).of_tool(tool)
    own = outputs.tool == tool
    return table.where(~np.isin(table.case, np.setdiff1d(outputs.case[own], outputs.case[own & ~outputs.failed])))


def _failure_gate(gradebook: Gradebook, most: float) -> Callable[[int], Test]:
    outputs, ran = gradebook.outputs, np.flatnonzero(~gradebook.outputs.failed)
    counted = ~gradebook.left_out.extra_runs if gradebook.left_out else np.ones(len(outputs), bool)
    runs = Runs(outputs.tool, outputs.case, outputs.failed, outputs.text, counted)
    none = np.zeros(len(ran), bool)
    succeeded = Judgments(ran, ran, np.ones((3, len(ran))), none, np.zeros(len(ran)), none)
    board = Scoreboard(planned_cases(gradebook.rows), runs, succeeded, len(outputs.tools))

    def test(tool: int) -> Test:
        table, own = (
            gradebook.in_rounds(board.of_tool(tool), [tool], gradebook.timeline.case_addition),
            outputs.tool == tool,
        )
        text = f"{outputs.failed[own].sum():,} of {count(int(own.sum()), 'run')} failed."
        if (least := 1 - table.highest.mean()) > most + 1e-9:
            return Test("fails", f"{text} That is {least:.1%}, with each case weighing the same.")
        evidence = Evidence.of(table)
        verdict = hold_to_rate(evidence, most)
        return _explained(gradebook, None, tool, evidence, verdict, [text, *_rate_limit(verdict, most)])

    return test


def _rate_limit(verdict: Verdict, most: float) -> list[str]:
    if verdict.limits is None:
        return []
    if verdict.result == "passes":
        return [f"The rate is at most {verdict.limits[1]:.1%}."]
    return [f"The rate could be {verdict.limits[1]:.1%}, and a pass needs at most {100 * most:g}%."]


def _explained(
    gradebook: Gradebook, key: str | None, tool: int, table: Evidence, verdict: Verdict, said: list[str]
) -> Test:
    """Adds which cases a verdict rests on, or what is in its way."""
    name = gradebook.outputs.tools[tool]
    rows, stopped = query(question=key, tool=name) if key else None, is_reviewed_no_more(gradebook.rows.study, name)
    if verdict.proof:
        if added := int(np.sum(table.planned.round > verdict.proof.round)):
            before = count(len(table.planned) - added, "case")
            said = [*said, f"This rests on the {before} that came before the last {added:,}."]
        if verdict.proof.method == "final_look" and (left := np.sum(table.planned.open & (table.planned.round == 0))):
            ended = "The review ended" if stopped else "The study was closed"
            said = [*said, f"{ended} with {count(int(left), 'case')} not fully reviewed."]
        return Test(verdict.result, " ".join(said), rows)
    shown, outputs = table.shown, gradebook.outputs
    missing = ~np.isin(shown.case, outputs.case[outputs.tool == tool])
    unresolved = (shown.lowest < shown.highest) & ~shown.open & ~missing
    in_the_way = {
        "Its review ended with {} left." if stopped else "{} still to review.": shown.open.sum(),
        "It has no output for {}.": missing.sum(),
        "{} pending, or not judged by a reviewer.": unresolved.sum(),
    }
    said = [*said, *(text.format(count(int(cases), "case")) for text, cases in in_the_way.items() if cases)]
    number = len(group(shown.family))
    more = verdict.more_families and max(verdict.more_families, MIN_FAMILIES - number)
    if number < MIN_FAMILIES:
        more = more or MIN_FAMILIES - number
        said.append(f"It rests on {_families(gradebook, number)}, and a verdict needs {MIN_FAMILIES}.")
    cases = more and int(np.ceil(more * max(len(shown), 1) / max(number, 1)))
    if cases:
        said.append(f"About {count(cases, 'more case')} like these would settle it.")
    elif not any(in_the_way.values()):
        said.append("No practical number of cases would settle it.")
    if shown.open.any() and not stopped:
        rows = query(tool=name, **{f"unjudged-{key}": "yes"})
    return Test("lacks_evidence", " ".join(said), rows, cases or None)


def _trial(trial: TrialResults | None, name: str, tools: list[str]) -> Test:
    """Hold a tool against the trial. A trial of one of the tools says nothing of the others."""
    if trial is None:
        return Test("lacks_evidence", "No trial has been run.")
    if trial.model in tools and trial.model != name:
        return Test("lacks_evidence", f"The trial was of {trial.model}.")
    if trial.simulated or trial.provisional:
        return Test("lacks_evidence", "Its reviewers were simulated." if trial.simulated else "It is unfinished.")
    results: dict[str, Result] = {"helps": "passes", "harms": "fails"}
    return Test(results.get(trial.verdict, "lacks_evidence"), trial.sentence)


def _families(gradebook: Gradebook, number: int) -> str:
    return families(number, study_units(gradebook.rows))
