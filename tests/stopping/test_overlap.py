from collections import Counter

import numpy as np
import pytest

from evaluations.audits.family_merges import merge_families, plan_renames
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Item, Task
from evaluations.studies.overlap import Overlap
from tests.blinding.releases import bring
from tests.cast import N, label
from tests.decisions.support import report_of
from tests.stopping.support import fresh


def shared(study):
    return set(Task.objects.filter(study=study, seats=2).values_list("case__key", flat=True))


def statuses(study):
    return Counter(Item.objects.filter(study=study).values_list("status", flat=True))


def answered_once(cases=20):
    return {
        "cases": cases,
        "overlap": 0.25,
        "overlap_seed": 1,
        "labels": [label(f"c{n}", "sim", "not_located") for n in range(cases)],
    }


def test_each_place_is_as_likely_to_be_shared_and_the_share_is_close_to_exact():
    seeds = np.random.default_rng(0).integers(2**31, size=2_000)
    draws = np.array([Overlap(2, 0.2, int(seed)).answers_wanted(np.arange(50)) == 2 for seed in seeds])
    assert abs(draws.mean(axis=0) - 0.2).max() < 0.03
    assert abs(draws.sum(axis=1) - 10).max() <= 2


def test_the_rest_get_one_seat_and_agreement_comes_from_the_shared(make_team):
    team = make_team(**answered_once())
    twice = len(shared(team.study))
    assert (twice, statuses(team.study)) == (5, {"single": 15, "open": 5})
    while team.ann.next():
        team.ann.answer(N)
    assert statuses(team.study) == {"single": 15, "agreed": 5}
    chosen = Case.objects.exclude(key__in=shared(team.study)).first()
    bring(team.study, labels=[label(chosen.key, "other", "not_located")])
    report = report_of(team.study)
    assert report["questions"]["audited"]["agreement"]["raw"]["n"] == 5
    assert report["savings"] == {"decided": False, "planned": 40, "by_overlap": 14, "by_stopping": 0, "waiting": 0}


def test_a_family_is_of_one_kind(make_study):
    study = make_study(cases=[{"case": f"c{n}", "text": f"Text {n}", "family": n // 3} for n in range(60)], overlap=0.5)
    assert set(Counter(int(key[1:]) // 3 for key in shared(study)).values()) == {3}


def test_the_draw_holds_through_added_cases_a_larger_share_and_an_export(make_team, tmp_path):
    team = make_team(cases=40, overlap=0.25)
    first, old = shared(team.study), {f"c{n}" for n in range(40)}
    bring(team.study, cases=[{"case": f"new{n}", "text": f"New {n}"} for n in range(20)])
    second = shared(team.study)
    assert second & old == first < second
    for share, holds in ((0.6, second.__lt__), (0.25, second.__eq__)):
        team.ada.api("PATCH", "{study}/protocol", {"overlap": share})
        assert holds(shared(team.study))
    export_folder(fresh(team.study), tmp_path / "export")
    assert shared(import_folder(tmp_path / "export", slug="copy").study) == second


def test_statuses_follow_a_change_of_the_share(make_team):
    team = make_team(**answered_once())
    for share, expected in ((1, {"open": 20}), (0, {"single": 20})):
        team.ada.api("PATCH", "{study}/protocol", {"overlap": share})
        assert statuses(team.study) == expected


def test_a_merged_family_takes_the_kind_of_its_earliest_part(make_study):
    study = fresh(make_study(**answered_once()))
    before, cases = shared(study), list(Case.objects.order_by("deal_order"))
    early = next(case for case in cases if case.key in before)
    late = next(case for case in reversed(cases) if case.key not in before)
    merge_families(study, plan_renames(study, [[early.pk, late.pk]]), [])
    assert (shared(study), statuses(study)) == (before | {late.key}, {"single": 14, "open": 6})


def test_a_share_above_one_is_refused(make_study):
    with pytest.raises(Invalid, match=r"overlap.*at most 1"):
        make_study(overlap=20)
