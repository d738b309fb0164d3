"""The predictions and passages tables: what models and retrievers made of the cases."""

from evaluations.corpus import batches
from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.importers.load import Candidate, Load
from evaluations.importers.rows import Row
from evaluations.importers.sources import TABLES, Source
from evaluations.importers.targets import Target, Targets, read_label
from evaluations.models import ModelRun, Passage, Prediction

PREDICTION_COLUMNS = frozenset(TABLES["predictions"].names)
PASSAGE_COLUMNS = frozenset(TABLES["passages"].names)


def import_predictions(load: Load, source: Source) -> None:
    models = load.spellings(ModelRun, "model")
    runs: dict[tuple[str, str], int] = {}
    for rows in load.chunks(source):
        targets, candidates = Targets(load, rows), []
        for row in rows:
            target, error = targets.find(row), row.error("label")
            run = (models.check(row, row.need("model")), row.run("model_run"))
            if run not in runs and run[0]:
                runs[run] = _model_run(load, *run)
            values = (row.read("confidence", cells.number), targets.spans(row, target), row.text("rationale"))
            if row.sound and not (error or row.has("label")):
                load.empty_labels += 1
            elif row.sound:
                label = "" if error else _label(load, row, target)
                metadata = row.metadata(PREDICTION_COLUMNS)
                candidates.append(Candidate(row, (target.item, runs[run]), (label, error, *values, metadata)))
        columns = ("label", "error", "confidence", "spans", "rationale", "metadata")
        load.store("predictions", Prediction, ("item", "model_run"), columns, candidates)


def import_passages(load: Load, source: Source) -> None:
    for rows in load.chunks(source):
        targets, candidates = Targets(load, rows), []
        for row in rows:
            target, retriever, rank = targets.case_of(row), row.need("retriever"), row.read("rank", cells.integer)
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
