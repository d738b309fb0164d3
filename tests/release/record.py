"""`python -m tests.release.record` keeps what this version stores and offers, for later versions to be tested on."""

import gzip
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluations import __version__
from tests.services.sites import Site

FIXTURES = Path(__file__).parent / "fixtures"


def record(target):
    if target.exists():
        sys.exit(f"{target} is recorded already, and a release's fixtures never change. Raise the version first.")
    with TemporaryDirectory() as scratch:
        site, made = Site(Path(scratch)), Path(scratch) / "made"
        made.mkdir()
        site.data.mkdir()
        (site.data / "secret-key").write_text("This is the key of an invented site, and no secret.")
        tokens = call(site, "contents.fill")
        site.run("backup", made / "backup.zip")
        _pack_data(site.data, made / "data")
        found = call(site, "inside.describe", tokens, str(made))
        if empty := [table for table, rows in found["observed"]["tables"].items() if not rows]:
            sys.exit(f"Give these tables a row in tests/release/contents.py: {', '.join(empty)}")
        _write(made / "openapi.json.gz", found.pop("schema"))
        _write(made / "recorded.json.gz", {"tokens": tokens, **found})
        shutil.copytree(made, target)


def call(site, function, *arguments):
    """Call a function of this package inside the site. Arguments and the result go as JSON."""
    (site.folder / "arguments.json").write_text(json.dumps(arguments))
    code = f"""import json; from tests.release import contents, inside, work_left
settings.ALLOWED_HOSTS.append("testserver")
print(json.dumps({function}(*json.load(open("arguments.json")))))"""
    return json.loads(site.python(f"from django.conf import settings; {code}"))


def read(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def _write(path, value):
    path.write_bytes(gzip.compress(json.dumps(value).encode()))


def _pack_data(data, archive):
    with closing(sqlite3.connect(data / "blindreview.sqlite3")) as database:
        database.execute("VACUUM")
    shutil.rmtree(data / "locks")
    shutil.make_archive(archive, "zip", data)


if __name__ == "__main__":
    record(FIXTURES / __version__)
    print(f"Recorded {__version__} in {FIXTURES}.")
