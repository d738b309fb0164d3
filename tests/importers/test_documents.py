"""Which text an import gives a document, and what it says of it."""

import json

import pytest

from evaluations.blinding import exposures
from evaluations.editing.new_studies import NewCopy, copy_study
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.formats.documents import extract, extract_formerly, paged
from evaluations.importers import documents
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case, Document, Prediction, Reviewer, ScannedPage, Study
from tests.cast import Team, label, prediction, write_study
from tests.formats import expanding
from tests.formats.pdfs import lines, pdf, saved, scan, scribble
from tests.jobs.running import run_due
from tests.uploads.support import bring, confirm, finished, founder, launch, post, send

pytestmark = pytest.mark.django_db

FORM = pdf(
    lines(20, 260, "Auditor:", "Hull B-", "12 was found to be sound."),
    annotations=[
        "/Subtype/Widget/FT/Tx/T(a)/V(R. Okafor)/Rect[145 253 345 273]",
        "/Subtype/Text/Contents(Why?)/Rect[0 0 9 9]",
    ],
)
PAID = saved("PNG", scan("Paid in full"))
STORED = ("text", "failure", "page_starts", "unreadable_pages", "machine_read_pages", "omissions", "structure")


@pytest.fixture(autouse=True)
def _media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"


@pytest.fixture
def scans(monkeypatch):
    """The pages that OCR has been asked to read."""
    asked, read = [], paged._read_by_ocr
    monkeypatch.setattr(paged, "_read_by_ocr", lambda *page: asked.append(page[1]) or read(*page))
    return asked


@pytest.fixture
def as_in_the_first_release(monkeypatch):
    def store(folder):
        with monkeypatch.context() as patch:
            patch.setattr(documents, "extract", lambda path, **_: extract_formerly(path))
            return import_folder(folder).study

    return store


def folder_with(tmp_path, files, **tables):
    folder = write_study(tmp_path, cases=[{"case": name, "file": name} for name in files], **tables)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder


def stored(study):
    cases = Case.objects.filter(study=study).order_by("key").values_list(*(f"document__{name}" for name in STORED))
    return list(cases), set(map(str, ScannedPage.objects.filter(study=study).values_list("number", "words")))


def test_the_importer_and_the_reviewer_are_told_what_the_text_lacks(tmp_path):
    summary = import_folder(folder_with(tmp_path, {"form.pdf": FORM, "paid.png": PAID}))
    assert summary.notes == (
        "Not in the text of form.pdf: comments.",
        "Machine-read, so the text may have mistakes: paid.png.",
    )
    team, seen = Team(summary.study), {}
    for _ in range(2):
        case = team.ann.next()["case"]
        seen[case["text"][:4]] = (
            case["omissions"],
            case["machine_read_pages"],
            team.ann.pages.get(f"/s/{team.study.slug}/review/"),
        )
        team.ann.answer({"question": "audited", "label": "not_located"})
    assert (seen["Audi"][:2], seen["Paid"][:2]) == ((["comments"], []), ([], [1]))
    assert "Not in the text:</b> comments" in seen["Audi"][2].text
    assert "machine-read" in seen["Paid"][2].text


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_a_scan_is_read_once_however_often_it_comes(tmp_path, scans, kind):
    files = {"a.png": PAID, "copy.png": PAID, "form.pdf": FORM, "notes.md": b"# Fees\n\n- none"}
    folder = folder_with(tmp_path, files, labels=[label("a.png", "x", "documented", quote="in full")])
    assert import_folder(folder, dry_run=True).added["labels"] == 1
    assert scans == []
    study = import_folder(folder).study
    assert import_folder(folder).known["cases"] == 4
    export_folder(study, tmp_path / "out", kind)
    again = import_folder(tmp_path / "out", "again")
    assert (stored(again.study), again.not_read, scans) == (stored(study), (), [1])
    assert Case.objects.filter(study=again.study).exclude(metadata={}).count() == 0


def test_a_copy_of_a_study_keeps_what_was_read(tmp_path, scans):
    team = Team(import_folder(folder_with(tmp_path, {"a.png": PAID, "b.pdf": FORM, "c.md": b"# Fees"})).study)
    exposures.unblind(team.ada.member)
    team.ada.user.runs_site = True
    team.ada.user.save()
    copy = copy_study(Reviewer.objects.get(pk=team.ada.member.pk), NewCopy(title="Copy", cases=True)).study
    run_due()
    assert (stored(copy), scans) == (stored(team.study), [1])


