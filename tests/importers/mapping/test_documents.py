"""Documents and their sheet, together or one after the other."""

import pytest

from evaluations.errors import Invalid
from evaluations.models import Answer, Case, Task
from tests.cast import N, Person
from tests.uploads.support import send

DOCUMENTS = {"zen.txt": "Swiss law governs this.", "Lease.md": "No law is named."}
LIST = {"list.csv": "Nr;File name;Region;Family\n1;Zen.txt;North;f\n2;lease.md;South;f"}
CODED = {"coded.csv": "file,question,label,quote\nZen.txt,audited,documented,Swiss law\nlease,audited,not located,"}


def cases():
    return set(Case.objects.values_list("key", "file_name", "family", "metadata__region", "document__text"))


@pytest.mark.parametrize(
    "steps", [[DOCUMENTS | LIST], [DOCUMENTS, LIST], [LIST, DOCUMENTS], [DOCUMENTS, LIST | DOCUMENTS]]
)
def test_the_order_of_documents_and_their_sheet_makes_no_difference(make_study, bring, steps):
    make_study(cases=0)
    for files in steps:
        bring(files)
    expected = {
        ("1", "zen.txt", "f", "North", DOCUMENTS["zen.txt"]),
        ("2", "Lease.md", "f", "South", DOCUMENTS["Lease.md"]),
    }
    assert cases() == expected
    assert (
        list(Task.objects.values_list("family", flat=True)),
        len({each.deal_order for each in Case.objects.all()}),
    ) == (["f", "f"], 1)
    assert all(bring(files).startswith("Nothing new") for files in (LIST, DOCUMENTS))


@pytest.mark.parametrize(
    "steps", [[DOCUMENTS | CODED], [DOCUMENTS, CODED], [CODED, DOCUMENTS], [LIST, CODED, DOCUMENTS]]
)
def test_answers_find_their_documents_by_name(make_study, command, steps):
    make_study(cases=0)
    for files in steps:
        command(files, origin="model")
    found = Answer.objects.values_list("item__case__file_name", "label", "spans", "origin")
    assert sorted(found) == [("Lease.md", "not_located", [], "model"), ("zen.txt", "documented", [[0, 9]], "model")]
    assert {key.lower() for key in Case.objects.values_list("key", flat=True)} in ({"zen", "lease"}, {"1", "2"})


def test_a_sheet_says_which_documents_it_waits_for(make_study, command):
    make_study(cases=0)
    assert "wait for its documents (2): Zen.txt, lease.md" in command(LIST)
    assert "have still not come: 1." in command({"zen.txt": "One."})
    assert list(Case.objects.values_list("key", flat=True)) == ["1"]


def test_another_spelling_of_a_file_is_the_same_case(make_study, bring):
    make_study(cases=0)
    bring(DOCUMENTS | {"a.csv": "file\nzen.txt\nLease.md"})
    assert bring(DOCUMENTS | {"b.csv": "file\nZen.txt\nLEASE"}).startswith("Nothing new")


def test_a_document_that_has_changed_is_not_taken_for_the_stored_one(make_study, command):
    make_study(cases=0)
    command(DOCUMENTS | LIST)
    with pytest.raises(Invalid, match="differs in text"):
        command({"zen.txt": "French law governs this."})


@pytest.mark.parametrize(
    "sheet", ["File,Report,Expected\nzen.txt,It looks fine to us.,Swiss law.", "Document,Expected\nZen,Swiss law."]
)
def test_no_column_replaces_a_document_or_shows_what_is_expected(make_study, bring, sheet):
    make_study(cases=0)
    bring({"zen.txt": "The contract.", "list.csv": sheet})
    assert list(Case.objects.values_list("document__text", "prompt", "reference")) == [("The contract.", "", "")]


def test_once_the_review_has_begun_a_sheet_adds_only_hidden_details(make_study, command):
    study = make_study(cases=0)
    command(DOCUMENTS)
    Person(study, "ann").answer(N)
    with pytest.raises(Invalid, match="differs in family"):
        command(LIST)
    command({"list.csv": "Nr;File name;Region\n1;Zen.txt;North"})
    assert Case.objects.get(key="zen").metadata == {"id": "1", "region": "North"}


def test_the_preview_names_the_documents_that_no_row_does(make_study, admin, stored_files):
    make_study(cases=0)
    outlook = send(admin(), DOCUMENTS | {"list.csv": "file\nZEN.txt"})["preview"]["outlook"]
    assert (outlook["adds"], outlook["unnamed_documents"]) == ({"cases": 1}, ["Lease.md"])
    assert outlook["first_case"] == [{"title": "Document", "text": DOCUMENTS["zen.txt"]}]
