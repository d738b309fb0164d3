"""Unblindings and bars reach only what existed then. Those that are stored reach all that their study holds now."""

from typing import Any

from django.db import migrations, models
from django.db.models import F, Max, Q

EVERY_CASE = 2**62


def set_horizons(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("evaluations", name)._base_manager

    def newest(name: str, study: int, *only: Q) -> int:
        return rows(name).filter(*only, study=study).aggregate(newest=Max("pk", default=0))["newest"]

    visible = Q(batch=None) | Q(batch__visible=True)
    rows("Task").update(newest_case=F("case"))
    for study in list(rows("Study").values_list("pk", flat=True)):
        held = {"newest_case": newest("Case", study, visible), "newest_output": newest("Output", study, visible)}
        rows("Study").filter(pk=study).update(**held)
        rows("Snapshot").filter(study=study).update(**held)
        # With the rows of undone imports, which are not new if they come again.
        case, output = newest("Case", study), newest("Output", study)
        rows("Bar").filter(study=study).update(newest_case=case, newest_output=output)
        rows("Exposure").filter(study=study, kind="unblinded").update(newest_output=output)
        rows("Reviewer").filter(study=study).exclude(unblinded_through=None).update(unblinded_through_output=output)
    rows("Reviewer").filter(unblinded_through=EVERY_CASE).update(unblinded_through_output=EVERY_CASE)
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0019_stopping")]

    operations = [
        *(
            migrations.AddField(model_name=model, name=name, field=models.BigIntegerField(default=0))
            for model in ("study", "task", "bar", "snapshot")
            for name in ("newest_case", "newest_output")
        ),
        migrations.AddField(model_name="exposure", name="newest_output", field=models.BigIntegerField(default=0)),
        migrations.AddField(
            model_name="reviewer", name="unblinded_through_output", field=models.BigIntegerField(default=0)
        ),
        migrations.AddField(model_name="case", name="repeats", field=models.BigIntegerField(null=True)),
        migrations.AddField(model_name="output", name="repeats", field=models.BigIntegerField(null=True)),
        migrations.RunPython(set_horizons, migrations.RunPython.noop),
    ]
