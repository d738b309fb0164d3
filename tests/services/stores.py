"""PostgreSQL, Redis and S3."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
import psycopg
import redis

from tests.services.processes import Process, find_program, free_port
from tests.services.sites import PROBE


class PostgreSQL(Process):
    """Listens only on a socket in its own private folder, so it needs no port and no password."""

    def __init__(self, folder, fsync=False):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        programs = find_program(["initdb"], "postgresql", also_in=debian).resolve().parent
        # PostgreSQL refuses to run as root.
        options = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
        if options["user"]:
            shutil.chown(folder, options["user"])
        creation = [programs / "initdb", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "-N"]
        subprocess.run(creation, check=True, stdout=subprocess.DEVNULL, **options)
        self.folder = folder
        command = [programs / "postgres", "-D", "data", "-k", folder, "-h", "", "-c", f"fsync={fsync}"]
        super().__init__(command, folder / "log", self.answers, **options)

    def url(self, database="postgres"):
        return f"postgresql://postgres@{quote(str(self.folder), safe='')}/{database}"

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self, template="template1"):
        """The URL of a new database, which is empty unless it copies another."""
        name = f"site_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def stop(self):
        self.child.send_signal(signal.SIGINT)  # On SIGTERM it would wait for every client to leave.
        self.child.wait()


@contextmanager
def running_postgresql(**options):
    # Not under pytest's folder, which `nobody` cannot enter and whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="pg") as folder, PostgreSQL(Path(folder), **options) as server:
        yield server


class Redis(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        program = find_program(["redis-server", "valkey-server"], "redis-server")
        command = [program, "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__(command, folder / "redis.log", self.answers, cwd=folder)

    def answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class Bucket(Process):
    """moto's S3 server, with one bucket. `settings` point a site at it, and keep boto3 from looking anywhere else."""

    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.settings = {
            "BLINDREVIEW_S3_BUCKET": "site",
            "BLINDREVIEW_S3_URL": self.url,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port]
        super().__init__(command, folder / "s3.log", self.created, cwd=folder)

    def created(self):
        try:
            return PROBE.put(f"{self.url}/site", timeout=30).is_success
        except httpx.TransportError:
            return False
