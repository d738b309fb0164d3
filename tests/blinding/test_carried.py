"""What is carried over tells a reviewer or a blind lead nothing of which tool made it."""

from uuid import UUID

from evaluations.models import Case
from tests.blinding.replay import look_around, recording
from tests.blinding.test_routes import ANNOTATORS, OWN_WORK
from tests.carrying.support import first_week, items, release, review
from tests.cast import Team

LEAD_ROUTES = {"cases", "api-results", "cases-case", "api-case", "queue", "api-pending"}


def received(make_study, tools, rating):
    """The last tool repeats the first on one case. What a colleague said of it is hidden, as the names are."""
    with recording() as sent:
        team = Team(make_study(**first_week(**{tools[0]: ["5 a", "5 b"]})))
        # A blind lead's lists are in the order of these random ids.
        for number in (0, 1):
            Case.objects.filter(key=f"c{number}").update(uid=UUID(int=number))
        review(team.bo, shift=5 - rating)
        release(team, tools[1], "5 a", "3 c")
        assignment = team.ann.next()
        shown = {"assignment": assignment["id"], "item": items(team.study, tools[1]).first().uid}
        sent += look_around(team.ann, (ANNOTATORS | OWN_WORK) - {"work-skip"}, **shown)
        team.lee.pending()
        sent += look_around(team.lee, LEAD_ROUTES, case=UUID(int=0))
    return sent


def test_hidden_data_changes_no_byte_once_outputs_are_carried_over(make_study):
    first = received(make_study, ("north", "south"), 5)
    assert first == received(make_study, ("zenith", "apex"), 2)
    assert sum(text.split()[0] in LEAD_ROUTES and text.split()[1] == "200" for text in first) >= len(LEAD_ROUTES)
    assert not any("carried over" in text.lower() for text in first)


def test_a_blind_lead_cannot_tell_which_of_two_identical_outputs_came_later(make_team):
    team = make_team(**first_week(reviewers=2, v1=["5 a"]))
    review(team.ann), review(team.bo, shift=4)
    release(team, "v2", "5 a")
    one, other = team.lee.api("GET", f"cases/{Case.objects.get().uid}").json()["items"]
    assert one | {"output": 2} == other
    assert one["queue"] == "dispute"
