import pytest

from evaluations.blinding import sight


@pytest.fixture
def unblinded(make_team):
    """As `make_team`, with its admin unblinded."""

    def make(**contents):
        team = make_team(**contents)
        sight.unblind(team.ada.member)
        return team

    return make
