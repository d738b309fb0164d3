"""Cases stored without a deal order take it from their tasks."""

import json

import pytest

from tests.release.record import FIXTURES

pytestmark = [pytest.mark.processes, pytest.mark.slow]

READ = """import json; from django.db.models import Min, Q
first = Min("tasks__position", filter=Q(tasks__purpose="review"))
rows = Case.everything.values_list("study", "family", "deal_order").annotate(first=first).order_by("deal_order")
print(json.dumps(list(rows)))"""


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_restored_backup_keeps_the_order_in_which_families_were_dealt(database, new_site):
    site = new_site("site", database)
    site.run("restore", FIXTURES / "0.1.0" / "backup.zip")
    rows = json.loads(site.python(READ))
    assert len(rows) > 10
    for study in {row[0] for row in rows}:
        _, families, places, firsts = zip(*(row for row in rows if row[0] == study), strict=True)
        assert places == tuple(range(1, len(set(families)) + 1))
        dealt = [first for first in firsts if first is not None]
        assert dealt == sorted(dealt)
