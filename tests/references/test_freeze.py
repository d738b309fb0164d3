import csv
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from evaluations.adjudication.exclusions import exclude_case
from evaluations.errors import Conflict, Invalid, NotFound
from evaluations.models import ArchivePart, Case, Copy, Exposure, FrozenItem, Item, Job, ReferenceSet
from evaluations.references.changes import changes
from evaluations.references.copies import zip_chunks
from evaluations.references.freeze import freeze_set, freeze_to_folder
from evaluations.references.manifest import verify
from evaluations.references.rows import current_rows, find_set, frozen_rows
from evaluations.studies.lifecycle import delete_study
from evaluations.studies.transactions import consistent_view
from evaluations.team.practice_and_checks import mark_case
from tests.cast import BEST, QUALITY, D, N, label, prediction
from tests.jobs.running import run_due

DOC, NOT = "documented", "not_located"
SPLIT_VOTE = [label("c0", "zelda", DOC, spans=[[28, 53]]), label("c0", "yorick", NOT)]


@pytest.fixture
def frozen(tmp_path):
    """Freezes a study, and gives a function that reads the set's files."""

    def freeze_and_read(study):
        folder = tmp_path / f"set-{ReferenceSet.objects.count()}"
        freeze_to_folder(study, folder)

        def read(name):
            text = (folder / name).read_text(encoding="utf-8-sig")
            return [json.loads(line) for line in text.splitlines()] if name.endswith(".jsonl") else text

        read.folder = folder
        return read

    return freeze_and_read


def test_two_items_with_two_reviewers_give_two_rows_and_four_answers(make_team, frozen):
    team = make_team(cases=2)
    for person in (team.ann, team.bo, team.ann, team.bo):
        person.answer(D)
    read = frozen(team.study)
    assert [(row["case"], row["status"], row["label"], row["spans"]) for row in read("reference.jsonl")] == [
        ("c0", "agreed", DOC, [[28, 53]]),
        ("c1", "agreed", DOC, [[28, 53]]),
    ]
    assert len(read("answers.jsonl")) == 4
    assert [row["label"] for row in csv.DictReader(read("reference.csv").splitlines())] == [DOC, DOC]


def test_unfinished_items_are_rows_without_a_label(make_team, frozen):
    team = make_team(cases=4, labels=[*SPLIT_VOTE, label("c1", "zelda", NOT), label("c1", "yorick", NOT)])
    team.ann.send("skip", team.ann.next())
    assert team.ann.api("PUT", f"assignments/{team.ann.next()['id']}/draft", {"answers": [N]}).status_code < 300
    rows = frozen(team.study)("reference.jsonl")
    assert [(row["status"], row["label"], row["origin"], row["pending_reason"]) for row in rows] == [
        ("pending", None, None, "The answers conflict."),
        ("agreed", NOT, "human", None),
        ("open", None, None, None),
        ("open", None, None, None),
    ]


def test_a_ruling_says_what_its_lead_had_seen(make_team, frozen):
    team = make_team(predictions=[prediction("c0", DOC)])
    team.ann.answer(D), team.ada.answer(N)
    [item] = team.ada.pending()
    team.ada.api("POST", f"items/{item['id']}/suggestions")
    team.ada.api("POST", "{study}/unblinding")
    team.ada.rule(item, label=DOC)
    [row] = frozen(team.study)("reference.jsonl")
    assert (row["status"], row["label"], row["spans"]) == ("adjudicated", DOC, [[28, 53]])
    assert (row["after_suggestions"], row["after_unblinding"], row["by_own_reviewer"]) == (True, True, True)


def test_an_item_kept_pending_has_the_leads_reason(make_team, frozen):
    team = make_team(labels=SPLIT_VOTE)
    team.lee.rule(team.lee.pending()[0], action="keep", reason="=Ask legal")
    read = frozen(team.study)
    [row] = read("reference.jsonl")
    assert (row["status"], row["label"], row["pending_reason"]) == ("pending", None, "=Ask legal")
    assert '"\'=Ask legal"' in read("reference.csv")


