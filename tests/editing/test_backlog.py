"""Changes that reach more items than a request may take. The limits are lowered, so small studies count as large."""

from collections import Counter
from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluations.audits import splits
from evaluations.audits.families import merge_duplicates
from evaluations.audits.jobs import run_audit
from evaluations.audits.seals import seal
from evaluations.blinding import exposures
from evaluations.editing import item_updates
from evaluations.editing.documents import replace_document
from evaluations.editing.protocol import change_protocol
from evaluations.editing.questions import add_question, change_question, remove_question
from evaluations.jobs.queue import due
from evaluations.models import Bar, Case, Item, Job, NamedSeat, Placement, Task
from evaluations.references.freeze import freeze_set
from evaluations.reports.snapshots import take_snapshot
from evaluations.schemes.questions import read_scheme
from evaluations.scoring.samples import Draw, draw_sample, drop_sample
from evaluations.studies.backlog import catch_up, is_catching_up, resume_changes
from evaluations.studies.lifecycle import delete_study
from evaluations.studies.transactions import study_transaction
from evaluations.team.allocation import Naming, assign_cases, take_cases_back
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY, N
from tests.decisions.support import PASSES
from tests.jobs.running import run_due
from tests.jobs.transactions import rows_written

REWORDED = read_scheme({**EVIDENCE, "prompt": "An outside audit was done"})


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr("evaluations.studies.backlog.MOST_ITEMS_IN_A_REQUEST", 0)
    monkeypatch.setattr("evaluations.corpus.chunks.step_size", lambda: 10)


def outputs(cases, tools):
    return [{"case": f"c{n}", "tool": f"t{t}", "text": f"Reply {t}."} for n in range(cases) for t in range(tools)]


def live_statuses():
    return sorted(Item.objects.filter(retired=False).values_list("status", flat=True))


EDITS = {
    "add": lambda admin: add_question(admin, read_scheme(QUALITY)),
    "add pairs": lambda admin: add_question(admin, read_scheme(BEST)),
    "change": lambda admin: change_question(admin, read_scheme(CORRECT), new_meaning=True),
    "remove": lambda admin: remove_question(admin, "correct"),
    "reviewers": lambda admin: change_protocol(admin, {"reviewers": 3}),
    "split": lambda admin: save_splits(admin),
}


def save_splits(admin):
    exposures.unblind(admin)
    splits.save_splits(admin, splits.Recipe())


@pytest.mark.parametrize("edit", EDITS)
def test_no_transaction_of_an_edit_grows_with_the_study(make_team, edit):
    team = make_team(questions=[CORRECT], cases=60, outputs=outputs(60, 8))
    admin = team.ada.member
    with rows_written() as transactions:
        EDITS[edit](admin)
        assert is_catching_up(team.study)
        run_due()
    assert not is_catching_up(team.study)
    assert max(transactions) <= 45 < sum(transactions)


def test_an_import_is_stepped_by_its_items(make_study):
    with rows_written() as transactions:
        make_study(questions=[QUALITY, BEST], cases=10, outputs=outputs(10, 12))
    assert max(transactions) <= 45
    assert Item.objects.count() == 10 * (12 + 18)


def test_a_document_that_many_cases_share_is_replaced_in_steps(make_team):
    team = make_team(cases=60)
    case = Case.objects.first()
    Case.objects.update(document=case.document)
    admin = team.ada.member
    with rows_written() as transactions:
        replace_document(admin, case, SimpleUploadedFile("new.txt", b"The new text."))
        run_due()
    assert max(transactions) <= 45
    assert (live_statuses(), team.ann.next()["case"]["text"]) == (["open"] * 60, "The new text.")


def test_a_small_edit_is_applied_by_its_request_and_still_in_steps(make_team, monkeypatch):
    monkeypatch.setattr("evaluations.studies.backlog.MOST_ITEMS_IN_A_REQUEST", 100)
    admin = make_team(cases=60).ada.member
    with rows_written() as transactions:
        change_question(admin, REWORDED, new_meaning=True)
    assert (live_statuses(), due().count()) == (["open"] * 60, 0)
    assert max(transactions) <= 45


def test_nobody_is_dealt_an_old_version_or_told_that_they_have_finished(make_team):
    team = make_team(cases=20)
    change_question(team.ada.member, REWORDED, new_meaning=True)
    reply = team.ann.api("POST", "{study}/next")
    assert (reply.status_code, reply["Blindreview-Reason"], reply["Retry-After"]) == (204, "updating", "1")
    assert "being updated" in team.ann.pages.get("/s/study/review/").text
    run_due()
    assert team.ann.next()["questions"][0]["prompt"] == "An outside audit was done"


def test_review_goes_on_and_edits_that_wait_together_are_all_applied(make_team):
    team = make_team(cases=20)
    change_protocol(team.ada.member, {"reviewers": 1})
    add_question(team.ada.member, read_scheme({**QUALITY, "about": "case"}))
    team.ann.answer(N)
    run_due()
    assert live_statuses() == ["open"] * 39 + ["single"]


