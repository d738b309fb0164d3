"""Requests at the same moment, on real connections. CI runs them on SQLite and on PostgreSQL."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest
from django.db import connection

from evaluations.models import Answer, Item, Ruling
from tests.cast import D, N, Person

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(*calls):
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_eight_ask_for_two_seats(make_study):
    study = make_study()
    people = [Person(study, f"simulated {number}") for number in range(8)]
    assert sum(got is not None for got in at_once(*(person.next for person in people))) == 2


def test_one_person_asking_in_four_tabs_gets_one_assignment(make_team):
    team = make_team(cases=4)
    assert len({got["id"] for got in at_once(*[team.ann.next] * 4)}) == 1


def test_the_same_lock_twice_is_one_answer(make_team):
    team = make_team()
    lock = partial(team.ann.send, "lock", team.ann.next(), D)
    assert [reply.status_code for reply in at_once(lock, lock)] == [200, 200]
    assert Answer.objects.count() == 1


def test_of_two_different_locks_the_acknowledged_one_is_stored(make_team):
    team = make_team()
    lock = partial(team.ann.send, "lock", team.ann.next())
    statuses = [reply.status_code for reply in at_once(partial(lock, D), partial(lock, N))]
    assert sorted(statuses) == [200, 409]
    assert Answer.objects.get().label == (D, N)[statuses.index(200)]["label"]


def test_two_reviewers_locking_together_both_count(make_team):
    team = make_team()
    at_once(*(partial(person.send, "lock", person.next(), N) for person in (team.ann, team.bo)))
    assert Item.objects.get().status == "agreed"


def test_of_two_leads_ruling_together_one_is_told(make_team):
    team = make_team()
    team.ann.answer(D)
    team.bo.answer(N)
    calls = [partial(lead.rule, lead.pending()[0], label="not_located") for lead in (team.lee, team.lou)]
    assert sorted(reply.status_code for reply in at_once(*calls)) == [201, 409]
    assert Ruling.objects.count() == 1


def test_a_crowd_gives_every_case_exactly_its_answers(make_study):
    study = make_study(cases=15, reviewers=3)

    def work(person):
        assignment = person.next()
        while assignment:
            assignment = person.send("lock", assignment, N, next=True).json()["next"]

    at_once(*(partial(work, Person(study, f"simulated {number}")) for number in range(6)))
    assert Counter(Answer.objects.values_list("item", flat=True)) == {item.pk: 3 for item in Item.objects.all()}
