"""Runs jobs through Celery.

It carries nothing but a job's id: the row holds the state, so a lost message loses no work.
"""

import os
import ssl

from celery import Celery, signals

from reviewapp import environment

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewapp.settings")

SWEEP_SECONDS = 5
BROKER = environment.text("REDIS_URL")

app = Celery("blindreview", include=["evaluations.tasks"])
app.conf.update(
    broker_url=BROKER,
    # Left alone, Celery takes any certificate. The address's own `ssl_` options take the place of these.
    broker_use_ssl=BROKER.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 1, "socket_timeout": 5},
    task_ignore_result=True,
    # Forked processes would share the connections of the database pool.
    worker_pool="threads",
    worker_prefetch_multiplier=1,
    # Threads are cheap and start on demand. The limit that matters is for each kind of job.
    worker_concurrency=64,
    jobs_of_a_kind=2,
    # The default scheduler keeps a file, and a sweep has nothing to remember.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={"sweep": {"task": "sweep", "schedule": SWEEP_SECONDS, "options": {"expires": 60}}},
)


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """Celery installs handlers of its own unless this signal has a receiver."""
