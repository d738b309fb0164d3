import pytest

from evaluations.blinding import exposures


@pytest.fixture
def unblinded(make_team):
    """As `make_team`, with its admin unblinded."""

    def make(**contents):
        team = make_team(**contents)
        exposures.unblind(team.ada.member)
        return team

    return make
