"""The predictions and passages tables: what models and retrievers made of the cases."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from evaluations.corpus import batches
from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.documents.model_quotes import MATCHES, ModelQuote, QuoteFinder, cited_spans
from evaluations.importers.load import Candidate, Load
from evaluations.importers.rows import Row
from evaluations.importers.sources import TABLES, Source
from evaluations.importers.targets import Target, Targets, read_label, read_quotes
from evaluations.models import ModelRun, Passage, Prediction

# An export's `quote_match` is worked out again.
PREDICTION_COLUMNS = frozenset({*TABLES["predictions"].names, "quote_match"})
PASSAGE_COLUMNS = frozenset(TABLES["passages"].names)


class _Said(NamedTuple):
    """What a row says, named as `Prediction` names it."""

    label: str
    error: str
    confidence: float | None
    spans: list[list[int]]
    rationale: str
    metadata: dict[str, Any]
    quotes: list[ModelQuote]


def import_predictions(load: Load, source: Source) -> None:
    models = load.spellings(ModelRun, "model")
    runs: dict[tuple[str, str], int] = {}
    matches: Counter[str] = Counter()
    for rows in load.chunks(source):
        targets, candidates, quoting = Targets(load, rows), [], []
        for row in rows:
            target, error = targets.find(row), row.error("label")
            if load.corrections.leaves_out(target.item, target.case):
                continue
            run = (models.check(row, row.need("model")), row.run("model_run"))
            if run not in runs and run[0]:
                runs[run] = _model_run(load, *run)
            values = (row.read("confidence", cells.number), targets.offsets(row, target), row.text("rationale"))
            quotes = row.read("quote", read_quotes)
            if row.sound and not (error or row.has("label")):
                load.empty_labels += 1
            elif row.sound:
                label = "" if error else _label(load, row, target)
                said = _Said(label, error, *values, row.metadata(PREDICTION_COLUMNS), [])
                candidates.append(Candidate(row, (target.item, runs[run]), said))
                quoting += [(target, quotes, said)] if quotes else []
        _locate_quotes(load, targets, quoting)
        matches.update(quote["match"] for *_, said in quoting for quote in said.quotes)
        load.store("predictions", Prediction, ("item", "model_run"), _Said._fields, candidates)
    if matches["approximate"] or matches["not_found"]:
        counts = ", ".join(f"{matches[match]:,} {match.replace('_', ' ')}" for match in MATCHES)
        load.notes.append(f"Models' quotes: {counts}. All are kept.")


def _locate_quotes(load: Load, targets: Targets, quoting: list[tuple[Target, list[str], _Said]]) -> None:
    """Fill in these predictions' quotes, and their spans unless the row gives those. Each text is prepared once."""
    by_text = defaultdict(list)
    for target, quotes, said in quoting:
        by_text[Target(None, None, target.case, target.cited, column=target.column)].append((quotes, said))
    for target, predictions in by_text.items():
        finder = QuoteFinder(targets.text(target))
        for quotes, said in predictions:
            said.quotes.extend(finder.find_all(quotes))
            said.spans.extend([] if said.spans else cited_spans(said.quotes))
        load.report("Finding quotes")


def import_passages(load: Load, source: Source) -> None:
    for rows in load.chunks(source):
        targets, candidates = Targets(load, rows), []
        for row in rows:
            target, retriever, rank = targets.case_of(row), row.need("retriever"), row.read("rank", cells.integer)
            if load.corrections.leaves_out(None, target.case):
                continue
            start, end = (row.read(column, cells.integer) if row.need(column) else None for column in ("start", "end"))
            if rank is not None and abs(rank) >= 2**31:
                row.refuse("rank", f"{rank} is too large a rank")
            if target.case and start is not None and end is not None:
                targets.within_text(row, "end", [(start, end)], target)
            if row.sound:
                key = (target.case, targets.question_id(row), retriever, start, end)
                candidates.append(Candidate(row, key, (rank, row.metadata(PASSAGE_COLUMNS))))
        key_columns = ("case", "question", "retriever", "start", "end")
        load.store("passages", Passage, key_columns, ("rank", "metadata"), candidates)


def _model_run(load: Load, model: str, run: str) -> int:
    with batches.batch_transaction(load.batch):
        runs = ModelRun.everything
        return runs.get_or_create(study=load.study, model=model, run=run, defaults={"batch": load.batch})[0].pk


def _label(load: Load, row: Row, target: Target) -> str:
    assert target.scheme is not None
    try:
        return target.facing(read_label(target.scheme, row.cells["label"]))
    except (Invalid, ValueError):
        load.off_vocabulary += 1
        return row.text("label").strip()
