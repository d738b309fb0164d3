import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0020_horizons"),
    ]

    operations = [
        migrations.CreateModel(
            name="JoinLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("revoked_at", models.DateTimeField(null=True)),
                ("most_people", models.IntegerField()),
                ("quota", models.IntegerField(null=True)),
                ("consent", models.TextField()),
                ("completion_code", models.TextField(blank=True)),
                ("completion_url", models.TextField(blank=True)),
                ("screened_out_code", models.TextField(blank=True)),
                ("screened_out_url", models.TextField(blank=True)),
                ("declined_url", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("platform_id", models.CharField(max_length=100)),
                ("submission_id", models.CharField(blank=True, max_length=100)),
                ("consented_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="reviewer",
            name="discard_reason",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="reviewer",
            name="discarded_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="reviewer",
            name="reminded_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="is_worker",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="act",
            name="kind",
            field=models.CharField(
                choices=[
                    ("exclusion", "Exclusion"),
                    ("exercise", "Exercise"),
                    ("family", "Family"),
                    ("document", "Document"),
                    ("correction", "Correction"),
                    ("prediction", "Prediction"),
                    ("undo", "Undo"),
                    ("second_review", "Second Review"),
                    ("discard", "Discard"),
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
        migrations.AddIndex(
            model_name="reviewer",
            index=models.Index(
                condition=models.Q(("discarded_at__isnull", False)), fields=["id"], name="reviewer_discarded"
            ),
        ),
        migrations.AddField(
            model_name="joinlink",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.reviewer"
            ),
        ),
        migrations.AddField(
            model_name="joinlink",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.study"
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="link",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="workers", to="evaluations.joinlink"
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="reviewer",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.reviewer"
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="evaluations.study"
            ),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(fields=("study", "platform_id"), name="one_seat_a_worker"),
        ),
    ]
