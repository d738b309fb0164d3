"""Each tool against the decision rules, as the report's `decision`, which is null where none are recorded."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import compress
from typing import Literal

import numpy as np

from evaluations.corpus.flags import flags
from evaluations.models import Study, Terms
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import question_scopes
from evaluations.reports.figures.tools.grades import given_answers
from evaluations.reports.ledger import query
from evaluations.reports.reading.columns import integers, positions
from evaluations.reports.sections import Json
from evaluations.reports.wording import count, families, fraction, interval, percent, score_gap
from evaluations.schemes.decision import Rules, TagGate
from evaluations.stats.clusters import MIN_FAMILIES
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import versions

Result = Literal["fails", "lacks_evidence", "passes"]
WORST_FIRST: tuple[Result, ...] = ("fails", "lacks_evidence", "passes")
TRIAL_RULE = "The workflow trial shows that assistance helps"
NO_QUESTION = "Its question is no longer asked. Record the rules again."


@dataclass(frozen=True)
class Test:
    """One rule applied to one tool. `rows` is a ledger query."""

    result: Result
    text: str
    rows: str | None = None


def compute(basis: Basis, report: Json) -> None:
    study = basis.rows.study
    recorded = list(versions(study, Terms.Kind.RULES))
    report["decision"] = None
    if not recorded or not report["comparison"]:
        return
    rules, tools = Rules.model_validate(recorded[-1].content), report["comparison"]["tools"]
    tests = list(_tests(basis, report, rules))
    results = {}
    for name in tools:
        applied = [{"rule": rule} | asdict(test(name)) for rule, test in tests]
        found = (each["result"] for each in applied)
        results[name] = {"result": min(found, key=WORST_FIRST.index, default="lacks_evidence"), "tests": applied}
    report["decision"] = {
        "rules": rules.model_dump(mode="json"),
        "history": history(study, recorded),
        "changed_after_unblinding": any(version.after_unblinding for version in recorded),
        "tools": results,
    }


def statements(rules: Rules, rates: set[str]) -> list[str]:
    """The rules in words, one to a line."""
    is_rate = rules.primary in rates
    lines = [f"The primary question is “{rules.primary}”"]
    lines += [_threshold_rule(rules.primary, rules.threshold, is_rate)] if rules.threshold is not None else []
    lines += [f"A gap of {score_gap(rules.gap, is_rate)} between two tools matters"] if rules.gap else []
    lines += map(str, rules.gates)
    lines += [_failure_rule(rules)] if rules.max_failure_rate is not None else []
    return lines + [TRIAL_RULE] * rules.trial_must_help


def history(study: Study, recorded: list[Terms]) -> list[Json]:
    """Each version, oldest first, with what it added to the one before and what it dropped."""
    rates = _rates(study)
    said = [statements(Rules.model_validate(version.content), rates) for version in recorded]
    return [
        {
            "by": version.reviewer.name if version.reviewer else None,
            "at": version.at.isoformat(timespec="seconds"),
            "after_unblinding": version.after_unblinding,
            "statements": lines,
            "added": [line for line in lines if line not in before],
            "dropped": [line for line in before if line not in lines],
        }
        for version, lines, before in zip(recorded, said, [[], *said], strict=False)
    ]


def _rates(study: Study) -> set[str]:
    """The questions whose scores are said as percentages."""
    return {question.key for question in current_questions(study) if question.scheme.type != "scale"}


def _threshold_rule(primary: str, threshold: float, is_rate: bool) -> str:
    return f"Scores at least {f'{100 * threshold:g}%' if is_rate else f'{threshold:g}'} on “{primary}”"


def _failure_rule(rules: Rules) -> str:
    return f"At most {100 * (rules.max_failure_rate or 0):g}% of runs fail"


def _tests(basis: Basis, report: Json, rules: Rules) -> Iterator[tuple[str, Callable[[str], Test]]]:
    tools, threshold, most = report["comparison"]["tools"], rules.threshold, rules.max_failure_rate
    if threshold is not None:
        is_rate = rules.primary in _rates(basis.rows.study)
        rule = _threshold_rule(rules.primary, threshold, is_rate)
        yield rule, lambda name: _threshold(_entry(report, rules.primary, name), threshold, is_rate)
    for number, gate in enumerate(rules.gates):
        yield str(gate), _tag_gate(basis, report, gate, f"gate{number}")
    if most is not None:
        yield _failure_rule(rules), lambda name: _failures(tools[name]["failures"], most)
    if rules.trial_must_help:
        yield TRIAL_RULE, lambda name: _trial(report["trial"], name, tools)


def _entry(report: Json, question: str, tool: str) -> Json | None:
    section = report["questions"].get(question, {})
    return section["tools"][tool] if section.get("tool_comparison") else None


def _shortfall(entry: Json, number: int) -> Test | None:
    """Why no result on this question, resting on this number of families, can count as a pass yet."""
    if entry["unjudged"]:
        return Test("lacks_evidence", f"{count(entry['unjudged'], 'item')} still to review.", entry["unjudged_rows"])
    if number < MIN_FAMILIES:
        return Test("lacks_evidence", f"It rests on {families(number)}, and a pass needs {MIN_FAMILIES}.")
    return None


def _threshold(entry: Json | None, threshold: float, is_rate: bool) -> Test:
    """The interval runs from the lower limit of the worst case of pending items to the upper limit of the best."""
    if entry is None:
        return Test("lacks_evidence", NO_QUESTION)
    number = entry["score"]["families"]
    if entry["score_bounds_interval"] is None or number < MIN_FAMILIES:
        return _shortfall(entry, number) or Test("lacks_evidence", "Its score has no interval.")
    low, high = entry["score_bounds_interval"]
    pending = f", with {count(entry['pending'], 'pending item')}" if entry["pending"] else ""
    form = ".1%" if is_rate else ".3g"
    text = f"From {low:{form}} at worst to {high:{form}} at best{pending}."
    if high < threshold:
        return Test("fails", text, entry["rows"])
    return _shortfall(entry, number) or Test("passes" if low >= threshold else "lacks_evidence", text, entry["rows"])


def _tag_gate(basis: Basis, report: Json, gate: TagGate, fact: str) -> Callable[[str], Test]:
    found = list(flags(basis.rows.study, gate))
    states = ["waiting", "confirmed", "dismissed"]
    at = positions(basis.rows.items.id, integers([flag.item_id for flag in found]))
    found, at = list(compress(found, at >= 0)), at[at >= 0]
    basis.ledger.add(fact, str(gate), integers([states.index(flag.state) for flag in found]), states, at)
    made_by = basis.ledger.facts["tool"]
    flagged = np.isin(made_by.item, at)
    tool_of = dict(zip(made_by.item[flagged], made_by.code[flagged], strict=True))
    tools = [made_by.names[tool_of[item]] for item in at]
    tally = Counter((tool, flag.state) for tool, flag in zip(tools, found, strict=True))
    late = Counter(tool for tool, flag in zip(tools, found, strict=True) if flag.check and flag.check.after_unblinding)

    def test(name: str) -> Test:
        entry = _entry(report, gate.question, name)
        if entry is None or gate.tag not in entry["tags"]:
            return Test("lacks_evidence", NO_QUESTION)
        seen = f" {late[name]:,} checked after unblinding." if late[name] else ""
        rows = {state: query(tool=name, **{fact: state}) for state in states}
        if confirmed := tally[name, "confirmed"]:
            return Test("fails", f"A lead confirmed it on {count(confirmed, 'output')}.{seen}", rows["confirmed"])
        if waiting := tally[name, "waiting"]:
            text = f"Tagged on {count(waiting, 'output')} that no lead has checked.{seen}"
            return Test("lacks_evidence", text, rows["waiting"])
        dismissed, number = tally[name, "dismissed"], _families_read(basis, gate.question, name)
        text = f"None in {families(number)}"
        text += f"; a lead dismissed {dismissed:,}." if dismissed else "."
        return _shortfall(entry, number) or Test("passes", text + seen, rows["dismissed"] if dismissed else None)

    return test


def _families_read(basis: Basis, question: str, tool: str) -> int:
    """Those in which an output of the tool was judged. A failed run has a score, but nothing that could be tagged."""
    rows, made_by = basis.rows, basis.ledger.facts["tool"]
    scope = next(each for each in question_scopes(rows) if each.key == question)
    given = given_answers(rows, basis.reference, scope)
    own = made_by.item[np.array([name == tool for name in made_by.names], bool)[made_by.code]]
    return len(np.unique(rows.items.family[np.intersect1d(given.item[given.label >= 0], own)]))


def _failures(rate: Json, most: float) -> Test:
    text = f"{fraction(rate)} failed: {percent(rate['value'])} (95% interval {interval(rate)})."
    if rate["value"] > most:
        return Test("fails", text)
    if rate["families"] < MIN_FAMILIES:
        return Test("lacks_evidence", f"{text} A pass needs {MIN_FAMILIES} families.")
    return Test("passes", text)


def _trial(trial: Json | None, name: str, tools: Json) -> Test:
    """A trial of one of the tools says nothing of the others."""
    if trial is None:
        return Test("lacks_evidence", "No trial has been run.")
    if trial["model"] in tools and trial["model"] != name:
        return Test("lacks_evidence", f"The trial was of {trial['model']}.")
    if trial["simulated"] or trial["provisional"]:
        return Test("lacks_evidence", "Its reviewers were simulated." if trial["simulated"] else "It is unfinished.")
    results: dict[str, Result] = {"helps": "passes", "harms": "fails"}
    return Test(results.get(trial["verdict"], "lacks_evidence"), trial["sentence"])
