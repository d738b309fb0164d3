import pytest

from evaluations.models import Bar, Case, Item, NamedSeat, Ruling
from tests.cast import N, label
from tests.grid.support import uid, unblinded


@pytest.fixture
def team(make_team):
    """c0 and c1 are agreed, c2 is pending, and c3 and c4 wait for answers."""
    said = {"c0": ["not_located"] * 2, "c1": ["not_located"] * 2, "c2": ["not_located", "abstain"]}
    labels = [label(case, who, one) for case, both in said.items() for who, one in zip("xy", both, strict=True)]
    return make_team(cases=5, labels=[*labels, label("c4", "source", "not_located", stage="reference")])


def act(person, action, cases=(), view="", **rest):
    body = {"action": action, "cases": [uid(case) for case in cases], **rest}
    return person.api("POST", f"{{study}}/results/actions?{view}", body)


def excluded():
    return dict(Case.objects.exclude(exclusion="").values_list("key", "exclusion"))


def test_a_misspelt_filter_is_refused_and_never_read_as_every_case(team):
    reply = act(team.ada, "exclude", view="staus=pending", every=5, reason="Unclear.")
    assert (reply.status_code, reply.json()["detail"], excluded()) == (400, "staus: there is no such filter", {})
    assert team.ada.api("GET", "{study}/results?staus=pending").status_code == 400
    assert team.ada.api("GET", f"{{study}}/results?status=pending&open={uid('c2')}").json()["count"] == 1


def test_asking_about_an_excluded_case_names_that_as_the_cause(team):
    act(team.lee, "exclude", ["c0"], reason="A copy")
    assert act(team.lee, "ask", ["c0"]).json()["left"] == {"It is excluded. Restore it first.": [uid("c0")]}


def test_cases_are_excluded_and_restored_together_and_an_earlier_reason_is_kept(team):
    act(team.lee, "exclude", ["c0"], reason="First")
    outcome = act(team.lee, "exclude", ["c0", "c1", "c3"], reason="Second").json()
    assert (outcome["done"], list(outcome["left"].values())) == (2, [[uid("c0")]])
    assert excluded() == {"c0": "First", "c1": "Second", "c3": "Second"}
    assert act(team.lee, "restore", view="excluded=1", every=3).json() == {"done": 3, "left": {}, "outlook": None}
    assert excluded() == {}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"cases": ["c0"]}, 400),
        ({"reason": "None ticked"}, 400),
        ({"reason": "The view has grown", "view": "status=agreed", "every": 1}, 409),
        ({"reason": "A hidden filter", "view": "label=not_located", "every": 2}, 403),
    ],
)
def test_a_refusal_changes_nothing(team, body, status):
    assert (act(team.lee, "exclude", **body).status_code, excluded()) == (status, {})


def test_another_reviewer_is_asked_and_the_lead_stays_blind(team):
    assert team.ann.member.active
    outcome = act(team.lee, "ask", ["c1", "c2", "c3"]).json()
    assert (outcome["done"], list(outcome["left"].values())) == (2, [[uid("c3")]])
    assert act(team.lee, "ask", ["c1"]).json()["done"] == 1
    assert (Ruling.objects.count(), Bar.objects.exists()) == (2, False)
    while assignment := team.ann.next():
        team.ann.send("lock", assignment, N)
    queues = dict(Item.objects.exclude(queue="").values_list("case__key", "queue"))
    assert queues == {"c1": "challenge", "c2": "dispute"}


def test_asking_after_unblinding_is_on_the_record(team):
    assert team.ann.member.active
    act(unblinded(team), "ask", view="status=pending", every=1)
    assert list(Ruling.objects.values_list("item__case__key", "after_unblinding")) == [("c2", True)]


def test_cases_are_assigned_and_set_aside_from_the_page(team):
    def send(action, *cases):
        form = {"action": action, "cases": [uid(case) for case in cases], "name": team.ann.member.name}
        return team.lee.pages.post("/s/study/cases/act?status=open", form, follow=True)

    assert "Assigned 1 case to ann." in send("assign", "c3").text
    assert list(NamedSeat.objects.values_list("task__case__key", flat=True)) == ["c3"]
    reply = send("practice", "c3", "c4")
    assert reply.redirect_chain == [("/s/study/cases/?status=open", 302)]
    assert all(words in reply.text for words in ("Set 1 case aside for practice.", "No change to 1 case."))
    assert list(Case.with_exercises.exclude(exercise="").values_list("key", flat=True)) == ["c4"]
