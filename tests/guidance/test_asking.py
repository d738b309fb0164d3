"""Asking the lead, parking, the inbox and advised answers."""

import pytest

from evaluations.blinding import exposures
from evaluations.models import Answer, Exercise, Exposure, Item
from tests.cast import CORRECT, TEXT, D, N, Person, label, prediction
from tests.jobs.running import run_due
from tests.trials import support as trials

TWINS = [{"case": f"c{n}", "text": f"{TEXT} ({n})", "family": "one"} for n in range(2)]


def ask(person, sheet, text="Does a plan count?", **rest):
    reply = person.api("POST", f"assignments/{sheet['id']}/ask", {"text": text, **rest})
    assert reply.status_code == 201, reply.content
    return reply.json()


def reply_to(lead, message, text="A plan does not count.", **rest):
    reply = lead.api("POST", f"messages/{message['id']}/reply", {"text": text, **rest})
    assert reply.status_code == 201, reply.content
    return reply.json()


def inbox(lead, query=""):
    return lead.api("GET", "{study}/inbox" + query).json()


def test_a_parked_case_comes_back_with_its_reply_and_its_draft(make_team):
    team = make_team(cases=4)
    parked = team.ann.next()
    team.ann.api("PUT", f"assignments/{parked['id']}/draft", {"answers": [N]})
    message = ask(team.ann, parked, park=True, passage={"span": [28, 53]})
    assert message["quote"] == "An audit was done in May."
    assert team.ann.answer(N)["id"] != parked["id"]
    reply_to(team.lee, message)
    back = team.ann.next()
    assert (back["id"], back["draft"][0]["label"]) == (parked["id"], "not_located")
    assert back["progress"] == {"done": 1, "total": 4}
    assert [each["reply"] for each in back["messages"]] == ["A plan does not count."]


def test_parking_frees_the_seat_and_keeps_to_the_quota(make_team):
    team = make_team(cases=3, reviewers=1, quota=2)
    parked = team.ann.next()
    ask(team.ann, parked, park=True)
    assert team.bo.answer(N)["case"] == parked["case"]
    assert team.ann.answer(N)["progress"] == {"done": 0, "total": 2}
    assert team.ann.answer(N)["id"] == parked["id"]
    assert team.ann.next() is None


def test_a_familys_suggestions_wait_for_its_parked_case(make_team):
    team = make_team(cases=TWINS, reviewers=1, predictions=[prediction(f"c{n}", "documented") for n in range(2)])
    parked = team.ann.next()
    ask(team.ann, parked, park=True)
    team.bo.answer(N)
    sibling = team.ann.answer(N)
    assert team.ann.suggestions(sibling).status_code == 403
    assert team.ann.answer(N)["id"] == parked["id"]
    assert team.ann.suggestions(sibling).status_code == 200


def test_an_advised_answer_makes_nothing_agreed_and_is_left_out_of_agreement(make_team):
    team = make_team()
    team.bo.answer(N)
    reply_to(team.lee, ask(team.ann, team.ann.next()))
    team.ann.answer(N)
    [item] = team.lee.pending()
    assert (item["status"], sorted(each["advised"] for each in item["answers"])) == ("pending", [False, True])
    assert team.cy.next() is None
    team.lee.rule(item, action="ask")
    team.cy.answer(N)
    assert Item.objects.get().status == "agreed"


def test_a_change_after_a_reply_is_an_advised_revision_and_the_reply_comes_with_the_next_case(make_team):
    team = make_team(cases=2)
    first = team.ann.answer(N)
    reply_to(team.lee, ask(team.ann, first))
    for _ in range(2):
        assert [each["reply"] for each in team.ann.next()["other_replies"]] == ["A plan does not count."]
    assert team.ann.send("amend", first, D).json() == {"stage": "revised"}
    team.ann.answer(N)
    stored = Answer.objects.order_by("pk").values_list("stage", "advised")
    assert list(stored) == [("blind", False), ("revised", True), ("blind", False)]


