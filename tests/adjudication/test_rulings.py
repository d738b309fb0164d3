import pytest

from evaluations.api import adjudication
from evaluations.blinding import exposures
from evaluations.models import Answer, Item, Ruling
from tests.cast import EVIDENCE, D, N, label, prediction


@pytest.fixture
def team(make_team):
    """With one item in dispute."""
    team = make_team(predictions=[prediction("c0", "documented")])
    team.ann.answer(D)
    team.bo.answer({**N, "note": "Looked twice."})
    return team


def standing():
    return Item.objects.values_list("status", "label", "queue").get()


def test_answers_stand_side_by_side_without_names(team):
    [item] = team.lee.pending()
    assert item["question"] == "audited"
    assert [answer["reviewer"] for answer in item["answers"]] == ["Reviewer 1", "Reviewer 2"]
    assert {(answer["label"], answer["note"]) for answer in item["answers"]} == {
        ("documented", ""),
        ("not_located", "Looked twice."),
    }


def test_reviewer_one_is_not_always_the_same_person(make_team):
    rows = [label(f"c{n}", name, said) for n in range(30) for name, said in (("a", "ambiguous"), ("b", "not_located"))]
    team = make_team(cases=30, labels=rows)
    assert {item["answers"][0]["label"] for item in team.lee.pending()} == {"ambiguous", "not_located"}


def test_a_ruling_settles_the_item_with_the_passages_cited_for_it(team):
    assert team.lee.rule(team.lee.pending()[0], label="documented").status_code == 201
    assert standing() == ("adjudicated", "documented", "")
    assert Ruling.objects.values_list("spans", "after_suggestions", "after_unblinding", "by_own_reviewer").get() == (
        D["spans"],
        False,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("verdict", "cause"),
    [
        ({"label": "documented", "reason": " "}, "give a reason"),
        ({"action": "keep", "reason": ""}, "give a reason"),
        ({}, "choose a label"),
        ({"label": "abstain"}, "is not a ruling"),
        ({"label": "explicitly_missing"}, "needs a cited passage"),
        ({"label": "documented", "spans": [[0, 999]]}, "past the end"),
    ],
)
def test_a_bad_ruling_changes_nothing(team, verdict, cause):
    reply = team.lee.rule(team.lee.pending()[0], **verdict)
    assert (reply.status_code, standing()) == (400, ("pending", "", "dispute"))
    assert cause in reply.json()["detail"]


def test_kept_pending_has_no_label_and_leaves_the_disputes(team):
    team.lee.rule(team.lee.pending()[0], action="keep")
    assert standing() == ("pending", "", "kept")
    assert (len(team.lee.pending()), team.lee.pending("?queue=dispute")) == (1, [])


@pytest.mark.parametrize("with_version", [True, False])
def test_a_lead_overrules_another_only_after_seeing_their_ruling(team, with_version):
    def rule(item):
        return team.lou.rule(item, label="not_located", version=item["version"] if with_version else None).status_code

    [item] = team.lou.pending()
    team.lee.rule(item, label="documented")
    assert (rule(item), standing()[1]) == (409, "documented")
    assert (rule(team.lou.api("GET", f"items/{item['id']}").json()), standing()[1]) == (201, "not_located")
    assert Ruling.objects.count() == 2


def test_a_ruling_says_what_its_lead_had_seen(make_team):
    team = make_team(predictions=[prediction("c0", "documented")])
    team.ada.answer(D)
    team.bo.answer(N)
    [item] = team.ada.pending()
    assert team.ada.api("POST", f"items/{item['id']}/suggestions").json()["suggestions"][0]["label"] == "documented"
    exposures.unblind(team.ada.member)
    team.ada.rule(item, label="documented")
    assert Ruling.objects.values_list("after_suggestions", "after_unblinding", "by_own_reviewer").get() == (True,) * 3


def test_asking_another_needs_someone_who_is_still_blind(team):
    [item] = team.lee.pending()
    assert team.lee.rule(item, action="ask").status_code == 409
    assert team.cy.next() is None
    assert team.lee.rule(item, action="ask").status_code == 201
    assert standing() == ("pending", "", "asked")
    team.cy.answer(D)
    assert standing() == ("pending", "", "dispute")


def test_someone_who_has_reached_their_quota_cannot_be_asked(make_team):
    team = make_team(cases=2, reviewers=1, quota=1)
    team.ann.answer({**N, "label": "abstain"})
    team.bo.answer(N)
    assert team.lee.rule(team.lee.pending()[0], action="ask").status_code == 409


def test_the_seat_that_was_asked_for_outlasts_a_leads_skipped_answer(team):
    [item] = team.lee.pending()
    held = team.lou.api("POST", f"items/{item['id']}/answer-first").json()
    assert team.lee.rule(item, action="ask").status_code == 201
    team.lou.send("skip", held)
    assert team.cy.next() is not None


