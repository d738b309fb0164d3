"""A whole study as a study folder, which imports again with the same figures."""

import shutil
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

import tomli_w
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from evaluations.blinding import exposures
from evaluations.blinding.sealed_looks import count_look
from evaluations.conversations.cells import CASE_FIELDS, OUTPUT_FIELDS, with_case_cells, with_output_cells
from evaluations.conversations.writing import picture_path
from evaluations.corpus.documents import reading_files
from evaluations.corpus.pictures import picture_digests, read_picture
from evaluations.corpus.scorers import pass_fail_questions, usable_methods
from evaluations.editing.item_updates import settled_view
from evaluations.exports.history import history, set_path
from evaluations.exports.records import (
    item_records,
    label_records,
    passage_records,
    prediction_records,
    probe_records,
    quoted,
    records,
    rulings_in_force,
)
from evaluations.formats import cells
from evaluations.formats.documents import readings
from evaluations.formats.versions import STUDY_FOLDER
from evaluations.formats.writers import Format, write_table
from evaluations.models import (
    Answer,
    Case,
    Document,
    Output,
    Passage,
    Prediction,
    Probe,
    ProbeVerdict,
    ReferenceSet,
    Reviewer,
    Study,
)
from evaluations.references.copies import prepare_folder, zip_chunks
from evaluations.references.rows import Record
from evaluations.studies.events import EventKey, emit
from evaluations.studies.overlap import Overlap
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import current_rules
from evaluations.studies.transactions import study_transaction

EXPORTED = "Took an export of the study ({})."
# Opens the export's file of this name for writing.
Create = Callable[[str], AbstractContextManager[IO[bytes]]]


def export_folder(study: Study, folder: Path, kind: Format = Format.JSONL) -> None:
    """Export a study to a folder for the operator, whose unblinding is logged. A failure leaves it empty."""
    prepare_folder(folder, "an export")
    with study_transaction(study):
        exposures.log_unblinding(study, None, "export")
    log_export(study, None, kind)

    def create(name: str) -> IO[bytes]:
        (folder / name).parent.mkdir(exist_ok=True)
        return (folder / name).open("xb")

    try:
        _write(study, create, kind)
    except BaseException:
        for path in folder.iterdir():
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)
        raise


def export_zip(admin: Reviewer, file: IO[bytes], kind: Format = Format.JSONL) -> None:
    """Write the export as a zip, for an admin who has unblinded. `admin.study.revision` is then that of its rows."""
    exposures.require_unblinded(admin)
    log_export(admin.study, admin, kind)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        _write(admin.study, lambda name: archive.open(name, "w", force_zip64=True), kind)


def log_export(study: Study, by: Reviewer | None, kind: Format) -> None:
    """Log an export before it is written, so that it carries its own look to any site that imports it."""
    emit(study, by, EventKey.STUDY_EXPORTED)
    count_look(study, by, EXPORTED.format(kind))


def _write(study: Study, create: Create, kind: Format) -> None:
    with settled_view(study):
        study = Study.objects.get(pk=study.pk)
        with create("study.toml") as file:
            tomli_w.dump(_definition(study), file)
        reading_paths: dict[int, str] = {}
        written = set()
        for document, name, data in reading_files(Case.with_exercises.filter(study=study)):
            reading_paths[document] = name
            if name not in written:
                written.add(name)
                with create(name) as file:
                    file.write(data)
        for name, rows in _tables(study, reading_paths).items():
            # The history's entries have no columns in common.
            suffix = Format.JSONL if name == "history" else kind
            with create(f"{name}.{suffix}") as file:
                write_table(file, suffix, name, rows)
        originals = Document.objects.filter(study=study).exclude(original="").values_list("original", flat=True)
        for name, stored in {_document_path(stored): stored for stored in originals}.items():
            with default_storage.open(stored) as source, create(name) as file:
                shutil.copyfileobj(source, file)
        for digest in picture_digests(study.pk):
            with create(picture_path(digest)) as file:
                file.write(read_picture(study.pk, digest))
        for reference in ReferenceSet.objects.filter(study=study):
            with create(set_path(reference)) as file:
                file.writelines(zip_chunks(reference.copy_id))


