"""Nothing that is sent of a document's pages depends on its file's name or metadata."""

from random import Random

import pytest

from evaluations.blinding import pages
from tests.blinding.replay import look_around, recording
from tests.blinding.walk import everything_in
from tests.pages.support import team_with, worded_pdf

pytestmark = pytest.mark.django_db

ROUTES = {"review", "api-assignment"} | {
    f"{owner}-{part}" for owner in ("api-assignment", "work") for part in ("pages", "page", "words")
}


def received(folder, seed):
    """The same pages in a file whose name, length, metadata, comment and bookmarks of joined files are drawn anew."""
    random = Random(seed)
    name, *hidden = ("".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=random.randint(8, 40))) for _ in range(6))
    info = "/Title ({}) /Author ({}) /Producer ({})".format(*hidden)
    outline = [(name, 1), ("Fees", 1), (f"{hidden[3]}.docx", 2), ("Term", 2)]
    comment = f"/Annots [<< /Subtype /Text /Rect [300 300 320 320] /T ({hidden[1]}) /Contents ({hidden[4]}) >>]"
    data, _ = worded_pdf(0, pages=2, lines=2, info=info, outline=outline, page_keys=comment)
    with recording() as sent:
        team = team_with(folder, {f"{name}.pdf": data})
        held = team.ann.next()["id"]
        sent += look_around(team.ann, ROUTES, assignment=held)
        for number in (2, 2, 3):
            reply = team.ann.pages.get(f"/work/{held}/pages/{number}?pixels=800")
            sent += [everything_in(reply), reply.content.hex() if reply.status_code == 200 else ""]
    return sent


def test_a_files_name_and_metadata_change_no_byte_of_its_pages(tmp_path):
    sent = received(tmp_path, 1)
    assert sent == received(tmp_path, 2)
    assert {each.split()[0] for each in sent if each.split()[1:2] == ["200"]} == ROUTES
    assert sum("Fees" in each and "Term" in each for each in sent) == 2


def test_the_property_catches_a_name_in_the_outline(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "_without_file_names", lambda document, outline: outline)
    assert received(tmp_path, 1) != received(tmp_path, 2)
