"""The four figures at the head of a report."""

from dataclasses import dataclass, replace

from evaluations.reports.findings.reference import LOW_SUPPORT
from evaluations.reports.ledger import query
from evaluations.reports.sections import Json, is_pool, question_alphas, without_baselines
from evaluations.reports.wording import (
    UNDEFINED,
    alpha_range,
    constant_answer,
    count,
    decimal,
    figure,
    fraction,
    interval,
    label,
    listed,
    percent,
    span,
    within_tolerance,
)


@dataclass(frozen=True)
class Tile:
    title: str
    figure: str
    note: str
    rows: str | None = None
    tone: str = ""


def tiles(report: Json, section: Json | None) -> list[Tile]:
    """`section` is None where the questions cannot be pooled."""
    if section is None:
        reference = report["reference"] | {"units": report["units"], "rows": ""}
        questions = Tile("Questions", f"{len(report['questions'])}", "They share no set of labels, so none are pooled")
        return [questions, _labelled(reference), _alphas(report), _pending(reference)]
    if (audit := report["scorers"].get(section["key"])) and audit["sample"]:
        return _audited(audit)
    entries = [entry for entry in section["models"] if entry["accuracy"]["n"]]
    last = _tested(section) if section["type"] in ("evidence", "choice") else _pending(section)
    if not entries:
        return [_labelled(section), *_agreement(report, section), last]
    own = without_baselines(report, entries)
    result = _one_run(section, own[0]) if len(own) == 1 else _several_runs(section, own)
    if baselines := [entry for entry in entries if entry not in own]:
        # It takes the place of the commonest label as the score to beat.
        tile, rows = _accuracies("The baseline scores", baselines), min(each["accuracy"]["n"] for each in baselines)
        result[1] = replace(tile, note=f"{tile.note}, on {count(rows, 'row')}")
    return [*result, last]


def _audited(audit: Json) -> list[Tile]:
    def rate(title: str, estimate: Json) -> Tile:
        limits = f"95% interval {percent(estimate['low'])} to {percent(estimate['high'])}"
        return Tile(title, percent(estimate["value"]), estimate["reason"] or limits)

    agreement = [each["agreement"]["value"] for each in audit["scorers"] if each["agreement"]["value"] is not None]
    drawn = f"{audit['reviewed']:,} of {audit['sample']['drawn']:,}"
    return [
        rate("Reviewers would pass", audit["pass_rate"]),
        Tile("Scorers agree with reviewers", span(agreement) if agreement else "–", count(len(agreement), "scorer")),
        rate("Reviewers agree with each other", audit["reviewer_agreement"]),
        Tile("Sample reviewed", drawn, f"Drawn from {count(audit['outputs'], 'output')}"),
    ]


def _labelled(section: Json) -> Tile:
    return Tile("Items with a reference", f"{section['labelled']:,}", f"Of {count(section['units']['items'], 'item')}")


def _pending(section: Json) -> Tile:
    note = "They have no label yet" if section["pending"] else "No dispute is waiting"
    return Tile("Pending", f"{section['pending']:,}", note, query(section["rows"], pending="yes"))


def _agreement(report: Json, section: Json) -> list[Tile]:
    raw, alpha = (
        Tile(title, figure(estimate), estimate["reason"] or f"95% interval {interval(estimate)}")
        for title, name in (("Raw agreement", "raw"), ("Krippendorff's alpha", "alpha"))
        for estimate in [section["agreement"][name]]
    )
    return [raw, _alphas(report) if is_pool(section) else alpha]


def _alphas(report: Json) -> Tile:
    measured = f"{len(question_alphas(report))} of {count(len(report['questions']), 'question')}"
    return Tile("Krippendorff's alpha", alpha_range(report), f"Question by question, measured on {measured}")


def _tested(section: Json) -> Tile:
    support = section["support"]
    untested = [label(name) for name, rows in support.items() if not rows]
    note = f"No examples of {listed(untested, 2)}" if untested else f"The rarest has {min(support.values()):,} rows"
    title = "States tested" if section["type"] == "evidence" else "Classes tested"
    return Tile(title, f"{len(support) - len(untested)} of {len(support)}", note)


