"""Jobs in real servers and workers."""

import pytest

from tests.services.processes import wait_for

pytestmark = pytest.mark.slow

IMPORTS = "from evaluations.jobs.queue import enqueue; from tests.jobs.functions import *; "


def enqueue(site, function, **params):
    return site.python(f"{IMPORTS}print(enqueue({function}, None, **{params}).pk)")


def result(site, job):
    return wait_for(lambda: site.python(f"job = Job.objects.get(pk={job}); job.finished and print(job.result)"))


def lose_a_job(site, process):
    """Kill the process in the middle of a job, start it again, and give the attempt that finished the job."""
    gate = site.folder / "gate"
    job = enqueue(site, "wait_at_gate", gate=str(gate))
    wait_for(gate.with_suffix(".reached").exists)
    process.kill()
    gate.touch()
    process.start()
    return result(site, job)


@pytest.mark.processes
@pytest.mark.parametrize("kind", ["site", "celery_site"])
def test_long_jobs_do_not_keep_a_short_one_waiting(kind, request):
    site = request.getfixturevalue(kind)
    site.python(f"{IMPORTS}[enqueue(wait_at_gate, None, str(n), gate='gate') for n in range(70)]")
    assert result(site, enqueue(site, "add", a=2, b=3)) == "5"
    assert site.python("print(Job.objects.filter(state='done').count())") == "1"
    (site.folder / "gate").touch()
    wait_for(lambda: site.python("print(Job.objects.filter(state='done').count())") == "71")


def test_the_heartbeat_renews_the_lease(site):
    enqueue(site, "wait_at_gate", gate="gate")
    wait_for((site.folder / "gate.reached").exists)
    lease = "job = Job.objects.get(); print(job.attempts, job.leased_until)"
    first = site.python(lease)
    assert wait_for(lambda: (now := site.python(lease)) != first and now).startswith("1 ")


def test_a_job_lost_with_a_killed_server_is_finished_after_a_restart(site):
    assert lose_a_job(site, site.server) == "2"


def test_a_job_goes_through_redis_to_a_worker_without_waiting_for_a_sweep(idle_celery_site):
    site = idle_celery_site
    with site.process("worker", "--no-scheduler"):
        assert result(site, enqueue(site, "add", a=2, b=3)) == "5"


def test_a_job_lost_with_a_killed_worker_is_finished_by_the_sweep(celery_site):
    assert lose_a_job(celery_site, celery_site.worker) == "2"
    assert not list(celery_site.folder.glob("celerybeat*"))


def test_a_job_queued_while_redis_is_down_runs_when_it_is_back(celery_site, redis_server):
    result(celery_site, enqueue(celery_site, "add"))
    redis_server.kill()
    job = enqueue(celery_site, "add", a=2, b=3)
    assert celery_site.healthy()
    redis_server.start()
    assert result(celery_site, job) == "5"
