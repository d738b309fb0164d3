"""What a comparison of tools shows, in sentences."""

from collections.abc import Iterator

from evaluations.reports.findings.values import Check, Finding
from evaluations.reports.ledger import query
from evaluations.reports.sections import Json
from evaluations.reports.wording import count, families, figure, label, listed, percent, score_gap
from evaluations.stats.clusters import MIN_FAMILIES

ENOUGH_RUNS = 3


def leading(report: Json) -> Json | None:
    """The section on which the tools are compared, if any is."""
    comparison = report["comparison"]
    return report["questions"][comparison["question"]] if comparison else None


def is_about_tools(report: Json) -> bool:
    """With one tool and models that score it, the models are what the study is about."""
    comparison = report["comparison"]
    return bool(comparison and (len(comparison["tools"]) > 1 or not report["models"]))


def headline(report: Json) -> str | None:
    section = leading(report)
    if section is None or not is_about_tools(report):
        return None
    scored = [(name, tool["score"]) for name, tool in section["tools"].items() if tool["score"]["value"] is not None]
    if not scored:
        return None
    (first, best), question = scored[0], label(section["key"])
    if len(section["tools"]) == 1:
        return f"{first} scores {figure(best)} on {question}, with no other tool to compare"
    if not (winner := section["winner"]):
        scores = listed((f"{name} {figure(score)}" for name, score in scored), 3)
        return f"No winner on {question}: {scores}, from {families(best['families'])}"
    rival, score = next(each for each in scored if each[0] != winner)
    text = f"{winner} wins on {question}, with {figure(dict(scored)[winner])} against {figure(score)} for {rival}"
    if report["decision"] and report["decision"]["tools"][winner]["result"] == "fails":
        return f"{text}, but fails the decision rules"
    return f"{text}, while the review is unfinished" if _unjudged(section) else text


def more_cases(report: Json) -> str:
    """What it would take to have a winner."""
    primary, more = report["comparison"]["primary"], report["comparison"]["more_cases"]
    if primary is None:
        return "Record the primary question under Decision, before looking at new results."
    if more is None:
        return "Rule on the pending items."
    if not more["planned"]:
        cases = count(more["families"], "more independent case")
        return f"Review at least {cases}, so that the tools share {MIN_FAMILIES} families."
    gap = f"a true gap of {score_gap(more['gap'], report['questions'][primary]['type'] != 'scale')}"
    assumed = " That is a tenth of the range: record the gap that matters to you under Decision." * more["assumed"]
    if more["families"] is None:
        return f"No practical number of cases would show {gap}: a lead of 1% of the range or less never counts."
    if not more["families"]:
        return f"There are already enough cases to show {gap} four times in five, so decide on other grounds.{assumed}"
    within = f" in {count(more['families'], 'new family', 'new families')}" if more["cases"] != more["families"] else ""
    return f"About {count(more['cases'], 'more case')}{within} would show {gap} four times in five.{assumed}"


def findings(report: Json) -> Iterator[Finding]:
    yield from _decision(report["decision"])
    section = leading(report)
    if section is None or not is_about_tools(report):
        return
    comparison = report["comparison"]
    if len(comparison["tools"]) > 1 and not comparison["winner"]:
        yield Finding("no_winner", "caution", comparison["reason"], more_cases(report))
    if comparison["winner_before_late_rulings"] != comparison["winner"]:
        before = f"{name} wins" if (name := comparison["winner_before_late_rulings"]) else "there is no winner"
        text = f"Rulings made after unblinding change the winner: without them, {before}."
        step = "Have a lead who is still blind rule on those items again."
        yield Finding("winner_changed", "serious", text, step, query(section["rows"], after_unblinding="yes"))
    if comparison["primary_edited_after_unblinding"]:
        text = "The primary question was edited after unblinding."
        yield Finding("primary_edited", "caution", text, "Check that the edit did not follow from the results.")
    if later := sum(each["cases"] for each in comparison["rounds"][1:]):
        text = f"Results had been seen before {count(later, 'case')} joined the study as a new round. Looking and "
        text += "then adding cases makes a false winner more likely."
        yield Finding("results_seen", "caution", text, "Compare the rounds, and trust a lead that holds in the last.")
    if unjudged := _unjudged(section):
        text = f"The tools' scores are provisional: the review is unfinished on {count(unjudged, 'item')}."
        yield Finding(
            "provisional", "caution", text, "Finish the review.", query(**{f"unjudged-{section['key']}": "yes"})
        )
    yield from _design(comparison)
    yield from _leanings(comparison)


