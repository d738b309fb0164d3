"""The fixed cast of the tests, who are all simulated, and the studies that they work in."""

import json
import threading
from itertools import count

import tomli_w
from django.test import Client

from evaluations.access import tokens
from evaluations.access.scope import ANY_ROLE, membership
from evaluations.importers.folder import import_folder
from evaluations.models import User
from evaluations.studies.members import add_member

TEXT = "The supplier keeps records. An audit was done in May. No fee is due."
EVIDENCE = {"key": "audited", "prompt": "An audit was done", "type": "evidence"}
CORRECT = {"key": "correct", "prompt": "Correct?", "type": "choice", "about": "output", "labels": ["yes", "no"]}
QUALITY = {"key": "quality", "prompt": "Quality", "type": "scale", "about": "output", "min": 1, "max": 5}
BEST = {"key": "best", "prompt": "Which is best?", "type": "preference"}

D = {"question": "audited", "label": "documented", "spans": [[28, 53]]}
N = {"question": "audited", "label": "not_located"}

TABLES = ("cases", "outputs", "predictions", "passages", "labels", "probes")
_folders = count()


def write_study(parent, questions=(EVIDENCE,), cases=1, **rest):
    """Write a study folder. `cases` is a number or rows; the rest are other tables' rows and study.toml's keys."""
    if isinstance(cases, int):
        cases = [{"case": f"c{number}", "text": f"{TEXT} ({number})"} for number in range(cases)]
    settings = {"slug": "study", "title": "A study", "cases": cases, **rest, "questions": list(questions)}
    folder = parent / f"study-{next(_folders)}"
    folder.mkdir()
    for table in TABLES:
        if rows := settings.pop(table, None):
            (folder / f"{table}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "study.toml").write_text(tomli_w.dumps(settings))
    return folder


def import_study(parent, **contents):
    return import_folder(write_study(parent, **contents), accept_masking=True).study


def label(case, reviewer, label, **rest):
    """A row of the labels table."""
    return {"case": case, "question": "audited", "reviewer": reviewer, "label": label, "origin": "human", **rest}


def prediction(case, label, **rest):
    return {"case": case, "question": "audited", "model": "finder", "label": label, **rest}


class _PerThread(threading.local):
    """A new client loads the middleware again, which takes longer than most requests."""

    def __init__(self):
        self.client = Client()


_threads = _PerThread()


class Person:
    """A member of one study, with an API token and a signed-in client for pages."""

    def __init__(self, study, name, role="annotator"):
        self.slug = study.slug
        self.user, _ = User.objects.get_or_create(username=name)
        if role:
            add_member(study, self.user, role)
        self.token = tokens.issue(self.user)
        self.pages = Client()
        self.pages.force_login(self.user)

    @property
    def member(self):
        return membership(self.user, self.slug, *ANY_ROLE)

    def api(self, method, path, body=None):
        """`{study}` in the path stands for `studies/SLUG`."""
        return _threads.client.generic(
            method,
            "/api/v1/" + path.replace("{study}", f"studies/{self.slug}"),
            "" if body is None else json.dumps(body),
            content_type="application/json",
            headers={"Authorization": f"Token {self.token}"},
        )

    def next(self):
        reply = self.api("POST", "{study}/next")
        assert reply.status_code in (200, 204), reply.content
        return reply.json() if reply.status_code == 200 else None

    def send(self, action, assignment, *answers, **rest):
        """POST to an assignment's `lock`, `revise`, `amend`, `skip` or `take-back`."""
        body = {"answers": answers, **rest} if answers else rest
        return self.api("POST", f"assignments/{assignment['id']}/{action}", body)

    def answer(self, *answers):
        """Lock these answers on the next assignment, and give that assignment."""
        assignment = self.next()
        reply = self.send("lock", assignment, *answers)
        assert reply.status_code == 200, reply.content
        return assignment

    def suggestions(self, assignment):
        return self.api("GET", f"assignments/{assignment['id']}/suggestions")

    def pending(self, query=""):
        return self.api("GET", "{study}/pending" + query).json()["results"]

    def rule(self, item, **verdict):
        return self.api("POST", f"items/{item['id']}/rulings", {"reason": "Read it again.", **verdict})


class Team:
    """Three annotators, two leads and an admin, each of whom joins when first named."""

    ROLES = {"ann": "annotator", "bo": "annotator", "cy": "annotator", "lee": "lead", "lou": "lead", "ada": "admin"}

    def __init__(self, study):
        self.study = study

    def __getattr__(self, name):
        if name not in self.ROLES:
            raise AttributeError(name)
        setattr(self, name, Person(self.study, name, self.ROLES[name]))
        return getattr(self, name)
