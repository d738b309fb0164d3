import json
from itertools import count

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaluations.adjudication.exclusions import exclude_case
from evaluations.blinding import exposures
from evaluations.editing.questions import change_question
from evaluations.errors import Forbidden, Invalid
from evaluations.exports.study_folder import export_folder, export_zip
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Document, Exposure, ReferenceSet, Study, Task
from evaluations.references.changes import changes
from evaluations.references.copies import zip_chunks
from evaluations.references.freeze import freeze_set
from evaluations.references.rows import find_set
from evaluations.reports.snapshots import take_snapshot
from evaluations.schemes.questions import read_scheme
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY, TEXT, D, N, Person, label, prediction, write_study
from tests.importers.support import problems
from tests.shared import SHARED, needs_shared

FIGURES = ("units", "status", "questions", "overall", "workflow")
OUTPUTS = [{"case": "c0", "tool": "x", "text": "From X."}, {"case": "c0", "tool": "y", "text": "From Y."}]
numbers = count()


@pytest.fixture
def export(tmp_path):
    def export(study):
        folder = tmp_path / f"export-{next(numbers)}"
        export_folder(study, folder)
        return folder

    return export


def rows(folder, table):
    path = folder / f"{table}.jsonl"
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def entries(folder, kind):
    return [entry for entry in rows(folder, "history") if entry["entry"] == kind]


def contents(folder):
    """All that a copy must share with its original."""
    tables = {name: rows(folder, name) for name in ("cases", "outputs", "predictions", "passages", "labels")}
    tables |= {kind: entries(folder, kind) for kind in ("question", "answer", "ruling", "exclusion", "assignment")}
    tables["items"] = sorted(rows(folder, "items"), key=str)
    return {name: [row | {"imported": None, "retired_item": None} for row in table] for name, table in tables.items()}


def copy_of(folder, export):
    copy = import_folder(folder, f"copy-{next(numbers)}").study
    assert contents(export(copy)) == contents(folder)
    return copy


def figures(study):
    report = take_snapshot(study).report
    return {name: report[name] for name in FIGURES}


def test_two_items_with_two_reviewers_give_two_rows_and_four_answers(make_team, export):
    team = make_team(cases=2)
    for person in (team.ann, team.ann, team.bo, team.bo):
        person.answer(D)
    folder = export(team.study)
    assert sorted((row["case"], row["status"]) for row in rows(folder, "items")) == [("c0", "agreed"), ("c1", "agreed")]
    assert sorted((row["case"], row["reviewer"], row["imported"]) for row in rows(folder, "labels")) == [
        (case, name, False) for case in ("c0", "c1") for name in ("ann", "bo")
    ]


def test_unfinished_items_are_exported_without_a_label(make_team, export):
    team = make_team(cases=4)
    for person, answer in [(team.ann, D), (team.bo, D), (team.ann, D), (team.bo, N)]:
        person.answer(answer)
    team.ann.send("skip", team.ann.next())
    assert team.ann.api("PUT", f"assignments/{team.ann.next()['id']}/draft", {"answers": [D]}).status_code < 300
    folder = export(team.study)
    found = sorted((row["status"], row["label"]) for row in rows(folder, "items"))
    assert found == [("agreed", "documented"), ("open", None), ("open", None), ("pending", None)]
    assert [entry["state"] for entry in entries(folder, "assignment")][4:] == ["skipped", "open"]


def test_a_preference_names_its_winner_and_the_slot_that_it_was_shown_in(make_team, export):
    outputs = [output | {"case": f"c{number}"} for number in range(4) for output in OUTPUTS]
    team, second = make_team(questions=[BEST], cases=4, outputs=outputs), []
    for _ in range(4):
        second.append(team.ann.answer({"question": "best", "label": "B"})["outputs"][1]["text"])
    folder = export(team.study)
    assert set(second) == {"From X.", "From Y."}
    assert [
        (f"From {row['tool'].upper()}.", row["label"], row["slot"], row["other_slot"]) for row in rows(folder, "labels")
    ] == [(text, "win", "B", "A") for text in second]
    assert figures(copy_of(folder, export)) == figures(team.study)


def test_a_case_that_was_split_over_screens_keeps_its_review_time(make_team, export):
    outputs = [{"case": "c0", "tool": f"t{number}", "text": f"Reply {number}."} for number in range(4)]
    team = make_team(questions=[QUALITY], cases=1, outputs=outputs, outputs_per_task=2, reviewers=1)
    answers = [{"question": "quality", "slot": slot, "label": 3} for slot in "AB"]
    for seconds in (10, 30):
        lock = f"assignments/{team.ann.next()['id']}/lock"
        assert team.ann.api("POST", lock, {"answers": answers, "seconds": seconds}).status_code == 200
    for study in (team.study, copy_of(export(team.study), export)):
        tools = take_snapshot(study).report["comparison"]["tools"]
        assert sorted(tool["review_seconds"] for tool in tools.values()) == [5, 5, 15, 15]


