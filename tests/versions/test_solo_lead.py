"""A simulated solo lead who left part of week one unjudged can still finish every later week."""

import pytest

from evaluations.assignment.review_state import read_review_state
from evaluations.blinding import exposures
from evaluations.editing.import_undo import undo_import
from evaluations.models import Answer, Reviewer, Study
from evaluations.stats.changes import CHANGES
from tests.carrying.support import check_links, first_week, outputs, report, review
from tests.cast import BEST, QUALITY
from tests.jobs.running import run_due
from tests.versions.support import join

CASES = 16
V1, V2 = ([f"{stars} {word}, case {n}" for n in range(CASES)] for stars, word in ((2, "first"), (5, "second")))


def only(team, *people):
    Reviewer.objects.filter(study=team.study).exclude(pk__in=[each.member.pk for each in people]).update(active=False)


def work(person, most=CASES):
    """Review with the jobs running, and end with the next case on the screen, as a browser does."""
    for _ in range(most):
        review(person, most=1)
        run_due()
    person.next()


def release(team, folder, tool, texts):
    join(team, folder, tool, outputs(tool, *texts))
    run_due()


def changes(team, tool):
    found = report(team.study)["comparison"]["baseline"]["tools"][tool]
    return [found[change]["count"] for change in CHANGES]


def state(team):
    return read_review_state(Study.objects.get(pk=team.study.pk))


@pytest.mark.parametrize("question", [QUALITY, BEST], ids=["scale", "preference"])
@pytest.mark.parametrize("ending", ["unblinded", "closed", pytest.param("decided", marks=pytest.mark.slow)])
def test_every_case_of_a_later_version_gets_its_change(make_team, tmp_path, ending, question):
    stop = "when_decided" if ending == "decided" else "never"
    team = make_team(**first_week([question], v1=V1, v2=V2), stop=stop)
    only(team, team.ada)
    work(team.ada, CASES if ending == "decided" else 2)
    assert state(team) == ("decided" if ending == "decided" else "reviewing")
    if ending == "closed":
        team.ada.api("POST", "{study}/state", {"state": "closed"})
    exposures.unblind(team.ada.member)

    release(team, tmp_path, "v3", [(V1[n], V2[n], f"1 third, case {n}", f"1 or so, {n}")[n % 4] for n in range(CASES)])
    assert state(team) == "reviewing"
    work(team.ada)
    assert state(team) == "finished"
    assert changes(team, "v3") == [4, 8, 4, 0]
    check_links(team.study)


def test_a_baseline_that_was_carried_over_unjudged_is_judged_beside_the_next_version(make_team, tmp_path):
    team = make_team(**first_week(v1=V1[:2], v2=V2[:2]))
    only(team, team.ada)
    for tool, texts in (("v3", V1[:2]), ("v4", V2[:2])):
        exposures.unblind(team.ada.member)
        release(team, tmp_path, tool, texts)
    work(team.ada, 3)
    assert (state(team), changes(team, "v4"), Answer.objects.filter(stage="blind").count()) == (
        "finished",
        [2, 0, 0, 0],
        4,
    )


def test_two_who_both_unblinded_give_the_baseline_its_answers_unless_they_could_have_read_one(make_team, tmp_path):
    team = make_team(**first_week(reviewers=2, v1=V1[:3]))
    only(team, team.ada, team.lee)
    Reviewer.objects.filter(pk=team.lee.member.pk).update(role="admin")
    review(team.ada, most=1)
    for person in (team.ada, team.lee):
        person.api("POST", "{study}/unblinding", {"reason": "Week one."})
    release(team, tmp_path, "v2", V2[:3])
    for person in (team.ada, team.lee):
        work(person, 3)
    assert (state(team), changes(team, "v2")) == ("finished", [2, 0, 0, 1])


def test_earlier_work_is_left_to_a_member_who_is_still_blind(make_team, tmp_path):
    team = make_team(**first_week(v1=V1[:2]))
    only(team, team.ada, team.ann)
    exposures.unblind(team.ada.member)
    release(team, tmp_path, "v2", [V1[0], V2[1]])
    work(team.ada, 2)
    assert (state(team), changes(team, "v2")) == ("reviewing", [0, 0, 1, 1])
    work(team.ann, 2)
    assert (state(team), changes(team, "v2")) == ("finished", [1, 0, 1, 0])


def test_undoing_the_version_that_took_the_baselines_review_leaves_the_next_one_possible(make_team, tmp_path):
    team = make_team(**first_week(v1=V1[:2]))
    only(team, team.ada)
    exposures.unblind(team.ada.member)
    release(team, tmp_path, "v2", [V1[0], V2[1]])
    undo_import(Study.objects.get(), None, 2)
    release(team, tmp_path, "v3", [V1[0], f"1 {V2[1]}"])
    work(team.ada, 2)
    assert (state(team), changes(team, "v3")) == ("finished", [0, 1, 1, 0])