def test_a_reading_that_does_not_fit_its_text_is_refused(tmp_path):
    export_folder(import_folder(folder_with(tmp_path, {"form.pdf": FORM})).study, tmp_path / "out")
    [file] = (tmp_path / "out/readings").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"unreadable_pages": [7]}))
    with pytest.raises(Invalid, match=r"document_reading.*not a reading"):
        import_folder(tmp_path / "out", "again")


def test_offsets_into_the_first_releases_text_cite_the_same_words(tmp_path):
    (tmp_path / "a.pdf").write_bytes(FORM)
    former, present = extract_formerly(tmp_path / "a.pdf").text, extract(tmp_path / "a.pdf").text
    assert former == "Auditor:\nHull B12 was found to be sound."
    spans = {name: [[text.index("found"), text.index(" be")]] for name, text in (("old", former), ("new", present))}
    folder = folder_with(
        tmp_path,
        dict.fromkeys(["old", "new", "quoted", "uncited"], FORM),
        predictions=[prediction(name, "documented", spans=each) for name, each in spans.items()],
        labels=[label("quoted", "x", "documented", quote="B12 was")],
    )
    assert "Read as release 0.1.0 read them" in import_folder(folder).notes[0]
    assert [each.item.document.text[slice(*each.spans[0])] for each in Prediction.objects.all()] == ["found to"] * 2
    texts = dict(Case.objects.values_list("key", "document__text"))
    assert texts == {"old": former, "quoted": former, "new": present, "uncited": present}
    assert not any(import_folder(folder).added.values())


def test_what_the_first_release_stored_is_known_again_and_its_export_keeps_its_texts(
    tmp_path, as_in_the_first_release, scans
):
    raised = b'<w:p><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r></w:p>'
    word = expanding.long_docx(tmp_path / "a.docx", 1, raised.ljust(2**20)).read_bytes()
    folder = folder_with(tmp_path, {"a.pdf": FORM, "b.docx": word, "c.pdf": saved("PDF", scan("Paid")), "d.png": PAID})
    study = as_in_the_first_release(folder)
    assert extract(folder / "b.docx").text != Case.objects.get(key="b.docx").document.text
    assert import_folder(folder).known["cases"] == 4
    export_folder(study, tmp_path / "out")
    table = tmp_path / "out/cases.jsonl"
    rows = [json.loads(line) for line in table.read_text().splitlines()]
    columns = ("case", "text", "file", "family", "split", "kind", "exercise", "prompt", "reference")  # As in 0.1.0.
    table.write_text("".join(json.dumps({name: row[name] for name in columns}) + "\n" for row in rows))
    assert (stored(import_folder(tmp_path / "out", "again").study), scans) == (stored(study), [])


def test_an_upload_of_pictures_is_read_only_when_it_is_imported(scans):
    ada = founder(reviewers=1)
    upload = send(ada, {"paid.png": PAID})
    assert (upload["state"], scans) == ("ready", [])
    confirm(ada, upload)
    assert finished(ada, upload)["state"] == "done"
    assert (Case.objects.get().document.text, scans) == ("Paid in full", [1])


def test_not_located_is_impossible_where_ocr_could_not_read_a_page():
    ada = founder(reviewers=1)
    bring(ada, {"a.tif": saved("TIFF", scan("Paid in full"), scribble())})
    launch(ada)
    ann = Team(Study.objects.get()).ann
    refused = ann.send("lock", ann.next(), {"question": "purpose", "label": "not_located", "note": "I read it."})
    assert (refused.status_code, "can't judge" in refused.text) == (400, True)


def test_a_scan_that_failed_before_is_read_by_a_job_and_its_answers_stay(tmp_path, as_in_the_first_release, scans):
    team = Team(as_in_the_first_release(folder_with(tmp_path, {"a.pdf": saved("PDF", scan("Paid in full"))})))
    team.ann.answer({"question": "audited", "label": "unreadable"})
    team.ada.pages.post(f"/cases/{Case.objects.get().uid}/document", {"read_again": "1"})
    assert scans == []
    assert "Being read" in team.ada.pages.get(f"/s/{team.study.slug}/setup/documents").text
    run_due()
    assert team.ann.next()["case"]["text"] == "Paid in full"
    assert Answer.objects.get().item.document.failure


def test_a_scan_takes_a_documents_place_once_a_job_has_read_it(tmp_path, scans):
    team = Team(import_folder(folder_with(tmp_path, {"a.pdf": b"%PDF-broken"})).study)
    address = f"cases/{Case.objects.get().uid}/document"
    assert (post(team.ada, address, {"paid.png": PAID}).status_code, scans) == (202, [])
    run_due()
    case = Case.objects.get()
    assert (case.document.text, case.file_name, Document.objects.count()) == ("Paid in full", "paid.png", 2)
