"""What Python holds at once follows the size of a batch, not of the study. Allocations are counted, not timed."""

import json
import tempfile
import tracemalloc

import pytest

from evaluations.exports.study_folder import export_folder
from evaluations.formats import limits
from evaluations.formats.writers import Format
from evaluations.importers import documents as document_reader
from evaluations.importers.folder import import_folder
from evaluations.importers.recovery import sweep_imports
from evaluations.models import Case, Document
from evaluations.references.freeze import freeze_set
from evaluations.scratch import scratch_folder
from reviewapp.backups import tables
from tests.cast import CORRECT, write_study
from tests.formats.expanding import long_docx

pytestmark = pytest.mark.django_db

COUNT, LENGTH = 120, 200_000


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 2 * LENGTH)


def share_held(work):
    """The most that was allocated at once, as a share of all the texts."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / (COUNT * LENGTH)
    finally:
        tracemalloc.stop()


def long_study(parent, form):
    folder = write_study(parent, cases=0)
    texts = {f"d{number}": f"{number} {'a' * LENGTH}" for number in range(COUNT)}
    rows = [{"case": key, "text": text} for key, text in texts.items()]
    if form == "files":
        for key, text in texts.items():
            (folder / f"{key}.txt").write_text(text)
        (folder / "cases.csv").write_text("case,file\n" + "".join(f"{key},{key}.txt\n" for key in texts))
    elif form == "csv":
        (folder / "cases.csv").write_text("case,text\n" + "".join(f"{key},{text}\n" for key, text in texts.items()))
    else:
        (folder / f"cases.{form}").write_text(json.dumps(rows) if form == "json" else "\n".join(map(json.dumps, rows)))
    return folder


@pytest.mark.parametrize("form", ["files", "csv", "jsonl", "json"])
@pytest.mark.slow
def test_importing_long_documents_once_and_again(tmp_path, form):
    folder = long_study(tmp_path, form)
    assert share_held(lambda: [import_folder(folder), import_folder(folder)]) < 0.5
    assert Document.objects.count() == COUNT


@pytest.mark.slow
def test_exporting_freezing_and_backing_up_long_documents(tmp_path):
    study = import_folder(long_study(tmp_path, "files")).study
    for kind in Format:
        assert share_held(lambda kind=kind: export_folder(study, tmp_path / kind, kind)) < 0.5
    assert share_held(lambda: freeze_set(study, None)) < 0.5
    with (tmp_path / "table").open("wb") as file:
        assert share_held(lambda: tables.dump(Document, file)) < 0.5
    assert len((tmp_path / "jsonl/cases.jsonl").read_text().splitlines()) == COUNT


@pytest.mark.slow
def test_adding_short_outputs_beside_long_ones(tmp_path):
    def folder(tool, text):
        outputs = [{"case": f"c{number}", "tool": tool, "text": text} for number in range(COUNT)]
        return write_study(tmp_path, questions=[CORRECT], cases=COUNT, outputs=outputs)

    first, second = folder("alder", "." * LENGTH), folder("birch", "Short.")
    assert share_held(lambda: [import_folder(first), import_folder(second)]) < 0.5


def test_a_file_that_rows_in_several_batches_name_is_read_and_stored_once(tmp_path, monkeypatch):
    folder = write_study(tmp_path, cases=[{"case": f"c{number}", "file": f"{number % 2}.docx"} for number in range(6)])
    for number in range(2):
        long_docx(folder / f"{number}.docx", 0)
    read, extract = [], document_reader.extract
    monkeypatch.setattr(document_reader, "extract", lambda path, **how: read.append(path) or extract(path, **how))
    monkeypatch.setattr(limits, "BATCH_BYTES", 1)
    import_folder(folder)
    assert (len(read), Document.objects.count(), Case.objects.filter(document__text="The end.").count()) == (1, 2, 6)


@pytest.mark.slow
def test_the_sweep_removes_a_killed_process_s_files_and_no_others(idle_site, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    idle_site.env["TMPDIR"] = str(temporary)
    idle_site.run("import", write_study(tmp_path))
    with scratch_folder() as in_use:
        idle_site.python(
            "import os; from evaluations.references.freeze import freeze_set\n"
            "freeze_set(Study.objects.get(), None, lambda done, total: done and os._exit(0))"
        )
        assert list(temporary.glob("*/reference.jsonl"))
        sweep_imports()
        assert list(temporary.iterdir()) == [in_use]
    assert list(temporary.iterdir()) == []
