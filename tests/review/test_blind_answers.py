import pytest

from evaluations.models import Answer
from tests.cast import BEST, CORRECT, EVIDENCE, D, N

OUTPUTS = [{"case": "c0", "tool": tool, "text": f"Said {tool}"} for tool in "xyz"]


def draft(person, assignment, answer, number=None):
    return person.api("PUT", f"assignments/{assignment['id']}/draft", {"answers": [answer], "number": number})


def test_the_same_lock_succeeds_again_and_another_is_a_conflict(make_team):
    team = make_team()
    assignment = team.ann.answer(D)
    assert team.ann.send("lock", assignment, {**D, "label": "Documented", "note": None}, seconds=9).status_code == 200
    assert team.ann.send("lock", assignment, N).status_code == 409
    assert [(answer.label, answer.spans) for answer in Answer.objects.all()] == [("documented", [[28, 53]])]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([], "audited: not answered"),
        ([{**N, "label": "perhaps"}], '"perhaps" is not one of'),
        ([{**D, "spans": []}], "needs a cited passage"),
        ([{**N, "label": "explicitly_missing"}], "needs a cited passage"),
        ([{**N, "label": "ambiguous", "note": " "}], "a cited passage or a note"),
        ([{**D, "spans": [[0, 999]]}], "past the end of the text"),
        ([{**D, "spans": [[5, 5]]}], "end after its start"),
        ([{**D, "spans": "0-5"}], "spans"),
        ([N, N], "answered twice"),
        ([N, {**N, "question": "other"}], "does not ask this"),
        ([{**N, "note": "a\0b"}], "NUL"),
        ([{**N, "note": "\ud800"}], "not JSON"),
    ],
)
def test_a_bad_lock_names_its_cause_and_stores_nothing(make_team, answers, cause):
    team = make_team()
    reply = team.ann.send("lock", team.ann.next(), *answers)
    assert reply.status_code == 400
    assert cause in reply.json()["detail"]
    assert not Answer.objects.exists()


def test_every_missing_answer_is_named_at_once(make_team):
    team = make_team(questions=[EVIDENCE, CORRECT], outputs=OUTPUTS[:2])
    problems = team.ann.send("lock", team.ann.next()).json()["problems"]
    assert [problem["field"] for problem in problems] == ["audited", "correct/A", "correct/B"]


def test_spans_count_code_points(make_team):
    team = make_team(cases=[{"case": "c", "text": "😀😀 audit"}])
    assignment = team.ann.next()
    assert team.ann.send("lock", assignment, {**D, "spans": [[5, 10]]}).status_code == 400
    assert team.ann.send("lock", assignment, {**D, "spans": [[3, 8]]}).status_code == 200


def test_a_stale_draft_does_not_touch_a_lock(make_team):
    team = make_team()
    assignment = team.ann.answer(D)
    assert draft(team.ann, assignment, N).status_code == 409
    work = team.ann.api("GET", f"assignments/{assignment['id']}").json()
    assert ([answer["label"] for answer in work["final"]], work["sheet"]["draft"]) == (["documented"], [])


def test_a_draft_that_was_overtaken_is_dropped(make_team):
    team = make_team()
    assignment = team.ann.next()
    draft(team.ann, assignment, N, number=2)
    draft(team.ann, assignment, D, number=1)
    assert team.ann.next()["draft"][0]["label"] == "not_located"


def test_a_changed_mind_is_one_answer(make_team):
    team = make_team()
    draft(team.ann, team.ann.next(), D)
    team.ann.answer(N)
    assert Answer.objects.get().label == "not_located"


def test_a_lock_can_bring_the_next_assignment(make_team):
    team = make_team(cases=2)
    second = team.ann.send("lock", team.ann.next(), N, next=True, seconds=0.2).json()["next"]
    assert second["progress"] == {"done": 1, "total": 2}
    assert team.ann.send("lock", second, N, next=True, seconds=12.5).json()["next"] is None
    assert [answer.seconds for answer in Answer.objects.order_by("pk")] == [1, 12.5]


def test_nobody_reaches_a_colleagues_assignment(make_team):
    team = make_team()
    assignment = team.ann.next()
    assert [person.send("lock", assignment, N).status_code for person in (team.bo, team.ada)] == [404, 404]


def test_an_answer_is_credited_to_the_output_in_its_slot(make_team):
    team = make_team(questions=[CORRECT], outputs=OUTPUTS)
    for person in (team.ann, team.bo):
        shown = person.next()["outputs"]
        person.answer(
            *(
                {"question": "correct", "slot": o["slot"], "label": "yes" if o["text"] == "Said y" else "no"}
                for o in shown
            )
        )
    assert list(Answer.objects.filter(label="yes").values_list("item__output__tool", flat=True)) == ["y", "y"]


def test_the_best_output_beats_each_other_and_an_amendment_takes_that_back(make_team):
    team = make_team(questions=[BEST], outputs=OUTPUTS)
    slot = {output["text"][-1]: output["slot"] for output in team.ann.next()["outputs"]}

    def latest():
        rows = Answer.objects.order_by("pk").values_list("item__output__tool", "item__other__tool", "label")
        return {one + other: label for one, other, label in rows}

    assignment = team.ann.answer({"question": "best", "label": slot["y"]})
    assert latest() == {"xy": "loss", "yz": "win"}
    team.ann.send("amend", assignment, {"question": "best", "label": slot["x"]})
    assert latest() == {"xy": "win", "xz": "win", "yz": ""}
