"""The report's parts as lines of text."""

from collections.abc import Iterator

from evaluations.reports import wording
from evaluations.reports.parts import Json, leading_sections
from evaluations.reports.wording import decimal, in_full, percent


def models(report: Json) -> Iterator[str]:
    for section in leading_sections(report):
        for entry in section["models"]:
            for scores in filter(None, (entry, entry["seen_in_training"])):
                yield from _run(section, scores)
        for model, runs in section["runs"].items():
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
    yield f"  Accuracy: {in_full(entry['accuracy'])}"
    if entry["pending"]:
        low, high = map(percent, entry["accuracy_bounds"])
        yield f"  With {wording.count(entry['pending'], 'pending item')}: {low} at worst, {high} at best"
    if entry["classes"]:
        yield f"  Majority baseline: {percent(entry['majority_baseline'])}"
        yield f"  Macro-F1: {in_full(entry['macro_f1'])}"
    for name, one in entry["classes"].items():
        found = f"found {wording.fraction(one['recall'])}, precision {percent(one['precision']['value'])}"
        said = {"untested": "not tested", "failed": f"FAILED, {found}", "tested": f"{found}, F1 {decimal(one['f1'])}"}
        yield f"  {name}: {said[one['status']]}"
    if cited := entry.get("citation_overlap"):
        yield f"  Cites the reference's passage: {in_full(cited)}"


def agreement(report: Json) -> Iterator[str]:
    for section in leading_sections(report):
        yield ""
        yield f"Agreement between reviewers: {section['prompt']}"
        if section["agreement"]["raw"]["n"]:
            yield f"  Raw: {in_full(section['agreement']['raw'])}"
        yield f"  Alpha: {in_full(section['agreement']['alpha'])}"


def workflow(report: Json) -> Iterator[str]:
    rates = [(name, report["workflow"][name]) for name in wording.MEASURES if report["workflow"][name]["n"]]
    if rates:
        yield ""
        yield "Workflow" + (" (against a reference that these answers built)" * report["reference"]["from_answers"])
        yield from (f"  {wording.MEASURES[name][0]}: {in_full(rate)}" for name, rate in rates)
    if (seconds := report["workflow"]["median_seconds"]) is not None:
        yield f"  Median review time: {wording.duration(seconds)}"
