"""The six questions to ask before comparing a score, and the one sentence that leads the report."""

from collections import Counter
from collections.abc import Iterator

from evaluations.reports.findings.reference import LOW_SUPPORT, where
from evaluations.reports.findings.values import Check
from evaluations.reports.sections import Json, leading_entries, leading_sections, question_alphas, without_baselines
from evaluations.reports.wording import (
    alpha_range,
    constant_answer,
    count,
    decimal,
    families,
    label,
    listed,
    span,
    within_tolerance,
)
from evaluations.stats.clusters import MIN_FAMILIES

QUESTIONS = {
    "origin": "Who made the reference?",
    "support": "What has support?",
    "unit": "What is independent?",
    "fresh": "Is the set fresh?",
    "task": "Do the labels match the task?",
    "helps": "Does the model help reviewers?",
}
MAKERS = {"human": "people", "model": "a model", "rule": "a rule", "mixed": "several kinds of reviewer together"}


def checks(report: Json) -> Iterator[Check]:
    entries = leading_entries(report)
    yield _origin(report["reference"], report["status"])
    yield _support(report)
    yield _unit(report["reference"]["units"] if report["reference"]["labelled"] else report["units"])
    yield _fresh(entries)
    yield _task(entries)
    text = "No trial has compared review with and without suggestions."
    yield Check("helps", "Not measured", "warn", text, "plan_trial" if entries else None)


def _origin(reference: Json, status: Json) -> Check:
    # Whoever reads a report is unblinded, so the blind review has to be someone else's.
    origins = reference["origin"]
    if not origins:
        return Check("origin", "Nobody yet", "warn", "No item has a reference label.", "invite_reviewers")
    if set(origins) == {"human"}:
        if not reference["from_answers"]:
            return Check("origin", "People", "good", "The labels were imported, so how they were made is not known.")
        if reference["source"] == "review" and status["single"]:
            return Check("origin", "One person each", "warn", "Nobody checked those labels.")
        return Check("origin", "People", "good", "Only blind answers and leads' rulings made it.")
    if set(origins) in ({"model"}, {"rule"}):
        maker = MAKERS[next(iter(origins))].capitalize()
        return Check("origin", maker, "bad", "A score measures reproduction of those labels.", "invite_reviewers")
    shares = listed(f"{rows:,} by {MAKERS[origin]}" for origin, rows in origins.items())
    return Check("origin", "Not only people", "warn", f"Labels made: {shares}.", "invite_reviewers")


def _support(report: Json) -> Check:
    classed = [section for section in leading_sections(report) if section["type"] in ("evidence", "choice")]
    support = [rows for section in classed for rows in section["support"].values()]
    if not support:
        labelled = report["reference"]["labelled"]
        text = "These questions have no classes to cover."
        return Check("support", count(labelled, "settled row"), "good" if labelled >= LOW_SUPPORT else "warn", text)
    untested, low = support.count(0), sum(0 < rows < LOW_SUPPORT for rows in support)
    answer = f"{len(support) - untested} of {len(support)} classes"
    if not untested and not low:
        return Check("support", answer, "good", f"Every class has at least {LOW_SUPPORT} examples.")
    gaps = [f"{untested} {'is' if untested == 1 else 'are'} not tested"] if untested else []
    gaps += [f"{low} {'has' if low == 1 else 'have'} fewer than {LOW_SUPPORT} examples"] if low else []
    return Check("support", answer, "warn", f"Of the classes, {listed(gaps)}.", "add_cases" if any(support) else None)


def _unit(units: Json) -> Check:
    text = f"Intervals count families, not the {count(units['items'], 'row')}."
    if units["families"] < MIN_FAMILIES:
        return Check("unit", families(units["families"]), "bad", f"{text} That is too few to conclude.", "add_cases")
    if units["families"] == units["items"]:
        text = "Each row is its own family. Give related cases one family, or intervals will be too narrow."
    return Check("unit", families(units["families"]), "good" if units["families"] >= 3 * MIN_FAMILIES else "warn", text)


def _fresh(entries: list[Json]) -> Check:
    def models(training: str) -> str:
        return listed(dict.fromkeys(entry["model"] for entry in entries if entry["training"] == training))

    if not entries:
        return Check("fresh", "No model scored", "warn", "There is no score for training data to inflate.")
    if seen := models("seen"):
        text = f"Every scored row was in the training data of {seen}."
        return Check("fresh", "No", "bad", text, "split_by_family")
    if unknown := models("unknown"):
        text = f"The study does not say which splits trained {unknown}."
        return Check("fresh", "Not known", "warn", text, "run_audit")
    if any(entry["seen_in_training"] for entry in entries):
        return Check("fresh", "In part", "warn", "Rows seen in training are scored apart from the rest.")
    return Check("fresh", "Yes", "good", "No scored row is in a split that a model was trained on.")


def _task(entries: list[Json]) -> Check:
    if not entries:
        return Check("task", "No model scored", "warn", "There are no predictions to hold against the labels.")
    if off := sum(list(row.values())[len(e["classes"])] for e in entries for row in e["confusion"].values()):
        return Check("task", "In part", "warn", f"{count(off, 'prediction')} used a label that the question lacks.")
    return Check("task", "Yes", "good", "Predictions and reference share one set of labels.")


