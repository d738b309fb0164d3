import json

import pytest

from evaluations.models import Case, Exposure, Item, Ruling
from tests.cast import CORRECT, EVIDENCE, QUALITY, N, label, prediction

DOC, NOT = "documented", "not_located"
QUEUE = "/s/study/disagreements/"


def split_votes(cases):
    sides = [("zelda", DOC, [[28, 53]]), ("yorick", NOT, [])]
    return [label(f"c{n}", name, said, spans=spans) for n in range(cases) for name, said, spans in sides]


@pytest.fixture
def team(make_team):
    return make_team(cases=3, labels=split_votes(3), predictions=[prediction("c0", DOC, rationale="MARKER")])


def address(case):
    return f"/items/{Item.objects.get(case__key=case).uid}/"


def opened(lead, where):
    return lead.pages.post(where + "open", follow=True)


def decide(lead, where, page=None, **form):
    version = (page or opened(lead, where.split("?")[0])).context["dispute"].version
    return lead.pages.post(where, {"action": "rule", "reason": "Read it again.", "version": version, **form})


def test_the_queue_asks_before_it_opens_the_results(team):
    assert "Open the results?" in team.lee.pages.get(QUEUE).text
    assert not Exposure.objects.exists()
    page = team.lee.pages.post("/s/study/results/open", {"next": QUEUE}, follow=True)
    assert (len(page.context["lines"]), Exposure.objects.get().kind) == (3, "results")


def test_filters_count_and_pages_cover_the_queue(make_team):
    team = make_team(cases=53, labels=split_votes(53))
    decide(team.lee, address("c0"), action="keep")
    first = team.lee.pages.get(QUEUE).context
    assert [(name, count) for name, _, count in first["views"]] == [("todo", 52), ("kept", 1)]
    rest = team.lee.pages.get(QUEUE, {"after": first["lines"][-1].id}).context
    assert (len({line.id for line in first["lines"] + rest["lines"]}), rest["more"]) == (52, False)
    assert len(team.lee.pages.get(QUEUE, {"show": "kept"}).context["lines"]) == 1
    assert team.lee.pages.get(QUEUE, {"after": "x"}).status_code == 400


def test_a_lead_may_answer_blind_first_and_is_brought_back(team):
    where = address("c1")
    offer = team.lee.pages.get(where).text
    assert ("Answer blind first" in offer, "Reviewer 1" in offer, Exposure.objects.exists()) == (True, False, False)
    work = team.lee.pages.post(where + "answer-first").url
    reply = team.lee.pages.post(work + "lock/", {"submission": json.dumps({"answers": [N]})})
    assert reply.headers["HX-Redirect"] == where
    assert "(you)" in team.lee.pages.post("/s/study/results/open", {"next": where}, follow=True).text


def test_a_lead_can_stop_the_offers(team):
    team.lee.pages.post(address("c0") + "open", {"always": "1"})
    assert "Reviewer 1" in team.lee.pages.get(address("c1")).text


def test_a_dispute_names_nobody_and_shows_suggestions_only_on_request(team):
    page = opened(team.lee, address("c0")).text
    assert [word for word in ("zelda", "yorick", "finder", "MARKER") if word in page] == []
    shown = team.lee.pages.post(address("c0") + "suggestions").text
    assert ("MARKER" in shown, "finder" in shown) == (True, False)
    decide(team.lee, address("c0"), label=DOC)
    assert Ruling.objects.get().after_suggestions


def test_each_decision_leads_on_then_round_then_to_the_list(team):
    assert decide(team.lee, address("c1"), label=NOT).url == address("c2")
    assert decide(team.lee, address("c2"), action="exclude").url == address("c0")
    assert decide(team.lee, address("c0"), action="keep").url == QUEUE
    assert Case.objects.get(key="c2").exclusion == "Read it again."


def test_a_conflict_shows_the_other_decision_and_keeps_what_was_typed(team):
    where = address("c0")
    stale = opened(team.lee, where)
    decide(team.lou, where, label=NOT, reason="Only a plan.")
    refused = decide(team.lee, where, stale, label=DOC, reason="It says <so>.", spans="[[0, 3]]")
    assert (refused.status_code, Item.objects.get(case__key="c0").label) == (409, NOT)
    for kept in ("Only a plan.", "It says &lt;so&gt;.", 'value="documented" checked', "[[0, 3]]"):
        assert kept in refused.text
    assert decide(team.lee, where, refused, label=DOC, spans="[[0, 3]]").status_code == 302
    assert Ruling.objects.last().spans == [[0, 3]]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({}, "Choose a label"),
        ({"label": NOT, "reason": " "}, "Give a reason"),
        ({"label": NOT, "reason": "\0"}, "NUL"),
        ({"label": "explicitly_missing"}, "needs a cited passage"),
        ({"label": DOC, "spans": "[[0, 999]]"}, "past the end"),
        ({"label": DOC, "spans": "[["}, "could not be read as JSON"),
    ],
)
def test_a_bad_ruling_says_why_and_stores_nothing(team, form, cause):
    reply = decide(team.lee, address("c0"), **form)
    assert (reply.status_code, cause in reply.text, Ruling.objects.exists()) == (400, True, False)


def test_one_more_reviewer_is_offered_only_when_someone_is_eligible(team):
    assert "Nobody can be asked" in opened(team.lee, address("c0")).text
    assert team.cy.next() is None
    decide(team.lee, address("c0"), action="ask", reason="")
    assert team.cy.next()["case"]["text"].endswith("(0)")


@pytest.mark.parametrize(("question", "sides", "ruled"), [(CORRECT, ("yes", "no"), "no"), (QUALITY, (1, 5), "4")])
def test_an_output_is_ruled_on_without_its_tools_name(make_team, question, sides, ruled):
    about = {"question": question["key"], "tool": "secret-tool"}
    labels = [label("c0", name, said, **about) for name, said in zip("xy", sides, strict=True)]
    team = make_team(questions=[question], outputs=[{"case": "c0", "tool": "secret-tool", "text": "Hi"}], labels=labels)
    page = opened(team.lee, address("c0"))
    assert (f'value="{ruled}"' in page.text, "secret-tool" in page.text) == (True, False)
    decide(team.lee, address("c0"), page, label=ruled)
    assert Item.objects.get().label == ruled


def test_a_settled_item_is_ruled_on_from_its_case(make_team):
    team = make_team(questions=[EVIDENCE], labels=[label("c0", name, NOT) for name in "xy"])
    reply = decide(team.lee, address("c0") + "?show=case", label="ambiguous")
    assert (reply.url, Item.objects.get().status) == (f"/cases/{Case.objects.get().uid}/", "adjudicated")