def _one_run(section: Json, entry: Json) -> list[Tile]:
    accuracy, classes, one_row = entry["accuracy"], entry["classes"], entry["one_row"]
    move = f"One row moves it {float(f'{100 * one_row:.2g}'):g} points"
    first = Tile(_accuracy_title(section), fraction(accuracy), _coverage(section, [entry]) or move, entry["rows"])
    if not classes:
        return [first, _mean_error([entry]), _labelled(section)]
    commonest = max(classes, key=lambda name: classes[name]["support"])
    baseline = round(entry["majority_baseline"] * accuracy["n"])
    alike = baseline == classes[commonest]["support"]
    lead = accuracy["count"] - baseline
    standing = f"is {count(abs(lead), 'row')} {'ahead' if lead > 0 else 'behind'}" if lead else "does no better"
    if lead > 0 and entry.get("baseline") and not entry["baseline"].get("beaten"):
        standing += ", which does not show that it is better"
    tested = [name for name in classes if classes[name]["support"]]
    evidence = section["type"] == "evidence"
    watched = "documented" if evidence else min(tested, key=lambda name: classes[name]["recall"]["value"])
    recall = classes[watched]["recall"]
    note = f"95% interval {interval(recall)}" if recall["n"] >= LOW_SUPPORT else "Too few to estimate a rate"
    return [
        first,
        Tile(
            f"Always {label(commonest)} scores" if alike else "Each question's commonest label scores",
            f"{baseline:,} of {accuracy['n']:,}",
            f"The model {standing}",
            query(entry["rows"], reference=commonest) if alike else None,
        ),
        Tile(
            "Evidence found" if evidence else f"Lowest recall: {label(watched)}",
            fraction(recall) if recall["n"] else "Not tested",
            note if recall["n"] else "The reference documents nothing",
            query(entry["rows"], reference=watched),
            "bad" if classes[watched]["status"] == "failed" else "",
        ),
    ]


def _accuracy_title(section: Json) -> str:
    return f"Agreement {within_tolerance([section]) if section['type'] == 'scale' else 'with reference'}"


def _coverage(section: Json, entries: list[Json]) -> str:
    """Nothing if every item is scored."""
    scored, items = [entry["accuracy"]["n"] for entry in entries], section["units"]["items"]
    if min(scored) == items:
        return ""
    said = f"Scored on {span(scored, '{:,}'.format)} of {count(items, 'item')}"
    skipped = [entry["not_predicted"] for entry in entries]
    return f"{said}; {span(skipped, '{:,}'.format)} not predicted" if any(skipped) else said


def _mean_error(entries: list[Json]) -> Tile:
    errors = [error for entry in entries if (error := entry["mean_absolute_error"]["value"]) is not None]
    note = "In points of the scale"
    if all(entry.get("baseline") for entry in entries):
        constant = span([entry["baseline"]["error"] for entry in entries], decimal)
        note = f"Against {constant} for {constant_answer(entries)}"
    return Tile("Mean absolute error", span(errors, decimal) if errors else UNDEFINED, note)


def _accuracies(title: str, entries: list[Json]) -> Tile:
    runs = f"{count(len({entry['model'] for entry in entries}), 'model')}, {count(len(entries), 'run')}"
    return Tile(title, span([entry["accuracy"]["value"] for entry in entries]), runs)


def _several_runs(section: Json, entries: list[Json]) -> list[Tile]:
    first = _accuracies(_accuracy_title(section), entries)
    result = [replace(first, note=". ".join(filter(None, [first.note, _coverage(section, entries)])))]
    if baselines := [entry["majority_baseline"] for entry in entries if entry["classes"]]:
        title = "Each question's commonest label" if is_pool(section) else "Always the commonest label"
        result.append(Tile(title, span(baselines), "The score to beat"))
    else:
        result.append(_mean_error(entries))
    if comparison := section["model_comparison"]:
        note = "It beats each other model" if comparison["winner"] else "None is shown to beat every other"
        return [*result, Tile("Most accurate", comparison["winner"] or "No winner", note)]
    return [*result, _labelled(section)]
