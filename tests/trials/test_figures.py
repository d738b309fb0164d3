"""A trial's figures on studies that are small enough to work out by hand."""

from tests.cast import TEXT, N
from tests.trials.support import follow_suggestions, ready, results, start, trial_work


def test_work_never_opened_is_missing_from_its_own_arm_and_is_no_readable_document(make_team):
    """Of three reviews in each arm, one is done."""
    team = ready(make_team, 3)
    start(team)
    assignment = team.ann.answer({"question": "audited", "label": "unreadable"})
    done, other = ("assisted", "search") if assignment["aids"]["suggestions"] else ("search", "assisted")
    found = results(team)
    assert found["missing"] == {done: 2, other: 3}
    assert [found[arm]["extraction_failure"]["value"] for arm in (done, other)] == [1, None]


def test_a_trial_counts_families_and_not_cases(make_team):
    team = ready(make_team, [{"case": f"c{n}", "text": f"{TEXT} ({n})", "family": f"f{n // 2}"} for n in range(4)])
    start(team)
    for person in (team.ann, team.bo):
        follow_suggestions(person)
    found = results(team)
    rates = [found[part]["missed_evidence"] for part in ("search", "assisted", "difference")]
    assert (found["families"], [(rate["n"], rate["families"]) for rate in rates]) == (2, [(4, 2), (4, 2), (8, 2)])


def test_the_same_mistake_made_without_the_suggestion_is_coincidence_and_misled_nobody(make_team):
    """Both arms miss everything, and the suggestion does on c1 and c3."""
    team = ready(make_team)
    start(team)
    for person in (team.ann, team.bo):
        for assignment in trial_work(person):
            person.send("lock", assignment, N)
    found = results(team)
    assert (found["coincidence"]["count"], found["coincidence"]["n"]) == (2, 2)
    assert [row["case"] for row in found["misled"]] == ["c1", "c3"]
