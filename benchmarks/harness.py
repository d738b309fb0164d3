"""What the benchmarks share: a throwaway site, and one way to print a figure beside its target."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.management import call_command
from django.db import connections

SENTENCE = "The parcel came two days early and the note inside it thanked us for our long patience."


@contextmanager
def scratch_site() -> Iterator[Path]:
    """Set Django up on an empty SQLite database in a temporary folder. Import the product's modules inside it."""
    with tempfile.TemporaryDirectory(prefix="blindreview-bench-") as folder:
        os.environ.update(BLINDREVIEW_DATA=folder, DJANGO_SETTINGS_MODULE="reviewapp.settings")
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        django.setup()
        call_command("migrate", verbosity=0)
        yield Path(folder)
        connections.close_all()


def peak_megabytes(
    what: str, words: list[str], env: dict[str, str] | None = None, exit_code: int = 0, cap: int | None = None
) -> float:
    """Run one of our commands, and print its time and the peak memory of its largest process.

    `cap` limits the bytes of address space that each of its processes may have.
    """
    start, command = time.perf_counter(), [sys.executable, "-m", "reviewapp", *words]
    limit = (lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap))) if cap else None
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env, preexec_fn=limit)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != exit_code:
        sys.exit(f"{what} failed.")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    elapsed, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{what}: {elapsed:.1f} s, {busy:.1f} s of CPU, {megabytes:.0f} MB", flush=True)
    return megabytes


class Targets:
    def __init__(self) -> None:
        self.missed = 0

    def at_most(self, what: str, value: float, limit: float, unit: str = "") -> None:
        self._line(what, value, f"at most {limit:g}", unit, value <= limit)

    def at_least(self, what: str, value: float, limit: float, unit: str = "") -> None:
        self._line(what, value, f"at least {limit:g}", unit, value >= limit)

    def _line(self, what: str, value: float, target: str, unit: str, met: bool) -> None:
        self.missed += not met
        print(f"{what}: {value:.2f}{unit} (target: {target}{unit}) {'met' if met else 'MISSED'}", flush=True)

    def finish(self) -> None:
        sys.exit(1 if self.missed else 0)
