import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from evaluations import __version__
from reviewapp.cli.output import printable
from tests.cast import write_study
from tests.services.processes import free_port, wait_for


def refused(site, *words):
    done = site.run(*words, check=False)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (1, "", False), done.stderr
    return done.stderr


def test_the_version_help_and_verify_need_no_database(empty_site):
    assert empty_site.run("--version").stdout == f"blindreview {__version__}\n"
    assert "serve" in empty_site.run("--help").stdout
    assert "manifest.json" in refused(empty_site, "verify", empty_site.folder)
    assert not list(empty_site.data.glob("*.sqlite3"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["frobnicate"], "No such command"),
        (["serve", "--port", "x"], "--port"),
        (["serve", "--\x1b[2J"], "No such option"),
        (["token", "[bold]\x1b[2J"], r'"[bold]\u001b[2J"'),
        (["invite", "Ann", "--study", "absent"], "no study"),
        (["worker"], "REDIS_URL"),
    ],
)
def test_bad_input_exits_1_with_its_cause(idle_site, words, cause):
    message = refused(idle_site, *words)
    assert cause in message
    assert "\x1b" not in message


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "BLINDREVIEW_URL", "BLINDREVIEW_S3_URL", "EMAIL_PORT"])
def test_a_bad_setting_is_named(idle_site, name):
    idle_site.env[name] = "nonsense"
    assert name in refused(idle_site, "setup")


def test_an_unusable_database_is_named(empty_site):
    empty_site.data.mkdir()
    (empty_site.data / "blindreview.sqlite3").write_text("Some other file. " * 20)
    assert "not a database" in refused(empty_site, "setup")
    empty_site.env["DATABASE_URL"] = f"postgresql://ann:hunter2@127.0.0.1:{free_port()}/absent"
    message = refused(empty_site, "setup")
    assert ("refused" in message, "hunter2" in message) == (True, False)


def test_a_database_that_a_later_version_migrated_is_left_alone(idle_site):
    idle_site.python(
        "from django.db.migrations.recorder import MigrationRecorder\n"
        "MigrationRecorder.Migration.objects.create(app='evaluations', name='9999_later')"
    )
    assert "A later version" in refused(idle_site, "setup")


def test_escaping_leaves_json_as_it_was():
    value = {"text": "a\x1b\x9b\u202e\n\té"}
    printed = printable(json.dumps(value, ensure_ascii=False))
    assert (json.loads(printed), printed.isprintable()) == (value, True)


def start_together(site):
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(site.python, ["print(Study.objects.count())"] * 3))


@pytest.mark.slow
def test_commands_that_start_together_share_one_sqlite_database(empty_site):
    assert start_together(empty_site) == ["0"] * 3


@pytest.mark.slow
def test_commands_that_start_together_share_one_postgresql_database(empty_site, postgresql):
    empty_site.env["DATABASE_URL"] = postgresql.new_database()
    assert start_together(empty_site) == ["0"] * 3


def test_invite_prints_only_a_link_to_where_the_site_listens(site, tmp_path):
    site.run("import", write_study(tmp_path))
    printed = site.run("invite", "Zoë Åberg", "--study", "study", "--role", "Lead").stdout
    assert re.fullmatch(rf"{site.url}/join/\w+\n", printed)
    assert "Zoë Åberg" in httpx.get(printed.strip(), trust_env=False).text
    assert site.api("zoë åberg").get("studies/study").json()["role"] == "lead"
    site.env["BLINDREVIEW_URL"] = "https://review.test/"
    assert site.run("invite", "Zoë Åberg").stdout.startswith("https://review.test/join/")


@pytest.mark.slow
def test_a_second_server_on_the_port_is_refused_and_spoils_nothing(site):
    assert "another --host or --port" in refused(site, "serve", "--port", site.port)
    assert httpx.get(site.admin_link, trust_env=False).status_code == 200


@pytest.mark.slow
def test_a_broken_database_is_unhealthy_and_a_crash_is_logged(site):
    link = site.admin_link
    site.python(
        "from django.db import connection\n"
        "for table in ('study', 'signinlink'):\n"
        "    connection.cursor().execute(f'ALTER TABLE evaluations_{table} RENAME TO lost_{table}')"
    )
    assert httpx.get(f"{site.url}/healthz", trust_env=False).status_code == 503
    reply = httpx.get(link, trust_env=False)
    assert (reply.status_code, "on our side" in reply.text) == (500, True)
    wait_for(lambda: "OperationalError (SQLITE_ERROR)" in site.output)
    assert httpx.get(f"{site.url}/livez", trust_env=False).status_code == 200
