"""The work shown equals the work dealt."""

import json
import re

from django.db import transaction
from django.db.models import Q
from pydantic_core import to_json

from evaluations.blinding.values import NoWork
from evaluations.models import Assignment, Exposure, Item, Output, Study, Task
from evaluations.review import flow
from evaluations.schemes.answers import Submission
from evaluations.studies.stopping import is_decided
from tests.machine.answers import answers_to
from tests.machine.registry import invariant


def deal_everything(world, member):
    """The sheets that an open study gives one person until it has no more, and why it stops. It is all undone."""
    sheets = []
    with transaction.atomic():
        Study.objects.filter(pk=world.study_id).update(state=Study.State.OPEN)
        step = flow.next_assignment(member)
        while not isinstance(step, NoWork):
            sheets.append(sheet := json.loads(to_json(step)))
            assignment = Assignment.objects.select_related("task").get(uid=sheet["id"])
            assignment.reviewer = member
            assert sheet["asks"], "a screen asks nothing"
            assert not has_seen_into(member, assignment.task), f"{member.name} is no longer blind to this case"
            step = flow.next_assignment(
                member, flow.Lock(assignment, Submission(answers=answers_to(sheet, member.name)))
            )
        transaction.set_rollback(True)
    world.received += [(member.name, "next", json.dumps(sheet)) for sheet in sheets]
    return sheets, step.reason


def has_seen_into(member, task):
    """Whether they unblinded, or saw something in its family, after the last of what this task shows had come."""
    shown = Output.everything.filter(pk__in=[min(slot) for slot in task.slots])
    came = max([task.case.batch.created_at, *shown.values_list("batch__created_at", flat=True)])
    inside = Q(kind__in=("suggestions", "answers", "message", "ruling"), case__family=task.case.family)
    seen = Exposure.objects.filter(inside | Q(kind="unblinded"), reviewer=member, at__gt=came)
    return task.purpose in (Task.Purpose.REVIEW, Task.Purpose.AGAIN) and seen.exists()


@invariant
def work_shown_is_work_dealt(world):
    rows = {row["name"]: row for row in world.call("lee", "GET", "{study}/team")["results"]}
    members = world.in_turn(world.members(), 2)
    # Pages are slow, so each step reads those of one person.
    reader = members[0].name
    for member in members:
        row, (sheets, reason) = rows[member.name], deal_everything(world, member)
        practice = [sheet["progress"] for sheet in sheets if sheet["practice"]]
        real = [sheet["progress"] for sheet in sheets if not sheet["practice"]]
        done, total = row["done"], row["total"]
        # Whether a round that is under way will be passed cannot be known beforehand.
        if not (practice and reason == "practice"):
            assert real == [{"done": each, "total": total} for each in range(done, total)], (member.name, row, real)
        assert [each["total"] - each["done"] for each in practice] == list(range(len(practice), 0, -1)), member.name
        assert row["state"] != "done" or not sheets, row
        if member.name == reader:
            check_own_pages(world, reader, done, total, bool(sheets) and world.is_open())


def check_own_pages(world, name, done, total, has_work):
    slug = world.study.slug
    assert world.call(name, "GET", "{study}")["progress"] == {"done": done, "total": total}
    [card] = [part for part in world.page(name, "/").split("<section") if f'"/s/{slug}/"' in part]
    for page in (card, world.page(name, f"/s/{slug}/")):
        assert bool(re.search(r"(Start|Continue) reviewing", page)) == has_work, name
        if has_work and total > done:
            assert f"{done} of {total}" in page, name


@invariant
def no_open_item_is_stranded(world):
    """An item that lacks answers is on a task with a seat that is free, held or kept, and the lead is told so."""
    waiting, reviews = set(), 0
    for task in Task.objects.filter(study=world.study_id, reserved_for=None, closed=False):
        unanswered = task.assignments.filter(state="open").count() + task.named_seats.count()
        if (lacking := task.seats + task.extra_seats - task.taken + unanswered) > 0:
            waiting.update(task.item_ids if task.purpose == "review" else ())
            reviews += lacking
    items = Item.objects.filter(study=world.study_id, retired=False, unsampled=False, case__exclusion="")
    spared = [pk for each in Task.objects.filter(study=world.study_id).values_list("spared") for pk in each[0] or ()]
    stranded = items.filter(status="open", carried="").exclude(pk__in=waiting).exclude(output__in=spared)
    assert not stranded, list(stranded.values_list("case__key", "question__key"))
    assert world.call("ada", "GET", "{study}/readiness")["reviews_left"] == reviews * (not is_decided(world.study))
