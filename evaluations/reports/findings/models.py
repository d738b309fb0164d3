"""What a model's scores conceal. Each model gets one finding of a kind, from its worst run."""

from collections.abc import Iterator

from evaluations.reports.findings.reference import LOW_SUPPORT, where
from evaluations.reports.findings.values import Finding
from evaluations.reports.ledger import query
from evaluations.reports.sections import Json, leading_sections, without_baselines
from evaluations.reports.wording import (
    constant_answer,
    count,
    decimal,
    fraction,
    label,
    listed,
    percent,
    question_name,
    span,
)

LOW_RATE = 0.7
WIDE_RANGE = 0.1


def findings(report: Json) -> Iterator[Finding]:
    for section in leading_sections(report):
        place = where(report, section)
        for model in dict.fromkeys(entry["model"] for entry in without_baselines(report, section["models"])):
            runs = [entry for entry in section["models"] if entry["model"] == model]
            yield from _classes(runs, place)
            yield from _training(runs[0], place)
            yield from _whole(runs, place)
        yield from _ranges(section["model_ranges"], place)
    yield from _hidden_by_pooling(report)


def _name(entry: Json, runs: list[Json]) -> str:
    return entry["model"] if len(runs) == 1 else f"{entry['model']}, in run {entry['model_run']},"


def _classes(runs: list[Json], place: str) -> Iterator[Finding]:
    for name in runs[0]["classes"]:
        entry = _worst(runs, name, "recall")
        scores, who = entry["classes"][name], _name(entry, runs)
        rows, support = query(entry["rows"], reference=name), scores["support"]
        if scores["status"] == "failed":
            missed = "the only example" if support == 1 else f"all {support:,} examples"
            step = "Read what it missed. Do not rely on it for this class, whatever its accuracy."
            yield Finding("failed_class", "serious", f"{who} missed {missed} of {label(name)}{place}.", step, rows)
        elif support >= LOW_SUPPORT and scores["recall"]["value"] < LOW_RATE:
            text = f"{who} found only {fraction(scores['recall'])} examples of {label(name)}{place}."
            step = "Read the misses for wording or passages that it overlooks, and train or prompt it on those."
            yield Finding("low_recall", "caution", text, step, query(rows, f"{entry['rows_key']}-outcome=wrong"))

        entry = _worst(runs, name, "precision")
        scores, who = entry["classes"][name], _name(entry, runs)
        rows = query(entry["rows"], f"{entry['rows_key']}-outcome=wrong", **{entry["rows_key"]: name})
        step = "Read the false alarms for look-alikes, and add those as counter-examples or raise its threshold."
        if scores["predicted"] and not scores["support"]:
            text = f"{who} predicted {label(name)} {count(scores['predicted'], 'time')}{place}, never in the reference."
            yield Finding("low_precision", "caution", text, step, rows)
        elif scores["predicted"] >= LOW_SUPPORT and scores["precision"]["value"] < LOW_RATE:
            text = f"{who} was right in only {fraction(scores['precision'])} predictions of {label(name)}{place}."
            yield Finding("low_precision", "caution", text, step, rows)


def _worst(runs: list[Json], name: str, measure: str) -> Json:
    values = [entry["classes"][name][measure]["value"] for entry in runs]
    return runs[min(range(len(runs)), key=lambda run: (values[run] is None, values[run]))]


def _training(entry: Json, place: str) -> Iterator[Finding]:
    if entry["training"] == "seen":
        text = f"{entry['model']} was trained on every row that it is scored on{place}, so it may only be remembering."
        step = "Split by family, and score it on documents that it has never seen."
        yield Finding("seen_in_training", "serious", text, step, entry["rows"])
    elif seen := entry["seen_in_training"]:
        text = (
            f"{entry['model']} was trained on {count(seen['accuracy']['n'], 'scored row')}{place}. It gets "
            f"{percent(seen['accuracy']['value'])} of those, and {percent(entry['accuracy']['value'])} of unseen rows."
        )
        yield Finding("seen_in_training", "caution", text, "Quote only the score on unseen rows.", seen["rows"])


