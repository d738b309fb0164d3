import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.conf import settings
from django.core.files import locks
from django.db import OperationalError, connection, transaction

from evaluations.models import User
from reviewapp.sqlite import fair_writes
from tests.services.processes import wait_for

# PostgreSQL queues its writers itself.
pytestmark = [pytest.mark.sqlite, pytest.mark.django_db(transaction=True)]


def someone_waits():
    with (settings.DATA / "writers.lock").open("ab") as file:
        return not locks.lock(file, locks.LOCK_EX | locks.LOCK_NB)


def test_a_waiting_writer_goes_before_the_next_transaction_of_a_busy_one():
    def wait_and_write():
        User.objects.create(username="waiting")
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            User.objects.create(username="first")
            pool.submit(wait_and_write)
            wait_for(someone_waits)
        User.objects.create(username="second")
    assert list(User.objects.order_by("pk").values_list("username", flat=True)) == ["first", "waiting", "second"]


def busy_timeout():
    with connection.cursor() as cursor:
        return cursor.execute("PRAGMA busy_timeout").fetchone()[0]


@pytest.fixture
def other_writer():
    """Another connection, in the middle of a transaction."""
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield other


def test_a_waiting_transaction_looks_again_at_an_even_pace_and_begins_once_it_can(other_writer, monkeypatch):
    usual, pauses = busy_timeout(), []

    def pause(seconds):
        pauses.append(seconds)
        if len(pauses) == 30:
            other_writer.execute("COMMIT")

    monkeypatch.setattr(fair_writes, "sleep", pause)
    with transaction.atomic():
        User.objects.create(username="waiting")
    assert pauses == [fair_writes.PAUSE_SECONDS] * 30
    assert (User.objects.count(), busy_timeout()) == (1, usual)


def test_a_transaction_gives_up_after_the_timeout_and_leaves_the_line(other_writer):
    usual = busy_timeout()
    connection.connection.execute("PRAGMA busy_timeout = 20")
    try:
        with pytest.raises(OperationalError, match="database is locked"), transaction.atomic():
            User.objects.create(username="waiting")
        assert (busy_timeout(), someone_waits()) == (20, False)
    finally:
        connection.connection.execute(f"PRAGMA busy_timeout = {usual}")
