"""The commands of docker-compose.yml, as local processes."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml

from tests.services.processes import Process, wait_for

pytestmark = pytest.mark.slow

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


def local(command, site):
    command = re.sub(r"\$\{WEB_WORKERS.*?\}", "1", command).replace("0.0.0.0:8000", f"127.0.0.1:{site.port}")
    return [sys.executable, "-m", *shlex.split(re.sub("^blindreview", "reviewapp", command))]


def service(name, site, ready=lambda: True):
    command = local(SERVICES[name]["command"], site)
    return Process(command, site.folder / f"{name}.log", ready, env=site.env, cwd=site.folder)


def test_the_services_make_a_working_site(empty_site, postgresql, redis_server):
    site = empty_site
    site.env |= {"DATABASE_URL": postgresql.new_database(), "REDIS_URL": redis_server.url}
    site.env |= {"BLINDREVIEW_URL": site.url, "HOME": str(site.folder)}
    link = subprocess.check_output(local(SERVICES["migrate"]["command"], site), env=site.env, text=True).strip()
    site.python("Job.objects.create(function='tests.jobs.functions.add')")  # Only a sweep can find it.
    with service("web", site, site.healthy), service("worker", site), service("scheduler", site):
        assert "Create the admin" in httpx.get(link, trust_env=False).text
        wait_for(lambda: site.python("print(Job.objects.get().result)") == "2")
        ping = local(SERVICES["worker"]["healthcheck"]["test"][1].split(" --destination")[0], site)
        assert "pong" in subprocess.check_output(ping, env=site.env, text=True)
    assert [line for line in (site.folder / "scheduler.log").read_text().splitlines() if line[:1] != "{"] == []