def test_the_inbox_takes_no_blind_work_until_a_message_is_opened(make_team):
    team = make_team(cases=3)
    team.ann.answer({**N, "note": "Only a plan."})
    team.ann.send("skip", team.ann.next(), reason="Too long.")
    message = ask(team.ann, team.ann.next())
    lines = inbox(team.lee)["results"]
    assert [(each["kind"], each["body"]) for each in lines] == [("question", None), ("note", None), ("skip", None)]
    assert "Answer blind first" in team.lee.pages.get(f"/messages/{message['id']}/").text
    assert team.lee.api("GET", "{study}").json()["progress"]["total"] == 3
    opened = team.lee.api("GET", f"messages/{lines[1]['id']}")
    assert (opened.json()["message"]["body"]["text"], '"ann"' in opened.text) == ("Only a plan.", False)
    assert team.lee.api("GET", "{study}").json()["progress"]["total"] == 2
    first = team.lee.api("POST", f"messages/{message['id']}/answer-first").json()
    team.lee.send("lock", first, N)
    bodies = [each["body"] and each["body"]["text"] for each in inbox(team.lee)["results"]]
    assert bodies == ["Does a plan count?", "Only a plan.", None]
    assert Exposure.objects.filter(kind="message").count() == 2


def test_the_inbox_is_paged_and_the_navigation_counts_waiting_questions(make_team, monkeypatch):
    monkeypatch.setattr("evaluations.adjudication.inbox.PAGE", 2)
    team = make_team()
    sheet = team.ann.next()
    asked = [ask(team.ann, sheet, f"Question {n % 3}") for n in range(4)]
    assert (inbox(team.lee)["count"], inbox(team.lee, "?page=2")["results"][0]["id"]) == (3, asked[2]["id"])
    team.lee.api("POST", f"messages/{asked[0]['id']}/done")
    assert '2<span class="unseen"> waiting' in team.lee.pages.get("/s/study/").text
    assert "waiting</span>" not in team.ann.pages.get("/s/study/").text


def test_no_tool_is_named_in_a_message_or_by_an_unblinded_leads_reply(make_team):
    outputs = [
        {"case": "c0", "tool": tool, "text": f"I am {tool.title()}, and so on."} for tool in ("zorblat", "quixel")
    ]
    team = make_team(questions=[CORRECT], outputs=outputs)
    message = ask(team.ann, team.ann.next(), "Is B by Zorblat?", passage={"slot": "B", "span": [0, 12]})
    opened = team.lee.api("GET", f"messages/{message['id']}")
    assert opened.json()["message"]["body"]["about"]["place"] == "Output B"
    exposures.unblind(team.ada.member)
    reply_to(team.ada, message, "Quixel is often wrong.", to="everyone")
    for text in (opened.text, team.lee.pages.get(f"/messages/{message['id']}/").text, str(team.bo.next())):
        assert "zorblat" not in text.lower()
        assert "quixel" not in text.lower()
    assert "quixel" not in team.ann.next()["messages"][0]["reply"].lower()


def test_a_second_reply_is_refused(make_team):
    team = make_team()
    reply_to(team.lee, message := ask(team.ann, team.ann.next()))
    assert team.lou.api("POST", f"messages/{message['id']}/reply", {"text": "It does."}).status_code == 409


@pytest.mark.parametrize(
    "body",
    [
        {"text": " "},
        {"text": "?", "passage": {"span": [0, 999]}},
        {"text": "?", "passage": {"slot": "A"}},
        {"text": "?", "passage": {"page": 1}},
    ],
)
def test_a_bad_question_stores_and_parks_nothing(make_team, body):
    team = make_team(cases=2)
    sheet = team.ann.next()
    assert team.ann.api("POST", f"assignments/{sheet['id']}/ask", body | {"park": True}).status_code == 400
    assert (team.ann.next()["id"], inbox(team.lee)["count"]) == (sheet["id"], 0)


def test_a_check_is_parked_and_comes_back_as_any_other_case_and_advice_earns_no_score(make_team):
    cases = [{"case": "real", "text": TEXT}, {"case": "check", "text": TEXT, "exercise": "check"}]
    team = make_team(cases=cases, labels=[label("check", "key", "not_located", stage="reference")], reviewers=1)
    asked = []
    for _ in range(2):
        sheet = team.ann.next()
        assert sheet["progress"] == {"done": 0, "total": 2}
        asked.append(ask(team.ann, sheet, park=True))
    team.bo.answer(N), team.bo.answer(N)
    for done, message in enumerate(reversed(asked)):
        reply_to(team.lee, message)
        sheet = team.ann.answer(N)
        assert (sheet["id"], sheet["progress"]) == (message["assignment"], {"done": done, "total": 2})
    assert Exercise.objects.get(reviewer__name="ann").asked is None


