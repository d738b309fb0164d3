import io
import json
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from evaluations.blinding import pages
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case, Document, Item, Ruling
from evaluations.references.freeze import freeze_to_folder
from evaluations.studies.lifecycle import delete_study
from evaluations.studies.page_cache import FOLDER
from evaluations.templatetags.pages import reflowed
from reviewapp.backups.take import take_backup
from tests.cast import N
from tests.jobs.running import run_due
from tests.pages.support import line, pdf, team_with, worded_pdf
from tests.services.stores import Bucket

pytestmark = pytest.mark.django_db

REGION = {"page": 2, "text": "", "box": [0.1, 0.25, 0.5, 0.3]}


def cites(*quotes):
    return {"question": "audited", "label": "documented", "page_quotes": list(quotes)}


def kept(settings):
    return sorted(path.name for path in (settings.MEDIA_ROOT / FOLDER).rglob("*") if path.is_file())


@pytest.fixture
def team(tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    data, _ = worded_pdf(0, pages=3, lines=2, outline=[("Fees", 2)])
    return team_with(tmp_path, {"a.pdf": data}, reviewers=2)


def get(person, held, part):
    return person.api("GET", f"assignments/{held['id']}/pages{part}")


@pytest.mark.parametrize(("rotation", "columns"), [(0, 2), (90, 1), (180, 2), (270, 1)])
def test_each_words_box_covers_it_and_its_span_spells_it(tmp_path, rotation, columns):
    data, placed = worded_pdf(rotation, pages=2, columns=columns, rotation=rotation)
    team = team_with(tmp_path, {"a.pdf": data})
    held = team.ann.next()
    words = [word for page in (1, 2) for word in get(team.ann, held, f"/{page}/words").json()["words"]]
    boxes = {held["case"]["text"][slice(*word["span"])]: word["box"] for word in words}
    assert sorted(boxes) == sorted(each.text for each in placed)
    for each in placed:
        left, top, right, bottom = boxes[each.text]
        assert (left < each.x < right, top < each.y < bottom) == (True, True)
    size = [800, 600] if rotation % 180 else [600, 800]
    assert get(team.ann, held, "").json()["sizes"] == [size, size]


def test_the_api_and_the_screen_get_the_same(team):
    held = team.ann.next()
    for part in ("", "/2/words"):
        assert get(team.ann, held, part).json() == team.ann.pages.get(f"/work/{held['id']}/pages{part}").json()
    assert [(each["title"], each["page"]) for each in get(team.ann, held, "").json()["outline"]] == [("Fees", 2)]
    picture = Image.open(io.BytesIO(get(team.ann, held, "/2?pixels=1000").content))
    assert (picture.format, picture.size) == ("WEBP", (900, 1200))
    asked = {"/4/words": 404, "/0/words": 404, "/1?pixels=0": 400, "/1?pixels=many": 400}
    assert {part: get(team.ann, held, part).status_code for part in asked} == asked


def test_a_text_that_an_earlier_reader_made_keeps_its_spans(tmp_path):
    data = pdf([line("First page."), line("Take B-12 on 14 May, daily.")])
    text = "First page.\n\nA hidden name. Take B12 on\ndaily."
    team = team_with(tmp_path, {"a.pdf": data})
    Document.objects.update(text=text, page_starts=[0, 13])
    words = get(team.ann, team.ann.next(), "/2/words").json()["words"]
    assert [(word["text"], word["span"] and text[slice(*word["span"])]) for word in words] == [
        *(("Take", "Take"), ("B-12", "B12"), ("on", "on")),
        *(("14", None), ("May,", None), ("daily.", "daily.")),
    ]


def test_only_what_is_asked_for_is_made_and_only_once(team, settings, monkeypatch):
    held = team.ann.next()
    first = [get(team.ann, held, part).content for part in ("", "/1?pixels=800", "/1/words")]
    assert len(kept(settings)) == 3
    monkeypatch.delattr(pages, "original_file")
    assert [get(team.bo, team.bo.next(), part).content for part in ("", "/1?pixels=700", "/1/words")] == first


def test_a_page_is_served_though_it_cannot_be_kept(team, settings):
    (settings.MEDIA_ROOT / FOLDER).touch()
    assert get(team.ann, team.ann.next(), "/1/words").json()["words"]


@pytest.mark.django_db(transaction=True)
def test_what_is_kept_is_in_no_backup_and_goes_with_its_study(team, settings, tmp_path):
    get(team.ann, team.ann.next(), "/1?pixels=800")
    original = Document.objects.get().original
    assert kept(settings)
    take_backup(tmp_path / "backup.zip")
    with ZipFile(tmp_path / "backup.zip") as backup:
        assert [name for name in backup.namelist() if name.startswith("uploads/")] == [f"uploads/{original}"]
    delete_study(team.study)
    assert (kept(settings), default_storage.exists(original)) == ([], False)


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_with_s3_the_file_is_fetched_once_and_what_is_kept_goes_with_its_study(settings, tmp_path, monkeypatch):
    with Bucket(tmp_path) as bucket:
        for name, value in bucket.settings.items():
            monkeypatch.setenv(name, value)
        options = {"bucket_name": "site", "endpoint_url": bucket.url, "location": "uploads", "file_overwrite": False}
        s3 = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": s3}
        team = team_with(tmp_path, {"a.pdf": pdf([line("One"), line("Two")])})
        held = team.ann.next()
        assert get(team.ann, held, "/1?pixels=800").status_code == 200
        default_storage.delete(Document.objects.get().original)
        for _ in range(2):
            assert [word["text"] for word in get(team.ann, held, "/2/words").json()["words"]] == ["Two"]
        assert len(list(default_storage.bucket.objects.all())) == 2
        delete_study(team.study)
        assert list(default_storage.bucket.objects.all()) == []


@pytest.mark.parametrize(
    "quote",
    [
        {**REGION, "page": 4},
        {**REGION, "box": [0.5, 0.2, 0.5, 0.3]},
        {**REGION, "box": [0, 0, 1, 1.1]},
        {**REGION, "box": [0, 0, 1]},
        {"page": 2, "text": "Typed from a page that has text"},
        {"page": 2, "text": " "},
    ],
)
def test_a_region_must_lie_on_a_page(team, quote):
    assert team.ann.send("lock", team.ann.next(), cites(quote)).status_code == 400


def test_a_region_lasts_from_the_draft_to_an_imported_export(team, tmp_path):
    held, amended = team.ann.next(), {**REGION, "text": "Signed", "box": [0, 0, 1, 0.5]}
    team.ann.api("PUT", f"assignments/{held['id']}/draft", {"answers": [cites(REGION)]})
    assert team.ann.next()["draft"][0]["page_quotes"] == [REGION]
    team.ann.answer(cites(REGION))
    assert team.ann.send("amend", held, cites(REGION, amended)).status_code == 200
    team.bo.answer(N)
    [item] = team.lee.pending()
    assert team.lee.rule(item, label="documented").status_code == 201
    freeze_to_folder(team.study, tmp_path / "set")
    assert json.loads((tmp_path / "set/reference.jsonl").read_text())["page_quotes"] == [REGION, amended]
    export_folder(team.study, tmp_path / "out")
    again = import_folder(tmp_path / "out", "again").study
    assert Ruling.objects.get(study=again).page_quotes == [REGION, amended]
    assert Answer.objects.filter(study=again, label="documented").latest("pk").page_quotes == [REGION, amended]


def test_not_located_needs_a_word_about_a_page_that_the_text_lacks(team):
    Document.objects.update(unreadable_pages=[2])
    held = team.ann.next()
    assert "the text lacks page 2" in team.ann.send("lock", held, N).text
    assert team.ann.send("lock", held, {**N, "note": "Page 2 is a photograph of the site."}).status_code == 200


def test_a_cases_page_shows_a_lead_only_the_citations_that_they_have_opened(team):
    team.ann.answer({**cites(REGION), "spans": [[0, 3]]})
    team.bo.answer(N)
    address, marks = f"/cases/{Case.objects.get().uid}/", ('data-spans="0-3 "', 'data-region="2 0.1 0.25 0.5 0.3"')
    assert [mark in team.lee.pages.get(address).text for mark in marks] == [False, False]
    team.lee.api("GET", f"items/{Item.objects.get().uid}")
    assert [mark in team.lee.pages.get(address).text for mark in marks] == [True, True]
    assert [mark in team.lou.pages.get(address).text for mark in marks] == [False, False]


def test_a_reports_row_shows_the_pages_and_their_regions(team):
    for person in (team.ann, team.bo):
        person.answer(cites(REGION))
    team.ada.api("POST", "{study}/unblinding", {})
    team.ada.api("GET", "{study}/report")
    run_due()
    case = Item.objects.get().case.uid
    shown = team.ada.pages.get(f"/s/study/cases/?report=1&open={case}").text
    assert (f'data-pages="/cases/{case}/pages/1"' in shown, shown.count('data-region="2 ')) == (True, 2)


def test_only_line_breaks_that_fitted_a_text_to_its_page_are_drawn_as_spaces():
    long = "The supplier shall keep every record that this clause names"
    ragged = f"{long}\nfor six years, and {long},\nAcme says.\n{long}\n(a) first <b>"
    drawn = reflowed(ragged).replace('<span class="wrap">\n</span>', "~")
    assert drawn == f"{long}~for six years, and {long},~Acme says.\n{long}\n(a) first &lt;b&gt;"
    assert "wrap" not in reflowed(f"{long}\nA heading\n{long}.\n{long}.")