def test_excluded_cases_are_counted_and_have_no_rows(make_team, frozen):
    team = make_team(cases=2, labels=SPLIT_VOTE)
    exclude_case(team.lee.member, Case.objects.get(key="c0"), "<b>Spam</b> | eggs")
    read = frozen(team.study)
    assert [row["case"] for row in read("reference.jsonl") + read("cases.jsonl") + read("answers.jsonl")] == ["c1"] * 2
    assert json.loads(read("manifest.json"))["counts"]["excluded_cases"] == 1
    assert r"| \<b\>Spam\</b\> \| eggs | 1 |" in read("datasheet.md")


def test_imported_references_that_conflict_give_no_label(make_study, frozen):
    given = [("c0", "x", DOC), ("c0", "y", NOT), ("c1", "x", NOT)]
    labels = [label(*each, stage="reference", origin="model") for each in given] + [label("c2", "z", DOC)]
    read = frozen(make_study(cases=3, labels=labels, reference="imported", reviewers=1))
    assert [(row["status"], row["label"], row["origin"]) for row in read("reference.jsonl")] == [
        ("pending", None, None),
        ("single", NOT, "model"),
        ("open", None, None),
    ]
    assert "A model or a rule made or helped to make 1 of the 1 labels" in read("datasheet.md")


def test_rows_about_outputs_name_their_tool_and_keep_numbers_as_numbers(make_team, frozen):
    outputs = [{"case": "c0", "tool": tool, "text": tool} for tool in "xy"]
    team = make_team(questions=[QUALITY, BEST], outputs=outputs)
    for person, rating in ((team.ann, 3), (team.bo, 4)):
        ratings = [{"question": "quality", "slot": slot, "label": rating} for slot in "AB"]
        person.answer(*ratings, {"question": "best", "label": "tie"})
    rows = frozen(team.study)("reference.jsonl")
    assert [(row["tool"], row["other_tool"], row["status"], row["label"]) for row in rows] == [
        ("x", None, "agreed", 3.5),
        ("y", None, "agreed", 3.5),
        ("x", "y", None, None),
    ]


def test_the_data_sheet_gives_agreement_that_rulings_do_not_move(make_team, frozen):
    pairs = [(DOC, DOC), (NOT, NOT), (DOC, NOT), (NOT, DOC)]
    labels = [label(f"c{n}", name, said) for n, pair in enumerate(pairs) for name, said in zip("xy", pair, strict=True)]
    team = make_team(cases=4, labels=labels)
    for item in team.lee.pending():
        assert team.lee.rule(item, label=NOT).status_code == 201
    sheet = frozen(team.study)("datasheet.md")
    assert "| audited | 4 | 50.0% | 0.125 |" in sheet
    assert "| audited | ambiguous | 0 | not tested |" in sheet


def test_no_file_names_a_reviewer(make_team, frozen):
    team = make_team(labels=SPLIT_VOTE)
    read = frozen(team.study)
    assert [path.name for path in read.folder.iterdir() if "zelda" in path.read_text()] == []
    assert len({row["reviewer"] for row in read("answers.jsonl")}) == 2


def test_a_set_keeps_its_bytes_and_rows_whatever_happens_later(make_team):
    team = make_team(labels=SPLIT_VOTE)
    rows, first = list(current_rows(team.study, "review")), freeze_set(team.study, None)
    content = b"".join(zip_chunks(first.copy_id))
    team.lee.rule(team.lee.pending()[0], label=NOT)
    Case.objects.update(family="merged", split="test")
    second = freeze_set(team.study, None)
    assert (list(frozen_rows(find_set(team.study, "v1"))), b"".join(zip_chunks(first.copy_id))) == (rows, content)
    assert [(row.label, row.family) for row in frozen_rows(second)] == [(NOT, "merged")]
    with pytest.raises(NotFound, match="has v1, v2"):
        find_set(team.study, "v3")


@pytest.mark.parametrize("model", [ReferenceSet, FrozenItem, ArchivePart])
def test_a_set_goes_only_with_its_study(make_study, model):
    study = make_study()
    freeze_set(study, None)
    for change in (model.objects.all().delete, lambda: model.objects.update(study=study)):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            change()
    delete_study(study)
    assert not model.objects.exists()


