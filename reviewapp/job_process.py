"""The child process in which `serve` runs jobs without Redis.

In the server's own process, a busy job would keep every page waiting for Python. The server writes a line to the child
for each new job. When that pipe closes the child ends, however the server did.
"""

import atexit
import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from evaluations.access.receipts import prune_receipts
from evaluations.importers.recovery import sweep_imports
from evaluations.jobs import queue, threads
from evaluations.notifying.watch import watch_studies
from evaluations.studies.backlog import resume_changes

CHILD = "import django; django.setup(); from reviewapp.job_process import work; work()"
RESTART_SECONDS = 2

logger = logging.getLogger(__name__)


def start() -> None:
    threading.Thread(target=_supervise, name="jobs", daemon=True).start()


def _supervise() -> None:
    while True:
        command = [sys.executable, "-P", "-c", CHILD]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, env=environment, process_group=0) as child,
        ):
            assert child.stdin
            # A child that is still starting up would not notice the pipe closing.
            atexit.register(child.kill)
            while child.poll() is None:
                if queue.wake.wait(RESTART_SECONDS):
                    queue.wake.clear()
                    child.stdin.write(b"\n")
        logger.error("The process that runs jobs ended, and is started again")
        time.sleep(RESTART_SECONDS)


def work() -> None:
    # At normal priority: a job that is starved while it writes would hold up every reviewer.
    threads.start({prune_receipts: 60, sweep_imports: 60, resume_changes: 60, watch_studies: 2})
    for _ in sys.stdin:
        queue.wake.set()
    # Unfinished jobs run again once their leases end.
    os._exit(0)
