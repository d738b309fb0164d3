"""Cases go back for a second review: blind where someone still is, and otherwise as a revision."""

import pytest

from evaluations.assignment.work_left import count_reviews_left, count_work_left
from evaluations.blinding import exposures
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case, Item, PendingChange, Remark, Task
from evaluations.reports.snapshots import take_snapshot
from evaluations.studies import backlog
from tests.cast import BEST, CORRECT, EVIDENCE, D, N, Team, label, prediction
from tests.jobs.running import run_due

TOOLS = ("heron", "plover")
PAID = {"key": "paid", "prompt": "Paid?", "type": "choice", "labels": ["yes", "no"]}


def send_back(lead, **body):
    cases = [str(uid) for uid in Case.objects.filter(study__slug=lead.slug).values_list("uid", flat=True)]
    reply = lead.api("POST", "{study}/results/actions", {"action": "again", "cases": cases, **body})
    assert reply.status_code == 200, reply.content
    return reply.json()


def agreed(make_team, **contents):
    team = make_team(**contents)
    team.anns_work = team.ann.answer(N)
    team.bo.answer(N)
    return team


def stored():
    return Item.objects.values_list("status", "label", "queue").get()


def stages(name):
    return list(Answer.objects.filter(reviewer__name=name).order_by("pk").values_list("stage", flat=True))


def screens_left(*people):
    return [count_work_left(each.member).screens for each in people]


def test_it_goes_to_the_one_who_is_still_blind_and_asks_only_that_question(make_team):
    team = make_team(questions=[EVIDENCE, PAID])
    for person in (team.ann, team.bo):
        person.answer(N, {"question": "paid", "label": "no"})
    assert team.cy.next() is None
    outlook = send_back(team.lee, question="paid", dry_run=True)["outlook"]
    assert (outlook["blind"], outlook["reviewers"]) == (1, [{"name": "cy", "cases": 1, "room": None}])
    assert not Remark.objects.exists()
    send_back(team.lee, question="paid"), send_back(team.lee, question="paid")
    assert screens_left(team.ann, team.bo, team.cy) == [0, 0, 1]
    assert team.ann.next() is None
    sheet = team.cy.answer({"question": "paid", "label": "yes"})
    assert (len(sheet["asks"]), sheet["revision"], stages("cy")) == (1, False, ["blind"])
    [item] = team.lee.pending()
    assert sorted((each["label"], each["second_review"]) for each in item["answers"]) == [
        *[("no", False)] * 2,
        ("yes", True),
    ]
    assert count_reviews_left(team.study) == 0


@pytest.mark.parametrize(("said", "queue"), [(D, "challenge"), (N, "")])
def test_in_a_team_of_two_it_is_a_revision_that_finishes(make_team, said, queue):
    team = agreed(make_team, predictions=[prediction("c0", "documented")])
    team.ann.suggestions(team.anns_work)
    assert send_back(team.lee, dry_run=True)["outlook"]["blind"] == 0
    send_back(team.lee)
    assert screens_left(team.ann, team.bo) == [1, 1]
    sheet = team.ann.answer(said)
    assert (sheet["revision"], sheet["draft"], set(stages("ann")[1:])) == (True, [], {"revised"})
    assert stored() == ("agreed", "not_located", queue)
    assert (team.ann.next(), team.bo.next(), screens_left(team.ann, team.bo)) == (None, None, [0, 0])
    assert team.ann.pages.get(f"/work/{sheet['id']}/").status_code == 200
    assert team.ann.send("amend", sheet, said).json()["stage"] == "revised"
    assert take_snapshot(team.study)
    assert stages("ann").count("blind") == 1


def test_being_asked_again_ends_amendment_of_the_first_answer(make_team):
    team = agreed(make_team)
    send_back(team.lee), team.ann.next()
    assert team.ann.send("amend", team.anns_work, D).json()["stage"] == "revised"


def test_a_revision_that_repeats_an_overruled_answer_reaches_the_lead(make_team):
    team = make_team()
    team.ann.answer(D), team.bo.answer(N)
    team.lee.rule(team.lee.pending()[0], label="documented")
    send_back(team.lee), team.bo.answer(N)
    assert stored() == ("adjudicated", "documented", "challenge")
    assert [each["revision"]["label"] for each in team.lee.pending()[0]["answers"] if each["revision"]] == [
        "not_located"
    ]


