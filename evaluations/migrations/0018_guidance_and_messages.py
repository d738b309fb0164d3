from typing import Any
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


def number_guidance(apps: Any, _: Any) -> None:
    """Make each study's guidance its version 1. Its answers so far keep an unknown version."""
    studies, questions = (apps.get_model("evaluations", name).objects for name in ("Study", "Question"))
    for study in studies.exclude(state__in=("importing", "deleting")):
        asked = questions.filter(study=study, current=True).order_by("position").values_list("definition", flat=True)
        content = {name: study.settings[name] for name in ("guidance", "examples") if name in study.settings}
        content["questions"] = [
            {name: each[name] for name in ("key", "prompt", "guidance", "labels") if name in each} for each in asked
        ]
        versions = apps.get_model("evaluations", "GuidanceVersion").objects
        versions.create(study=study, number=1, content=content, cause="upgrade")
        studies.filter(pk=study.pk).update(guidance_version=1)


def fill_inbox(apps: Any, schema_editor: Any) -> None:
    """Put the notes and skip reasons that reviewers have written into the inbox."""
    answers, assignments, message = (
        apps.get_model("evaluations", name) for name in ("Answer", "Assignment", "Message")
    )
    found: dict[tuple[Any, ...], Any] = {}
    noted = answers._base_manager.exclude(note="").exclude(assignment=None).order_by("pk")
    columns = ("note", "study", "reviewer", "item__case", "assignment", "at", "item__question__key")
    for *row, at, question in noted.values_list(*columns).iterator():
        found.setdefault(("note", question, *row), at)
    columns = ("skip_reason", "study", "reviewer", "task__case", "pk", "ended_at", "dealt_at")
    for *row, ended_at, dealt_at in assignments.objects.exclude(skip_reason="").values_list(*columns):
        found["skip", "", *row] = ended_at or dealt_at
    links = ("study_id", "reviewer_id", "case_id", "assignment_id")
    rows = (
        message(kind=kind, about={"question": question}, text=text, at=at, **dict(zip(links, ids, strict=True)))
        for (kind, question, text, *ids), at in sorted(found.items(), key=lambda each: each[1])
        if text.strip()
    )
    message.objects.bulk_create(rows, batch_size=500)
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0017_viewers"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="advised",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="answer",
            name="guidance_version",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="assignment",
            name="guidance_before",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="assignment",
            name="parking",
            field=models.CharField(
                blank=True, choices=[("waiting", "Waiting"), ("replied", "Replied")], default="", max_length=16
            ),
        ),
        migrations.AddField(
            model_name="reviewer",
            name="guidance_version",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="reviewer",
            name="has_advice",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="reviewer",
            name="has_messages",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="guidance_version",
            field=models.IntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="exposure",
            name="kind",
            field=models.CharField(
                choices=[
                    ("suggestions", "Suggestions"),
                    ("answers", "Answers"),
                    ("results", "Results"),
                    ("look_alike", "Look Alike"),
                    ("feedback", "Feedback"),
                    ("message", "Message"),
                    ("unblinded", "Unblinded"),
                    ("viewer", "Viewer"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="ExampleCase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("outputs_through", models.BigIntegerField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.case"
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
        migrations.CreateModel(
            name="Advice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.case"
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.reviewer"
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
                "constraints": [models.UniqueConstraint(fields=("reviewer", "case"), name="one_advice")],
            },
        ),
        migrations.CreateModel(
            name="GuidanceVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField()),
                ("content", models.JSONField()),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("start", "Start"),
                            ("upgrade", "Upgrade"),
                            ("edit", "Edit"),
                            ("import", "Import"),
                            ("reply", "Reply"),
                            ("example", "Example"),
                        ],
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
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
                "constraints": [models.UniqueConstraint(fields=("study", "number"), name="guidance_number")],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("question", "Question"), ("note", "Note"), ("skip", "Skip")], max_length=16
                    ),
                ),
                ("text", models.TextField()),
                ("about", models.JSONField(default=dict)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("waiting", models.BooleanField(default=True)),
                ("reply", models.TextField(blank=True)),
                ("replied_at", models.DateTimeField(null=True)),
                ("guidance_version", models.IntegerField(null=True)),
                ("shown_with", models.BigIntegerField(null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="evaluations.assignment",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.case"
                    ),
                ),
                (
                    "replied_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="evaluations.reviewer",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.reviewer"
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
                "indexes": [
                    models.Index(
                        condition=models.Q(("waiting", True)), fields=["study", "kind"], name="message_waiting"
                    )
                ],
            },
        ),
        migrations.RunPython(number_guidance, migrations.RunPython.noop),
        migrations.RunPython(fill_inbox, migrations.RunPython.noop),
    ]
