import pytest

from evaluations.models import User


@pytest.fixture
def team(make_team):
    """Its admin, ada, may also create studies."""
    made = make_team(cases=3)
    User.objects.filter(pk=made.ada.user.pk).update(runs_site=True)
    return made
