"""Jobs without Redis: threads in the process that `serve` starts for them."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping

from django.db import close_old_connections, connection

from evaluations.jobs import queue
from evaluations.jobs.runner import run

# The limit is for each function, so that long imports never keep a short count waiting.
AT_ONCE = 2
# Commands in other processes cannot wake us, and neither does a lease that runs out.
POLL_SECONDS = 1

logger = logging.getLogger(__name__)


def start(chores: Mapping[Callable[[], None], float]) -> None:
    """Start the thread that runs jobs. It also calls each chore every so many seconds, so they must be quick."""
    threading.Thread(target=_dispatch, args=[{queue.prune: 60, **chores}], name="jobs", daemon=True).start()


def _dispatch(chores: Mapping[Callable[[], None], float]) -> None:
    running: dict[int, str] = {}
    due_at = dict.fromkeys(chores, 0.0)
    while True:
        queue.wake.clear()
        try:
            _start_due(running)
            for chore, seconds in chores.items():
                if time.monotonic() >= due_at[chore]:
                    due_at[chore] = time.monotonic() + seconds
                    chore()
        except Exception:
            logger.exception("Could not look for jobs")
        close_old_connections()
        queue.wake.wait(POLL_SECONDS)


def _start_due(running: dict[int, str]) -> None:
    before = running.copy()
    load = Counter(before.values())
    for job_id, function in queue.due().exclude(pk__in=before).values_list("pk", "function"):
        if load[function] < AT_ONCE:
            load[function] += 1
            running[job_id] = function
            threading.Thread(target=_work, args=[job_id, running], name=function, daemon=True).start()


def _work(job_id: int, running: dict[int, str]) -> None:
    try:
        run(job_id)
    except Exception:
        logger.exception("Job %s failed", job_id)
        # If the database is what failed, the job is still due and would be started again at once.
        time.sleep(POLL_SECONDS)
    finally:
        del running[job_id]
        queue.wake.set()
        connection.close()
