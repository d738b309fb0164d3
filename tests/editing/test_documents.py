import io
import json

import pypdfium2 as pdfium
import pytest
from PIL import Image

from evaluations.exports.study_folder import export_folder
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case, Item, Ruling, Study
from evaluations.references.freeze import freeze_to_folder
from evaluations.reports.snapshots import take_snapshot
from tests.cast import EVIDENCE, Team
from tests.formats.pdfs import saved, scribble
from tests.shared import SHARED, needs_shared
from tests.uploads.support import bring, founder, launch, post

pytestmark = [pytest.mark.django_db, needs_shared]

PDFS = SHARED / "formats" / "pdf"
SCAN, TYPED, LOCKED = "scan.pdf", "pdflatex-4-pages.pdf", "libreoffice-writer-password.pdf"
SCRIBBLED = saved("PDF", scribble())
QUOTE = [{"page": 1, "text": "As it reads there."}]


def team_with(name, data=None, reviewers=1):
    ada = founder(reviewers=reviewers)
    assert bring(ada, {f"secret-{name}": data or (PDFS / name).read_bytes()})["state"] == "done"
    launch(ada)
    return Team(Study.objects.get())


def said(label, **rest):
    return {"question": "purpose", "label": label, **rest}


def test_a_page_is_a_bare_picture_for_its_own_reviewer_alone():
    team = team_with(TYPED)
    held = team.ann.next()
    reply = team.ann.api("GET", f"assignments/{held['id']}/pages/4")
    picture = Image.open(io.BytesIO(reply.content))
    assert (picture.format, picture.info) == ("PNG", {})
    assert "secret" not in f"{held}{reply.headers}{team.ann.pages.get('/s/a-study/review/').text}"
    refused = [(team.ann, 0), (team.ann, 5), (team.bo, 1), (team.lee, 1)]
    assert {who.api("GET", f"assignments/{held['id']}/pages/{page}").status_code for who, page in refused} == {404}
    assert team.ann.api("GET", f"items/{Item.objects.get().uid}/pages/1").status_code == 403


def test_a_locked_pdf_gives_its_reason_and_is_never_not_located():
    team = team_with(LOCKED)
    held = team.ann.next()
    assert held["case"]["failure"] == "The PDF is protected by a password."
    for answer in (said("not_located"), said("not_located", note="Read it."), said("documented", page_quotes=QUOTE)):
        assert team.ann.send("lock", held, answer).status_code == 400
    team.ann.answer(said("unreadable"))
    assert team.lee.rule(team.lee.pending()[0], label="not_located").status_code == 400
    labels = f"case,question,reviewer,label\n{Case.objects.get().key},purpose,x,not_located\n"
    assert "could not be read" in bring(team.ada, {"labels.csv": labels}, origin="model")["problems"][0]


def test_practice_on_a_scan_shows_its_page_and_the_right_quote():
    team = team_with(SCAN, SCRIBBLED)
    item = {"id": Item.objects.get().uid}
    team.lee.api("GET", f"items/{item['id']}")
    assert team.lee.rule(item, label="documented", page_quotes=QUOTE).status_code == 201
    team.lee.api("PUT", f"cases/{Case.objects.get().uid}/exercise", {"kind": "practice"})
    locked = team.ann.answer(said("abstain"))
    [mark] = team.ann.api("GET", f"assignments/{locked['id']}/feedback").json()["marks"]
    assert mark["quotes"] == ["As it reads there. (page 1)"]
    assert team.ann.api("GET", f"assignments/{locked['id']}/pages/1").status_code == 200


def test_a_scan_is_cited_by_page_and_quote_all_the_way_out(tmp_path):
    team = team_with(SCAN, SCRIBBLED, reviewers=2)
    held = team.ann.next()
    for answer in (said("not_located"), said("documented"), said("documented", page_quotes=[{"page": 9, "text": "x"}])):
        assert team.ann.send("lock", held, answer).status_code == 400
    refused = team.ann.send("lock", held, said("not_located", note="I read every page."))
    assert refused.status_code == 400
    assert "can't judge" in refused.text
    team.ann.answer(said("documented", page_quotes=QUOTE))
    team.bo.answer(said("ambiguous", note="The print is faint."))
    [item] = team.lee.pending()
    assert "keep it pending" in team.lee.rule(item, label="not_located").text
    labels = f"case,question,reviewer,label\n{Case.objects.get().key},purpose,x,not_located\n"
    assert "could not be read" in bring(team.ada, {"labels.csv": labels}, origin="model")["problems"][0]
    assert QUOTE in [answer["page_quotes"] for answer in item["answers"]]
    assert "As it reads there." in team.lee.pages.get(f"/items/{item['id']}/").text
    assert team.lee.rule(item, label="documented").status_code == 201
    freeze_to_folder(team.study, tmp_path / "set")
    assert json.loads((tmp_path / "set/reference.jsonl").read_text())["page_quotes"] == QUOTE
    export_folder(team.study, tmp_path / "out")
    again = import_folder(tmp_path / "out", "again").study
    assert Ruling.objects.get(study=again).page_quotes == QUOTE
    assert Answer.objects.get(study=again, label="documented").page_quotes == QUOTE


