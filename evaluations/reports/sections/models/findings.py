"""Says what a model's scores conceal. Each model gets one finding of a kind, from its worst run."""

from collections.abc import Iterator

from evaluations.reports.report import Report
from evaluations.reports.row_index import query
from evaluations.reports.sections.models.figures import ModelRange, RunScores
from evaluations.reports.sections.models.headline import constant_answer
from evaluations.reports.sections.review.findings import LOW_SUPPORT
from evaluations.reports.values import Check, Finding, Range
from evaluations.reports.wording import count, decimal, fraction, label, listed, percent, question_name, span, where
from evaluations.stats.estimate import Estimate

LOW_RATE = 0.7
WIDE_RANGE = 0.1


def findings(report: Report) -> Iterator[Finding]:
    for section in report.leading_sections:
        place = where(report, section)
        for model in dict.fromkeys(entry.model for entry in report.without_baselines(section.models)):
            runs = [entry for entry in section.models if entry.model == model]
            yield from _classes(runs, place)
            yield from _training(runs[0], place)
            yield from _about_the_run(runs, place)
        yield from _ranges(section.model_ranges, place)
    yield from _hidden_by_pooling(report)


def _name(entry: RunScores, runs: list[RunScores]) -> str:
    return entry.model if len(runs) == 1 else f"{entry.model}, in run {entry.model_run},"


def _classes(runs: list[RunScores], place: str) -> Iterator[Finding]:
    for name in runs[0].classes:
        entry = _worst(runs, [run.classes[name].recall for run in runs])
        scores, who = entry.classes[name], _name(entry, runs)
        rows, support = query(entry.rows, reference=name), scores.support
        if scores.status == "failed":
            missed = "the only example" if support == 1 else f"all {support:,} examples"
            step = "Read what it missed. Do not rely on it for this label, whatever its accuracy."
            yield Finding("failed_class", "serious", f"{who} missed {missed} of {label(name)}{place}.", step, rows)
        elif support >= LOW_SUPPORT and _is_low(scores.recall):
            text = f"{who} found only {fraction(scores.recall)} examples of {label(name)}{place}."
            step = "Read the misses for wording or passages that it overlooks, and train or prompt it on those."
            yield Finding("low_recall", "caution", text, step, query(rows, f"{entry.rows_key}-outcome=wrong"))

        entry = _worst(runs, [run.classes[name].precision for run in runs])
        scores, who = entry.classes[name], _name(entry, runs)
        rows = query(entry.rows, f"{entry.rows_key}-outcome=wrong", **{entry.rows_key: name})
        step = "Read the false alarms for look-alikes, and add those as counter-examples or raise its threshold."
        if scores.predicted and not scores.support:
            text = f"{who} predicted {label(name)} {count(scores.predicted, 'time')}{place}, never in the reference."
            yield Finding("low_precision", "caution", text, step, rows)
        elif scores.predicted >= LOW_SUPPORT and _is_low(scores.precision):
            text = f"{who} was right in only {fraction(scores.precision)} predictions of {label(name)}{place}."
            yield Finding("low_precision", "caution", text, step, rows)


def _training(entry: RunScores, place: str) -> Iterator[Finding]:
    if entry.training == "seen":
        text = f"{entry.model} was trained on everything that it is scored on{place}, so it may only be remembering."
        step = "Split by family, and score it on documents that it has never seen."
        yield Finding("seen_in_training", "serious", text, step, entry.rows)
    elif seen := entry.seen_in_training:
        text = (
            f"{entry.model} was trained on {count(seen.accuracy.n, 'scored answer')}{place}. It gets "
            f"{percent(seen.accuracy.value)} of those, and {percent(entry.accuracy.value)} of unseen ones."
        )
        yield Finding("seen_in_training", "caution", text, "Quote only the score on unseen cases.", seen.rows)


def _about_the_run(runs: list[RunScores], place: str) -> Iterator[Finding]:
    yield from _below_baseline(runs, place)
    entry = max(runs, key=_unusable)
    if unusable := _unusable(entry):
        who = _name(entry, runs)
        text = f"{who} failed, abstained or gave a label that does not exist on {count(unusable, 'answer')}{place}."
        step = "They count as wrong. Check its prompt, parser and limits."
        yield Finding("unusable_answers", "note", text, step, query(entry.rows, f"{entry.rows_key}-unusable=yes"))
    entry = max(runs, key=lambda run: run.not_predicted)
    if absent := entry.not_predicted:
        who = _name(entry, runs)
        text = f"{who} has no prediction for {count(absent, 'labelled answer')}{place}, which its score leaves out."
        step = "Run it on those, or import its failures as errors."
        yield Finding("not_predicted", "note", text, step, entry.not_predicted_rows)
    citing = [(run, rate) for run in runs if (rate := run.citation_overlap) and rate.n >= LOW_SUPPORT]
    if weak := [(run, rate) for run, rate in citing if _is_low(rate)]:
        entry, cited = min(weak, key=lambda pair: pair[1].value or 0)
        who = _name(entry, runs)
        text = f"{who} cites the reference's passage in only {fraction(cited)} answers that have one{place}."
        step = "Check its citations before showing them as evidence: a right label can rest on the wrong passage."
        yield Finding("weak_citations", "caution", text, step, cited.missed_rows)


