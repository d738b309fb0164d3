"""Run inside a site: filling it, and saying exactly what it holds without the help of the backup's code."""

import hashlib
import json
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from evaluations.importers.examples import examples, start_example
from evaluations.models import Job, Study, User
from evaluations.references.freeze import freeze_set
from tests.cast import N, Person, Team, import_study

UPLOAD = "documents/1/1/Ünï code.pdf"


def fill():
    operator = User.objects.create(username="operator", runs_site=True)
    for example in examples():
        start_example(operator, example.name)
    team = Team(
        import_study(
            Path.cwd(), cases=[{"case": "007", "text": "Line\r\n\u2028 😀 \\N \t'\""}, {"case": "b", "text": "B"}]
        )
    )
    settings.ALLOWED_HOSTS.append("testserver")
    sheet = team.ann.answer({**N, "note": "null"})
    asked = team.ann.send("ask", sheet, text="Does a plan count?").json()
    team.lee.api("POST", f"messages/{asked['id']}/reply", {"text": "It does not.", "to": "everyone"})
    Person(team.study, "vi", "viewer")
    freeze_set(team.study, None)
    default_storage.save(UPLOAD, ContentFile(bytes(range(256)) * 5_000))
    Study.objects.filter(slug="study").update(seed=2**63 - 1)
    Job.objects.all().delete()
    Job.objects.create(pk=500, function="deleted").delete()
    print(json.dumps({"token": team.ann.token, "session": team.ann.pages.cookies["sessionid"].value}))


def try_viewer():
    """Say what the viewer can do, and whether they can be made a reviewer."""
    settings.ALLOWED_HOSTS.append("testserver")
    study = Study.objects.get(slug="study")
    vi, promotion = Person(study, "vi", role=None), {"name": "vi", "role": "annotator"}
    replies = [vi.api("GET", "{study}/results.csv"), vi.api("POST", "{study}/next")]
    replies.append(Team(study).ada.api("PATCH", "{study}/members", promotion))
    print(json.dumps([reply.status_code for reply in replies]))


def describe():
    tables = {}
    for model in apps.get_models(include_auto_created=True):
        rows = sorted(json.dumps(row, default=_exactly, sort_keys=True) for row in model._base_manager.values())
        tables[model._meta.label] = [len(rows), hashlib.sha256("".join(rows).encode()).hexdigest()]
    upload = default_storage.exists(UPLOAD) and hashlib.sha256(default_storage.open(UPLOAD).read()).hexdigest()
    print(json.dumps({**tables, "upload": upload}))


def _exactly(value):
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)