def test_an_unblinded_admin_who_never_answered_can_only_revise(make_team):
    team = make_team(labels=[label("c0", name, "not_located") for name in "xy"])
    send_back(team.ada), exposures.unblind(team.ada.member)
    assert screens_left(team.ada) == [1]
    team.ada.answer(D)
    assert (stages("ada"), stored()) == (["revised"], ("agreed", "not_located", "challenge"))
    assert [each["label"] for each in team.ada.pending()[0]["other_revisions"]] == ["documented"]


def test_someone_who_joins_later_gives_it_blind(make_team):
    team = agreed(make_team)
    send_back(team.lee), team.cy.answer(N)
    assert stages("cy") == ["blind"]


@pytest.mark.parametrize("cause", ["skip", "quota", "anyone"])
def test_it_opens_to_the_others_when_the_blind_reviewer_does_not_come(make_team, cause):
    team = agreed(make_team)
    assert team.cy
    assert send_back(team.lee)
    assert team.ann.next() is None
    if cause == "skip":
        team.cy.send("skip", team.cy.next())
    elif cause == "quota":
        assert team.lee.api("PUT", "{study}/team/quota", {"name": "cy", "quota": 0}).status_code < 300
        team.lee.pending()
    else:
        send_back(team.lee, anyone=True)
    assert screens_left(team.ann) == [1]
    assert team.ann.answer(N)["revision"]


def test_it_ends_when_everyone_has_skipped_it(make_team):
    team = agreed(make_team)
    send_back(team.lee)
    for person in (team.ann, team.bo):
        person.send("skip", person.next())
    team.lee.pending()
    assert (count_reviews_left(team.lee.member.study), stored()) == (0, ("agreed", "not_located", ""))


def test_what_cannot_go_back_is_named(make_team):
    team = make_team(cases=2, labels=[label("c0", name, "not_located") for name in "xy"])
    first = Case.objects.get(key="c0").uid
    team.lee.api("PUT", f"cases/{first}/exclusion", {"reason": "A duplicate."})
    outcome = send_back(team.lee)
    assert (outcome["done"], [cause[:16] for cause in outcome["left"]]) == (0, ["It is excluded. ", "It is not fully "])
    body = {"action": "again", "cases": [str(first)]}
    assert team.lee.api("POST", "{study}/results/actions", body | {"question": "none"}).status_code == 400
    team.ada.api("POST", "{study}/state", {"state": "closed"})
    assert team.lee.api("POST", "{study}/results/actions", body).status_code == 409


def test_it_is_refused_when_every_quota_is_used(make_team):
    team = make_team(quota=1, reviewers=1)
    team.lee.answer(N)
    body = {"action": "again", "every": 1}
    assert "Raise a quota" in team.lee.api("POST", "{study}/results/actions", body).json()["detail"]


def test_an_exclusion_suspends_it(make_team):
    team = agreed(make_team)
    send_back(team.lee)
    exclusion = f"cases/{Case.objects.get().uid}/exclusion"
    team.lee.api("PUT", exclusion, {"reason": "A duplicate."})
    assert (team.ann.next(), screens_left(team.ann)) == (None, [0])
    team.lee.api("DELETE", exclusion)
    assert team.ann.answer(N)["revision"]


def test_making_its_ruling_an_example_withdraws_it(make_team):
    team = agreed(make_team)
    item = {"id": Item.objects.get().uid}
    team.lee.rule(item, label="not_located")
    assert team.cy
    send_back(team.lee)
    sheet = team.cy.next()
    assert team.lee.api("POST", f"items/{item['id']}/example").status_code < 300
    assert (team.cy.send("lock", sheet, N).status_code, team.cy.next(), team.ann.next()) == (409, None, None)


