from datetime import datetime
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def recover_acts(apps: Any, schema_editor: Any) -> None:
    """Exclusions, closings and later cases are in the log and the exposures. Edits kept no earlier value."""
    names = ("Act", "Answer", "Case", "Event", "Exposure", "Output")
    Act, Answer, Case, Event, Exposure, Output = (apps.get_model("evaluations", name)._base_manager for name in names)
    kinds = {
        "case excluded": "exclusion",
        "case restored": "exclusion",
        "study closed": "closing",
        "study reopened": "reopening",
    }

    def seen(study: int, looks: Any, at: datetime) -> list[str]:
        """The tools that had an answer by then, on the cases that those looks covered."""
        newest = looks.filter(at__lte=at).aggregate(newest=models.Max("case"))["newest"]
        answers = Answer.filter(study=study, at__lte=at, item__case__lte=newest or 0).order_by()
        sides = (answers.values_list(f"item__{side}__tool", flat=True).distinct() for side in ("output", "other"))
        return sorted({tool for tools in sides for tool in tools if tool}) if newest else []

    for event in Event.filter(action__in=kinds).order_by("pk"):
        study, kind, changes = event.study_id, kinds[event.action], {}
        looks = Exposure.filter(study=study, kind="unblinded")
        if kind == "exclusion":
            looks, excluded = looks.filter(reviewer=event.actor_id), event.action == "case excluded"
            keys = Case.filter(study=study, uid=event.detail["case"]).values_list("key", flat=True)
            changes = {key: [not excluded, excluded] for key in keys}
        values = {"kind": kind, "changes": changes, "reviewer_id": event.actor_id, "at": event.at}
        Act.create(study_id=study, seen=seen(study, looks, event.at), **values)

    covered = Exposure.filter(kind="unblinded").exclude(case=None).order_by("case").values_list("study", "case")
    for study, newest in dict.fromkeys(covered):
        cases, outputs = Case.filter(study=study), Output.filter(study=study)
        added = cases.filter(pk__gt=newest).order_by("pk").values_list("batch", "batch__created_at").first()
        if added and added[0] and (tools := seen(study, Exposure.filter(study=study, kind="unblinded"), added[1])):
            sizes = {
                "cases": cases.filter(pk__lte=newest).count(),
                "outputs": outputs.filter(batch__lt=added[0]).count(),
            }
            Act.create(study_id=study, kind="addition", changes=sizes, seen=tools, at=added[1])
    if schema_editor.connection.vendor == "postgresql":
        # A restore runs every migration in one transaction, and a table with checks pending cannot be altered.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0007_sso_issuers"),
    ]

    operations = [
        migrations.AddField(
            model_name="terms",
            name="seen",
            field=models.JSONField(null=True),
        ),
        migrations.CreateModel(
            name="Act",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("exclusion", "Exclusion"),
                            ("exercise", "Exercise"),
                            ("family", "Family"),
                            ("document", "Document"),
                            ("second_review", "Second Review"),
                            ("seal", "Seal"),
                            ("question", "Question"),
                            ("protocol", "Protocol"),
                            ("rules", "Rules"),
                            ("addition", "Addition"),
                            ("closing", "Closing"),
                            ("reopening", "Reopening"),
                        ],
                        max_length=16,
                    ),
                ),
                ("changes", models.JSONField(default=dict)),
                ("seen", models.JSONField(default=list)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="evaluations.batch",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="evaluations.reviewer",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.study"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RunPython(recover_acts, migrations.RunPython.noop),
    ]
