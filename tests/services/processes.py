"""Programs that the tests start and stop."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest


def find_program(names, package, also_in=()):
    path = os.pathsep.join([*map(str, also_in), os.environ["PATH"]])
    for name in names:
        if found := shutil.which(name, path=path):
            return Path(found)
    pytest.skip(f"{names[0]} is not on PATH. Install it, on Debian with: apt-get install {package}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=240, pause=0.05):
    """The first true value of `condition()`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s"
        time.sleep(pause)
    return value


class Process:
    """A server that can be stopped, killed and started again. Both its streams go to one log."""

    def __init__(self, command, log, ready, **options):
        self.command, self.log, self.ready, self.options = list(map(str, command)), log, ready, options
        self.child = None

    @property
    def output(self):
        return self.log.read_text()

    def start(self):
        with self.log.open("a") as log:
            self.child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )
        try:
            wait_for(lambda: self.child.poll() is not None or self.ready())
            assert self.child.poll() is None, f"{self.command} ended:\n{self.output}"
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        self.child.terminate()
        try:
            self.child.wait(10)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self):
        self.child.kill()
        self.child.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