def _definition(study: Study) -> dict[str, Any]:
    heading = {"format": STUDY_FOLDER, "slug": study.slug, "title": study.title}
    questions = [question.scheme.definition() for question in current_questions(study)]
    settings = study.protocol.model_dump(mode="json")
    settings["overlap_seed"] = overlap.seed if (overlap := Overlap.of(study)).is_partial else None
    settings["decision"] = rules.model_dump(mode="json") if (rules := current_rules(study)) else None
    settings["scorers"] = [method.definition() for method in usable_methods(study)] or None
    return dict(_without_nulls({**heading, **settings, "questions": questions}))


def _without_nulls(value: Any) -> Any:
    """Leave out every None, since TOML has no null."""
    if isinstance(value, dict):
        return {name: _without_nulls(part) for name, part in value.items() if part is not None}
    return [_without_nulls(part) for part in value if part is not None] if isinstance(value, list) else value


def _tables(study: Study, reading_paths: dict[int, str]) -> dict[str, Iterable[Record]]:
    cases, outputs = Case.with_exercises.filter(study=study), Output.with_exercises.filter(study=study)
    predictions = Prediction.objects.filter(study=study, item__retired=False)
    passages = Passage.objects.filter(study=study, question__current=True)
    probes = Probe.objects.filter(study=study, question__in=[each.key for each in pass_fail_questions(study)])
    rulings = rulings_in_force(study)
    tables = {
        "cases": _with_metadata(_cases(cases, reading_paths), cases),
        "outputs": _with_metadata(_outputs(outputs), outputs),
        "predictions": _with_metadata(quoted(prediction_records(study, predictions, cited="item")), predictions),
        "passages": _with_metadata(passage_records(passages), passages),
        "labels": _with_metadata(label_records(study, rulings), Answer.objects.filter(study=study), rulings),
        "probes": _with_metadata(probe_records(probes), ProbeVerdict.objects.filter(study=study)),
        "items": item_records(study),
        "history": history(study),
    }
    # Neither pandas nor Hugging Face datasets makes a table of an empty file.
    firsts = ((name, next(rows, None), rows) for name, rows in tables.items())
    return {name: chain([first], rows) for name, first, rows in firsts if first}


def _cases(cases: QuerySet[Case], reading_paths: dict[int, str]) -> Iterator[Record]:
    same = ("family", "deal_order", "split", "kind", "exercise", "prompt", "reference", "file_name", "metadata")
    more = CASE_FIELDS if cases.exclude(parts=[], policy="").exists() else ()
    for case in records(cases, *same, *more, "document", case="key", text="document__text", file="document__original"):
        document = case.pop("document")
        case |= {readings.COLUMN: reading_paths.get(document, "")} if reading_paths else {}
        yield (with_case_cells(case) if more else case) | {"file": case["file"] and _document_path(case["file"])}


def _outputs(outputs: QuerySet[Output]) -> Iterator[Record]:
    same = ["tool", "run", "text", "error", "context", "abstained", "seconds", "cost", "metadata"]
    same += ["added_later"] * outputs.filter(added_later=True).exists()
    if outputs.exclude(parts=[], has_messages=False).exists():
        return map(with_output_cells, records(outputs, *same, *OUTPUT_FIELDS, case="case__key"))
    return records(outputs, *same, case="case__key")


def _document_path(stored: str) -> str:
    return f"documents/{PurePosixPath(stored).name}"


def _with_metadata(rows: Iterable[Record], *stored: QuerySet[Any]) -> Iterator[Record]:
    """Give each metadata column back its name. One whose values are of several types is written as text."""
    types: dict[str, set[type]] = defaultdict(set)
    for found in chain.from_iterable(records(each.exclude(metadata={}), "metadata") for each in stored):
        for name, value in found["metadata"].items():
            types[name].add(float if type(value) is int else type(value))
    as_text = {name: len(kinds) > 1 or kinds == {str} for name, kinds in types.items()}
    for row in rows:
        metadata = row.pop("metadata")
        for name in as_text:
            if not row.get(name):
                row[name] = (cells.key(metadata.get(name)) or "") if as_text[name] else metadata.get(name)
        yield row
