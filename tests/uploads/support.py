"""An admin's way through the upload API."""

import io
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations.models import Study, User
from tests.cast import Person
from tests.jobs.running import run_due


def founder(template="evidence", name="ada", **new):
    """Someone who runs the site, as the admin of a new draft."""
    User.objects.update_or_create(username=name, defaults={"runs_site": True})
    ada = Person(Study(slug=""), name, role=None)
    reply = ada.api("POST", "studies", {"title": "A study", "template": template, "reviewers": 1, **new})
    assert reply.status_code == 201, reply.content
    ada.slug = reply.json()["slug"]
    return ada


def as_files(files):
    return [SimpleUploadedFile(name, data.encode() if isinstance(data, str) else data) for name, data in files.items()]


def post(person, path, files, **fields):
    address = "/api/v1/" + path.replace("{study}", f"studies/{person.slug}")
    body = {"files": as_files(files), **fields}
    return person.pages.post(address, body, headers={"Authorization": f"Token {person.token}"})


def send(admin, files, **fields):
    """The upload once it has been looked at."""
    reply = post(admin, "{study}/uploads", files, **fields)
    assert reply.status_code == 202, reply.content
    return finished(admin, reply.json())


def finished(admin, upload):
    run_due()
    return admin.api("GET", f"{{study}}/uploads/{upload['id']}").json()


def confirm(admin, upload, **choices):
    return admin.api("POST", f"{{study}}/uploads/{upload['id']}/import", choices)


def bring(admin, files, **choices):
    """Upload and import. Gives the upload as it ends, done or failed."""
    upload = send(admin, files)
    if upload["state"] == "ready":
        reply = confirm(admin, upload, **choices)
        assert reply.status_code == 202, reply.content
    return finished(admin, upload)


def launch(admin):
    assert admin.api("PUT", "{study}/masking", {}).status_code == 200
    reply = admin.api("POST", "{study}/state", {"state": "open"})
    assert reply.status_code == 200, reply.content


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
