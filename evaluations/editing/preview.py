"""What a reviewer will be shown, for an admin to look at."""

from uuid import uuid4

from django.db import transaction

from evaluations.access.scope import require_role
from evaluations.assignment import next_task
from evaluations.blinding.exposures import has_unblinded, is_unblinded
from evaluations.blinding.layout import Layout
from evaluations.blinding.values import Sheet
from evaluations.errors import NotFound
from evaluations.models import Reviewer, Role, Task
from evaluations.studies.horizons import unblinded_horizon
from evaluations.studies.transactions import study_transaction


def previewed_task(admin: Reviewer, number: int) -> Task:
    """Find the task with this number. Tasks count from 1 in their shuffled order, and start again after the last."""
    require_role(admin, Role.ADMIN)
    tasks = Task.objects.filter(study=admin.study, purpose=Task.Purpose.REVIEW, closed=False).order_by("position")
    if has_unblinded(admin) and not is_unblinded(admin):
        # An earlier screen would show which card of a new one is the baseline.
        case, output = unblinded_horizon(admin)
        later = tasks.exclude(newest_case__lte=case, newest_output__lte=output)
        tasks = later if later.exists() else tasks
    if not (count := tasks.count()):
        raise NotFound("There is nothing to preview until the study has a question and a case.")
    return tasks[(number - 1) % count]


def preview(admin: Reviewer, number: int) -> Sheet:
    """Deal a task to a stand-in by the real rules, and undo it all. Nothing is stored, and nothing hidden is shown."""
    study = admin.study
    with study_transaction(study):
        task = previewed_task(admin, number)
        stand_in = Reviewer.objects.create(study=study, name=str(uuid4()), guidance_version=study.guidance_version)
        sheet = Layout(next_task.assign_task(stand_in, task)).sheet()
        transaction.set_rollback(True)
    return sheet
