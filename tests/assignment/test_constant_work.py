"""A reviewer's requests take as many of SQLite's steps in a large study as in a small one."""

import pytest
from django.db import connection

from evaluations.importers.follow_up import ANALYZE_FROM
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


def count_steps(team, answers):
    """In tens. The planner has statistics by now, and with them may choose to read a whole table."""
    people, steps = (team.ann, team.bo), []
    team.ann.next()  # The first deal lists the study's tools, which are then kept.
    connection.connection.set_progress_handler(lambda: steps.append(10), 10)
    try:
        for person in people * 5:
            person.suggestions(person.answer(*answers))
            assert person.send("skip", person.next(), reason="Unclear.").status_code < 300
            assert person.pages.get(f"/s/{person.slug}/review/").status_code == 200
    finally:
        connection.connection.set_progress_handler(None, 0)
    return sum(steps)


@pytest.mark.parametrize("kind", [with_two_reviewers, with_suggestions, with_overlap_and_stopping])
def test_locking_skipping_and_dealing_read_no_whole_table(make_study, kind):
    steps = []
    for size in (ANALYZE_FROM, 3 * ANALYZE_FROM):
        contents, answers = kind([f"c{number}" for number in range(size)])
        steps.append(count_steps(Team(make_study(slug=f"of-{size}", cases=size, **contents)), answers))
    assert 0 < steps[1] < 1.3 * steps[0]