def test_a_screen_that_lost_its_questions_is_never_dealt(make_team):
    team = make_team(questions=[EVIDENCE, QUALITY], cases=12, outputs=outputs(1, 4), outputs_per_task=2)
    remove_question(team.ada.member, "quality")
    item_updates.retire_old_items(team.study)
    live = set(Item.objects.filter(retired=False).values_list("pk", flat=True))
    assert [task for task in Task.objects.filter(vacant=True) if live.isdisjoint(task.item_ids)] == []
    run_due()
    assert Task.objects.filter(vacant=True).count() == 12


@pytest.mark.parametrize("reader", ["job", "report", "freeze"])
def test_work_that_broke_off_is_finished_before_anything_rests_on_it(make_team, monkeypatch, reader):
    team = make_team(cases=25)
    change_question(team.ada.member, REWORDED, new_meaning=True)
    real, calls = item_updates.add_missing_items, iter([True, False])
    with monkeypatch.context() as patch, suppress(ZeroDivisionError):
        patch.setattr(item_updates, "add_missing_items", lambda *given: real(*given) if next(calls) else 1 / 0)
        run_due()
    Job.objects.update(state="failed", finished_at=timezone.now())
    assert live_statuses() == ["open"] * 10
    if reader == "job":
        resume_changes()
        run_due()
    elif reader == "report":
        assert take_snapshot(team.study).report["status"]["open"] == 25
    else:
        assert freeze_set(team.study, None).counts["status"]["open"] == 25
    assert (live_statuses(), Task.objects.filter(vacant=True).count()) == (["open"] * 25, 25)


def test_pages_and_the_api_say_that_a_change_is_being_applied(make_team):
    team = make_team(cases=20)

    def said():
        return "still being applied" in team.lee.pages.get("/s/study/").text, team.ann.api("GET", "{study}").json()[
            "catching_up"
        ]

    change_protocol(team.ada.member, {"reviewers": 1})
    assert said() == (True, True)
    run_due()
    assert said() == (False, False)


def test_duplicates_are_merged_in_steps_and_bars_follow(make_team):
    # The first forty share one text, and the others are pairs.
    texts = [f"Text number {max(n // 2, 19)} of this study, which is long enough to compare." for n in range(80)]
    team = make_team(cases=[{"case": f"c{n:02}", "text": text} for n, text in enumerate(texts)])
    run_audit(team.study)
    lead, ann = team.lee.member, team.ann.member
    with study_transaction(ann.study):
        exposures.bar_from_family(ann, "c39")
    with rows_written() as transactions:
        assert merge_duplicates(lead) == 21
        catch_up(team.study)
    assert max(transactions) <= 45
    assert sorted(Counter(Case.objects.values_list("family", flat=True)).values()) == [2] * 20 + [40]
    assert not Task.objects.exclude(family=F("case__family")).exists()
    assert list(Bar.objects.values_list("family", flat=True)) == ["c00"]
    assert Case.objects.values("family", "deal_order").distinct().count() == 21


def test_a_sample_is_drawn_and_dropped_in_steps(make_team):
    given = outputs(40, 2)
    verdicts = [{**each, "question": "ok", "model": "judge", "label": "yes"} for each in given]
    team = make_team(questions=[PASSES], cases=40, outputs=given, predictions=verdicts)
    assert team.ann.member
    with rows_written() as transactions:
        draw_sample(team.study, None, Draw(budget=20, seed=1))
        assert (Placement.objects.filter(drawn=True).count(), team.ann.next()) == (20, None)
        run_due()
        assert sum(len(task.item_ids) for task in Task.objects.filter(vacant=True)) == 20
        drop_sample(team.study, None)
        assert is_catching_up(team.study)
        run_due()
    assert max(transactions) <= 45
    assert sum(len(task.item_ids) for task in Task.objects.filter(vacant=True)) == 80
    assert live_statuses() == ["open"] * 80


def test_a_seal_waits_for_the_splits_that_it_follows(make_team):
    team = make_team(cases=40)
    save_splits(team.ada.member)
    seal(team.ada.member, "test")
    assert not Case.objects.filter(split="").exists()
    assert team.ada.member.study.protocol.is_sealed("test")


def test_long_documents_are_deleted_a_few_at_a_time(make_study, monkeypatch):
    study = make_study(cases=[{"case": f"c{n}", "text": f"{n} " + "word " * 200} for n in range(12)])
    monkeypatch.setattr("evaluations.formats.limits.BATCH_BYTES", 2_000)
    with CaptureQueriesContext(connection) as queries:
        delete_study(study)
    assert sum(each["sql"].startswith('DELETE FROM "evaluations_document"') for each in queries) == 6 + 1
    assert not Case.everything.exists()


def test_many_cases_are_assigned_and_taken_back_in_steps(make_team, monkeypatch):
    monkeypatch.setattr("evaluations.assignment.named_seats.SEATS_AT_ONCE", 5)
    team = make_team(cases=40, reviewers=1)
    lead, _, _ = team.lee.member, team.ann.member, team.bo.member
    with rows_written() as transactions:
        assert assign_cases(lead, Naming(name="ann", cases=tuple(Case.objects.values_list("uid", flat=True)))) == 40
        assert team.bo.next() is None
        run_due()
        assert (NamedSeat.objects.count(), team.ann.member.named_left) == (40, 40)
        assert take_cases_back(lead, "ann") == 40
        run_due()
    assert max(transactions) <= 45
    assert (NamedSeat.objects.count(), Task.objects.filter(vacant=True).count()) == (0, 40)
