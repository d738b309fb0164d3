from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.core.files import locks
from django.db import connection, transaction

from evaluations.models import User
from tests.services.processes import wait_for


def someone_waits():
    with (settings.DATA / "writers.lock").open("ab") as file:
        return not locks.lock(file, locks.LOCK_EX | locks.LOCK_NB)


@pytest.mark.sqlite  # PostgreSQL queues its writers itself.
@pytest.mark.django_db(transaction=True)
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
