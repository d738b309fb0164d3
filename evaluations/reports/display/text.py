"""A report as plain text, for the terminal."""

from collections.abc import Iterator

from evaluations.reports import wording
from evaluations.reports.findings.scorers import RATES, rate_with_limits
from evaluations.reports.findings.tools import more_cases, rests_on
from evaluations.reports.findings.trial import beside, change, grounds
from evaluations.reports.sections import Json, leading_sections
from evaluations.reports.wording import (
    MEASURES,
    cost_caveat,
    count,
    decimal,
    duration,
    fraction,
    in_full,
    left_out,
    money,
    percent,
)

RESULTS = {"passes": "passes", "fails": "FAILS", "lacks_evidence": "lacks evidence"}


def as_text(report: Json) -> str:
    lines = [report["study"]["title"], report["headline"], ""]
    lines += [f"{name}: {value}" for name, value in wording.report_facts(report)]
    lines += ["", "Findings"] if report["findings"] else []
    for finding in report["findings"]:
        lines += [f"  [{finding['severity']}] {finding['text']}", f"    Next: {finding['next_step']}"]
    lines += ["", "Before you compare this score"]
    lines += [f"  {check['question']} {check['answer']}. {check['text']}" for check in report["checks"]]
    for part in (_scorers, _tools, _models, _agreement, _workflow, _looks, trial_lines):
        lines += part(report)
    return "\n".join(line.replace("\n", " ") for line in lines)


def _scorers(report: Json) -> Iterator[str]:
    for section in report["scorers"].values():
        reviewed = f"{section['reviewed']:,} of {count(section['outputs'], 'output')} reviewed"
        yield f"Scorers of “{section['prompt']}”: {reviewed}"
        passed, agreed = (rate_with_limits(section[name]) for name in ("pass_rate", "reviewer_agreement"))
        yield f"  Reviewers pass {passed} and agree on {agreed}"
        for scorer in section["scorers"]:
            yield f"  {scorer['name']}: " + ", ".join(
                f"{name.replace('_', ' ')} {rate_with_limits(scorer[name])}" for name in RATES
            )
        for name, tool in section["tools"].items():
            given = ", ".join(f"{each['name']} {percent(each['tools'][name]['value'])}" for each in section["scorers"])
            yield f"  Tool {name}: corrected {rate_with_limits(tool['pass_rate'])}; {given}"


def _tools(report: Json) -> Iterator[str]:
    if not (comparison := report["comparison"]):
        return
    for key, section in report["questions"].items():
        if section["tool_comparison"]:
            primary = key == comparison["primary"]
            yield ""
            yield f"{wording.tool_measure(section)}: {section['prompt']}" + " (primary)" * primary
            yield from (f"  {name}: {in_full(tool['score'])}" for name, tool in section["tools"].items())
            if primary and len(section["tools"]) > 1:
                won = section["winner"]
                yield (
                    f"  Winner: {won}. {rests_on(comparison.get('rests_on'))}".rstrip()
                    if won
                    else f"  {comparison['reason']} {more_cases(report)}"
                )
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


def _models(report: Json) -> Iterator[str]:
    for section in leading_sections(report):
        for entry in section["models"]:
            for scores in filter(None, (entry, entry["seen_in_training"])):
                yield from _run(section, scores)
        for model, runs in section["model_ranges"].items():
            if runs["runs"] > 1 and runs["accuracy"]:
                yield ""
                yield f"{model}, over {runs['runs']} runs: accuracy {wording.span(runs['accuracy'])}"
        if comparison := section["model_comparison"]:
            yield ""
            yield comparison["reason"] or f"{comparison['winner']} is more accurate than each other model."


def _run(section: Json, entry: Json) -> Iterator[str]:
    seen = ", rows seen in training" if entry["training"] == "seen" else ""
    yield ""
    yield f"{entry['model']}, run {entry['model_run']}: {section['prompt']}{seen}"
    title = "Accuracy" if entry["classes"] else f"Agreement {wording.within_tolerance([section])}"
    yield f"  {title}: {in_full(entry['accuracy'])}"
    if entry["accuracy"]["n"] < (items := section["units"]["items"]):
        skipped = f"; {entry['not_predicted']:,} not predicted" if entry.get("not_predicted") else ""
        yield f"  Scored on {entry['accuracy']['n']:,} of {count(items, 'item')}{skipped}"
    if entry["pending"]:
        low, high = map(percent, entry["accuracy_bounds"])
        yield f"  With {wording.count(entry['pending'], 'pending item')}: {low} at worst, {high} at best"
    if entry["classes"]:
        yield f"  Majority baseline: {percent(entry['majority_baseline'])}"
        yield f"  Macro-F1: {in_full(entry['macro_f1'])}"
    elif baseline := entry.get("baseline"):
        yield f"  Mean absolute error: {in_full(entry['mean_absolute_error'])}"
        yield f"  The same for {wording.constant_answer([entry])}: {decimal(baseline['error'])}"
    for name, one in entry["classes"].items():
        found = f"found {wording.fraction(one['recall'])}, precision {percent(one['precision']['value'])}"
        said = {"untested": "not tested", "failed": f"FAILED, {found}", "tested": f"{found}, F1 {decimal(one['f1'])}"}
        yield f"  {name}: {said[one['status']]}"
    if cited := entry["citation_overlap"]:
        yield f"  Cites the reference's passage: {in_full(cited)}"


def _agreement(report: Json) -> Iterator[str]:
    for section in (each for each in report["questions"].values() if each["type"] != "text"):
        yield ""
        yield f"Agreement between reviewers: {section['prompt']}"
        if section["agreement"]["raw"]["n"]:
            yield f"  Raw: {in_full(section['agreement']['raw'])}"
        yield f"  Alpha: {in_full(section['agreement']['alpha'])}"


def _workflow(report: Json) -> Iterator[str]:
    rates = [(name, report["workflow"][name]) for name in wording.MEASURES if report["workflow"][name]["n"]]
    if rates:
        yield ""
        yield "Workflow" + (" (against a reference that these answers built)" * report["reference"]["from_answers"])
        for name, rate in rates:
            said = [in_full(rate).removesuffix("."), wording.pending_range(rate)]
            yield f"  {wording.MEASURES[name][0]}: {'; '.join(filter(None, said))}"
    if (seconds := report["workflow"]["median_seconds"]) is not None:
        yield f"  Median review time: {wording.duration(seconds)}"


def _looks(report: Json) -> Iterator[str]:
    if looks := wording.sealed_looks(report):
        yield from ("", "Looks at sealed results")
        yield from (f"  {look['at']} {look['by']}: {look['reason']}" for look in looks)


def trial_lines(report: Json) -> Iterator[str]:
    if trial := report["trial"]:
        yield from ("", f"Trial. {trial['sentence']}.", f"  {grounds(trial)}", f"  {beside(trial)}")
        for name, (title, _) in MEASURES.items():
            if arms := [arm for arm in ("search", "assisted") if trial[arm][name]["n"]]:
                yield f"  {title}"
                yield from (f"    {arm.capitalize()}: {in_full(trial[arm][name])}" for arm in arms)
            if len(arms) == 2:
                yield f"    Difference: {change(trial['difference'][name])}"
        search, assisted = (duration(trial[arm]["median_seconds"]) for arm in ("search", "assisted"))
        yield f"  Median review time: {search} with search, {assisted} with suggestions"