def test_asking_about_two_items_of_a_case_is_one_more_seat_on_the_whole_task(make_team):
    team = make_team(questions=[EVIDENCE, {**EVIDENCE, "key": "second"}, {**EVIDENCE, "key": "third"}])
    for person, answer in ((team.ann, D), (team.bo, N)):
        person.answer(answer, {**answer, "question": "second"}, {**N, "question": "third"})
    assert team.cy.next() is None
    assert [team.lee.rule(item, action="ask").status_code for item in team.lee.pending()] == [201, 201]
    assert len(team.cy.next()["questions"]) == 3
    assert team.lou.next() is None


def test_a_lead_may_answer_blind_only_before_opening_the_dispute(team):
    path = f"items/{Item.objects.get().uid}/answer-first"
    assert team.lee.send("lock", team.lee.api("POST", path).json(), D).status_code == 200
    assert Answer.objects.filter(stage="blind").count() == 3
    team.lou.pending()
    assert team.lou.api("POST", path).status_code == 409


def test_opening_a_dispute_withdraws_the_leads_own_unfinished_answer(make_team):
    team = make_team(reviewers=3)
    held = team.lee.next()
    team.ann.answer(D)
    team.bo.answer(N)
    team.lee.pending()
    assert team.lee.send("lock", held, D).status_code == 409
    assert team.cy.next() is not None


def test_an_excluded_case_is_neither_dealt_nor_queued_until_it_is_restored(make_team):
    team = make_team()
    team.ann.answer({**N, "label": "unreadable"})
    path = f"cases/{team.lee.pending()[0]['case']}/exclusion"
    held = team.bo.next()
    assert team.lee.api("PUT", path, {"reason": ""}).status_code == 400
    assert team.lee.api("PUT", path, {"reason": "A scan."}).status_code == 204
    assert (team.lee.pending(), team.bo.next(), team.cy.next()) == ([], None, None)
    team.lee.api("DELETE", path)
    assert (len(team.lee.pending()), team.bo.next()["id"]) == (1, held["id"])


def test_paging_misses_nothing_while_the_lead_rules(make_team, monkeypatch):
    monkeypatch.setattr(adjudication, "PAGE", 2)
    team = make_team(cases=5, labels=[label(f"c{number}", "a", "abstain") for number in range(5)])
    path, counts = "{study}/pending", []
    while path:
        page = team.lee.api("GET", path).json()
        counts.append(page["count"])
        for item in page["results"]:
            team.lee.rule(item, label="not_located")
        path = page["next"] and page["next"].partition("/api/v1/")[2]
    assert (counts, Ruling.objects.count()) == ([5, 3, 1], 5)


def test_an_excluded_case_takes_no_ruling(team):
    [item] = team.lee.pending()
    team.lou.api("PUT", f"cases/{item['case']}/exclusion", {"reason": "A scan."})
    assert (team.lee.rule(item, label="not_located").status_code, Ruling.objects.count()) == (409, 0)


def test_reading_suggestions_after_a_ruling_does_not_reopen_it(make_team):
    team = make_team(predictions=[prediction("c0", "documented")], reviewers=1)
    own = team.ann.answer(N)
    team.lee.rule({"id": Item.objects.get().uid}, label="ambiguous")
    assert team.ann.suggestions(own).status_code == 200
    assert standing() == ("adjudicated", "ambiguous", "")


def test_a_models_answer_settles_nothing_unless_the_study_counts_it(make_team):
    make_team(labels=[label("c0", "judge", "not_located", origin="model")]).ann.answer(N)
    assert standing() == ("open", "", "")


def test_a_lead_gets_no_suggestions_in_a_study_that_never_shows_them(make_team):
    lee = make_team(predictions=[prediction("c0", "documented")], suggestions="never").lee
    assert lee.api("POST", f"items/{Item.objects.get().uid}/suggestions").status_code == 403


@pytest.mark.parametrize("route", ["suggestions", "rulings"])
def test_suggestions_and_the_reply_to_a_ruling_end_a_leads_blind_work(team, route):
    path = f"items/{Item.objects.get().uid}"
    assert team.lee.api("POST", f"{path}/{route}", {"action": "keep", "reason": "Unsure."}).status_code < 300
    assert team.lee.api("POST", f"{path}/answer-first").status_code == 409


def test_a_page_of_disputes_ends_blind_work_in_each_of_their_families(make_team):
    lee = make_team(cases=2, labels=[label(key, "a", "abstain") for key in ("c0", "c1")]).lee
    assert (len(lee.pending()), lee.next()) == (2, None)