def headline(report: Json) -> str:
    scored = [
        (section, entry)
        for section in leading_sections(report)
        for entry in section["models"]
        if entry["accuracy"]["n"]
    ]
    if scored:
        own = {id(entry) for entry in without_baselines(report, [entry for _, entry in scored])}
        return _about_models(report, [(section, entry) for section, entry in scored if id(entry) in own])
    asked = [section for section in report["questions"].values() if section["type"] != "text"]
    items = sum(section["units"]["items"] for section in asked)
    paired = sum(section["agreement"]["raw"]["n"] for section in asked)
    if measured := len(question_alphas(report)):
        said = f"Agreement between blind reviewers has an alpha of {alpha_range(report)}"
        said += f" across {measured} questions" * (measured > 1)
        return (
            said
            + f", on the {paired:,} of {count(items, 'item')} with two answers" * (paired < items)
            + _unsettled(report)
        )
    if paired:
        said = "Reviewers gave one answer throughout" + " each question" * (len(asked) > 1)
        said += f", on {paired:,} of {count(items, 'item')}" * (paired < items)
        return f"{said}, so agreement beyond chance cannot be measured"
    if labelled := report["reference"]["labelled"]:
        share = f"{labelled:,} of " * (labelled < items) + count(max(items, labelled), "item")
        return f"{share} labelled, with no second blind answer to check them against"
    return "No item has a reference label yet, so there is nothing to score"


def _about_models(report: Json, scored: list[tuple[Json, Json]]) -> str:
    """Labels and ratings are scored differently, so each kind has a clause of its own."""
    kinds = ([pair for pair in scored if (pair[0]["type"] == "scale") == rated] for rated in (False, True))
    clauses = [_score(report, kind) + _against_constant(report, kind) for kind in kinds if kind]
    return "; ".join(clauses) + _caveat(report, [entry for _, entry in scored])


def _score(report: Json, scored: list[tuple[Json, Json]]) -> str:
    sections, entries = {section["key"]: section for section, _ in scored}.values(), [entry for _, entry in scored]
    kinds = {"human": "people's labels", "model": "model-made labels", "rule": "rule-made labels"}
    labels = kinds.get("".join(report["reference"]["origin"]), "labels not made by people alone")
    said = f"{span([entry['accuracy']['value'] for entry in entries])} agreement with {labels}"
    if not entries[0]["classes"]:
        said += f" {within_tolerance(sections)}"
    if len(entries) > 1 and report["overall"]:
        models = len({entry["model"] for entry in entries})
        said += f" across {count(models, 'model') if models > 1 else count(len(entries), 'run')}"
    rows = Counter[str]()
    for entry in entries:
        rows[entry["rows_key"]] += entry["accuracy"]["n"]
    items = sum(section["units"]["items"] for section in sections)
    if min(rows.values()) < items:
        said += f" on {span(list(rows.values()), '{:,}'.format)} of {count(items, 'item')}"
    return said


def _against_constant(report: Json, scored: list[tuple[Json, Json]]) -> str:
    entries = [entry for _, entry in scored]
    behind = [(section, entry) for section, entry in scored if not entry["baseline"]["outscored"]]
    if entries[0]["classes"]:
        baseline = f"{span([entry['majority_baseline'] for entry in entries])} for {constant_answer(entries)}"
        said = f", no better than the {baseline}" if behind == scored else f", against {baseline}"
    else:
        own, other = (span([entry["baseline"][key] for entry in entries], decimal) for key in ("model_error", "error"))
        comparing = "no better than the" if behind == scored else "against"
        said = f", with a mean error of {own}, {comparing} {other} for {constant_answer(entries)}"
    if behind and behind != scored:
        section, entry = behind[0]
        run = (
            f"a run of {entry['model']}"
            if sum(e["model"] == entry["model"] for e in section["models"]) > 1
            else entry["model"]
        )
        said += f", which {run} does not beat{where(report, section)}"
    return said


def _caveat(report: Json, entries: list[Json]) -> str:
    """The one thing that a reader of the score alone would most regret not knowing."""
    place = {id(entry): where(report, section) for section in leading_sections(report) for entry in section["models"]}
    classes = [(name, scores, entry) for entry in entries for name, scores in entry["classes"].items()]
    for name, scores, entry in classes:
        if scores["status"] == "failed":
            what = "documented evidence" if name == "documented" else label(name)
            by = f" by {entry['model']}" if len(entries) > 1 else ""
            return f", and {'the only' if scores['support'] == 1 else 'all'} {what} was missed{by}{place[id(entry)]}"
    if any(entry["training"] == "seen" for entry in entries):
        return ", on rows seen in training"
    if (fewest := min(entry["accuracy"]["families"] for entry in entries)) < MIN_FAMILIES:
        return f", scored on only {families(fewest)}"
    if untested := [(name, entry) for name, scores, entry in classes if scores["status"] == "untested"]:
        name, entry = untested[0]
        return _unsettled(report) or f", and {label(name)} was never tested{place[id(entry)]}"
    return _unsettled(report)


def _unsettled(report: Json) -> str:
    pending = report["reference"]["pending"]
    return f", with {count(pending, 'item')} still pending" if pending else ""
