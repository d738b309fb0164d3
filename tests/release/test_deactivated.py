"""People who were deactivated before that ended their ways in."""

from importlib import import_module

from django.db.migrations.loader import MigrationLoader

from evaluations.editing.members import change_member
from evaluations.models import Reviewer, User
from tests.cast import Person

NAME = "0026_shut_out_the_deactivated"


def test_the_upgrade_shuts_out_only_those_who_are_active_nowhere(make_team, make_study):
    team = make_team()
    people = team.ann, team.bo, team.cy
    Person(make_study(slug="other"), "bo")
    User.objects.filter(username="ann").update(email="ann@example.org")
    Reviewer.objects.filter(study=team.study, name__in=["ann", "bo"]).update(active=False)

    apps = MigrationLoader(None).project_state(("evaluations", NAME)).apps
    import_module(f"evaluations.migrations.{NAME}").shut_out(apps, None)

    for name in ("ann", "bo"):
        change_member(team.ada.member, name, active=True)
    assert [each.api("GET", "{study}").status_code for each in people] == [401, 200, 200]
    assert [each.pages.get("/s/study/").status_code for each in people] == [302, 200, 200]
    assert User.objects.get(username="ann").email == ""