def test_a_worked_study_comes_back_the_same(make_team, export):
    team = make_team(cases=6, predictions=[prediction(f"c{n}", "documented", spans=[[0, 3]]) for n in range(6)])
    first = team.ann.answer(D)
    assert team.ann.send("amend", first, N).status_code == 200
    team.bo.answer(D)
    for person, answer in [(team.ann, N), (team.bo, D)] * 3 + [(team.ann, N), (team.bo, N)]:
        last = person.answer(answer)
    team.bo.suggestions(last)
    assert team.bo.send("revise", last, D).status_code == 200
    ruled, kept, asked, *_ = [item for item in team.lee.pending() if len({a["label"] for a in item["answers"]}) == 2]
    assert team.cy.member
    for item, verdict in [
        (ruled, {"label": "not_located"}),
        (ruled, {"label": "documented"}),
        (kept, {"label": "not_located"}),
        (kept, {"action": "keep"}),
        (asked, {"action": "ask"}),
    ]:
        assert team.lee.rule(item, **verdict).status_code == 201
    exclude_case(team.lee.member, Case.objects.get(items__status="open"), "A duplicate.")
    folder = export(team.study)
    copy = copy_of(folder, export)
    assert sorted(row["queue"] for row in rows(folder, "items")) == ["", "", "asked", "challenge", "dispute", "kept"]
    assert [row["label"] for row in rows(folder, "labels") if row["stage"] == "ruling"] == ["documented"]
    assert figures(copy) == figures(team.study)
    assert Task.objects.filter(study=copy, vacant=True).count() == 1
    seen = ("reviewer__name", "kind", "case__key", "at")
    assert set(Exposure.objects.filter(study=team.study).values_list(*seen)) < set(
        Exposure.objects.filter(study=copy).values_list(*seen)
    )
    assert sum(import_folder(folder).added.values()) == 0


def test_answers_to_a_retired_question_stay_retired(make_team, export):
    team = make_team()
    team.ann.answer(D)
    change_question(team.ada.member, read_scheme({**EVIDENCE, "prompt": "An outside audit was done"}), new_meaning=True)
    folder = export(team.study)
    copy_of(folder, export)
    assert (rows(folder, "labels"), [entry["spans"] for entry in entries(folder, "answer")]) == ([], [D["spans"]])


def test_the_zip_is_for_an_unblinded_admin_who_stays_unblinded_in_a_copy(make_team, tmp_path):
    team = make_team()
    with (tmp_path / "study.zip").open("wb") as file:
        with pytest.raises(Forbidden):
            export_zip(team.ada.member, file)
        exposures.unblind(team.ada.member)
        export_zip(team.ada.member, file)
    copy = import_folder(tmp_path / "study.zip", "copy").study
    assert (Person(copy, "ada").next(), Person(copy, "bo").next() is not None) == (None, True)


def test_an_export_is_logged_and_overwrites_nothing(make_study, export):
    study = make_study()
    folder = export(study)
    with pytest.raises(Invalid, match="new or empty"):
        export_folder(study, folder)
    assert list(Exposure.objects.values_list("reviewer", "kind")) == [(None, "unblinded")]


def test_a_damaged_history_is_refused_by_row(make_study, export):
    folder = export(make_study())
    (folder / "history.jsonl").write_text('{"entry": "ruling", "case": "c0", "question": "audited", "action": "rule"}')
    assert {problem.field for problem in problems(import_folder, folder, "copy")} == {"reviewer", "origin", "label"}


def test_metadata_has_one_type_and_a_label_that_of_its_question(make_study, export):
    cases = [{"case": "c0", "text": TEXT, "ref": 7, "pages": 0}, {"case": "c1", "text": TEXT, "ref": "n/a"}]
    labels = [label("c0", "ann", "documented"), label("c0", "ann", 4, question="quality", tool="x")]
    folder = export(make_study(questions=[EVIDENCE, QUALITY], cases=cases, outputs=OUTPUTS, labels=labels))
    assert [(row["ref"], row["pages"]) for row in rows(folder, "cases")] == [("7", 0), ("n/a", None)]
    assert list(pd.read_json(folder / "labels.jsonl", lines=True)["label"]) == ["documented", 4]


def test_ratings_and_tags_come_back_from_their_json_types(make_study, export):
    tags = {"key": "faults", "prompt": "Faults?", "type": "tags", "labels": ["long", "rude"]}
    said = [("faults", []), ("faults", ["rude"]), ("quality", 0), ("quality", 2.5), ("quality", "abstain")]
    labels = [label("c0", f"r{n}", given, question=key) for n, (key, given) in enumerate(said)]
    predictions = [prediction("c0", given, question="quality", model=f"m{given}") for given in (0, 7, "good")]
    questions = [tags, {**QUALITY, "about": "case", "min": 0}]
    folder = export(make_study(questions=questions, labels=labels, predictions=predictions))
    assert [(row["question"], row["label"]) for row in rows(folder, "labels")] == said
    assert [row["label"] for row in rows(folder, "predictions")] == [0, "7", "good"]
    copy_of(folder, export)


