"""Code that runs against the site's own database: the job that imports, and an inspector that stays up."""

import json
import sys
from functools import partial
from pathlib import Path

from django.db import connection
from django.db.models import Count, F, Q
from django.db.models.functions import Substr

from evaluations.access import tokens
from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.jobs.queue import enqueue
from evaluations.models import Answer, Assignment, Batch, Case, Job, ReferenceSet, Study, Task, User
from evaluations.references.sets import ask_for_freeze
from evaluations.studies.members import add_member
from evaluations.studies.transactions import consistent_view


def set_up(folder, reviewers):
    study = import_folder(Path(folder)).study
    users = [User.objects.create(username=f"simulated {number}") for number in range(reviewers)]
    for user in users:
        add_member(study, user, "annotator")
    add_member(study, User.objects.create(username="admin"), "admin")
    exposures.unblind(study_admin())
    return list(map(tokens.issue, users))


def study_admin():
    return User.objects.get(username="admin").memberships.get()


def import_job(job, folder):
    import_folder(Path(folder))


def queue_jobs(folder, prefix):
    enqueue(import_job, None, prefix, folder=folder)
    ask_for_freeze(study_admin())


def jobs():
    return list(Job.objects.values("function", "key", "state", "attempts", "error"))


def state():
    holding = Count("assignments", filter=Q(assignments__state__in=("open", "locked")))
    wrong_seats = Task.objects.annotate(held=holding).filter(Q(held__gt=F("seats")) | ~Q(held=F("taken")))
    by_import = partial(Substr, pos=1, length=3)
    with consistent_view():
        return {
            "answers": [[str(uid), note] for uid, note in Answer.objects.values_list("assignment__uid", "note")],
            "locked": Assignment.objects.filter(state="locked").count(),
            "wrong_seats": wrong_seats.count(),
            "cases": dict(Case.objects.values_list(by_import("key")).annotate(Count("pk"))),
            "tasks": dict(Task.objects.values_list(by_import("case__key")).annotate(Count("pk"))),
            "cut_short": list(Batch.objects.filter(settled=False).values_list("pk", flat=True)),
            "empty_studies": Study.objects.filter(state="open").exclude(pk__in=Case.objects.values("study")).count(),
            "sets": ReferenceSet.objects.count(),
            "jobs": jobs(),
        }


def answer_questions():
    """Each line of standard input names a function of this module, and its arguments."""
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), flush=True)
        connection.close()
