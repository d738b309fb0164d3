"""Every way of reading sealed labels leaves them out, or counts as a look."""

import pytest

from evaluations.blinding import exposures
from evaluations.blinding.sealed_looks import count_look
from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Event, Examined, Item, Study
from evaluations.references.examinations import freshness
from evaluations.references.freeze import freeze_set, freeze_to_folder
from evaluations.studies.lifecycle import delete_study
from reviewapp.backups.take import take_backup
from tests.audits.corpus import case, reference, report, said
from tests.cast import EVIDENCE, Person, label, write_study
from tests.jobs.running import run_due

# Only the sealed cases are "not_located". The reviewers disagree on the last of them.
CASES = [case(f"c{n}", n, split="dev" if n < 2 else "Test") for n in range(5)]
GIVEN = {"c0": "documented", "c1": "documented", "c2": "not_located", "c3": "not_located"}
LABELS = [label(key, name, value) for key, value in GIVEN.items() for name in ("x", "y")]
LABELS += [label("c4", "x", "documented"), label("c4", "y", "not_located")]


@pytest.fixture
def team(unblinded):
    return unblinded(cases=CASES, labels=LABELS, sealed=["test"])


def looks(team):
    return [(look.by, look.reason) for look in freshness(team.study).looks]


def item(key):
    return {"id": Item.objects.get(case__key=key).uid}


def settled(person, address):
    person.api("GET", address)
    run_due()
    return person.api("GET", address)


@pytest.mark.parametrize("kind", list(Format))
def test_an_export_is_a_look_that_goes_with_it(team, tmp_path, kind):
    export_folder(team.study, tmp_path / "export", kind)
    assert looks(team) == [(None, f"Took an export of the study ({kind}).")]
    assert said(report(team.study), "test_set_examined") == "The test set has been examined 1 time."
    assert "Took an export" in team.ada.pages.get("/s/study/audit/seal/").text
    delete_study(team.study)
    Examined.objects.all().delete()
    assert freshness(import_folder(tmp_path / "export").study).examined == 1


def test_a_file_is_one_look_for_each_person_who_takes_it(team):
    other = Person(team.study, "al", "admin")
    exposures.unblind(other.member)
    team.ada.api("POST", "{study}/references")
    run_due()
    assert looks(team) == []
    team.ada.api("POST", "{study}/export", {})
    run_due()
    assert team.ada.api("GET", "{study}/export").json()["out_of_date"] is False
    for address in ("export.zip", "references/v1.zip"):
        for person in (team.ada, team.ada, other):
            assert person.api("GET", f"{{study}}/{address}").status_code == 200
    assert [by for by, _ in looks(team)] == ["ada", "al", "ada", "al"]


def test_excluding_the_sealed_cases_does_not_hide_a_look(team, tmp_path):
    freeze_to_folder(team.study, tmp_path / "set")
    Case.objects.filter(split="Test").update(exclusion="For now.")
    export_folder(team.study, tmp_path / "export")
    assert len(looks(team)) == 2


def test_nothing_is_counted_before_there_are_labels_to_read(unblinded):
    team = unblinded(cases=CASES, labels=LABELS[:4], sealed=["test"])
    count_look(team.study, None, "Early.")
    assert looks(team) == []


def test_a_download_from_before_the_seal_counts(unblinded, tmp_path):
    team = unblinded(cases=CASES, labels=LABELS)
    export_folder(team.study, tmp_path / "export")
    assert looks(team) == []
    assert team.ada.api("POST", "{study}/seal", {"split": "test"}).json()["examined"] == 1


def test_ruling_is_review_and_opening_settled_items_is_one_look(team):
    [dispute] = team.lee.pending()
    assert team.lee.rule(dispute, label="not_located").status_code == 201
    for key in ("c4", "c0"):
        team.lee.api("GET", f"items/{item(key)['id']}")
    assert looks(team) == []
    for key in ("c2", "c3", "c2"):
        assert "not_located" in team.lee.api("GET", f"items/{item(key)['id']}").text
    assert (looks(team), Examined.objects.count()) == ([("lee", "Read the labels of single sealed cases.")], 2)


def test_an_imported_label_is_read_as_a_mapping_s_example_and_not_on_its_item_s_page(unblinded):
    other = EVIDENCE | {"key": "other"}
    team = unblinded(questions=[EVIDENCE, other], cases=CASES, labels=[reference("c2", "not_located")])
    draft = {"source": "audited", "target": "other", "pairs": {"not_located": "not_located"}, "rationale": "Same."}
    mapping = team.lee.api("POST", "{study}/mappings", draft).json()["mapping"]["id"]
    team.ada.api("POST", "{study}/seal", {"split": "test"})
    assert team.lee.api("POST", "{study}/mappings", draft).status_code == 400
    labelled = Item.objects.get(case__key="c2", question__key="audited")
    assert team.lee.api("GET", f"items/{labelled.uid}").json()["answers"] == looks(team) == []
    assert team.lee.api("GET", f"{{study}}/mappings/{mapping}/examples/1").json()["label"] == "not_located"
    assert len(looks(team)) == 1


def test_a_row_of_a_report_from_before_the_seal_shows_later_answers_and_counts(unblinded, tmp_path):
    team = unblinded(cases=CASES)
    report(team.study)
    assert team.ada.api("POST", "{study}/seal", {"split": "test"}).json()["examined"] == 0
    import_folder(write_study(tmp_path, cases=CASES, labels=LABELS))
    assert "not_located" in team.ada.api("GET", f"{{study}}/reports/1/rows/{item('c2')['id']}").text
    assert len(looks(team)) == 1


def test_counts_of_labels_and_changes_between_sets_leave_the_sealed_out(team):
    freeze_set(team.study, None)
    team.lee.rule(team.lee.pending()[0], label="not_located")
    team.lee.api("GET", f"items/{item('c0')['id']}")
    team.lee.rule(item("c0"), label="ambiguous", reason="Either.")
    freeze_set(team.study, None)
    changes = settled(team.ada, "{study}/references/v1/compare/v2").text
    sheet = b"".join(team.ada.api("GET", "{study}/references/v1/compare/v2.csv").streaming_content).decode()
    assert [("c0" in each, "c4" in each) for each in (changes, sheet)] == [(True, False)] * 2
    overview = settled(team.ada, "{study}/overview").json()
    assert (overview["overall"]["support"]["not_located"], overview["units"]["items"]) == (0, 5)
    splits = team.ada.api("GET", "{study}/splits").json()
    assert [(each["label"], each["items"]) for each in splits["labels"]] == [
        ("documented", [1, 0]),
        ("ambiguous", [1, 0]),
    ]
    assert splits["sealed"] == ["Test"]
    assert team.ada.pages.get("/s/study/audit/splits/").text.count('"muted">sealed<') == 2
    assert looks(team) == []


def test_a_backup_is_in_every_log_and_is_a_look_at_labels_that_no_backup_held(team, make_study, tmp_path):
    make_study(slug="other")
    take_backup(tmp_path / "site.zip")
    take_backup(tmp_path / "site.zip")
    assert [Event.objects.filter(study=each, action="backup.taken").count() for each in Study.objects.all()] == [2, 2]
    assert "The operator backed up the whole site" in team.ada.api("GET", "{study}/log?kind=exported").text
    assert len(looks(team)) == 1
    team.lee.rule(team.lee.pending()[0], label="not_located")
    take_backup(tmp_path / "site.zip")
    assert looks(team) == [(None, "Took a backup of the whole site.")] * 2
