"""Each invariant fails when the code that it guards is broken."""

from random import Random

import pytest

from evaluations import triggers
from evaluations.blinding.masking import Masker
from evaluations.blinding.names import Masked
from evaluations.models import ArchivePart, Item
from tests.machine.invariants import answers, records, secrets, work
from tests.machine.registry import ACTIONS, load
from tests.machine.world import World

load()


@pytest.fixture
def world(db, tmp_path):
    return World(tmp_path, 2, exercises=False, thorough=True)


def act(world, name):
    world.last_action = ACTIONS[name]
    world.last_action.run(world, Random(3))


def nothing(*_):
    return []


@pytest.mark.parametrize(
    ("broken", "stand_in", "action", "check"),
    [
        ("assignment.next_task.add_to_reviewer", lambda *_, **__: None, "skip", work.work_shown_is_work_dealt),
        ("assignment.task_plan._plan_cases", nothing, "add_or_remove_question", work.no_open_item_is_stranded),
        ("review.entries.add", nothing, "answer", answers.acknowledged_answers_stand_once),
    ],
)
def test_a_broken_function_is_caught(world, monkeypatch, broken, stand_in, action, check):
    check(world)
    monkeypatch.setattr(f"evaluations.{broken}", stand_in)
    act(world, action)
    with pytest.raises(AssertionError):
        check(world)


def test_a_second_spelling_is_caught(world, monkeypatch):
    monkeypatch.setattr("evaluations.editing.questions._labels_to_keep", nothing)
    question = {"prompt": "Right?", "type": "choice", "about": "output", "labels": ["Yes", "No"], "pass": ["Yes"]}
    world.call("ada", "PUT", "{study}/questions/ok", question)
    act(world, "answer")
    with pytest.raises(AssertionError):
        answers.answers_to_one_question_share_their_spelling(world)


def test_a_voided_answer_is_caught(world):
    act(world, "answer")
    answers.only_a_change_of_meaning_voids_answers(world)
    Item.objects.update(retired=True)
    with pytest.raises(AssertionError):
        answers.only_a_change_of_meaning_voids_answers(world)


def test_a_changed_record_is_caught(world):
    act(world, "freeze")
    records.records_never_change(world)
    triggers.drop()
    ArchivePart.objects.update(content=b"other")
    with pytest.raises(AssertionError):
        records.records_never_change(world)


def test_a_leak_is_caught(world, monkeypatch):
    monkeypatch.setattr(Masker, "__call__", lambda _, text: Masked(text))
    for name in ("ann", "bo"):
        world.call(name, "POST", "{study}/next")
    with pytest.raises(AssertionError):
        secrets.nothing_hidden_was_sent(world)


def test_sight_of_a_later_version_is_caught(world, monkeypatch):
    act(world, "unblind")
    act(world, "add_version")
    assert work.deal_everything(world, world.people["ada"].member)[0]
    secrets.what_came_after_an_unblinding_is_hidden(world)
    monkeypatch.setattr("evaluations.studies.horizons.Horizon.covers", lambda *_: True)
    with pytest.raises(AssertionError):
        secrets.what_came_after_an_unblinding_is_hidden(world)
