"""Run inside a site, to say what it holds. The recorder and the tests ask the same questions."""

import hashlib
import io
import json
import shutil
from contextlib import suppress
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import IntegrityError, connection, transaction
from django.test import Client
from django.utils import timezone

from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.jobs.keys import function_of, key_of
from evaluations.models import Document, Job, Opening, ReferenceSet, Reviewer, Study, Upload
from evaluations.reports.snapshots import take_snapshot
from tests.cast import Person
from tests.release import surface
from tests.release.contents import ADMIN, ANNOTATOR, answers
from tests.safety.crawl import crawl

STARTED = timezone.now().isoformat()
# Parts of a report that hold figures. The rest says when and from what it was made.
FIGURES = (
    "units",
    "status",
    "reference",
    "questions",
    "overall",
    "workflow",
    "trial",
    "comparison",
    "decision",
    "scorers",
)


def api(token):
    return Client(headers={"Authorization": f"Token {token}"})


def figures(study):
    report = take_snapshot(study).report
    # A slice's figures are found by its place, and were recorded in the order of the names.
    for section in filter(None, [report["overall"], *report["questions"].values()]):
        for column in section["slices"]:
            column["values"].sort(key=lambda one: (one["value"] == "(empty)", one["value"]))
    return dict(_numbers({name: report[name] for name in FIGURES}))


def _numbers(value, path=""):
    """Each number by its path. Wording is left out, since it may improve."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(part, f"{path}/{key}")
    elif isinstance(value, int | float) or path.endswith(("/winner", "/result")):
        yield path, value


def stored(tokens):
    """What is there, before anything is asked of the site."""
    counted = apps.get_app_config("evaluations").get_models(include_auto_created=True)
    tables = {model._meta.db_table: model._base_manager.count() for model in counted}
    files = [*Document.everything.exclude(original="").values_list("original", flat=True)]
    files += [name for upload in Upload.objects.all() for name in upload.files]
    admin, sets = api(tokens[ADMIN]), {}
    for each in ReferenceSet.objects.all():
        reply = admin.get(f"/api/v1/studies/{each.study.slug}/references/{each.name}.zip")
        with ZipFile(io.BytesIO(reply.getvalue())) as archive:
            sets[f"{each.study.slug} {each.name}"] = [each.sha256, _sha256(archive.read("manifest.json"))]
    return {
        "tables": tables,
        "guarded": sorted(table for table in tables if _is_guarded(table)),
        "uploads": {name: _sha256(default_storage.open(name).read()) for name in files},
        "reference_sets": sets,
        "jobs": {str(job.uid): _can_be_run(job) for job in Job.objects.all()},
    }


def _sha256(content):
    return hashlib.sha256(content).hexdigest()


def _can_be_run(job):
    """A job that waits during an upgrade names its function and that function's parameters."""
    function = function_of(job.function)
    signature(function).bind(job, **job.params)
    # A path would still run the job, but pages look for jobs under their keys.
    assert key_of(function) == job.function, f"{job.function} is no key: migrate the Job rows that name it."
    return True


def _is_guarded(table):
    key = next(model._meta.pk.column for model in apps.get_models(True) if model._meta.db_table == table)
    with suppress(IntegrityError), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f'UPDATE {table} SET "{key}" = "{key}"')
        return False
    return True


def exported(study):
    """Every row of the study in the public format, without those that log this very look at it."""
    with TemporaryDirectory() as folder:
        export_folder(study, Path(folder))
        tables = {path.name: map(json.loads, path.read_bytes().splitlines()) for path in Path(folder).glob("*.jsonl")}
    looks = {str(uid) for uid in Opening.objects.filter(at__gte=STARTED).values_list("uid", flat=True)}
    return {
        name: [row for row in rows if (row.get("at") or "") < STARTED and row.get("opening") not in looks]
        for name, rows in tables.items()
    }


def replies(tokens, schema):
    """Reading each route opens what is stored as JSON: snapshots, audits, rules and the like."""
    admin = api(tokens[ADMIN])
    routes = [path.replace("{number}", "1") for path, methods in schema["paths"].items() if "get" in methods]
    paths = {route.replace("{slug}", study.slug) for study in Study.objects.all() for route in routes}
    return {path: admin.get(path).status_code for path in sorted(paths) if "{" not in path}


def review(tokens):
    """Lock one more case in each study, and give the statuses."""
    annotator, statuses = api(tokens[ANNOTATOR]), []
    for member in Reviewer.objects.filter(user__username=ANNOTATOR):
        sheet = annotator.post(f"/api/v1/studies/{member.study.slug}/next").json()
        lock = f"/api/v1/assignments/{sheet['id']}/lock"
        statuses.append(annotator.post(lock, {"answers": answers(sheet)}, "application/json").status_code)
    return statuses


def observe(tokens, schema):
    studies = list(Study.objects.all())
    return {
        **stored(tokens),
        "rows": {study.slug: exported(study) for study in studies},
        "figures": {study.slug: figures(study) for study in studies},
        "replies": replies(tokens, schema),
    }


def describe(tokens, folder):
    schema = surface.schema()
    observed = observe(tokens, schema)
    _hand_out(tokens, folder)
    return {"schema": schema, "commands": surface.commands(), "variables": surface.variables(), "observed": observed}


def _hand_out(tokens, folder):
    """Write the files that leave a site: a reference set, and the export of each study."""
    reference = api(tokens[ADMIN]).get("/api/v1/studies/documents/references/v1.zip")
    Path(folder, "reference.zip").write_bytes(reference.getvalue())
    for study in Study.objects.exclude(slug="copy"):
        export_folder(study, Path("exports", study.slug))
        shutil.make_archive(f"{folder}/export-{study.slug}", "zip", Path("exports", study.slug))


def import_figures(paths):
    studies = [import_folder(Path(path)).study for path in paths]
    return {study.slug: figures(study) for study in studies}


def carry_on(tokens, schema):
    return observe(tokens, schema), review(tokens)


def pages():
    """The status of every page that the admin can reach. Some render stored reports, which are never rewritten."""
    admins = [Person(study, ADMIN, role=None) for study in Study.objects.exclude(slug="copy")]
    return {address: reply.status_code for admin in admins for address, reply in crawl(admin)}
