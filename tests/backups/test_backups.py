import json
import sqlite3
from contextlib import closing
from random import Random
from zipfile import ZipFile

import httpx
import pytest

from evaluations.errors import Conflict, Invalid
from reviewapp.backups.manifest import MANIFEST
from reviewapp.backups.restore import restore_backup
from tests.backups.contents import UPLOAD
from tests.cast import N
from tests.faults.drill import CASES, under_load
from tests.importers.support import row_counts
from tests.services.migrated import give_database
from tests.services.sites import Site
from tests.services.stores import Bucket

pytestmark = pytest.mark.processes


def inside(site, function):
    return json.loads(site.python(f"from tests.backups.contents import *; {function}()"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    site = give_database(Site(tmp_path_factory.mktemp("original")))
    site.ann, site.backup = inside(site, "fill"), site.folder / "site.zip"
    site.run("backup", site.backup)
    site.contents = inside(site, "describe")
    return site


def rewritten(backup, target, name, change):
    """A sound zip in which one member has been changed."""
    with ZipFile(backup) as old, ZipFile(target, "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return target


@pytest.mark.slow
def test_a_site_moves_whole_to_postgresql_and_a_bucket_and_back(original, postgresql, tmp_path):
    assert all(original.contents[f"evaluations.{name}"][0] for name in ("Answer", "ArchivePart", "ApiToken"))
    assert original.backup.stat().st_mode & 0o077 == 0
    with Bucket(tmp_path) as bucket:
        moved = Site(tmp_path / "moved", DATABASE_URL=postgresql.new_database(), **bucket.settings)
        moved.run("restore", original.backup)
        assert inside(moved, "describe") == original.contents
        assert not (moved.data / "uploads").exists()
        moved.run("backup", tmp_path / "again.zip")
        back = Site(tmp_path / "back")
        back.run("restore", tmp_path / "again.zip")
        # Each backup is an entry in every study's log.
        logged = inside(moved, "describe")
        assert (
            inside(back, "describe") == logged == original.contents | {"evaluations.Event": logged["evaluations.Event"]}
        )
        for site in (moved, back):
            assert site.python("print(Job.objects.create(function='next', state='done').pk)") == "501"
            assert (
                "append-only" in site.run("manage", "shell", "-c", "Answer.objects.update(note='')", check=False).stderr
            )
        headers = {"Authorization": f"Token {original.ann['token']}", "Cookie": f"sessionid={original.ann['session']}"}
        with moved.server, httpx.Client(base_url=moved.url, headers=headers, timeout=60, trust_env=False) as ann:
            assert ann.get("/s/study/work/").status_code == 200
            sheet = ann.post("/api/v1/studies/study/next").json()
            assert ann.post(f"/api/v1/assignments/{sheet['id']}/lock", json={"answers": [N]}).status_code == 200


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.slow
def test_a_backup_under_load_is_one_moment_of_the_site(database, new_site, tmp_path):
    site, copy = new_site("site", database), new_site("copy")
    with site.server, under_load(site) as drill:
        drill.get_busy()
        before = len(drill.acknowledged)
        site.run("backup", tmp_path / "site.zip")
    assert not drill.failures
    copy.run("restore", tmp_path / "site.zip")
    state = json.loads(copy.python("from tests.faults.inside import *; print(json.dumps(state()))"))
    assert len(state["answers"]) == state["locked"] >= before
    assert (state["wrong_seats"], set(state["cases"].values())) == (0, {CASES})


@pytest.mark.slow
def test_a_backup_from_earlier_migrations_is_brought_up_to_date(idle_site, new_site):
    idle_site.python(
        "from pathlib import Path; from django.core.management import call_command\n"
        "from reviewapp.backups.take import take_backup\n"
        "User.objects.create(username='ann'); Group.objects.create(name='kept')\n"
        "call_command('migrate', 'account', 'zero'); take_backup(Path('old.zip'))"
    )
    assert not any(name.startswith("tables/account_") for name in ZipFile(idle_site.folder / "old.zip").namelist())
    new = new_site("new")
    new.run("restore", idle_site.folder / "old.zip")
    with closing(sqlite3.connect(new.data / "blindreview.sqlite3")) as database:
        query = "SELECT username, (SELECT count(*) FROM account_emailaddress) FROM evaluations_user"
        assert database.execute(query).fetchall() == [("ann", 0)]


@pytest.mark.slow
def test_a_restored_viewer_reads_the_results_and_can_never_review(original, new_site):
    copy = new_site("copy")
    copy.run("restore", original.backup)
    assert inside(copy, "try_viewer") == [200, 403, 409]


def test_a_site_with_data_is_not_restored_over_and_no_other_file_is_replaced(original):
    assert "already has accounts or studies" in original.run("restore", original.backup, check=False).stderr
    assert "left alone" in original.run("backup", original.data / "blindreview.sqlite3", check=False).stderr
    assert inside(original, "describe") == original.contents


def test_damage_is_refused(original, tmp_path):
    whole, random, path = original.backup.read_bytes(), Random(1), tmp_path / "damaged.zip"
    damaged = [b"", b"not a zip", whole[:-30], whole[: len(whole) // 2]]
    for place in (random.randrange(len(whole) - 100) for _ in range(30)):
        damaged.append(whole[:place] + random.randbytes(100) + whole[place + 100 :])
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(Invalid, match="damaged"):
            restore_backup(path)


def test_a_later_version_is_named(original, tmp_path):
    path = rewritten(original.backup, tmp_path / "later.zip", MANIFEST, lambda old: old.replace(b'"0001_', b'"9999_'))
    with pytest.raises(Invalid, match="upgrade"):
        restore_backup(path)


def test_a_later_format_is_named_whatever_its_shape(original, tmp_path):
    with pytest.raises(Invalid, match=r"format 2.*upgrade"):
        restore_backup(rewritten(original.backup, tmp_path / "later.zip", MANIFEST, lambda old: b'{"format": 2}'))


@pytest.mark.slow
def test_a_restore_that_fails_late_changes_nothing(original, transactional_db, tmp_path, settings):
    settings.MEDIA_ROOT = uploads = tmp_path / "uploads"
    short = rewritten(original.backup, tmp_path / "short.zip", "tables/evaluations_answer.jsonl", lambda old: b"")
    with pytest.raises(Invalid, match="evaluations_answer: rows are missing"):
        restore_backup(short)
    (uploads / UPLOAD).parent.mkdir(parents=True)
    (uploads / UPLOAD).write_text("another file")
    with pytest.raises(Conflict, match="holds another file"):
        restore_backup(original.backup)
    assert row_counts() == {}
    assert [path.read_text() for path in uploads.rglob("*") if path.is_file()] == ["another file"]
