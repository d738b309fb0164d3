import json
import shutil

import pytest

from evaluations.errors import Conflict
from evaluations.importers.examples import examples, start_example
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case, Document, Item, Prediction, Reviewer, Task, User
from evaluations.studies.lifecycle import delete_study
from tests.cast import EVIDENCE, TEXT, Person, label, prediction, write_study
from tests.importers.support import places, problems, row_counts, statuses
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_case_is_read_whatever_its_encoding(tmp_path, encoding):
    folder = write_study(tmp_path, cases=[])
    (folder / "Cases.CSV").write_bytes("Case;Text\r\nZoë;Zoë paid the café.\r\n".encode(encoding))
    (folder / "study.toml").write_bytes((folder / "study.toml").read_text().encode(encoding))
    import_folder(folder)
    assert list(Case.objects.values_list("key", "document__text")) == [("Zoë", "Zoë paid the café.")]


def test_every_bad_row_is_named_at_once_and_nothing_is_left(tmp_path):
    labels = [
        label("c0", "ann", "maybe"),
        label("c0", "bo", "documented"),
        label("c0", "cy", "documented", spans=[[0, 999]]),
    ]
    folder = write_study(tmp_path, labels=labels, predictions=[prediction("c9", "documented", confidence="high")])
    found = problems(import_folder, folder)
    assert places(found) == [
        ("predictions.jsonl", 1, "case"),
        ("predictions.jsonl", 1, "confidence"),
        ("labels.jsonl", 1, "label"),
        ("labels.jsonl", 3, "spans"),
    ]
    assert "past the end" in found[-1].cause
    assert row_counts() == {}


def test_rows_that_point_at_a_bad_case_are_not_blamed_for_it(tmp_path):
    cases = [{"case": "c0", "text": TEXT, "kind": "odd"}]
    folder = write_study(tmp_path, cases=cases, labels=[label("c0", "ann", "documented"), label("c0", "bo", "maybe")])
    assert places(problems(import_folder, folder)) == [("cases.jsonl", 1, "kind"), ("labels.jsonl", 2, "label")]


def test_a_missing_column_is_one_problem(tmp_path):
    folder = write_study(tmp_path, cases=[{"id": "c0", "text": TEXT}], labels=[label("c0", "ann", "documented")])
    [problem] = problems(import_folder, folder)
    assert str(problem) == 'cases.jsonl: a table of cases needs a column "case"; this one has id, text'


def test_one_repeated_fault_does_not_hide_another(tmp_path):
    labels = [*(label("c0", f"r{n}", "maybe") for n in range(130)), label("c9", "ann", "documented")]
    found = problems(import_folder, write_study(tmp_path, labels=labels))
    assert [str(problem) for problem in found[100:]] == [
        'labels.jsonl, row 131, case: there is no case "c9"',
        "labels.jsonl, label: 30 more bad rows are not listed",
    ]


def test_the_same_rows_again_change_nothing(tmp_path):
    labels = [label("c0", "ann", "documented"), label("c0", "lee", "documented", stage="ruling")]
    folder = write_study(tmp_path, labels=labels, predictions=[prediction("c0", "documented")])
    import_folder(folder)
    before = row_counts()
    summary = import_folder(folder)
    assert (row_counts(), sum(summary.added.values()), summary.known["labels"]) == (before, 0, 2)


def test_a_known_row_with_other_values_is_refused_with_the_new_rows(tmp_path):
    import_folder(write_study(tmp_path, labels=[label("c0", "ann", "documented")]))
    before = row_counts()
    changed = write_study(tmp_path, cases=2, labels=[label("c1", "bo", "documented"), label("c0", "Ann", "ambiguous")])
    [problem] = problems(import_folder, changed)
    assert (problem.row, problem.cause.endswith("differs in label"), row_counts()) == (2, True, before)


def test_a_folder_cannot_change_the_rules_of_its_study(tmp_path):
    import_folder(write_study(tmp_path))
    changed = write_study(tmp_path, reviewers=3, questions=[{**EVIDENCE, "prompt": "Other"}])
    assert [problem.field for problem in problems(import_folder, changed)] == ["reviewers", "questions.audited"]


def test_only_an_admin_adds_to_a_study(tmp_path):
    ann = Person(import_folder(write_study(tmp_path)).study, "ann")
    with pytest.raises(Conflict):
        import_folder(write_study(tmp_path, cases=2), by=ann.user)