def test_a_partly_readable_pdf_says_which_pages():
    mixed, buffer = pdfium.PdfDocument.new(), io.BytesIO()
    for source in (PDFS / TYPED, SCRIBBLED):
        mixed.import_pages(pdfium.PdfDocument(source), [0])
    mixed.save(buffer)
    team = team_with("mixed.pdf", buffer.getvalue())
    held = team.ann.next()
    assert (held["case"]["failure"], held["case"]["unreadable_pages"]) == (None, [2])
    assert "The text lacks page" in team.ann.pages.get("/s/a-study/review/").text
    assert team.ann.send("lock", held, said("documented", page_quotes=QUOTE)).status_code == 400
    assert team.ada.api("GET", "{study}/unreadable").json()["results"][0]["unreadable_pages"] == [2]


def test_a_replaced_document_is_reviewed_afresh_and_old_answers_keep_theirs(tmp_path):
    team = team_with(SCAN, SCRIBBLED)
    old = team.ann.answer(said("documented", page_quotes=QUOTE))
    old_item, address = Item.objects.get(), f"cases/{Case.objects.get().uid}/document"
    assert post(team.lee, address, {"new.txt": "Typed up."}).status_code == 403
    assert "The PDF is damaged" in post(team.ada, address, {"new.pdf": "%PDF-x"}).json()["detail"]
    assert post(team.ada, address, {"new.txt": "Typed up."}).status_code == 204
    assert (team.ann.next()["case"]["text"], Item.objects.get(retired=False).status) == ("Typed up.", "open")
    assert Answer.objects.get().item.document.failure
    assert team.ann.api("GET", f"assignments/{old['id']}/pages/1").status_code == 200
    assert team.lee.api("GET", f"items/{old_item.uid}/pages/1").status_code == 200
    export_folder(team.study, tmp_path / "out")
    assert '"replaced_document"' in (tmp_path / "out/history.jsonl").read_text()
    assert Answer.objects.get(study=import_folder(tmp_path / "out", "again").study).item.retired


def test_a_failure_is_named_only_to_the_admin_who_brought_it():
    team = team_with(LOCKED)
    team.ROLES = {"other": "admin", **team.ROLES}
    keys = [who.api("GET", "{study}/unreadable").json()["results"][0]["key"] for who in (team.ada, team.other)]
    assert keys == ["secret-libreoffice-writer-password", None]


@pytest.mark.parametrize("by_import", [False, True])
def test_a_replaced_documents_passages_go_to_the_history_and_are_not_counted_as_missed(make_team, tmp_path, by_import):
    def recall(study):
        figure = take_snapshot(study).report["overall"]["retrievers"]["r"]
        return figure["count"], figure["n"]

    cases = [{"case": key, "text": f"{key} was audited."} for key in "ab"]
    found = [{"case": key, "question": "audited", "retriever": "r", "start": 0, "end": 9} for key in "ab"]
    team = make_team(questions=[EVIDENCE], cases=cases, passages=found, reviewers=1, suggestions="never")
    address = f"cases/{Case.objects.get(key='a').uid}/document"
    if by_import:
        (tmp_path / "cases.csv").write_text("case,text\na,It was audited twice.\n")
        import_files([tmp_path / "cases.csv"], team.study.slug, replace_rows=True)
    else:
        assert post(team.ada, address, {"new.txt": "It was audited twice."}).status_code == 204
    for _ in cases:
        team.ann.answer({"question": "audited", "label": "documented", "spans": [[2, 5]]})
    export_folder(team.study, tmp_path / "out")
    history = map(json.loads, (tmp_path / "out/history.jsonl").read_text().splitlines())
    [kept] = (each for each in history if each["entry"] == "retired_passage")
    assert found[0].items() <= kept.items()
    assert recall(team.study) == recall(import_folder(tmp_path / "out", "again").study) == (1, 1)
