import json

import pytest

from evaluations.blinding import exposures
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Examined
from evaluations.references.freeze import freeze_set
from evaluations.studies.lifecycle import delete_study
from tests.audits.corpus import case, reference, report, said
from tests.cast import Person, prediction, write_study
from tests.jobs.running import run_due
from tests.reports.test_tools import votes_between

STUDY = {
    "reference": "imported",
    "cases": [case(f"c{n}", n, split="dev" if n < 4 else "test") for n in range(7)],
    "labels": [reference(f"c{n}", "documented") for n in range(7)],
    "predictions": [prediction(f"c{n}", "documented") for n in range(7)],
}


def rows_scored(found):
    return found["questions"]["audited"]["models"][0]["accuracy"]["n"]


def look(admin, reason="The secret final check."):
    assert admin.api("POST", "{study}/seal/open", {"reason": reason}).status_code == 202
    run_due()
    return admin.api("GET", "{study}/seal").json()["opened"][0]["report"]


@pytest.fixture
def team(unblinded):
    team = unblinded(**STUDY)
    assert team.ada.api("POST", "{study}/seal", {"split": "Test"}).status_code == 200
    return team


def test_a_sealed_split_is_in_no_report_and_none_of_its_rows(team):
    freeze_set(team.study, None)
    for source in ("imported", "v1"):
        found = report(team.study, source)
        assert (rows_scored(found), said(found, "test_set_examined"), said(found, "dropped_items")) == (4, "", "")
        assert "“test” (3 cases)" in said(found, "split_sealed")
        assert "counts as an examination" in said(found, "split_sealed")
    assert team.ada.api("GET", "{study}/reports/1/rows").json()["count"] == 4
    assert "misleading_offered" not in json.dumps(team.ada.api("GET", "{study}/overview").json())


def test_each_look_takes_a_reason_is_for_one_person_and_is_counted_ever_after(team):
    assert team.ada.api("POST", "{study}/seal/open", {"reason": " "}).status_code == 400
    number = look(team.ada)
    opened = team.ada.api("GET", f"{{study}}/reports/{number}").json()
    assert (rows_scored(opened), opened["freshness"]["looks"][0]["by"]) == (3, "ada")
    assert "The secret final check." in team.ada.pages.get(f"/s/study/reports/{number}/").text

    other = Person(team.study, "al", "admin")
    exposures.unblind(other.member)
    for address in (f"reports/{number}", f"reports/{number}.json", f"reports/{number}/rows"):
        assert other.api("GET", f"{{study}}/{address}").status_code == 404
    assert other.api("GET", "{study}/report").status_code == 202
    look(other)
    later = report(team.study)
    assert (rows_scored(later), said(later, "test_set_examined")) == (4, "The test set has been examined 2 times.")


def test_a_copy_with_other_keys_and_splits_is_not_fresh_and_learns_nothing_else(team, make_study):
    look(team.ada)
    delete_study(team.study)
    copy = report(make_study(slug="copy", cases=[case("x", 5, split="new"), case("y", 99)]))
    assert "examined 1 time. Of those, 1 in another study" in said(copy, "test_set_examined")
    assert "secret" not in json.dumps(copy)
    assert said(report(make_study(slug="dev-only", cases=[case("x", 0)])), "test_set_examined") == ""


def test_the_seal_and_the_count_follow_an_export_to_another_site(team, tmp_path):
    look(team.ada)
    export_folder(team.study, tmp_path / "export")
    delete_study(team.study)
    Examined.objects.all().delete()
    for slug in ("first", "second"):
        found = report(import_folder(tmp_path / "export", slug).study)
        assert (rows_scored(found), found["freshness"]["examined"]) == (4, 2)


def test_new_splits_wait_for_the_seal_to_be_lifted_which_is_a_look(team):
    assert team.ada.api("PUT", "{study}/splits", {}).status_code == 409
    assert team.ada.api("POST", "{study}/seal/lift", {"reason": "Retired."}).status_code == 200
    assert team.ada.api("PUT", "{study}/splits", {"seed": 9}).status_code == 200
    found = report(team.study)
    assert (rows_scored(found), found["freshness"]["examined"]) == (7, 1)


def test_a_report_from_before_the_seal_counts(unblinded):
    team = unblinded(**STUDY)
    report(team.study)
    assert team.ada.api("POST", "{study}/seal", {"split": "test"}).json()["examined"] == 1


def test_sealing_again_counts_only_reports_since_the_seal_was_lifted(unblinded):
    team = unblinded(**STUDY)

    def seal_and_lift():
        examined = team.ada.api("POST", "{study}/seal", {"split": "test"}).json()["examined"]
        assert team.ada.api("POST", "{study}/seal/lift", {"reason": "Retired."}).status_code == 200
        return examined

    report(team.study)
    assert [seal_and_lift(), seal_and_lift()] == [1, 2]
    report(team.study)
    assert seal_and_lift() == 4


@pytest.mark.slow
def test_the_command_needs_a_reason_too(idle_site, tmp_path):
    idle_site.run("import", str(write_study(tmp_path, sealed=["test"], **STUDY)))
    opened = json.loads(idle_site.run("report", "study", "--format", "json", "--open-sealed", "Release").stdout)
    assert rows_scored(opened) == 3
    plain = idle_site.run("report", "study").stdout
    assert "the operator: Release" in plain
    assert "\nCovers: 4 cases\n" in plain


def test_a_report_from_before_the_cases_arrived_is_no_look_at_them(unblinded, tmp_path):
    team = unblinded(**STUDY)
    report(team.study)
    import_folder(write_study(tmp_path, **STUDY | {"cases": [*STUDY["cases"], case("new", 99, split="fresh")]}))
    exposures.unblind(team.ada.member)
    assert team.ada.api("POST", "{study}/seal", {"split": "fresh"}).json()["examined"] == 0


def test_a_report_on_preferences_counts_though_they_make_no_reference_label(unblinded):
    contents = votes_between(("north", "south"), 2, [(n, "north", "south", "win") for n in range(2)])
    team = unblinded(**contents)
    Case.objects.update(split="test")
    assert report(team.study)["reference"]["labelled"] == 0
    assert team.ada.api("POST", "{study}/seal", {"split": "test"}).json()["examined"] == 1
