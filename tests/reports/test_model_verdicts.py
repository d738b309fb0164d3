"""A model beats another, or a constant, only with the unknown at its worst and without repeated looks."""

import pytest

from evaluations.adjudication.exclusions import exclude_case
from evaluations.blinding import exposures
from evaluations.editing.states import change_state
from evaluations.models import Case
from evaluations.reports.snapshots import take_snapshot
from tests.cast import TEXT, label, prediction

D, N = "documented", "not_located"


def contents(numbers, labelled=None, **models):
    """Each model is a test of which cases it gets right, or gives None for those that it skips."""

    def truth(n):
        return D if n % 2 else N

    return {
        "reviewers": 1,
        "cases": [{"case": f"c{n}", "text": f"{TEXT} {n}", "deal_order": n} for n in numbers],
        "labels": [label(f"c{n}", "x", truth(n)) for n in (numbers if labelled is None else labelled)],
        "predictions": [
            prediction(f"c{n}", truth(n + (not right)), model=name)
            for name, is_right in models.items()
            for n in numbers
            if (right := is_right(n)) is not None
        ],
    }


def overall(study):
    return take_snapshot(study).report["overall"]


def winner(study):
    return overall(study)["model_comparison"]["winner"]


MODELS = {"good": lambda n: True, "poor": lambda n: n % 3 == 0}


@pytest.mark.parametrize(("labelled", "wins"), [(range(60), True), (range(0, 60, 4), False), (range(30), True)])
def test_open_items_count_against_the_leader_unless_the_leading_families_settle_it(make_study, labelled, wins):
    section = overall(make_study(**contents(range(60), labelled, **MODELS)))
    assert (section["model_comparison"]["winner"] == "good", section["models"][0]["baseline"]["beaten"]) == (wins, wins)


def test_a_model_does_not_win_by_skipping_what_its_rival_gets_right(make_study):
    section = overall(make_study(**contents(range(60), picky=lambda n: n % 4 < 2 or None, whole=lambda n: n % 4 > 1)))
    [pair], baseline = section["model_comparison"]["pairs"], section["models"][0]["baseline"]
    assert (pair["difference"]["value"], pair["unshared"], pair["winner"]) == (1, 30, None)
    assert (baseline["outscored"], baseline["beaten"]) == (True, False)


# A lead that one final look shows, and that betting does not.
NARROW = {"good": lambda n: n % 10 != 0, "poor": lambda n: n % 10 not in (1, 2, 3)}


@pytest.mark.parametrize(("looked", "expected"), [(False, "good"), (True, None)])
def test_cases_added_after_a_look_get_no_second_final_look(make_study, looked, expected):
    study = make_study(**contents(range(20), **NARROW))
    if looked:
        exposures.log_unblinding(study, None, "A report.")
    make_study(**contents(range(20, 60), **NARROW))
    assert winner(study) == expected


@pytest.mark.parametrize(("looked", "expected"), [(False, "good"), (True, None)])
def test_closing_fixes_the_plan_only_before_anyone_has_looked(make_team, looked, expected):
    team = make_team(**contents(range(100), range(60), **NARROW))
    if looked:
        exposures.unblind(team.ada.member)
    change_state(team.ada.member, "closed")
    assert winner(team.study) == expected


@pytest.mark.parametrize(("looked", "unmet"), [(False, None), (True, "after_unblinding")])
def test_excluding_a_models_mistakes_after_unblinding_earns_no_winner(make_team, looked, unmet):
    team = make_team(**contents(range(30), good=lambda n: n % 2 == 0, poor=lambda n: n % 2 == 1))
    if looked:
        exposures.unblind(team.ada.member)
    for case in Case.objects.filter(key__in=[f"c{n}" for n in range(1, 30, 2)]):
        exclude_case(team.ada.member, case, "Odd.")
    comparison = overall(team.study)["model_comparison"]
    assert (comparison["pairs"][0]["unmet"], comparison["winner"] is None) == (unmet, looked)