def _below_baseline(runs: list[Json], place: str) -> Iterator[Finding]:
    """A run without a mistake is passed over: its rows hold one label, which other findings say."""
    scored = [run for run in runs if run["baseline"]]
    if behind := [run for run in scored if not run["baseline"]["outscored"] and run["baseline"]["model_error"]]:
        entry = max(behind, key=lambda run: run["baseline"]["model_error"])
        who, baseline, constant = _name(entry, runs), entry["baseline"], constant_answer([entry])
        if entry["classes"]:
            own, other = percent(entry["accuracy"]["value"]), percent(entry["majority_baseline"])
            text = f"{who} scores {own}{place}, and {constant} scores {other}."
            step = "Judge it by each class's recall, not by its accuracy."
        else:
            own, other = decimal(baseline["model_error"]), decimal(baseline["error"])
            text = f"{who} is off by {own} points on average{place}, and {constant} is off by {other}."
            step = "Judge it by its mean absolute error, not by the share within the tolerance."
        yield Finding("below_baseline", "serious", text, step)


def _whole(runs: list[Json], place: str) -> Iterator[Finding]:
    yield from _below_baseline(runs, place)
    entry = max(runs, key=_unusable)
    if unusable := _unusable(entry):
        who = _name(entry, runs)
        text = f"{who} failed, abstained or answered off the vocabulary on {count(unusable, 'row')}{place}."
        yield Finding("unusable_answers", "note", text, "They count as wrong. Check its prompt, parser and limits.")
    entry = max(runs, key=lambda run: run["not_predicted"])
    if absent := entry["not_predicted"]:
        who = _name(entry, runs)
        text = f"{who} has no prediction for {count(absent, 'labelled row')}{place}, which its score leaves out."
        step = "Run it on those rows, or import its failures as errors."
        yield Finding("not_predicted", "note", text, step, entry["not_predicted_rows"])
    citing = [run for run in runs if run["citation_overlap"] and run["citation_overlap"]["n"] >= LOW_SUPPORT]
    if weak := [run for run in citing if run["citation_overlap"]["value"] < LOW_RATE]:
        entry = min(weak, key=lambda run: run["citation_overlap"]["value"])
        who, cited = _name(entry, runs), entry["citation_overlap"]
        text = f"{who} cites the reference's passage in only {fraction(cited)} rows that have one{place}."
        step = "Check its citations before showing them as evidence: a right label can rest on the wrong passage."
        yield Finding("weak_citations", "caution", text, step, cited["missed_rows"])


def _unusable(entry: Json) -> int:
    return sum(sum(list(row.values())[len(entry["classes"]) :]) for row in entry["confusion"].values())


def _ranges(ranges: dict[str, Json], place: str) -> Iterator[Finding]:
    def width(limits: list[float] | None) -> float:
        return round(limits[1] - limits[0], 9) if limits else 0

    for model, runs in ranges.items():
        measure = next((name for name in ("accuracy", "macro_f1") if width(runs[name]) >= WIDE_RANGE), None)
        if not measure:
            continue
        (low, high), words = map(decimal, runs[measure]), {"accuracy": "accuracy", "macro_f1": "macro-F1"}[measure]
        text = f"{model}'s {words}{place} ranges from {low} to {high} over {runs['runs']} runs"
        for other, its in ranges.items():
            if its["runs"] > 1 and its[measure] and width(its[measure]) < WIDE_RANGE / 2:
                text += f", while {other} holds {span(its[measure], decimal)}"
                break
        yield Finding("seed_sensitive", "serious", f"{text}.", "Quote the whole range, never the best run.")


def _hidden_by_pooling(report: Json) -> Iterator[Finding]:
    """A class that a model finds somewhere can still fail on single questions."""
    if not report["overall"] or report["overall"]["key"]:
        return
    pooled = {entry["rows_key"]: entry["classes"] for entry in report["overall"]["models"]}
    failures: dict[str, dict[str, None]] = {}
    for section in report["questions"].values():
        for entry in without_baselines(report, section["models"]):
            for name, scores in entry["classes"].items():
                if scores["status"] == "failed" and pooled[entry["rows_key"]][name]["status"] != "failed":
                    failures.setdefault(entry["model"], {})[question_name(report, section)] = None
    for model, names in failures.items():
        text = (
            f"Pooling hides that {model} missed every example of a class on {count(len(names), 'question')}: "
            f"{listed(names)}."
        )
        yield Finding("failed_class", "caution", text, "Open those questions before relying on the pooled score.")
