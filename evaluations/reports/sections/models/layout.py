"""Lays out the models: their tiles, their text and their sheets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evaluations.formats.writers import Sheet
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.row_index import query
from evaluations.reports.sections import Section
from evaluations.reports.sections.models.figures import PairResult, RunScores
from evaluations.reports.sections.models.findings import checks, findings
from evaluations.reports.sections.models.headline import constant_answer, headline, within_tolerance
from evaluations.reports.sections.review.findings import LOW_SUPPORT
from evaluations.reports.sections.review.layout import labelled_tile, support_tile
from evaluations.reports.values import ESTIMATE_COLUMNS, Tile, Units, cells
from evaluations.reports.wording import count, decimal, fraction, in_full, interval, label, percent, span

RUN = ("question", "model", "run", "training")


def tiles(report: Report, only: QuestionSection | None) -> list[Tile]:
    section = only or report.overall
    if section is None or not (entries := [entry for entry in section.models if entry.accuracy.n]):
        return []
    own = report.without_baselines(entries)
    result = _one_run(section, own[0]) if len(own) == 1 else _several_runs(section, own)
    if baselines := [entry for entry in entries if entry not in own]:
        # It takes the place of the commonest label as the score to beat.
        tile, rows = _accuracies("The baseline scores", baselines), min(each.accuracy.n for each in baselines)
        result[1] = replace(tile, note=f"{tile.note}, on {count(rows, 'answer')}")
    return [*result, support_tile(section)]


def _one_run(section: QuestionSection, entry: RunScores) -> list[Tile]:
    accuracy, classes, one_row = entry.accuracy, entry.classes, entry.one_row or 0
    move = f"One answer moves it {float(f'{100 * one_row:.2g}'):g} points"
    first = Tile(_accuracy_title(section), fraction(accuracy), _coverage(section, [entry]) or move, entry.rows)
    if not classes:
        return [first, _mean_error([entry]), labelled_tile(section)]
    commonest = max(classes, key=lambda name: classes[name].support)
    baseline = round((entry.majority_baseline or 0) * accuracy.n)
    alike = baseline == classes[commonest].support
    lead = round(accuracy.count or 0) - baseline
    standing = f"is {count(abs(lead), 'answer')} {'ahead' if lead > 0 else 'behind'}" if lead else "does no better"
    if lead > 0 and entry.baseline and not entry.baseline.beaten:
        standing += ", which does not show that it is better"
    tested = [name for name in classes if classes[name].support]
    evidence = section.kind.cites_evidence
    watched = "documented" if evidence else min(tested, key=lambda name: classes[name].recall.value or 0)
    recall = classes[watched].recall
    note = f"95% interval {interval(recall)}" if recall.n >= LOW_SUPPORT else "Too few to estimate a rate"
    return [
        first,
        Tile(
            f"Always {label(commonest)} scores" if alike else "Each question's commonest label scores",
            f"{baseline:,} of {accuracy.n:,}",
            f"The model {standing}",
            query(entry.rows, reference=commonest) if alike else None,
        ),
        Tile(
            "Evidence found" if evidence else f"Lowest recall: {label(watched)}",
            fraction(recall) if recall.n else "Not tested",
            note if recall.n else "The reference documents nothing",
            query(entry.rows, reference=watched),
            "bad" if classes[watched].status == "failed" else "",
        ),
    ]


def _accuracy_title(section: QuestionSection) -> str:
    return f"Agreement {within_tolerance([section]) if section.kind.numeric else 'with reference'}"


def _coverage(section: QuestionSection, entries: list[RunScores]) -> str:
    """Say how many items are scored, unless all are."""
    scored, items = [entry.accuracy.n for entry in entries], section.units.items
    if min(scored) == items:
        return ""
    said = f"Scored on {span(scored, '{:,}'.format)} of {count(items, 'answer')}"
    skipped = [entry.not_predicted for entry in entries]
    return f"{said}; {span(skipped, '{:,}'.format)} not predicted" if any(skipped) else said


def _mean_error(entries: list[RunScores]) -> Tile:
    errors = [entry.mean_absolute_error.value for entry in entries if entry.mean_absolute_error]
    note = "In points of the scale"
    if all(entry.baseline for entry in entries):
        constant = span([entry.baseline.error for entry in entries if entry.baseline], decimal)
        note = f"Against {constant} for {constant_answer(entries)}"
    return Tile("Mean absolute error", span(errors, decimal), note)


def _accuracies(title: str, entries: list[RunScores]) -> Tile:
    runs = f"{count(len({entry.model for entry in entries}), 'model')}, {count(len(entries), 'run')}"
    return Tile(title, span([entry.accuracy.value for entry in entries]), runs)


def _several_runs(section: QuestionSection, entries: list[RunScores]) -> list[Tile]:
    first = _accuracies(_accuracy_title(section), entries)
    result = [replace(first, note=". ".join(filter(None, [first.note, _coverage(section, entries)])))]
    if baselines := [entry.majority_baseline for entry in entries if entry.classes]:
        title = "Each question's commonest label" if section.is_pool else "Always the commonest label"
        result.append(Tile(title, span(baselines), "The score to beat"))
    else:
        result.append(_mean_error(entries))
    if comparison := section.model_comparison:
        note = "It beats each other model" if comparison.winner else "None is shown to beat every other"
        return [*result, Tile("Most accurate", comparison.winner or "No winner", note)]
    return [*result, labelled_tile(section)]


def lines(report: Report) -> Iterator[str]:
    for section in report.leading_sections:
        for entry in section.models:
            for scores in entry.by_training:
                yield from _run_lines(section, scores, report.units)
        for model, runs in section.model_ranges.items():
            if runs.runs > 1 and runs.accuracy:
                yield ""
                yield f"{model}, over {runs.runs} runs: accuracy {span(runs.accuracy)}"
        if comparison := section.model_comparison:
            yield ""
            yield comparison.reason or f"{comparison.winner} is more accurate than each other model."


def _run_lines(section: QuestionSection, entry: RunScores, units: Units) -> Iterator[str]:
    seen = ", cases seen in training" if entry.training == "seen" else ""
    yield ""
    yield f"{entry.model}, run {entry.model_run}: {section.prompt}{seen}"
    title = "Accuracy" if entry.classes else f"Agreement {within_tolerance([section])}"
    yield f"  {title}: {in_full(entry.accuracy, units)}"
    if entry.accuracy.n < (items := section.units.items):
        skipped = f"; {entry.not_predicted:,} not predicted" if entry.not_predicted else ""
        yield f"  Scored on {entry.accuracy.n:,} of {count(items, 'answer')}{skipped}"
    if entry.pending:
        low, high = map(percent, entry.accuracy_bounds)
        yield f"  With {count(entry.pending, 'pending answer')}: {low} at worst, {high} at best"
    if entry.classes:
        yield f"  Majority baseline: {percent(entry.majority_baseline)}"
        yield f"  Macro-F1: {in_full(entry.macro_f1, units)}"
    elif (baseline := entry.baseline) and entry.mean_absolute_error:
        yield f"  Mean absolute error: {in_full(entry.mean_absolute_error, units)}"
        yield f"  The same for {constant_answer([entry])}: {decimal(baseline.error)}"
    for name, one in entry.classes.items():
        found = f"found {fraction(one.recall)}, precision {percent(one.precision.value)}"
        said = {"untested": "not tested", "failed": f"FAILED, {found}", "tested": f"{found}, F1 {decimal(one.f1)}"}
        yield f"  {name}: {said[one.status]}"
    if cited := entry.citation_overlap:
        yield f"  Cites the reference's passage: {in_full(cited, units)}"


def named_runs(report: Report) -> Iterator[tuple[list[str], RunScores]]:
    """Give every run's scores, with its cells under RUN."""
    for key, section in report.named_sections:
        for main in section.models:
            for entry in main.by_training:
                yield [key, entry.model, entry.model_run, entry.training], entry


