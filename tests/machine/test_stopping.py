"""The machine's study is too small for a verdict, so these runs start it with families that were judged elsewhere."""

from random import Random

import pytest

from evaluations.studies.stopping import is_decided, read_standing
from tests.cast import import_study, label
from tests.machine import contents
from tests.machine.registry import ACTIONS
from tests.machine.test_machine import small_and_seeded, take_step  # noqa: F401
from tests.machine.world import World

EAST = f"{contents.HIDDEN}east"
pytestmark = [pytest.mark.django_db, pytest.mark.slow]


def with_a_head_start(south):
    study, judged = contents.study_contents(2, exercises=True), range(50, 61)
    study["outputs"] += [row for number in range(2, 6) for row in contents.output_rows(number, [EAST])]
    for place, number in enumerate(judged):
        study["cases"].append(contents.case_row(number, number, deal_order=place))
        study["outputs"] += contents.output_rows(number, [*contents.TOOLS, EAST])
        for name in ("first", "second"):
            said = zip([*contents.TOOLS, EAST], ("yes", south, "no"), strict=True)
            study["labels"] += [
                label(contents.key(number), name, each, question="ok", tool=tool) for tool, each in said
            ]
            study["labels"].append(label(contents.key(number), name, "not_located"))
    return study | {"slug": "ahead", "stop": "when_decided", "overlap": 0.5}


@pytest.mark.parametrize(("south", "decided", "spared"), [("no", True, ()), ("yes", False, (EAST,))])
def test_any_actions_once_it_is_decided_or_a_tool_is_beaten(tmp_path, south, decided, spared):
    world, random = World(tmp_path, 2, exercises=False, thorough=False), Random(south)
    world.enter(import_study(tmp_path, **with_a_head_start(south)))
    assert (is_decided(world.study), read_standing(world.study).spared) == (decided, spared)
    for _ in range(14):
        possible = [name for name, each in ACTIONS.items() if each.when(world) for _ in range(each.weight)]
        take_step(world, random.choice(possible), random)
