import shutil
from functools import partial

import pytest
from django.db import connection

from tests.cast import Team, import_study
from tests.services.migrated import migrated_file


@pytest.fixture(scope="session")
def django_db_modify_db_settings(_place_test_database):
    """Start from a copy of the migrated database. Each worker has a folder of its own, so names need no suffix."""
    if connection.vendor == "sqlite":
        shutil.copyfile(migrated_file(), connection.settings_dict["TEST"]["NAME"])


@pytest.fixture
def make_study(db, tmp_path):
    """`make_study(questions=…, cases=…, outputs=…, labels=…, reviewers=…)` imports a study; see `cast.write_study`."""
    return partial(import_study, tmp_path)


@pytest.fixture
def make_team(make_study):
    """As `make_study`, but gives the cast: `team.ann.answer(D)`, `team.lee.pending()`, `team.study`."""
    return lambda **contents: Team(make_study(**contents))
