import json
import logging

import pytest

from reviewapp.logs import JsonFormatter
from tests.cast import N, write_study
from tests.services.processes import wait_for

REFUSE_NOTES = """from django.db import connection
connection.cursor().execute("ALTER TABLE evaluations_answer ADD CHECK (note = '')")
connection.cursor().execute("ALTER TABLE evaluations_signinlink RENAME TO lost")
Job.objects.create(function="tests.jobs.functions.crash", attempts=3)"""


@pytest.mark.slow
def test_errors_are_logged_as_json_without_what_they_quote(celery_site, tmp_path):
    """PostgreSQL's message for a broken constraint holds the whole row."""
    site = celery_site
    site.run("import", write_study(tmp_path))
    link, ann = site.invite("ann", "study"), site.api("ann")
    started = len(site.output)
    site.python(REFUSE_NOTES)
    sheet = ann.post("studies/study/next").json()
    reply = ann.post(f"assignments/{sheet['id']}/lock", json={"answers": [{**N, "note": "a hidden value"}]})
    assert (reply.status_code, "not confirmed" in reply.json()["detail"]) == (500, True)
    assert ann.get(link).status_code == 500
    wait_for(lambda: "join/<str:secret>" in site.output and "ValueError" in site.worker.output)

    logs = site.output[started:] + site.worker.output
    lines = [json.loads(line) for line in logs.splitlines() if line.startswith("{")]
    assert lines[0]["route"] == "api/v1/assignments/<uuid:assignment>/lock"
    assert lines[0]["errors"][1]["type"] == "psycopg.errors.CheckViolation (23514)"
    assert any("in lock" in frame for frame in lines[0]["errors"][0]["frames"])
    for secret in ("a hidden value", link.rpartition("/")[2], ann.headers["Authorization"].split()[1]):
        assert secret not in logs


def test_a_library_cannot_log_a_path_or_a_text():
    def message(*wording):
        record = logging.LogRecord("library", logging.ERROR, "", 0, wording[0], wording[1:], None)
        return json.loads(JsonFormatter().format(record))["message"]

    assert message("Exception while serving /join/abc") == "Exception while serving …"
    assert message("%d rows of %s: %r", 3, "a text", KeyError("a text")) == "3 rows of …: 'builtins.KeyError'"