def sheets(report: Report) -> Iterator[Sheet]:
    scores, classes, confusion = [], [], []
    for run, entry in named_runs(report):
        scores += [[*run, *row] for row in _score_rows(entry)]
        for name, one in entry.classes.items():
            about = [*run, name, one.status, one.support, one.f1]
            classes += [[*about, "precision", *cells(one.precision)], [*about, "recall", *cells(one.recall)]]
            confusion += [[*run, name, *cell] for cell in entry.confusion[name].items()]
    pairs = [
        [key, *pair_cells(pair)]
        for key, section in report.named_sections
        if section.model_comparison
        for pair in section.model_comparison.pairs
    ]
    yield Sheet("Scores", (*RUN, "measure", *ESTIMATE_COLUMNS), scores)
    yield Sheet("Classes", (*RUN, "label", "status", "support", "f1", "measure", *ESTIMATE_COLUMNS), classes)
    yield Sheet("Confusion", (*RUN, "reference", "predicted", "rows"), confusion)
    yield Sheet("Model comparison", ("question", "first", "second", "winner", "p_holm", *ESTIMATE_COLUMNS), pairs)


def pair_cells(pair: PairResult) -> list[object]:
    return [pair.first, pair.second, pair.winner, pair.p_holm, *cells(pair.difference)]


def _score_rows(entry: RunScores) -> Iterator[Sequence[object]]:
    yield from (["accuracy", *cells(entry.accuracy)], ["macro_f1", *cells(entry.macro_f1)])
    if entry.mean_absolute_error:
        yield ["mean_absolute_error", *cells(entry.mean_absolute_error)]
    yield from (("weighted_f1", entry.weighted_f1), ("majority_baseline", entry.majority_baseline))
    yield from (("one_row", entry.one_row), ("pending", entry.pending))
    yield from zip(("accuracy_at_worst", "accuracy_at_best"), entry.accuracy_bounds, strict=True)
    if entry.not_predicted_rows:
        yield "not_predicted", entry.not_predicted
    if entry.baseline and not entry.classes:
        yield "best_constant_mean_absolute_error", entry.baseline.error


MODELS = Section(
    template="report/models.html",
    question_template="report/models.html",
    headline=headline,
    tiles=tiles,
    findings=findings,
    checks=checks,
    lines=lines,
    sheets=sheets,
)
