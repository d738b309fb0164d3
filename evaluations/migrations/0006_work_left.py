"""Replaces the counters of work left. The old ones may be wrong, so every count is made anew from the tasks."""

from typing import Any

from django.db import migrations, models
from django.db.models import Exists, F, OuterRef, Q, Sum


def count_anew(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("evaluations", name)._base_manager

    for study in rows("Study").all():
        reviewers = list(rows("Reviewer").filter(study=study))
        for reviewer in reviewers:
            free_lost_seats(rows, study, reviewer)
        void_locks(rows, study)
        shared = rows("Task").filter(study=study, reserved_for=None, closed=False)
        vacant = shared.filter(vacant=True)
        study.task_count, study.vacant_count = shared.count(), vacant.count()
        study.free_seats = vacant.aggregate(free=Sum(F("seats") + F("extra_seats") - F("taken"), default=0))["free"]
        study.save()
        for reviewer in reviewers:
            count_for(rows, study, reviewer)


def still_blind(rows: Any, reviewer: Any) -> Any:
    barred = Exists(rows("Bar").filter(reviewer=reviewer, family=OuterRef("family")))
    tried = Exists(rows("Task").filter(reserved_for=reviewer, family=OuterRef("family"), purpose="trial"))
    tasks = rows("Task").filter(study=reviewer.study_id, case__gt=reviewer.unblinded_through or 0)
    return tasks.filter(~barred, Q(purpose="trial") | ~tried)


def free_lost_seats(rows: Any, study: Any, reviewer: Any) -> None:
    """Named seats that their reviewer can no longer take go back to everyone."""
    blind = Exists(still_blind(rows, reviewer).filter(pk=OuterRef("task")))
    for named in list(rows("NamedSeat").filter(~blind, reviewer=reviewer)):
        task = named.task
        task.taken -= 1
        task.vacant = not task.closed and task.taken < task.seats + task.extra_seats
        task.queued = study.last_position = study.last_position + 1
        task.save()
        named.delete()


def void_locks(rows: Any, study: Any) -> None:
    retired = dict(rows("Item").filter(study=study, retired=True).values_list("pk", "question__key"))
    if not retired:
        return
    asked = set(rows("Question").filter(study=study, current=True).values_list("key", flat=True))
    locks = rows("Assignment").filter(study=study, state="locked").exclude(task__purpose="practice")
    for pk, shown in list(locks.values_list("pk", "item_ids")):
        if any(retired.get(item) in asked for item in shown) or all(item in retired for item in shown):
            rows("Assignment").filter(pk=pk).update(voided=True)


def count_for(rows: Any, study: Any, reviewer: Any) -> None:
    own, named = rows("Assignment").filter(reviewer=reviewer), rows("NamedSeat").filter(reviewer=reviewer)
    # Most imported reviewers are shut out of nothing, and a study can have thousands.
    if not (reviewer.user_id or reviewer.unblinded_through or rows("Bar").filter(reviewer=reviewer).exists()):
        return
    undealt = still_blind(rows, reviewer).filter(~Exists(own.filter(task=OuterRef("pk"))), vacant=True)
    offered = undealt.filter(~Exists(named.filter(task=OuterRef("pk"))), reserved_for=None)
    reviewer.shut_out_count = study.vacant_count - offered.count()
    reviewer.reserved_left = undealt.filter(reserved_for=reviewer).count()
    reviewer.named_left = named.filter(task__closed=False).count()
    reviewer.voided_count = own.filter(voided=True).count()

    # These two still hold `checks_locked` and `checked_through`, which moved at the lock rather than at the deal.
    held = own.filter(state__in=("open", "expired"))
    real, checks = (held.filter(task__purpose=purpose).count() for purpose in ("review", "check"))
    checked = reviewer.unchecked_count + checks * (study.settings.get("check_every", 10) - 1)
    reviewer.unchecked_count = reviewer.locked_count - reviewer.checks_dealt + real - checked
    reviewer.checks_dealt += checks

    if reviewer.practice == "failed":
        graded = rows("Exercise").filter(reviewer=reviewer, round=reviewer.practice_round, task__case__exclusion="")
        score = graded.aggregate(got=Sum("right"), of=Sum("asked"))
        if score["of"] is None:
            reviewer.practice = "excused"
        elif 100 * score["got"] >= (study.settings.get("pass_mark") or 0) * score["of"]:
            reviewer.practice = "passed"
    reviewer.save()


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0005_pending_changes"),
    ]

    operations = [
        migrations.RemoveField("study", "seats_left"),
        migrations.RemoveField("reviewer", "ran_out"),
        migrations.RenameField("reviewer", "checks_locked", "checks_dealt"),
        migrations.RenameField("reviewer", "checked_through", "unchecked_count"),
        migrations.AddField("study", "vacant_count", models.IntegerField(default=0)),
        migrations.AddField("study", "free_seats", models.IntegerField(default=0)),
        migrations.AddField("reviewer", "shut_out_count", models.IntegerField(default=0)),
        migrations.AddField("reviewer", "voided_count", models.IntegerField(default=0)),
        migrations.AddField("assignment", "voided", models.BooleanField(default=False)),
        migrations.AddField("question", "stored_labels", models.JSONField(default=list)),
        migrations.AddIndex("bar", models.Index(fields=["study", "family"], name="bar_family")),
        migrations.AddIndex("reviewer", models.Index(fields=["study", "unblinded_through"], name="reviewer_unblinded")),
        migrations.RemoveIndex("task", "task_reserved_family"),
        migrations.AddIndex(
            "task",
            models.Index(
                fields=["family", "reserved_for"], condition=Q(reserved_for__isnull=False), name="task_family_reserved"
            ),
        ),
        migrations.RunPython(count_anew, migrations.RunPython.noop),
    ]
