"""Which of the server's threads takes a request."""

from queue import SimpleQueue
from threading import Barrier, get_ident
from types import SimpleNamespace

import pytest

from reviewapp.threads import start_threads
from tests.services.processes import wait_for


@pytest.fixture
def threads():
    started = start_threads(4)
    yield started
    started.shutdown()
    assert not started.threads


def test_requests_that_come_one_by_one_all_go_to_one_thread(threads):
    taken = SimpleQueue()
    for _ in range(8):
        wait_for(lambda: not threads.queue and not threads.active_count)
        threads.add_task(SimpleNamespace(service=lambda: taken.put(get_ident())))
    assert len({taken.get(timeout=30) for _ in range(8)}) == 1


def test_requests_that_come_together_use_every_thread_and_none_is_lost(threads):
    together, taken = Barrier(4, timeout=30), SimpleQueue()

    def answer():
        together.wait()
        taken.put(get_ident())

    for _ in range(200):
        threads.add_task(SimpleNamespace(service=answer))
    assert len({taken.get(timeout=30) for _ in range(200)}) == 4
