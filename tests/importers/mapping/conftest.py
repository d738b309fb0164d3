"""The two ways in which files are brought, so that a test can take both."""

import pytest

from evaluations.errors import Invalid
from evaluations.models import Study
from reviewapp.cli.imports import import_
from tests.cast import Person
from tests.editing.conftest import stored_files
from tests.uploads.support import confirm, finished, send

__all__ = ["stored_files"]


@pytest.fixture
def command(db, tmp_path, capsys, monkeypatch):
    """`command(files, slug, column=[…])` runs the import command and gives what it printed."""
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)
    runs = iter(range(1_000))

    def command(files, slug="study", **options):
        (folder := tmp_path / f"run-{next(runs)}").mkdir()
        for name, data in files.items():
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        capsys.readouterr()
        import_([folder / name for name in files], study=slug, **options)
        return capsys.readouterr().out

    return command


@pytest.fixture
def admin(db):
    """`admin(slug)` is an admin of that study."""
    people = {}

    def admin(slug="study"):
        if slug not in people:
            people[slug] = Person(Study.objects.get(slug=slug), "ada", "admin")
        return people[slug]

    return admin


@pytest.fixture(params=[pytest.param("upload", marks=pytest.mark.slow), "command"])
def bring(request, command, admin, stored_files):
    """`bring(files, slug)` accepts what is proposed, and gives the summary. It raises `Invalid` as the command does."""

    def upload(files, slug="study", origin=None):
        sent = send(admin(slug), files)
        reply = confirm(admin(slug), sent, origin=origin)
        if reply.status_code != 202:
            raise Invalid(reply.json()["detail"])
        if (done := finished(admin(slug), sent))["state"] != "done":
            raise Invalid("\n".join(done["problems"]))
        outlook = sent["preview"]["outlook"]
        assert (outlook["is_exact"], outlook["problems"]) == (True, [])
        assert all(f"{count:,} {table[:4]}" in done["summary"][0] for table, count in outlook["adds"].items())
        return "\n".join(done["summary"])

    return upload if request.param == "upload" else command
