"""What the reference and the review behind it do not support."""

from collections.abc import Iterator

from evaluations.reports.findings.values import Finding, Severity
from evaluations.reports.ledger import query
from evaluations.reports.sections import Json, leading_sections
from evaluations.reports.wording import count, decimal, families, label, listed, percent, question_name
from evaluations.stats.clusters import MIN_FAMILIES

LOW_SUPPORT = 10
LOW_ALPHA = 0.667  # below it, Krippendorff advises against even tentative conclusions
RULINGS = {
    "after_unblinding": "after the lead had unblinded",
    "after_suggestions": "after the lead had seen suggestions",
    "by_own_reviewer": "by one of the item's own reviewers",
}


def findings(report: Json) -> Iterator[Finding]:
    reference = report["reference"]
    if not reference["labelled"]:
        if report["models"] or not any(person["answers"] for person in report["people"]):
            step = "Review some cases, or import labels at the stage “reference” and choose the imported reference."
            yield Finding("no_reference", "serious", "No item has a reference label, so nothing is scored.", step)
    else:
        yield from _origins(reference)
    if pending := reference["pending"]:
        yield Finding(
            "pending_items",
            "caution",
            f"The reference is pending on {count(pending, 'item')}. Disputed items tend to be the hard ones, and "
            "scores leave them out" + ", but for a tool's mean rating" * bool(report["comparison"]) + ".",
            "Rule on them. Until then, quote the worst and best case beside each score.",
            query(pending="yes"),
        )
    if 0 < (number := report["units"]["families"]) < MIN_FAMILIES:
        text = f"The report covers {families(number)}: too few documents to conclude, whatever the number of rows."
        yield Finding("few_families", "serious", text, f"Add independent documents, to at least {MIN_FAMILIES}.")
    else:
        yield from _few_labelled_families(report)
    for section in leading_sections(report):
        yield from _support(section, where(report, section))
    yield from _agreement(report)
    yield from _process(report)


def where(report: Json, section: Json) -> str:
    return "" if report["overall"] else f" on {question_name(report, section)}"


def _origins(reference: Json) -> Iterator[Finding]:
    step = "Have people review a sample blind, and score against their answers."
    for origin, code, maker, meaning in (
        ("model", "model_made_reference", "A model", "shows how well that model is reproduced, not what is right"),
        ("mixed", "model_made_reference", "A model or a rule, with others,", "is not a score against people alone"),
        ("rule", "rule_made_reference", "A rule", "may show only that the rule is reproduced"),
    ):
        if made := reference["origin"].get(origin):
            text = f"{maker} made {made:,} of the {count(reference['labelled'], 'reference label')}."
            severity: Severity = "serious" if origin == "model" else "caution"
            yield Finding(code, severity, f"{text} A score on them {meaning}.", step, query(origin=origin))


def _few_labelled_families(report: Json) -> Iterator[Finding]:
    """A large study can still rest, so far, on a few families."""
    estimates = [
        estimate
        for section in leading_sections(report)
        for estimate in [entry["accuracy"] for entry in section["models"]] or [section["agreement"]["raw"]]
    ]
    fewest = min((estimate["families"] for estimate in estimates if estimate["families"]), default=MIN_FAMILIES)
    if fewest < MIN_FAMILIES:
        text = f"Some figures rest on {families(fewest)}: too few documents to conclude."
        yield Finding("few_families", "serious", text, f"Review or predict at least {MIN_FAMILIES} families.")


def _support(section: Json, place: str) -> Iterator[Finding]:
    if section["type"] not in ("evidence", "choice") or not section["labelled"]:
        return
    if untested := [name for name, rows in section["support"].items() if not rows]:
        yield Finding(
            "untested_class",
            "caution",
            f"The reference never says {listed(map(label, untested))}{place}. That is not tested, neither passed nor "
            "failed.",
            "Add cases in which it occurs before relying on a model or a reviewer to find it.",
        )
    if low := {name: rows for name, rows in section["support"].items() if 0 < rows < LOW_SUPPORT}:
        said = listed(f"{label(name)} has {count(rows, 'example')}" for name, rows in low.items())
        yield Finding(
            "low_support",
            "caution",
            f"Support is too low to estimate a rate{place}: {said}.",
            f"Collect at least {LOW_SUPPORT} examples of each, from different documents, before changing the model.",
        )


def _agreement(report: Json) -> Iterator[Finding]:
    """Question by question, the lowest first. A pool's alpha can be high when every question's is low."""
    alphas = [(section["agreement"]["alpha"]["value"], section) for section in report["questions"].values()]
    low = sorted((pair for pair in alphas if pair[0] is not None and pair[0] < LOW_ALPHA), key=lambda pair: pair[0])
    if not low:
        return
    text, (lowest, worst) = "Agreement between reviewers is too low to rely on", low[0]
    if len(alphas) == 1:
        text += f": alpha is {decimal(lowest)}."
    else:
        text += (
            f" for {listed(f'{question_name(report, section)} (alpha {decimal(alpha)})' for alpha, section in low)}."
        )
    confusions = worst["confusions"]
    if confusions and worst["type"] != "preference":
        who = "On the first, they" if len(low) > 1 else "They"
        text += f" {who} most often confuse {listed(map(label, confusions[0]['labels']))}."
    step = "Read the disputes, sharpen the guidance, and review those cases again."
    yield Finding("low_agreement", "caution", text, step, confusions[0]["rows"] if confusions else None)


def _process(report: Json) -> Iterator[Finding]:
    reference, status = report["reference"], report["status"]
    for flag, when in RULINGS.items():
        if ruled := reference["rulings"].get(flag):
            text = f"{count(ruled, 'reference label')} came from a ruling made {when}."
            step = "Have another lead, still blind, check those rulings."
            yield Finding(f"ruled_{flag}", "note", text, step, query(**{flag: "yes"}))
    if reference["source"] == "review" and status["single"]:
        text = f"{count(status['single'], 'reference label')} came from one reviewer, unchecked."
        step = "Ask for two reviewers on at least a sample, to measure agreement."
        yield Finding("single_reviewer", "caution", text, step, query(status="single"))
    if reference["source"] == "review" and reference["labelled"] and status["open"]:
        share = percent(status["open"] / sum(status.values()))
        text = f"The review is unfinished on {count(status['open'], 'item')} ({share}), so these figures can move."
        yield Finding("open_items", "note", text, "Finish the review before deciding.", query(status="open"))
    if dropped := reference["dropped"]:
        text = f"Since {reference['source']} was frozen, {count(dropped, 'item')} of it went out of the study."
        yield Finding("dropped_items", "caution", text, "Those are not scored. Freeze a new set, or restore them.")
    if excluded := report["excluded_cases"]:
        text = f"Leads excluded {count(excluded, 'case')} from every figure."
        yield Finding("excluded_cases", "note", text, "Check that the reasons do not remove only the hard cases.")
