from importlib import import_module

import pytest
from django.db import transaction

from evaluations.exports.history import history
from evaluations.models import Answer, Event
from evaluations.studies.events import EventKey, emit, emitted
from tests.cast import D, N


@pytest.fixture
def heard():
    events = []

    def hear(sender, actor, detail, **_):
        events.append((sender, actor and actor.name, detail))

    emitted.connect(hear)
    yield events
    emitted.disconnect(hear)


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


def test_a_lock_is_heard_once_after_the_commit_and_is_not_logged(make_team, heard, committing):
    ann = make_team().ann
    sheet, logged = ann.next(), Event.objects.count()
    with committing():
        assert [ann.send("lock", sheet, N).status_code for _ in range(2)] == [200, 200]
        assert heard == []
    assert heard == [("assignment.locked", "ann", {"assignment": sheet["id"]})]
    assert Event.objects.count() == logged


def test_a_receiver_that_fails_costs_no_answer(make_team, committing):
    def fail(**_):
        raise OSError

    ann = make_team().ann
    emitted.connect(fail)
    try:
        with committing():
            ann.answer(N)
    finally:
        emitted.disconnect(fail)
    assert Answer.objects.count() == 1


def test_a_ruling_is_heard_after_the_commit_and_is_not_logged(make_team, heard, committing):
    team = make_team()
    team.ann.answer(N), team.bo.answer(D)
    [item] = team.lee.pending()
    logged = Event.objects.count()
    with committing():
        assert team.lee.rule(item, label="not_located").status_code == 201
        assert heard == []
    assert heard == [("ruling.made", "lee", {"item": item["id"], "action": "rule"})]
    assert Event.objects.count() == logged


def test_what_is_rolled_back_is_neither_logged_nor_heard(make_team, heard, committing):
    study = make_team().study
    with committing():
        with transaction.atomic():
            emit(study, None, EventKey.SAMPLE_DRAWN)
            transaction.set_rollback(True)
        emit(study, None, EventKey.SAMPLE_DROPPED)
    assert heard == [("sample.dropped", None, {})]
    assert [event.action for event in Event.objects.filter(action__startswith="sample")] == ["sample.dropped"]


def test_an_export_names_an_event_by_its_phrase(make_team):
    study = make_team().study
    emit(study, None, EventKey.QUESTION_CHANGED, question="audited")
    assert [each["action"] for each in history(study) if each["entry"] == "event"][-1] == "question changed"


def test_stored_keys_and_exported_phrases_stay():
    stored = import_module("evaluations.migrations.0009_stable_keys").EVENTS
    assert {EventKey(key).phrase: key for key in stored.values()} == stored


def test_a_logged_event_has_a_phrase_and_fits_its_column():
    assert all(bool(key.phrase) == bool(key.sentence) for key in EventKey)
    assert max(map(len, EventKey)) <= Event._meta.get_field("action").max_length
