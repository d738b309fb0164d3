from typing import Any

from django.db import migrations, models
from django.db.models import Exists, Max, OuterRef, Q, Subquery


def fix_trial_cases(apps: Any, schema_editor: Any) -> None:
    """Each seat takes its case's family, and a trial that has finished keeps the cases that it counts today."""
    Answer, Case, Trial, TrialItem, TrialSeat = (
        apps.get_model("evaluations", name) for name in ("Answer", "Case", "Trial", "TrialItem", "TrialSeat")
    )
    case = Case._base_manager.filter(pk=OuterRef("case"))
    TrialSeat._base_manager.update(
        family=Subquery(case.values("family")), unreadable=Exists(case.filter(document__failure__gt=""))
    )
    for trial in Trial._base_manager.select_related("study"):
        seats, items = TrialSeat._base_manager.filter(trial=trial), TrialItem._base_manager.filter(trial=trial)
        live = items.filter(item__retired=False)
        askable = seats.filter(case__in=live.values("item__case"), case__exclusion="")
        if not trial.ended_at and askable.filter(replaced="").exclude(state="done").exists():
            continue
        names = {name.casefold() for name in trial.study.settings.get("sealed", ())}
        sealed = [split for split in set(seats.values_list("case__split", flat=True)) if split.casefold() in names]
        seats.filter(~Q(pk__in=askable.values("pk")) | Q(case__split__in=sealed)).update(withdrawn=True)
        planned, asked = (set(each.values_list("item__question__key", flat=True)) for each in (items, live))
        answers = Answer._base_manager.filter(item__in=items.values("item"), stage__in=("search", "assisted"))
        trial.finished_at = trial.ended_at or answers.aggregate(last=Max("at"))["last"] or trial.started_at
        trial.withdrawn_questions = sorted(planned - asked)
        trial.save(update_fields=["finished_at", "withdrawn_questions"])


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0003_receipts"),
    ]

    operations = [
        migrations.AddField(
            model_name="sample",
            name="dropped_at_version",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="trial",
            name="finished_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="trial",
            name="withdrawn_questions",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="trialseat",
            name="family",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="trialseat",
            name="unreadable",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="trialseat",
            name="withdrawn",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(fix_trial_cases, migrations.RunPython.noop),
    ]
