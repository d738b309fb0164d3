import zipfile
from io import BytesIO

import pytest

from evaluations.blinding import exposures
from evaluations.models import Case, Item
from evaluations.references.copies import zip_chunks
from evaluations.references.freeze import freeze_set
from tests.audits.corpus import audited, case
from tests.cast import CORRECT, label, prediction
from tests.jobs.running import run_due


def test_two_sets_are_compared_with_reasons_and_scores(make_team):
    answers = {
        "a": ["documented"] * 2,
        "b": ["documented", "ambiguous"],
        "c": ["ambiguous"] * 2,
        "d": ["ambiguous"] * 2,
    }
    team = make_team(
        cases=[case(key, key) for key in answers],
        labels=[label(key, f"r{n}", value) for key, values in answers.items() for n, value in enumerate(values)],
        predictions=[prediction(key, "not_located") for key in answers],
    )
    freeze_set(team.study, None)
    for key in "ab":
        item = {"id": Item.objects.get(case__key=key).uid}
        team.lee.api("GET", f"items/{item['id']}")
        assert team.lee.rule(item, label="not_located", reason="Only planned.").status_code == 201
    team.lee.api("PUT", f"cases/{Case.objects.get(key='c').uid}/exclusion", {"reason": "Empty."})
    freeze_set(team.study, None)

    address = "{study}/references/v1/compare/v2"
    assert team.ada.api("GET", address).status_code == 403
    exposures.unblind(team.ada.member)
    assert team.ada.api("GET", address).status_code == 202
    run_due()
    result = team.ada.api("GET", address).json()["result"]
    assert [tuple(each[name] for name in ("kind", "case", "before", "after", "why")) for each in result["changes"]] == [
        ("relabelled", "a", "documented", "not_located", "A lead ruled: Only planned."),
        ("labelled", "b", "pending", "not_located", "A lead ruled: Only planned."),
        ("removed", "c", "ambiguous", None, "Its case was excluded."),
    ]
    accuracy = result["scores"][0]
    assert (accuracy["before"]["value"], accuracy["change"]) == (0, pytest.approx(2 / 3))
    assert "Only planned." in team.ada.pages.get("/s/study/references/compare?old=v2&new=v1").text
    assert team.ada.api("GET", f"{address}.csv").getvalue().count(b"\n") == 4
    assert team.ada.api("GET", "{study}/references/v1/compare/v1").status_code == 400


def test_the_data_sheet_carries_the_audit_and_the_looks(unblinded):
    team = unblinded(cases=[case("a", 1, split="train"), case("b", 1, split="test")], sealed=["test"])

    def sheet():
        archive = zipfile.ZipFile(BytesIO(b"".join(zip_chunks(freeze_set(team.study, None).copy_id))))
        return archive.read("datasheet.md").decode()

    assert "No audit had been run" in sheet()
    audited(team.ada)
    team.ada.api("POST", "{study}/seal/open", {"reason": "Release check"})
    written = sheet()
    for line in ("| Same text | 1 | 0 |", "in another split: 2.", "under a seal: 1,", "| Release check |"):
        assert line in written
    assert "| ada |" not in written


def test_a_tools_score_moves_with_the_reference_too(unblinded):
    team = unblinded(
        questions=[CORRECT | {"pass": ["yes"]}],
        outputs=[{"case": "c0", "tool": "writer", "text": "An answer."}],
        labels=[label("c0", name, "yes", question="correct", tool="writer") for name in "ab"],
    )
    freeze_set(team.study, None)
    item = {"id": Item.objects.get().uid}
    team.lee.api("GET", f"items/{item['id']}")
    team.lee.rule(item, label="no")
    freeze_set(team.study, None)
    team.ada.api("GET", "{study}/references/v1/compare/v2")
    run_due()
    [score] = team.ada.api("GET", "{study}/references/v1/compare/v2").json()["result"]["scores"]
    assert (score["of"], score["change"]) == ("writer", -1)