def checks(report: Json) -> Iterator[Check]:
    """Where no model is scored, two of the six questions are asked of the tools."""
    if report["models"] or not is_about_tools(report):
        return
    comparison = report["comparison"]
    if len(comparison["rounds"]) > 1:
        yield Check("fresh", "In part", "warn", "Some cases were added after results had been seen.")
    else:
        yield Check("fresh", "Not known", "warn", "The study cannot tell whether a tool was tuned on these cases.")
    if (decision := report["decision"]) is None:
        yield Check("task", "No rules", "warn", "Nothing says which labels a tool must earn.", "record_rules")
    elif decision["changed_after_unblinding"]:
        yield Check("task", "Rules set late", "bad", "The rules were set or changed after unblinding.")
    else:
        yield Check("task", "Rules set blind", "good", "The question that decides was recorded before unblinding.")


def _unjudged(section: Json) -> int:
    """A pair is counted under both of its tools."""
    return sum(tool["unjudged"] for tool in section["tools"].values()) // (2 if section["type"] == "preference" else 1)


def _design(comparison: Json) -> Iterator[Finding]:
    tools = comparison["tools"]
    if few := [name for name, tool in tools.items() if tool["runs_per_case"][0] < ENOUGH_RUNS]:
        text = f"Some cases have fewer than three runs of {listed(few)}, so variation between runs is poorly known."
        yield Finding("few_runs", "caution", text, "Run each tool three times on each case.")
    if short := [f"{name} lacks {count(n, 'case')}" for name, tool in tools.items() if (n := tool["missing_cases"])]:
        text = f"The tools were not run on the same cases: {listed(short)}. Each pair is compared on those it shares."
        yield Finding("unequal_cases", "caution", text, "Add the missing outputs, with an error where a run failed.")
    if missing := comparison["missing_kinds"]:
        said = f"No case is of the kind {listed(map(label, missing))}" if comparison["kinds"] else "No case has a kind"
        step = "Add ordinary, edge, incomplete and out-of-scope cases, and say which is which under “kind”."
        yield Finding("missing_kinds", "note", f"{said}, so the tools may be untested on such input.", step)


def _leanings(comparison: Json) -> Iterator[Finding]:
    for name, which, step in (
        (
            "position",
            "output shown first",
            "Positions are balanced here, but check the guidance and any imported order.",
        ),
        ("length", "longer output", "Read some pairs: longer outputs may really be better, or only look it."),
    ):
        if (lean := comparison["bias"][name])["flagged"]:
            text = f"The {which} was judged better in {figure(lean['share'])} of the pairs that differed."
            yield Finding(f"{name}_bias", "caution", text, step)
    if (guesses := comparison["blinding"]) and guesses["flagged"]:
        text = f"Blinding may not have held: reviewers named the right tool in {figure(guesses['right'])} of their "
        text += f"guesses, where chance gives {percent(guesses['chance'])}."
        yield Finding("blinding_failed", "serious", text, "Look for a style or a phrase that gives a tool away.")


def _decision(decision: Json | None) -> Iterator[Finding]:
    if decision is None:
        return
    if decision["changed_after_unblinding"]:
        how = "first recorded" if decision["history"][0]["after_unblinding"] else "changed"
        text = f"The decision rules were {how} after unblinding, when the results could be known."
        yield Finding("rules_changed", "serious", text, "Read the changes under the decision before relying on it.")
    for name, tool in decision["tools"].items():
        if failed := [test for test in tool["tests"] if test["result"] == "fails"]:
            rules = "; ".join(test["rule"][0].lower() + test["rule"][1:] for test in failed)
            text, rows = f"{name} fails {count(len(failed), 'rule')}: {rules}.", failed[0]["rows"]
            yield Finding("gate_failed", "serious", text, "Do not adopt it under these rules.", rows)
