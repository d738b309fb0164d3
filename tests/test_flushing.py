import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from django.db import IntegrityError, connection, transaction

from evaluations.models import Case
from evaluations.models.bulk import insert, writing_much
from reviewapp.sqlite import flushing

pytestmark = [pytest.mark.sqlite, pytest.mark.django_db(transaction=True)]
STEPS, ROWS = 30, 200


@pytest.fixture
def study(make_study, monkeypatch):
    monkeypatch.setattr(flushing, "MANY_ROWS", ROWS)
    return make_study(cases=0)


def pragma(words):
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {words}").fetchone()


def log_bytes():
    return Path(f"{connection.settings_dict['NAME']}-wal").stat().st_size


def write_steps(study):
    for step in range(STEPS):
        insert(Case, ("key",), [(f"{step} {row}",) for row in range(ROWS)], study=study.pk, prompt="word " * 200)


def test_large_commits_are_all_stored_and_the_log_stays_short(study, monkeypatch):
    monkeypatch.setattr(flushing, "MOST_PAGES", 100)
    pragma("wal_checkpoint(TRUNCATE)")
    with writing_much():
        write_steps(study)
        # SQLite's own checkpoint would have let it reach a thousand pages.
        assert log_bytes() < 800 * 4096 < STEPS * ROWS * 1000
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        assert other.execute("SELECT COUNT(*) FROM evaluations_case").fetchone() == (STEPS * ROWS,)
        assert other.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@pytest.mark.parametrize(("owner", "name", "value"), [(flushing, "CHILD", "1 / 0"), (sys, "executable", "/missing")])
def test_nothing_is_lost_if_the_other_process_fails(study, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value)
    with writing_much():
        write_steps(study)
    assert Case.objects.count() == STEPS * ROWS
    assert pragma("wal_autocheckpoint") == (1000,)


@pytest.fixture
def flushing_each_commit():
    [usual] = pragma("synchronous")
    pragma("synchronous = FULL")
    yield
    pragma(f"synchronous = {usual}")


def test_the_block_ends_with_a_commit_that_waits_for_the_disk(study, flushing_each_commit):
    with writing_much():
        write_steps(study)
        connection._flusher._wait()
        pragma("wal_checkpoint(TRUNCATE)")
        assert (pragma("synchronous"), log_bytes()) == ((1,), 0)
    assert pragma("synchronous") == (2,)
    assert log_bytes() > 0


def test_a_refused_commit_leaves_the_connection_as_it_was(study, flushing_each_commit):
    with pytest.raises(IntegrityError), writing_much(), transaction.atomic():
        insert(Case, ("key",), [(str(row),) for row in range(ROWS)], study=study.pk + 1)
    assert (pragma("synchronous"), pragma("wal_autocheckpoint"), Case.objects.count()) == ((2,), (1000,), 0)