def test_whoever_runs_the_site_becomes_the_admin(tmp_path):
    User.objects.bulk_create([User(username="root", runs_site=True), User(username="other")])
    import_folder(write_study(tmp_path))
    assert list(Reviewer.objects.values_list("name", "role")) == [("root", "admin")]


def test_suggest_from_must_name_a_model(tmp_path):
    folder = write_study(tmp_path, suggest_from="findr", predictions=[prediction("c0", "documented")])
    assert places(problems(import_folder, folder)) == [("study.toml", None, "suggest_from")]


def test_a_zip_shares_documents_keeps_their_text_and_names_other_files(tmp_path):
    folder = write_study(tmp_path, cases=[{"case": key, "file": "docs/a.txt", "Batch": "x"} for key in ("007", "7")])
    (folder / "docs").mkdir()
    (folder / "docs/a.txt").write_bytes(b"  Paid:  in\r\nfull \n")
    (folder / "notes.txt").write_text("Not a table.")
    summary = import_folder(shutil.make_archive(tmp_path / "study", "zip", tmp_path, folder.name), "zipped")
    assert (summary.study.slug, summary.not_read) == ("zipped", ("notes.txt",))
    assert Document.objects.get().text == "  Paid:  in\r\nfull \n"
    assert list(Case.objects.order_by("pk").values_list("key", "metadata")) == [
        ("007", {"batch": "x"}),
        ("7", {"batch": "x"}),
    ]


def test_a_file_must_be_inside_the_folder(tmp_path):
    (tmp_path / "outside.txt").write_text(TEXT)
    folder = write_study(tmp_path, cases=[{"case": "a", "file": "../outside.txt"}, {"case": "b", "file": "gone.txt"}])
    assert places(problems(import_folder, folder)) == [("cases.jsonl", 1, "file"), ("cases.jsonl", 2, "file")]


def test_a_document_that_cannot_be_read_does_not_stop_the_import(
    tmp_path, settings, django_capture_on_commit_callbacks
):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    cases = [{"case": "a", "file": "a.pdf"}, {"case": "b", "text": TEXT}]
    failing = write_study(tmp_path, cases=cases, labels=[label("b", "ann", "maybe")])
    sound = write_study(tmp_path, cases=cases)
    for folder in (failing, sound):
        (folder / "a.pdf").write_bytes(b"%PDF-1.4 and no more")
    problems(import_folder, failing)
    summary = import_folder(sound)
    document = Case.objects.get(key="a").document
    assert (document.text, summary.notes) == ("", (f"a.pdf could not be read. {document.failure}",))
    assert list(settings.MEDIA_ROOT.rglob("*.pdf")) == [settings.MEDIA_ROOT / document.original]
    with django_capture_on_commit_callbacks(execute=True):
        delete_study(summary.study)
    assert list(settings.MEDIA_ROOT.rglob("*.pdf")) == []


@pytest.mark.parametrize("name", [example.name for example in examples()])
def test_an_example_can_be_started_twice(name):
    user = User.objects.create(username="ada")
    first, second = start_example(user, name), start_example(user, name)
    assert second.slug == f"{first.slug}-2"
    assert Reviewer.objects.get(study=second, user=user).role == "admin"
    assert not Answer.objects.filter(origin="human").exists()


def test_one_person_completes_the_evidence_example():
    study = start_example(User.objects.create(username="ada"), "evidence")
    assert list(Task.objects.filter(study=study).values_list("seats", "taken")) == [(2, 1)] * 6
    found = Prediction.objects.filter(label="documented", item__answers__label="not_located")
    assert found.filter(item__case__key="river-watch", item__question__key="future_funding").exists()


@needs_shared
@pytest.mark.parametrize("name", ["nda-evidence", "story-summaries", "answer-scorers", "advice-cards", "forty-rows"])
def test_real_studies(name):
    expected = json.loads((SHARED / "data/expected.json").read_text())[name]
    study = import_folder(SHARED / "data" / name).study
    assert Case.objects.count() == expected["cases"]
    if "items" in expected:
        assert Item.objects.count() == expected["items"]
    if "status_before_rulings" in expected:
        assert statuses(study) == expected["status_before_rulings"]
        import_files([SHARED / f"data/{name}-rulings.csv"], study.slug)
        assert statuses(study) == expected["status_after_rulings"]