def test_a_large_one_is_left_to_a_job(make_team, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_ITEMS_IN_A_REQUEST", 1)
    team = make_team(cases=3, labels=[label(f"c{n}", name, "not_located") for n in range(3) for name in "xy"])
    assert team.ann
    assert send_back(team.lee)["done"] == 3
    assert PendingChange.objects.exists()
    assert not Task.objects.filter(purpose="again").exists()
    run_due()
    assert screens_left(team.ann) == [3]


def test_an_export_keeps_the_history_and_what_still_waits(make_team, tmp_path):
    team = make_team(cases=2, labels=[label(f"c{n}", name, "not_located") for n in range(2) for name in ("ann", "bo")])
    assert team.ann
    assert send_back(team.lee, reason="Plans do not count.")
    team.ann.answer(D)
    export_folder(team.study, tmp_path / "out")
    copy = Team(import_folder(tmp_path / "out", "copy").study)
    [item] = copy.lee.pending()
    assert (item["queue"], len(item["answers"]), item["thread"][0]["text"]) == ("challenge", 2, "Plans do not count.")
    assert copy.bo
    copy.lee.pending()
    assert screens_left(copy.bo) == [1]


def test_in_an_imported_export_a_second_review_still_waits_for_someone_blind(make_team, tmp_path):
    team = agreed(make_team)
    assert team.cy
    assert send_back(team.lee)
    export_folder(team.study, tmp_path / "out")
    copy = Team(import_folder(tmp_path / "out", "copy").study)
    assert copy.lee.pending() == []
    assert copy.cy
    assert (copy.ann.next(), copy.cy.next()["revision"]) == (None, False)


def test_after_unblinding_a_verdict_must_hold_without_it(make_team):
    cases = [{"case": f"c{n}", "prompt": f"Ask {n}"} for n in range(14)]
    outputs = [{"case": f"c{n}", "tool": tool, "text": f"{m} {n}"} for n in range(14) for m, tool in enumerate(TOOLS)]
    said = {"question": "correct", "origin": "human", "reviewer": "x"}
    labels = [{**said, "case": each["case"], "tool": each["tool"], "label": "no"} for each in outputs]
    asked = {**CORRECT, "pass": ["yes"]}
    team = make_team(questions=[asked], cases=cases, outputs=outputs, labels=labels, reviewers=1)
    exposures.unblind(team.ada.member)
    assert team.ann
    assert send_back(team.ada)
    while sheet := team.ann.next():
        said = {each["slot"]: "yes" if each["text"].startswith("0") else "no" for each in sheet["outputs"]}
        team.ann.send("lock", sheet, *({**ask, "label": said[ask["slot"]]} for ask in sheet["asks"]))
    for item in team.lee.pending():
        team.lee.rule(item, label="yes")

    def comparison():
        return team.ada.api("GET", f"{{study}}/reports/{take_snapshot(team.ada.member.study).number}").json()[
            "comparison"
        ]

    assert comparison()["winner"] is None
    [act] = team.lee.api("GET", "{study}/decision/late-acts").json()["results"]
    assert act["text"] == "Sent 14 cases back for a second review"
    assert team.lee.api("POST", f"{{study}}/decision/late-acts/{act['id']}").status_code < 300
    assert comparison()["winner"] == TOOLS[0]


def test_a_preference_goes_back_with_the_same_outputs(make_team):
    outputs = [{"case": "c0", "tool": tool, "text": f"Reply {n}"} for n, tool in enumerate((*TOOLS, "wren"))]
    team = make_team(questions=[EVIDENCE, BEST], outputs=outputs, reviewers=1)
    team.ann.answer(N, {"question": "best", "label": "A"})
    assert team.bo
    assert send_back(team.lee, question="best")
    sheet = team.bo.answer({"question": "best", "label": "B"})
    assert (len(sheet["outputs"]), len(sheet["asks"]), set(stages("bo"))) == (3, 1, {"blind"})


def test_one_more_reviewer_is_not_the_one_who_gave_the_second_review(make_team):
    team = make_team()
    team.ann.answer(N), team.bo.answer(D)
    assert team.cy
    send_back(team.lee), team.cy.answer(N)
    [item] = team.lee.pending()
    assert team.lee.rule(item, action="ask").status_code == 409
    assert team.lou
    assert team.lee.rule(item, action="ask").status_code == 201
    assert (screens_left(team.cy, team.lou), team.cy.next()) == ([0, 1], None)


def test_a_parked_case_does_not_replace_its_reviewers_second_review(make_team):
    team = make_team(reviewers=1)
    parked = team.ann.next()
    team.ann.api("POST", f"assignments/{parked['id']}/ask", {"text": "Is it?", "park": True})
    team.bo.answer(N), send_back(team.lee)
    assert [team.ann.answer(said)["id"] == parked["id"] for said in (D, N)] == [False, True]
    assert (stages("ann"), stored()) == (["blind", "repeat"], ("pending", "", "dispute"))
