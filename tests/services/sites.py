"""Blindreview as an operator runs it: real processes, with a data folder of their own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx

from tests.services.processes import Process, free_port

# `make wheel` names an installed command, which must then do without the checkout.
INSTALLED = os.environ.get("TEST_COMMAND")
COMMAND = [INSTALLED] if INSTALLED else [sys.executable, "-m", "reviewapp"]
CLIENT = [f"{INSTALLED}-client"] if INSTALLED else [sys.executable, "-m", "blindreview_client"]
SETTINGS = ("BLINDREVIEW_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "CELERY_", "AWS_", "EMAIL_", "DEFAULT_FROM_EMAIL")
# Making a client loads every certificate authority, which is too slow to do for each poll.
PROBE = httpx.Client(trust_env=False, headers={"Connection": "close"})


class Site:
    """Commands work at once; `server` and `worker` run while they are entered with `with`."""

    def __init__(self, folder, **settings):
        folder.mkdir(exist_ok=True)
        self.folder, self.data, self.port = folder, folder / "data", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        checkout = "" if INSTALLED else str(Path(__file__).parents[2])
        self.env = {**inherited, "PYTHONPATH": checkout, "BLINDREVIEW_DATA": str(self.data), **settings}
        self.server = self.process("serve", "--port", self.port, ready=self.healthy)
        self.worker = self.process("worker")

    def process(self, *words, ready=lambda: True):
        return Process([*COMMAND, *words], self.folder / f"{words[0]}.log", ready, env=self.env, cwd=self.folder)

    def run(self, *words, check=True):
        """Run a command to its end, and return it with `stdout`, `stderr` and `returncode`."""
        command = [*COMMAND, *map(str, words)]
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=600)
        assert not (check and done.returncode), done.stderr
        return done

    def run_client(self, token, *words):
        """Run `blindreview-client` against the server."""
        source = "" if INSTALLED else str(Path(__file__).parents[2] / "client")
        env = self.env | {"PYTHONPATH": source, "BLINDREVIEW_URL": self.url, "BLINDREVIEW_TOKEN": token}
        command = [*CLIENT, *map(str, words)]
        return subprocess.run(command, env=env, cwd=self.folder, capture_output=True, text=True, timeout=120)

    def python(self, code):
        """Run code against this site's database, with every model imported, and return what it prints."""
        return self.run("manage", "shell", "--verbosity=0", "-c", code).stdout.strip()

    def healthy(self):
        try:
            return PROBE.get(f"{self.url}/healthz").status_code == 200
        except httpx.TransportError:
            return False

    @property
    def output(self):
        return self.server.output

    @property
    def admin_link(self):
        return re.findall(r"\S+/join/\S+", self.output)[-1]

    def invite(self, name, study, role="annotator"):
        return self.run("invite", name, "--study", study, "--role", role).stdout.strip()

    def api(self, name):
        """An HTTP client for `/api/v1/`, with a new token of that person's."""
        headers = {"Authorization": f"Token {self.run('token', name).stdout.strip()}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60, trust_env=False)