def _unusable(entry: RunScores) -> int:
    return sum(sum(list(row.values())[len(entry.classes) :]) for row in entry.confusion.values())


def _hidden_by_pooling(report: Report) -> Iterator[Finding]:
    """Find the classes that a model finds somewhere, and fails on single questions."""
    if not report.overall or report.overall.key:
        return
    pooled = {entry.rows_key: entry.classes for entry in report.overall.models}
    failures: dict[str, dict[str, None]] = {}
    for section in report.questions.values():
        for entry in report.without_baselines(section.models):
            for name, scores in entry.classes.items():
                if scores.status == "failed" and pooled[entry.rows_key][name].status != "failed":
                    failures.setdefault(entry.model, {})[question_name(report, section)] = None
    for model, names in failures.items():
        text = (
            f"Pooling hides that {model} missed every example of a label on {count(len(names), 'question')}: "
            f"{listed(names)}."
        )
        yield Finding("failed_class", "caution", text, "Open those questions before relying on the pooled score.")


def _is_low(rate: Estimate) -> bool:
    return rate.value is not None and rate.value < LOW_RATE


def _worst(runs: list[RunScores], scores: list[Estimate]) -> RunScores:
    return runs[min(range(len(runs)), key=lambda run: (scores[run].value is None, scores[run].value))]


def _below_baseline(runs: list[RunScores], place: str) -> Iterator[Finding]:
    """Name the worst run that a constant answer equals.

    A run without a mistake is passed over: its rows hold one label, which other findings say.
    """
    if behind := [(run, base) for run in runs if (base := run.baseline) and not base.outscored and base.model_error]:
        entry, baseline = max(behind, key=lambda pair: pair[1].model_error)
        who, constant = _name(entry, runs), constant_answer([entry])
        if entry.classes:
            own, other = percent(entry.accuracy.value), percent(entry.majority_baseline)
            text = f"{who} scores {own}{place}, and {constant} scores {other}."
            step = "Judge it by how much of each label it finds, not by its accuracy."
        else:
            own, other = decimal(baseline.model_error), decimal(baseline.error)
            text = f"{who} is off by {own} points on average{place}, and {constant} is off by {other}."
            step = "Judge it by its mean absolute error, not by the share within the tolerance."
        yield Finding("below_baseline", "serious", text, step)


def _ranges(ranges: dict[str, ModelRange], place: str) -> Iterator[Finding]:
    def width(limits: Range | None) -> float:
        return round(limits[1] - limits[0], 9) if limits else 0

    def measures(runs: ModelRange) -> dict[str, Range | None]:
        return {"accuracy": runs.accuracy, "macro-F1": runs.macro_f1}

    for model, runs in ranges.items():
        wide = [(name, limits) for name, limits in measures(runs).items() if limits and width(limits) >= WIDE_RANGE]
        if not wide:
            continue
        measure, (low, high) = wide[0]
        text = f"{model}'s {measure}{place} ranges from {decimal(low)} to {decimal(high)} over {runs.runs} runs"
        for other, its in ranges.items():
            if its.runs > 1 and (held := measures(its)[measure]) and width(held) < WIDE_RANGE / 2:
                text += f", while {other} holds {span(held, decimal)}"
                break
        yield Finding("seed_sensitive", "serious", f"{text}.", "Quote the whole range, never the best run.")


def checks(report: Report) -> Iterator[Check]:
    if entries := report.leading_entries:
        yield from (_fresh(entries), _task(entries))


def _fresh(entries: list[RunScores]) -> Check:
    def models(training: str) -> str:
        return listed(dict.fromkeys(entry.model for entry in entries if entry.training == training))

    if seen := models("seen"):
        text = f"Every scored case was in the training data of {seen}."
        return Check("fresh", "No", "bad", text, "split_by_family")
    if unknown := models("unknown"):
        text = f"The study does not say which splits trained {unknown}."
        return Check("fresh", "Not known", "warn", text, "run_audit")
    if any(entry.seen_in_training for entry in entries):
        return Check("fresh", "In part", "warn", "Cases seen in training are scored apart from the rest.")
    return Check("fresh", "Yes", "good", "No scored case is in a split that a model was trained on.")


def _task(entries: list[RunScores]) -> Check:
    if off := sum(list(row.values())[len(e.classes)] for e in entries for row in e.confusion.values()):
        return Check("task", "In part", "warn", f"{count(off, 'prediction')} used a label that the question lacks.")
    return Check("task", "Yes", "good", "Predictions and reference share one set of labels.")