@pytest.mark.parametrize(("number", "cause"), [("2", "format 2, and this one reads up to 1"), ('"1"', "whole number")])
def test_a_later_format_is_refused_before_anything_else(make_study, export, number, cause):
    settings = export(make_study()) / "study.toml"
    assert settings.read_text().startswith("format = 1\n")
    settings.write_text(f"format = {number}\nnew_setting = true")
    [problem] = problems(import_folder, settings.parent, "copy")
    assert (problem.file, cause in problem.cause) == ("study.toml", True)


def test_reference_sets_come_back_with_their_bytes_and_rows(make_team, export):
    questions = [EVIDENCE, QUALITY, BEST]
    given = [label(case, name, "documented", spans=[[0, 3]]) for case in ("c0", "c1") for name in "pq"]
    given += [label("c0", name, said, question="quality", tool="x") for name, said in (("p", 3), ("q", 4))]
    given += [label("c0", "p", "loss", question="best", tool="x", other_tool="y")]
    team = make_team(questions=questions, cases=3, outputs=OUTPUTS, labels=given)
    freeze_set(team.study, team.ada.member)
    change_question(team.ada.member, read_scheme(EVIDENCE), new_meaning=True)
    exclude_case(team.lee.member, Case.objects.get(key="c1"), "A duplicate.")
    freeze_set(team.study, None)
    summary = import_folder(export(team.study), "copy")

    def kept(study):
        sets = [find_set(study, name) for name in ("v1", "v2")]
        facts = [(each.sha256, each.frozen_at, each.counts, b"".join(zip_chunks(each.copy_id))) for each in sets]
        report = take_snapshot(study, "v1").report
        return facts, sets[0].frozen_by.name, sorted(map(str, changes(*sets))), [report[name] for name in FIGURES]

    assert (kept(summary.study), summary.not_read) == (kept(team.study), ())
    assert freeze_set(summary.study, None).name == "v3"


def test_a_swapped_reference_set_is_refused_and_leaves_nothing(make_study, export):
    study = make_study()
    freeze_set(study, None), freeze_set(study, None)
    folder = export(study)
    (folder / "references/v2.zip").write_bytes((folder / "references/v1.zip").read_bytes())
    [problem] = problems(import_folder, folder, "copy")
    assert "v2.zip: this is not the set that was exported" in problem.cause
    assert (Study.objects.count(), ReferenceSet.objects.count()) == (1, 2)


@needs_shared
def test_pdfs_come_back_with_their_pages(db, export, tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    pdfs = sorted((SHARED / "formats/pdf").glob("[lmp]*.pdf"))
    folder = write_study(tmp_path, cases=[{"case": pdf.stem, "file": pdf.name} for pdf in pdfs])
    for pdf in pdfs:
        (folder / pdf.name).write_bytes(pdf.read_bytes())
    study = import_folder(folder).study
    copy = copy_of(export(study), export)
    original, copied = (
        list(
            Document.objects.filter(study=each).order_by("pk").values_list("failure", "page_starts", "unreadable_pages")
        )
        for each in (study, copy)
    )
    assert copied == original
    assert {bool(failure) for failure, *_ in original} == {True, False}


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=12).filter(
    str.strip
)
PAIRS = [{"tool": "x", "other_tool": "y"}, {"tool": "y", "other_tool": "x"}]
SAID = [
    *({"label": said, "spans": [[0, 1]]} for said in ("documented", "not_located", "abstain")),
    *({"question": "correct", "tool": "y", "label": said} for said in ("yes", "no")),
    *({"question": "quality", "tool": "x", "label": said} for said in (1, 2, 4.5, "unreadable")),
    *({"question": "best", "label": said, **pair} for said in ("win", "tie", "loss", "none") for pair in PAIRS),
]
answers = st.lists(
    st.tuples(
        st.sampled_from(["ann", "bo", "cy"]),
        st.sampled_from(["blind", "revised", "reference"]),
        st.sampled_from(SAID),
        texts,
    ),
    unique_by=lambda each: (*each[:2], each[2].get("question")),
    max_size=20,
)


@settings(max_examples=15, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(text=texts, guidance=texts, answers=answers)
@pytest.mark.slow
def test_any_study_survives_the_round_trip(make_study, export, text, guidance, answers):
    study = make_study(
        slug=f"study-{next(numbers)}",
        guidance=guidance,
        questions=[{**EVIDENCE, "guidance": f"{text}\r\n{text}"}, CORRECT, QUALITY, BEST],
        cases=[{"case": "c0", "text": text, "source": text}],
        outputs=[output | {"text": text + output["tool"]} for output in OUTPUTS],
        labels=[label("c0", name, None, stage=stage, note=note) | said for name, stage, said, note in answers],
    )
    folder = export(study)
    assert (rows(folder, "cases")[0]["text"], len(rows(folder, "labels"))) == (text, len(answers))
    assert copy_of(folder, export).protocol == study.protocol
