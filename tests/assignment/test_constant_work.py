"""A reviewer's requests, and what they wait for, take as many of SQLite's steps in a large study as in a small one."""

from contextlib import contextmanager

import pytest
from django.db import connection

from evaluations.importers.follow_up import ANALYZE_FROM
from evaluations.studies.acts import tools_seen_by
from tests.cast import CORRECT, N, Team, prediction

pytestmark = pytest.mark.sqlite


def with_suggestions(keys):
    return {"reviewers": 1, "predictions": [prediction(key, "not_located") for key in keys]}, [N]


def with_overlap_and_stopping(keys):
    outputs = [{"case": key, "tool": tool, "text": f"Reply {len(tool)}"} for key in keys for tool in ("one", "other")]
    contents = {"questions": [CORRECT | {"pass": ["yes"]}], "outputs": outputs, "overlap": 0.2, "stop": "when_decided"}
    return contents, [{"question": "correct", "label": "yes", "slot": slot} for slot in "AB"]


def with_two_reviewers(keys):
    return {}, [N]


@contextmanager
def counting_steps():
    """In tens. The planner has statistics by now, and with them may choose to read a whole table."""
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(10), 10)
    try:
        yield steps
    finally:
        connection.connection.set_progress_handler(None, 0)


def count_steps(team, answers):
    team.ann.next()  # The first deal lists the study's tools, which are then kept.
    with counting_steps() as steps:
        for person in (team.ann, team.bo) * 5:
            person.suggestions(person.answer(*answers))
            assert person.send("skip", person.next(), reason="Unclear.").status_code < 300
            assert person.pages.get(f"/s/{person.slug}/review/").status_code == 200
    return sum(steps)


@pytest.mark.parametrize("kind", [with_two_reviewers, with_suggestions, with_overlap_and_stopping])
def test_locking_skipping_and_dealing_read_no_whole_table(make_study, kind):
    steps = []
    for size in (ANALYZE_FROM, 3 * ANALYZE_FROM):
        contents, answers = kind([f"c{number}" for number in range(size)])
        steps.append(count_steps(Team(make_study(slug=f"of-{size}", cases=size, **contents)), answers))
    assert 0 < steps[1] < 1.3 * steps[0]


def test_an_edit_does_not_read_every_output_for_each_tool(make_study):
    """Locks wait while it notes which tools' results its author has seen."""
    steps = []
    for tools in (2, 20):
        outputs = [{"case": f"c{n // tools}", "tool": f"t{n % tools}", "text": f"{n}"} for n in range(ANALYZE_FROM)]
        team = Team(make_study(slug=f"of-{tools}", cases=len(outputs) // tools, questions=[CORRECT], outputs=outputs))
        assert team.ada.api("POST", "{study}/unblinding").status_code < 300
        with counting_steps() as counted:
            assert tools_seen_by(team.study, team.ada.member) == []
        steps.append(sum(counted))
    assert ANALYZE_FROM < steps[1] < 1.3 * steps[0]
