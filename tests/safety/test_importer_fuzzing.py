"""A sound study folder with a few values spoiled is imported whole, or refused with nothing left behind."""

import os
import tempfile
from pathlib import Path

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from evaluations.errors import Refusal
from evaluations.importers.folder import import_folder
from evaluations.reports.snapshots import take_snapshot
from tests.cast import TABLES, write_study
from tests.importers.support import row_counts
from tests.safety.furnished import contents

pytestmark = pytest.mark.slow

EXAMPLES = 15 * int(os.environ.get("FUZZ_EXAMPLES", 4))
EDGES = ["", " ", "a\0b", "x" * 300, "abstain", "nan", "1e999", "0001-01-01T00:00+14:00", "[[0, 1e99]]", "[", "²"]
NUMBERS = [0, -1, 2**31, 2**63, 1e308, 0.5, True]
COLUMNS = "run model_run seconds cost abstained confidence spans marks rank at stage kind file error field other_tool"
scalars = st.sampled_from(EDGES) | st.sampled_from(NUMBERS) | st.text(max_size=8)
values = (
    scalars
    | st.lists(scalars | st.lists(scalars, max_size=2), max_size=2)
    | st.dictionaries(scalars.map(str), scalars, max_size=2)
)


def test_a_spoiled_study_is_imported_or_refused(db):
    outcomes = set()

    @seed(2026)
    @settings(
        max_examples=EXAMPLES, deadline=None, database=None, phases=[Phase.generate], suppress_health_check=HealthCheck
    )
    @given(st.data())
    def attempt(data):
        study = contents(lambda name, long=False: name)
        part = data.draw(st.sampled_from([*TABLES, "questions", "scorers", None]))
        row = data.draw(st.sampled_from(study[part])) if part else study
        names = [name for name in row if part or name not in (*TABLES, "questions")]
        row[data.draw(st.sampled_from(names + COLUMNS.split() * (part in TABLES)))] = data.draw(values)
        with tempfile.TemporaryDirectory() as folder, transaction.atomic():
            try:
                take_snapshot(import_folder(write_study(Path(folder), **study)).study)
                outcomes.add("imported")
            except Refusal:
                assert row_counts() == {}
                outcomes.add("refused")
            transaction.set_rollback(True)

    attempt()
    assert outcomes == {"imported", "refused"}
