"""What the benchmarks share: a throwaway site, and one way to print a figure beside its target."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.management import call_command
from django.db import connections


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
