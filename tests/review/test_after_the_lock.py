import pytest

from evaluations.blinding import exposures
from evaluations.models import Answer, Case, Exposure, Item
from tests.cast import TEXT, D, N, prediction

SUGGESTED = prediction("c0", "documented", spans=[[28, 53]], rationale="Says May.")
PASSAGE = {"case": "c0", "question": "audited", "retriever": "bm25", "rank": 1, "start": 0, "end": 27}
FAMILY = [{"case": f"c{number}", "family": "f", "text": TEXT} for number in range(2)]


def answers():
    return list(Answer.objects.order_by("pk").values_list("stage", "label", "suggestion"))


def test_suggestions_follow_the_lock_with_passages_apart(make_team):
    team = make_team(predictions=[SUGGESTED], passages=[PASSAGE])
    assignment = team.ann.next()
    assert team.ann.suggestions(assignment).status_code == 403
    assert not Exposure.objects.exists()
    team.ann.answer(N)
    assert team.ann.suggestions(assignment).json() == {
        "suggestions": [{**D, "slot": None, "field": None, "rationale": "Says May.", "inexact_quotes": []}],
        "passages": [{"question": "audited", "rank": 1, "start": 0, "end": 27}],
    }
    assert Exposure.objects.get().kind == "suggestions"


def test_passages_alone_are_something_hidden(make_team):
    team = make_team(passages=[PASSAGE])
    assignment = team.ann.answer(N)
    team.ann.suggestions(assignment)
    assert team.ann.send("amend", assignment, D).json() == {"stage": "revised"}


def test_never_means_never(make_team):
    team = make_team(predictions=[SUGGESTED], suggestions="never")
    assert team.ann.suggestions(team.ann.answer(N)).status_code == 403


def test_a_skip_reveals_nothing(make_team):
    team = make_team(predictions=[SUGGESTED])
    assignment = team.ann.next()
    team.ann.send("skip", assignment)
    assert team.ann.suggestions(assignment).status_code == 403


@pytest.mark.parametrize(("settings", "shown"), [({}, "documented"), ({"suggest_from": "second"}, "ambiguous")])
def test_one_model_suggests(make_team, settings, shown):
    team = make_team(predictions=[SUGGESTED, prediction("c0", "ambiguous", model="second")], **settings)
    assert [each["label"] for each in team.ann.suggestions(team.ann.answer(N)).json()["suggestions"]] == [shown]


def test_a_prediction_that_names_no_label_is_not_a_suggestion(make_team):
    team = make_team(predictions=[prediction("c0", "As a language model, I think so")])
    assert team.ann.suggestions(team.ann.answer(N)).json()["suggestions"] == []


def test_a_familys_suggestions_wait_for_its_last_lock(make_team):
    team = make_team(cases=FAMILY, predictions=[SUGGESTED, prediction("c1", "documented")])
    first = team.ann.answer(N)
    assert team.ann.suggestions(first).status_code == 403
    team.ann.next()
    assert team.ann.suggestions(first).status_code == 403
    team.ann.answer(N)
    assert team.ann.suggestions(first).status_code == 200


def test_whoever_saw_a_familys_suggestions_gets_no_more_of_it(make_team):
    team = make_team(cases=FAMILY, reviewers=1, predictions=[SUGGESTED, prediction("c1", "documented")])
    held = team.bo.next()
    assert team.ann.suggestions(team.ann.answer(N)).status_code == 200
    team.bo.send("skip", held)
    assert team.ann.next() is None
    assert team.cy.next() is not None


def test_a_familys_suggestions_wait_for_a_case_that_is_kept_for_the_reviewer(make_team):
    team = make_team(cases=FAMILY, reviewers=1, predictions=[SUGGESTED, prediction("c1", "documented")])
    team.lee.api("POST", "{study}/team/assign", {"name": "ann", "cases": [str(c.uid) for c in Case.objects.all()]})
    assert team.ann.suggestions(team.ann.answer(N)).status_code == 403


def test_a_skipped_case_cannot_be_taken_back_after_its_familys_suggestions(make_team):
    team = make_team(cases=FAMILY, predictions=[SUGGESTED, prediction("c1", "documented")])
    skipped = team.ann.next()
    team.ann.send("skip", skipped)
    assert team.ann.suggestions(team.ann.answer(N)).status_code == 200
    assert team.ann.send("take-back", skipped).status_code == 409


def test_a_revision_stands_beside_the_blind_answer_and_challenges_the_item(make_team):
    team = make_team(predictions=[SUGGESTED], reviewers=1)
    assignment = team.ann.answer(N)
    for _ in range(2):
        team.ann.suggestions(assignment)
        assert team.ann.send("revise", assignment, D).status_code == 200
    assert answers() == [
        ("blind", "not_located", ""),
        ("revised", "not_located", "documented"),
        ("revised", "documented", "documented"),
    ]
    assert Item.objects.values_list("status", "label", "queue").get() == ("single", "not_located", "challenge")


def test_a_revision_that_is_taken_back_challenges_nothing(make_team):
    ann = make_team(reviewers=1).ann
    assignment = ann.answer(N)
    for answer, queue in ((D, "challenge"), (N, "")):
        ann.send("revise", assignment, answer)
        assert Item.objects.get().queue == queue


def test_a_revision_is_never_blind_and_nor_is_an_amendment_after_it(make_team):
    team = make_team()
    assignment = team.ann.answer(N)
    team.ann.send("revise", assignment, D)
    team.ann.send("amend", assignment, {**N, "label": "abstain"})
    assert [stage for stage, _, _ in answers()] == ["blind", "revised", "revised"]


def test_there_is_nothing_to_revise_before_the_lock(make_team):
    team = make_team()
    assert team.ann.send("revise", team.ann.next(), D).status_code == 403


def test_an_amended_slip_supersedes_the_old_answer_and_keeps_it(make_team):
    team = make_team(reviewers=1)
    assert team.ann.send("amend", team.ann.answer(N), D).json() == {"stage": "blind"}
    assert answers() == [("blind", "not_located", ""), ("blind", "documented", "")]
    assert Item.objects.values_list("status", "label").get() == ("single", "documented")


@pytest.mark.parametrize(
    "look",
    [
        lambda admin, assignment: admin.suggestions(assignment),
        lambda admin, _: admin.pending(),
        lambda admin, _: exposures.unblind(admin.member),
    ],
    ids=["suggestions", "results", "unblinding"],
)
def test_after_seeing_something_hidden_an_amendment_is_a_revision(make_team, look):
    team = make_team(predictions=[SUGGESTED], reviewers=1)
    assignment = team.ada.answer(N)
    look(team.ada, assignment)
    assert team.ada.send("amend", assignment, D).json() == {"stage": "revised"}
    assert Item.objects.get().label == "not_located"


def test_results_seen_earlier_leave_a_later_answer_amendable_until_they_are_opened_again(make_team):
    team = make_team()
    team.lee.pending()
    assignment = team.lee.answer(N)
    assert team.lee.send("amend", assignment, D).json() == {"stage": "blind"}
    team.lee.pending()
    assert team.lee.send("amend", assignment, N).json() == {"stage": "revised"}


def test_a_reviewer_lists_only_their_own_work(make_team):
    team = make_team()
    mine = team.ann.answer(N)
    team.bo.answer(D)
    assert [line["id"] for line in team.ann.api("GET", "{study}/assignments").json()["results"]] == [mine["id"]]
