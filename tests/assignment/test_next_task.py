from collections import Counter
from random import Random

import pytest

from evaluations.models import Answer, Assignment, Study, Task
from tests.assignment.test_leases import end_leases
from tests.cast import CORRECT, TEXT, N, Person, label


def finish(person):
    """Answer until nothing is left, and give the texts in the order that they came."""
    texts = []
    while assignment := person.next():
        assert person.send("lock", assignment, N).status_code == 200
        texts.append(assignment["case"]["text"])
    return texts


def test_asking_again_gives_the_same_assignment(make_team):
    team = make_team(cases=3)
    assert team.ann.next() == team.ann.next()


def test_cases_come_shuffled_and_each_goes_to_as_many_people_as_asked(make_team):
    team = make_team(cases=12)
    first = finish(team.ann)
    assert first != [f"{TEXT} ({number})" for number in range(12)]
    assert sorted(finish(team.bo)) == sorted(set(first))
    assert len(first) == 12
    assert finish(team.cy) == []


def test_started_cases_come_first(make_team):
    team = make_team(cases=20, labels=[label("c13", "elsewhere", "not_located")])
    assert team.ann.answer(N)["case"]["text"].endswith("(13)")
    assert team.ann.answer(N)["case"] == team.bo.next()["case"]


def test_the_end_of_work_has_no_retry(make_team):
    team = make_team()
    team.bo.next()
    team.ann.answer(N)
    reply = team.ann.api("POST", "{study}/next")
    assert (reply.status_code, reply["Blindreview-Reason"], reply.get("Retry-After")) == (204, "finished", None)


def test_a_skip_frees_its_seat_even_for_someone_who_has_gone_past(make_team):
    team = make_team(cases=3, reviewers=1)
    skipped = team.ann.next()
    assert len(finish(team.bo)) == 2
    assert team.ann.send("skip", skipped).status_code == 204
    assert team.ann.next() is None
    assert finish(team.bo) == [skipped["case"]["text"]]
    assert team.ann.send("take-back", skipped).status_code == 409


def test_a_skip_can_be_taken_back(make_team):
    team = make_team(cases=2)
    skipped = team.ann.next()
    team.ann.send("skip", skipped)
    other = team.ann.next()
    assert team.ann.send("take-back", skipped).status_code == 200
    assert team.ann.answer(N)["id"] == skipped["id"]
    assert team.ann.next()["id"] == other["id"]


def test_a_family_is_dealt_in_one_run(make_team):
    cases = [{"case": f"c{n}", "family": f"f{n % 3}", "text": f"{n % 3}: {n}"} for n in range(12)]
    team = make_team(cases=cases)
    team.bo.answer(N)
    families = [text[0] for text in finish(team.ann)]
    assert [len(set(families[start : start + 4])) for start in (0, 4, 8)] == [1, 1, 1]


@pytest.mark.parametrize(("model_reviewers", "seats_left"), [(False, 2), (True, 1)])
def test_a_models_answer_fills_a_seat_only_if_the_study_says_so(make_team, model_reviewers, seats_left):
    team = make_team(labels=[label("c0", "judge", "not_located", origin="model")], model_reviewers=model_reviewers)
    assert sum(person.next() is not None for person in (team.ann, team.bo, team.cy)) == seats_left


def test_a_member_is_not_dealt_what_they_labelled_elsewhere(make_team):
    team = make_team(labels=[label("c0", "Ann", "not_located")])
    assert team.ann.next() is None
    assert team.bo.next() is not None


def test_a_failed_run_takes_no_slot_and_identical_outputs_share_one(make_team):
    outputs = [{"case": "c0", "tool": tool, "text": "Same"} for tool in "xy"] + [
        {"case": "c0", "tool": "z", "error": "timeout"}
    ]
    team = make_team(questions=[CORRECT], outputs=outputs)
    assert team.ann.answer({"question": "correct", "slot": "A", "label": "yes"})["outputs"] == [
        {"slot": "A", "text": "Same", "context": None, "fields": [], "parts": [], "steps": []}
    ]
    assert sorted(Answer.objects.values_list("item__output__tool", flat=True)) == ["x", "y"]


def test_a_paused_study_deals_nothing_but_takes_what_was_held(make_team):
    team = make_team(cases=2)
    held = team.ann.next()
    Study.objects.update(state="paused")
    assert team.ann.send("lock", held, N).status_code == 200
    assert team.ann.api("POST", "{study}/next")["Blindreview-Reason"] == "paused"


@pytest.mark.parametrize("seed", range(4))
def test_through_skips_and_lapses_no_seat_is_lost_or_given_twice(make_study, seed):
    random = Random(seed)
    cases = [{"case": f"c{n}", "family": f"f{random.randrange(6)}", "text": str(n)} for n in range(10)]
    study = make_study(cases=cases)
    people = [Person(study, f"simulated {number}") for number in range(4)]
    for _ in range(40):
        person, action = random.choice(people), random.choice(["lock", "lock", "skip", "hold", "lapse"])
        if action == "lapse":
            end_leases()
        elif (assignment := person.next()) and action != "hold":
            person.send(action, assignment, N)
        seated = Counter(Assignment.objects.filter(state__in=["open", "locked"]).values_list("task", flat=True))
        assert {task.pk: task.taken for task in Task.objects.filter(taken__gt=0)} == seated
        assert max(seated.values(), default=0) <= 2
    end_leases()
    for person in people:
        finish(person)
    for task in Task.objects.all():
        assert task.assignments.filter(state="locked").count() == min(
            2, 4 - task.assignments.filter(state="skipped").count()
        )
