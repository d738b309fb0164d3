import zipfile
from io import BytesIO

import pytest

from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Bar
from evaluations.references.changes import changes
from evaluations.references.copies import zip_chunks
from evaluations.references.freeze import freeze_set
from tests.audits.corpus import case, reference, report, said
from tests.cast import CORRECT, EVIDENCE

CRITERION = {"key": "criterion", "prompt": "How well is it met?", "type": "scale", "min": 0, "max": 4}
DRAFT = {
    "source": "criterion",
    "target": "audited",
    "pairs": {"4": "Documented", "0": "not located"},
    "rationale": "So.",
}


@pytest.fixture
def team(make_team):
    scores = [reference(f"c{n}", score, question="criterion") for n, score in enumerate([4, 4, 0, 2, 2, 4])]
    return make_team(
        questions=[EVIDENCE, CRITERION, CORRECT],
        reference="imported",
        cases=[case(f"c{n}", n) for n in range(6)],
        labels=[*scores, reference("c5", "ambiguous")],
    )


def draft(lead):
    reply = lead.api("POST", "{study}/mappings", DRAFT)
    assert reply.status_code == 201, reply.content
    return f"{{study}}/mappings/{reply.json()['mapping']['id']}"


def review(lead, mapping, verdicts):
    for number, holds in enumerate(verdicts, 1):
        lead.api("GET", f"{mapping}/examples/{number}")
        assert lead.api("PUT", f"{mapping}/examples/{number}", {"holds": holds}).status_code == 204


def support(study):
    return {label: rows for label, rows in report(study)["questions"]["audited"]["support"].items() if rows}


def test_nothing_is_mapped_until_every_example_is_read_and_holds(team):
    mapping = draft(team.lee)
    assert team.lee.api("PUT", f"{mapping}/examples/1", {"holds": True}).status_code == 409
    assert "4 to go" in team.lee.api("POST", f"{mapping}/approve").text
    review(team.lee, mapping, [True, True, False, True])
    assert "does not hold" in team.lee.api("POST", f"{mapping}/approve").text
    assert support(team.study) == {"ambiguous": 1}
    assert Bar.objects.filter(reviewer=team.lee.member).count() == 4
    assert team.lee.api("DELETE", mapping).status_code == 204


def test_two_sets_compared_name_the_mapping_as_the_cause(team):
    before = freeze_set(team.study, None)
    mapping = draft(team.lee)
    review(team.lee, mapping, [True] * 4)
    team.lee.api("POST", f"{mapping}/approve")
    causes = {change.case: change.why for change in changes(before, freeze_set(team.study, None))}
    assert causes["c2"] == 'Mapped from the label "0" of "criterion".'


def test_mapped_labels_keep_their_original_and_are_declared_everywhere(team, tmp_path):
    before = freeze_set(team.study, None)
    mapping = draft(team.lee)
    review(team.lee, mapping, [True] * 4)
    approved = team.lee.api("POST", f"{mapping}/approve").json()
    assert [approved["mapping"][name] for name in ("mapped", "kept", "incompatible")] == [3, 1, 2]
    assert {"label": "2", "items": 2, "counterpart": None} in approved["labels"]
    assert [team.lee.api(*again).status_code for again in [("POST", f"{mapping}/approve"), ("DELETE", mapping)]] == [
        409
    ] * 2

    assert support(team.study) == {"documented": 2, "not_located": 1, "ambiguous": 1}
    answer = Answer.objects.get(item__case__key="c2", item__question__key="audited")
    assert answer.metadata == {"mapped_from": "criterion", "original_label": "0"}
    assert "Incompatible, and left out: 2 labels of “2”" in said(report(team.study), "mapped_labels")
    assert (
        said(report(team.study, "review"), "mapped_labels")
        == said(report(team.study, before.name), "mapped_labels")
        == ""
    )

    sheet = (
        zipfile.ZipFile(BytesIO(b"".join(zip_chunks(freeze_set(team.study, None).copy_id))))
        .read("datasheet.md")
        .decode()
    )
    assert "Labels of audited mapped from criterion: 3." in sheet
    assert "| 2 | incompatible: 2 left out |" in sheet
    export_folder(team.study, tmp_path / "export")
    copy = import_folder(tmp_path / "export", "copy").study
    assert said(report(copy), "mapped_labels") == said(report(team.study), "mapped_labels")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pairs": {"9": "documented"}}, "not a number from 0 to 4"),
        ({"pairs": {"4": "great"}}, "is not one of"),
        ({"pairs": {"4": "abstain"}}, "map to nothing"),
        ({"pairs": {"1": "documented"}}, "at least one label"),
        ({"rationale": " "}, "say why"),
        ({"target": "criterion"}, "another question"),
        ({"target": "correct"}, "about outputs"),
    ],
)
def test_a_bad_draft_is_refused_with_its_cause(team, change, cause):
    reply = team.lee.api("POST", "{study}/mappings", DRAFT | change)
    assert (reply.status_code, cause in reply.text) == (400, True)
