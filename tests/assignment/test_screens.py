import json
from collections import Counter
from itertools import combinations
from random import Random

import pytest

from evaluations.assignment.output_groups import Grouper, Slot
from evaluations.importers.files import import_files
from evaluations.models import Answer, Assignment, Item, Output, Task
from tests.cast import BEST, EVIDENCE, QUALITY


def outputs(tools, cases=1, runs=1):
    return [
        {"case": f"c{case}", "tool": tool, "run": run, "text": f"Reply {case}.{number}.{run}"}
        for case in range(cases)
        for number, tool in enumerate(tools)
        for run in range(1, runs + 1)
    ]


def work_through(person):
    done = []
    while sheet := person.next():
        labels = {"quality": 3, "best": "tie", "audited": "not_located"}
        done.append(person.answer(*({**ask, "label": labels[ask["question"]]} for ask in sheet["asks"])))
    return done


def slots(tools):
    return [Slot({pk: tool}) for pk, tool in enumerate(tools)]


def test_every_output_is_dealt_and_has_a_rival_on_a_screen_that_fits():
    random = Random(3)
    for _ in range(200):
        size, given = random.randint(2, 5), slots("ab" + "".join(random.choices("aaabcde", k=random.randint(0, 12))))
        screens = Grouper(size, comparing=True).split(given)
        assert all(slot in [each for screen in screens for each in screen] for slot in given)
        assert all(
            len(screen) <= size and len({tool for each in screen for tool in each.tools.values()}) > 1
            for screen in screens
        )


@pytest.mark.parametrize(("tools", "size"), [("abcdefg", 4), ("abcdef", 3), ("abcde" * 3, 4), ("abc", 2)])
def test_every_two_tools_meet_about_equally_often(tools, size):
    grouper = Grouper(size, comparing=True)
    screens = [screen for _ in range(40) for screen in grouper.split(slots(tools))]
    met = Counter(
        pair
        for screen in screens
        for pair in combinations(sorted(tool for each in screen for tool in each.tools.values()), 2)
    )
    assert sorted(met) == list(combinations(sorted(set(tools)), 2))
    assert max(met.values()) - min(met.values()) <= 3


@pytest.mark.parametrize("tools", ["a" * 60 + "b", "a" * 50 + "b" * 9 + "c" * 8, "ab" * 40, "abcdefghijkl" * 3])
def test_a_large_case_has_a_rival_on_every_screen_too(tools):
    for size in (2, 3, 4, 6):
        screens = Grouper(size, comparing=True).split(slots(tools))
        assert {pk for screen in screens for slot in screen for pk in slot.tools} == set(range(len(tools)))
        assert all(
            len(screen) <= size and len({tool for slot in screen for tool in slot.tools.values()}) > 1
            for screen in screens
        )


def test_thirty_tools_meet_about_equally_often_and_never_themselves():
    grouper, given = Grouper(4, comparing=True), slots([*range(30)] * 3)
    screens = (
        sorted(tool for each in screen for tool in each.tools.values())
        for _ in range(60)
        for screen in grouper.split(given)
    )
    met = Counter(pair for screen in screens for pair in combinations(screen, 2))
    assert sorted(met) == list(combinations(range(30), 2))
    # Each two meet 18 times on average.
    assert max(met.values()) - min(met.values()) <= 6


def test_grouping_weighs_no_more_places_for_an_output_as_outputs_grow(monkeypatch):
    def weighed(tools):
        calls, real = [], Grouper._joining
        with monkeypatch.context() as patch:
            patch.setattr(Grouper, "_joining", lambda *given: calls.append(1) or real(*given))
            Grouper(4, comparing=True).split(slots([*map(str, range(tools))] * 3))
        return len(calls) / tools

    assert weighed(300) <= 1.1 * weighed(30) <= 1.1 * weighed(3)


def test_the_names_of_tools_change_no_screen(make_study):
    def screens(slug, tools):
        study = make_study(slug=slug, questions=[BEST], cases=5, outputs=outputs(tools, 5, 2))
        texts = dict(Output.objects.values_list("pk", "text"))
        return sorted([texts[pk] for (pk,) in task.slots] for task in Task.objects.filter(study=study))

    assert screens("one", "abcde") == screens("two", "zkqam")


def test_each_output_is_rated_once_and_a_cases_screens_follow_one_another(make_team):
    team = make_team(questions=[EVIDENCE, QUALITY, BEST], cases=3, outputs=outputs("abcde", 3, 2))
    done = work_through(team.ann)
    assert sorted(len(sheet["outputs"]) for sheet in done) == [3] * 6 + [4] * 3
    assert [len({sheet["case"]["text"] for sheet in done[at : at + 3]}) for at in (0, 3, 6)] == [1, 1, 1]
    assert sorted(Answer.objects.values_list("item", flat=True)) == sorted(Item.objects.values_list("pk", flat=True))
    assert Item.objects.filter(question__key="best").count() == 3 * (3 + 3 + 6)


def test_each_tool_stands_equally_often_in_each_place(make_team):
    work_through(make_team(questions=[BEST], cases=6, outputs=outputs("abc", 6)).ann)
    tool = dict(Output.objects.values_list("pk", "tool"))
    places = Counter((at, tool[pk]) for each in Assignment.objects.all() for at, (pk,) in enumerate(each.slots))
    assert list(places.values()) == [2] * 9


def test_an_import_may_compare_outputs_that_are_never_shown_together(make_study):
    about = {"case": "c0", "question": "best", "reviewer": "old", "origin": "human", "label": "win"}
    labels = [{**about, "tool": one, "other_tool": other} for one, other in combinations("abcdef", 2)]
    make_study(questions=[BEST], outputs=outputs("abcdef"), labels=labels)
    assert (Answer.objects.count(), Item.objects.count()) == (15, 15)
    assert [len(task.item_ids) for task in Task.objects.all()] == [3, 3]


@pytest.mark.parametrize("started", [False, True])
def test_a_tool_that_comes_later_is_compared_with_earlier_ones(make_team, tmp_path, started):
    team = make_team(questions=[QUALITY, BEST], outputs=outputs("abcd"))
    first = work_through(team.ann) if started else []
    (late := tmp_path / "outputs.jsonl").write_text(json.dumps({"case": "c0", "tool": "e", "text": "Late"}))
    import_files([late], "study")
    rest = work_through(team.ann)
    assert [len(sheet["outputs"]) > 1 for sheet in first + rest] == [True, True]
    assert Answer.objects.filter(item__question__key="quality").count() == 5
    assert not Item.objects.filter(retired=False, answers=None).exists()
