"""Citations can be read from a set or an export alone: the file's name, and each span's text and page."""

import csv
import json
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from evaluations.editing.documents import replace_document
from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Batch, Case, Document
from evaluations.references.freeze import freeze_to_folder
from tests.cast import EVIDENCE, TEXT, D, Team, label, prediction, write_study

AUDIT = "An audit was done in May."


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def names(study):
    return dict(Case.objects.filter(study=study).values_list("key", "file_name"))


@pytest.fixture
def study(db, tmp_path):
    cites = {"question": "cites", "tool": "x", "spans": [[2, 5]]}
    folder = write_study(
        tmp_path,
        questions=[EVIDENCE, {**EVIDENCE, "key": "cites", "about": "output"}],
        reviewers=1,
        cases=[{"case": "c0", "file": "in/=Q1 report.txt"}, {"case": "c1", "prompt": "😀😀 audit done"}],
        outputs=[{"case": "c0", "tool": "x", "text": "A fee."}],
        predictions=[prediction("c0", "documented", spans=[[0, 3]])],
        passages=[{"case": "c1", "question": "audited", "retriever": "r", "start": 9, "end": 13}],
        labels=[
            label("c0", "zelda", "documented", spans=[[4, 12], [27, 53]]),
            label("c1", "zelda", "documented", spans=[[3, 8]]),
            label("c0", "zelda", "documented", **cites),
        ],
    )
    (folder / "in").mkdir()
    (folder / "in" / "=Q1 report.txt").write_text(TEXT)
    return import_folder(folder).study


def test_a_set_names_the_file_and_gives_each_spans_words_and_the_page_of_its_first(study, tmp_path):
    Document.objects.update(page_starts=[0, 28, 28])
    freeze_to_folder(study, tmp_path / "set")
    of_c0 = [{"text": "supplier", "page": 1}, {"text": f" {AUDIT}", "page": 3}]
    expected = {
        ("c0", "audited"): ("=Q1 report.txt", of_c0),
        ("c1", "audited"): (None, [{"text": "audit", "page": None}]),
        ("c0", "cites"): ("=Q1 report.txt", [{"text": "fee", "page": None}]),
    }
    found = rows(tmp_path / "set" / "reference.jsonl")
    assert {(row["case"], row["question"]): (row["name"], row["quotes"]) for row in found} == expected
    with (tmp_path / "set" / "reference.csv").open(encoding="utf-8-sig") as sheet:
        first = next(csv.DictReader(sheet))
    assert (first["name"], json.loads(first["quotes"])) == ("'=Q1 report.txt", of_c0)
    assert rows(tmp_path / "set" / "answers.jsonl")[0]["quotes"] == of_c0


def test_an_export_gives_the_words_of_every_span(study, tmp_path):
    export_folder(study, tmp_path / "out")
    tables = {name: rows(tmp_path / "out" / f"{name}.jsonl") for name in ("labels", "predictions", "passages")}
    assert {name: [quote["text"] for row in table for quote in row["quotes"]] for name, table in tables.items()} == {
        "labels": ["supplier", f" {AUDIT}", "audit", "fee"],
        "predictions": ["The"],
        "passages": ["done"],
    }


@pytest.mark.parametrize("kind", list(Format))
def test_a_copy_keeps_the_names_and_gains_no_metadata(study, tmp_path, kind):
    export_folder(study, tmp_path / "out", kind)
    copy = import_folder(tmp_path / "out", "copy").study
    assert names(copy) == {"c0": "=Q1 report.txt", "c1": ""}
    for model in (Case, Answer):
        assert not model.objects.filter(study=copy).exclude(metadata={})


def test_a_users_own_column_of_quotes_stays_metadata(make_study):
    make_study(labels=[label("c0", "zelda", "not_located", quotes="three")])
    assert Answer.objects.get().metadata == {"quotes": "three"}


def test_loose_documents_and_a_replacement_give_their_names(make_study, tmp_path):
    team = Team(make_study(cases=[{"case": "c0", "text": TEXT, "file": "C:\\scans\\old.pdf"}]))
    (tmp_path / "Zoë.md").write_text("# Notes")
    import_files([tmp_path / "Zoë.md"], team.study.slug)
    assert names(team.study) == {"c0": "old.pdf", "Zoë": "Zoë.md"}
    replace_document(team.ada.member, Case.objects.get(key="c0"), SimpleUploadedFile("typed up.txt", TEXT.encode()))
    assert names(team.study)["c0"] == "typed up.txt"


def test_no_name_reaches_a_blind_lead(make_team):
    team = make_team(cases=[{"case": "c0", "text": TEXT, "file_name": "marker.pdf"}])
    team.ann.answer(D), team.bo.answer({"question": "audited", "label": "not_located"})
    [item] = team.lee.pending()
    for path in ("{study}/cases", "{study}/pending", f"items/{item['id']}"):
        reply = team.lee.api("GET", path)
        assert (reply.status_code, b"marker" in reply.content) == (200, False)


def test_stored_cases_gain_the_names_that_can_be_known(make_study):
    keys = ("in/a.PDF", "b", "c", "d", "scan")
    study = make_study(cases=[{"case": key, "text": f"{TEXT} {key}"} for key in keys])
    Case.objects.filter(key="b").update(metadata={"file": "in\\b.docx"})
    Case.objects.filter(key="c").update(metadata={"file_name": "c.txt", "year": 2020})
    Document.objects.filter(text__endswith="scan").update(failure="It is a scan.")
    Batch.objects.update(summary={"lines": ["scan.pdf could not be read. It is a scan."]})
    import_module("evaluations.migrations.0011_file_names_and_quotes").name_files(
        apps, SimpleNamespace(connection=connection)
    )
    assert names(study) == dict(zip(keys, ("a.PDF", "b.docx", "c.txt", "", "scan.pdf"), strict=True))
    assert Case.objects.get(key="c").metadata == {"year": 2020}
