from functools import partial

import pytest

from tests.cast import Team, import_study


@pytest.fixture
def make_study(db, tmp_path):
    """`make_study(questions=…, cases=…, outputs=…, labels=…, reviewers=…)` imports a study; see `cast.write_study`."""
    return partial(import_study, tmp_path)


@pytest.fixture
def make_team(make_study):
    """As `make_study`, but gives the cast: `team.ann.answer(D)`, `team.lee.pending()`, `team.study`."""
    return lambda **contents: Team(make_study(**contents))
