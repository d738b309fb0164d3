"""The stored random order of families."""

import json
from contextlib import nullcontext
from itertools import chain, count, groupby

import pytest
from django.db.models import F

from evaluations.assignment import task_plan
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.importers.recovery import sweep_imports
from evaluations.models import Case, Item, Study, Task
from tests.audits.corpus import audited, case
from tests.cast import CORRECT, N, write_study
from tests.importers.support import problems, row_counts
from tests.jobs.running import run_due


def cases(**places):
    """A case for each name, whose family is the name's first letter."""
    return [{"case": key, "family": key[0], "text": key, "deal_order": place} for key, place in places.items()]


def order(study):
    return dict(Case.objects.filter(study=study).values_list("key", "deal_order"))


def dealt(person, answer=N):
    while assignment := person.next():
        assert person.send("lock", assignment, answer).status_code == 200
        yield Task.objects.get(assignments__uid=assignment["id"]).case.key


@pytest.fixture
def add(db, tmp_path):
    return lambda **contents: import_folder(write_study(tmp_path, **contents))


def test_an_order_is_drawn_for_whole_families_and_dealing_follows_it(make_team):
    team = make_team(cases=[{"case": f"c{n}", "family": f"f{n % 15}", "text": str(n)} for n in range(30)], reviewers=1)
    places = order(team.study)
    first, second = ([places[f"c{n + half}"] for n in range(15)] for half in (0, 15))
    assert first == second != sorted(first) == list(range(1, 16))
    assert "deal_order" not in json.dumps(team.ann.next())
    assert [places[key] for key in dealt(team.ann)] == sorted(places.values())


def test_given_places_are_kept_through_export_and_import(make_study, tmp_path):
    study = make_study(cases=cases(a1="7", b1=0, a2=None, c1="30.0"))
    export_folder(study, tmp_path / "export")
    copy = import_folder(tmp_path / "export", "copy").study
    assert order(copy) == order(study) == {"a1": 7, "a2": 7, "b1": 0, "c1": 30}
    assert not Case.objects.exclude(metadata={}).exists()


def test_ties_are_drawn_and_families_without_a_place_come_last(add):
    summary = add(cases=cases(a=None, b=2, c=2, d=3, e=1))
    places = order(summary.study)
    assert (places["e"], {places["b"], places["c"]}, places["d"], places["a"]) == (1, {2, 3}, 4, 5)
    assert any("raised for 2 of the new families" in line for line in summary.lines())


def test_later_families_join_the_end_and_a_new_case_joins_its_family(add):
    add(cases=cases(a1=1, b1=2))
    later = cases(c1=2, d1=1, a2=9, e1=None)
    summary = add(cases=later)
    expected = {"a1": 1, "a2": 1, "b1": 2, "d1": 3, "c1": 4, "e1": 5}
    assert order(summary.study) == expected
    assert any("not kept for 1 of the families" in line for line in summary.lines())
    assert not any(add(cases=later).added.values())
    assert order(summary.study) == expected


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        (2, 'family "a" has 1 in row 1'),
        ("first", "not a number"),
        (1.5, "not a whole number"),
        (-1, "from 0 to"),
        (10**30, "from 0 to"),
    ],
)
def test_a_bad_place_is_refused_with_its_row(add, place, cause):
    [problem] = problems(add, cases=cases(a1=1, a2=place))
    assert (problem.file, problem.row, problem.field) == ("cases.jsonl", 2, "deal_order")
    assert cause in problem.cause
    assert row_counts() == {}


def test_a_merged_family_takes_its_lowest_place(make_team):
    team = make_team(cases=[case("a", 1, deal_order=9), case("b", 1, deal_order=2), case("c", 2, deal_order=5)])
    audited(team.lee)
    assert team.lee.api("POST", "{study}/audit/duplicates/merge").status_code < 300
    assert order(team.study) == {"a": 2, "b": 2, "c": 5}


def test_outputs_that_arrive_in_parts_are_dealt_in_the_stored_order(make_team, add):
    def outputs(keys):
        return [{"case": key, "tool": "x", "text": "Yes."} for key in keys]

    same = {"questions": [CORRECT], "reviewers": 1}
    team = make_team(cases=cases(a=1, b=2, c=3, d=4, e=5, f=6), outputs=outputs("bcef"), **same)
    keys = dealt(team.ann, {"question": "correct", "slot": "A", "label": "yes"})
    assert next(keys) == "b"
    add(cases=0, outputs=outputs("da"), **same)
    assert list(keys) == list("acdef")
    assert not Task.objects.filter(position__gt=F("study__last_position")).exists()


@pytest.mark.parametrize("dies_at_step", [None, 1, 3])
def test_a_first_import_in_many_steps_is_dealt_in_the_stored_order(add, monkeypatch, dies_at_step):
    """Its cases are planned in the order of their rows, and have one task, several or none."""
    plan, steps = task_plan._plan_cases, count(1)

    def plan_or_die(*arguments):
        if next(steps) == dies_at_step:
            raise SystemExit
        plan(*arguments)

    monkeypatch.setattr("evaluations.corpus.chunks.step_size", lambda: 8)
    monkeypatch.setattr(task_plan, "_plan_cases", plan_or_die)
    rows = [{"case": f"c{n}", "family": f"f{n % 11}", "text": str(n)} for n in range(30)]
    outputs = [
        {"case": f"c{n}", "tool": f"t{tool}", "text": "Yes" * (tool + 1)} for n in range(30) for tool in range(n % 6)
    ]
    with pytest.raises(SystemExit) if dies_at_step else nullcontext():
        add(cases=rows, outputs=outputs, questions=[CORRECT], outputs_per_task=2)
    sweep_imports()
    run_due()

    line = list(Task.objects.order_by("position").values_list("position", "case__deal_order", "case", "item_ids"))
    positions, places, case_ids, item_ids = zip(*line, strict=True)
    assert list(places) == sorted(places)
    assert len(set(positions)) == len(line) > len(set(case_ids)) == len(list(groupby(case_ids))) == 25
    assert sorted(chain(*item_ids)) == sorted(Item.objects.values_list("pk", flat=True))
    assert max(positions) <= Study.objects.get().last_position
