from random import Random
from typing import Any

from django.db import migrations, models


def place_families(apps: Any, schema_editor: Any) -> None:
    """Families keep the order in which they were dealt. One that has no task takes a drawn place among them."""
    Case, Study, Task = (apps.get_model("evaluations", name) for name in ("Case", "Study", "Task"))
    connection = schema_editor.connection
    for study, seed in list(Study.objects.values_list("pk", "seed")):
        cases = list(Case._base_manager.filter(study=study).order_by("pk").values_list("pk", "family"))
        tasks = Task.objects.filter(study=study, purpose="review")
        first = dict(tasks.values_list("case__family").annotate(models.Min("position")))
        dealt = {family: rank for rank, family in enumerate(sorted(first, key=first.__getitem__), 1)}
        random = Random(f"{seed}:deal_order")
        keys = {
            family: dealt.get(family) or random.uniform(0, len(dealt) + 1)
            for family in dict.fromkeys(family for _, family in cases)
        }
        places = {family: place for place, family in enumerate(sorted(keys, key=keys.__getitem__), 1)}
        with connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE evaluations_case SET deal_order = %s WHERE id = %s",
                [(places[family], pk) for pk, family in cases],
            )
    if connection.vendor == "postgresql":
        # A restore runs every migration in one transaction, and a table with checks pending cannot be altered.
        connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0001_initial")]

    operations = [
        migrations.AddField(model_name="case", name="deal_order", field=models.BigIntegerField(default=0)),
        migrations.RunPython(place_families, migrations.RunPython.noop),
    ]