def test_of_two_freezes_at_once_one_wins_and_the_other_leaves_nothing(make_study):
    study = make_study()
    with pytest.raises(Conflict):
        freeze_set(study, None, on_progress=lambda done, total: freeze_set(study, None))
    assert [each.objects.count() for each in (ReferenceSet, Copy, FrozenItem, ArchivePart)] == [1, 1, 1, 1]


def test_a_folder_in_use_is_refused_before_anything_is_frozen_or_logged(make_study, tmp_path):
    with pytest.raises(Invalid, match="new or empty folder"):
        freeze_to_folder(make_study(), tmp_path)
    assert (ReferenceSet.objects.count(), Exposure.objects.count()) == (0, 0)


def test_the_operator_who_writes_a_set_is_logged_as_unblinded(make_study, frozen):
    assert "| the operator | freeze |" in frozen(make_study())("datasheet.md")


def test_a_reviewer_locks_during_a_consistent_view_and_is_not_seen_in_it(transactional_db, make_team):
    team = make_team(reviewers=1)
    ann = team.ann

    def lock():
        ann.answer(N)
        connection.close()

    with consistent_view(), ThreadPoolExecutor() as pool:
        before = list(current_rows(team.study, "review"))
        pool.submit(lock).result()
        assert list(current_rows(team.study, "review")) == before
    assert (before[0].status, Item.objects.get().status) == ("open", "single")


def test_verify_names_every_changed_and_missing_file(make_study, frozen):
    folder = frozen(make_study()).folder
    (folder / "mine.txt").touch()
    assert (verify(folder).sha256, verify(folder).unlisted) == (ReferenceSet.objects.get().sha256, ["mine.txt"])
    (folder / "cases.jsonl").unlink()
    (folder / "reference.csv").write_text("case")
    with pytest.raises(Invalid, match=r"cases.jsonl: missing\nreference.csv: changed"):
        verify(folder)


@pytest.mark.parametrize(
    "manifest", ["", "[]", "[" * 9999, '{"format": 1, "study": "s", "version": 1, "files": {"../x": "0"}}']
)
def test_verify_refuses_what_is_no_manifest(tmp_path, manifest):
    (tmp_path / "manifest.json").write_text(manifest)
    with pytest.raises(Invalid, match=r"^manifest\.json"):
        verify(tmp_path)


def test_verify_names_a_later_format(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(Invalid, match=r"format 2.*upgrade"):
        verify(tmp_path)


def test_a_set_holds_the_context_that_retrieval_spans_point_into(make_study, frozen):
    outputs = [{"case": "c0", "tool": "x", "text": "Yes.", "context": "It was audited."}]
    assert frozen(make_study(outputs=outputs))("outputs.jsonl")[0]["context"] == "It was audited."


def test_a_job_that_is_run_again_after_a_crash_makes_no_second_set(make_team):
    team = make_team()
    team.ada.api("POST", "{study}/references")
    run_due()
    Job.objects.update(state="running", finished_at=None, leased_until=timezone.now(), result=None)
    run_due()
    assert (ReferenceSet.objects.count(), Job.objects.values_list("attempts", "result").get()) == (1, (2, "v1"))


def test_a_case_that_was_set_aside_is_not_called_excluded(make_team):
    team = make_team(labels=[label("c0", "zelda", NOT, stage="reference")])
    before = freeze_set(team.study, None)
    mark_case(team.lee.member, Case.objects.get(), "practice")
    [change] = changes(before, freeze_set(team.study, None))
    assert (change.kind, change.why) == ("removed", "Its case was set aside for practice or checks.")


@pytest.mark.parametrize(("source", "quoted"), [("review", "blind"), ("imported", "reference")])
def test_a_row_has_only_the_typed_quotes_of_the_answers_that_made_it(make_study, tmp_path, source, quoted):
    labels = [
        label("c0", stage, "ambiguous", stage=stage, page_quotes=[{"page": 1, "text": stage}])
        for stage in ("blind", "reference")
    ]
    freeze_to_folder(make_study(labels=labels, reviewers=1, reference=source), tmp_path / "set")
    row = json.loads((tmp_path / "set" / "reference.jsonl").read_text())
    assert [each["text"] for each in row["page_quotes"]] == [quoted]