def test_a_trials_case_is_parked_as_any_other_and_its_answer_marked(make_team):
    team = trials.ready(make_team)
    trials.join(team, "ann", "bo")
    assert team.lee.api("POST", "{study}/trials", {"reviewers": ["ann", "bo"], "seed": 1}).status_code == 201
    run_due()
    parked = team.ann.next()
    message = ask(team.ann, parked, park=True)
    other = team.ann.next()
    assert (other["id"] != parked["id"], other["progress"]) == (True, parked["progress"])
    reply_to(team.lee, message)
    for sheet in (other, parked):
        answers = [{**each, "label": "abstain"} for each in sheet["asks"]]
        assert team.ann.answer(*answers)["id"] == sheet["id"]
    assert {str(uid) for uid in Answer.objects.filter(advised=True).values_list("assignment__uid", flat=True)} == {
        parked["id"]
    }


@pytest.mark.parametrize("to", ["asker", "everyone"])
def test_a_question_and_its_reply_name_no_colleague_model_or_tool(make_team, to):
    outputs = [{"case": "c0", "tool": "base", "text": "Something."}]
    team = make_team(outputs=outputs, predictions=[prediction("c0", "documented", model="big-finder")])
    team.bo.answer(N)
    message = ask(team.ann, team.ann.next(), "Bo told me no. Thanks, Ann")
    exposures.unblind(team.ada.member)
    body = reply_to(team.ada, message, "Big Finder and base say yes, and Bo no.", to=to)["message"]["body"]
    shown = f"{body['text']} {team.ann.next()['messages'][0]['reply']} {team.ada.member.study.protocol.guidance}"
    assert [name for name in ("Bo", "Ann", "Finder", "base") if name in shown] == []


def test_a_reply_keeps_the_everyday_words_that_are_also_names(make_team):
    team = make_team(outputs=[{"case": "c0", "tool": tool, "text": f"Said {len(tool)}"} for tool in ("A", "new")])
    for name in ("may.price", "reviewer-2", "Worker QXZKTW"):
        Person(team.study, name)
    words = "A reviewer may take May as the date of a new price, if a worker wrote it."
    reply_to(team.lee, ask(team.ann, team.ann.next()), words, to="everyone")
    assert team.lee.member.study.protocol.guidance == words


def test_a_question_goes_with_its_import(make_team, make_study):
    team = make_team()
    team.ann.answer(N)
    make_study(cases=[{"case": "later", "text": f"{TEXT} Later."}])
    ask(team.ann, team.ann.next(), park=True)
    assert team.ada.api("POST", "{study}/imports/2/undo").status_code == 200
    assert (inbox(team.lee)["count"], team.ann.api("GET", "{study}/messages").json()["results"]) == (0, [])


@pytest.mark.parametrize(("to", "advised"), [("asker", False), ("everyone", True)])
def test_a_reply_that_becomes_guidance_advises_everyone_on_its_case_alone(make_team, to, advised):
    team = make_team(cases=2, reviewers=3)
    early, asked = team.cy.answer(N), team.ann.next()
    reply_to(team.lee, ask(team.ann, asked), "The audit in May is documented.", to=to)
    assert team.bo.answer(D)["case"] == early["case"] == asked["case"]
    team.bo.answer(D)
    assert list(Answer.objects.order_by("pk").values_list("advised", flat=True)) == [False, advised, False]
    assert team.cy.send("amend", early, D).json() == {"stage": "revised" if advised else "blind"}


def test_a_lead_reads_a_message_under_todays_masking(make_team):
    team = make_team(questions=[CORRECT], outputs=[{"case": "c0", "tool": "one", "text": "Ask zed about the fee."}])
    message = ask(team.ann, team.ann.next(), passage={"slot": "A", "span": [18, 21]})
    assert team.ada.api("PUT", "{study}/masking", {"names": ["zed"]}).status_code == 200
    opened = team.lee.api("GET", f"messages/{message['id']}").json()
    [text], (start, end) = [each["text"] for each in opened["outputs"]], opened["message"]["body"]["about"]["span"]
    assert (text, text[start:end]) == ("Ask [name hidden] about the fee.", "fee")
    assert team.ann.next()["outputs"][0]["text"] == "Ask zed about the fee."
