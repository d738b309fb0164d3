from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluations.assignment.reserved_tasks import reserve, unreserve
from evaluations.models import Task
from evaluations.studies.transactions import study_transaction
from evaluations.studies.work_counts import recounting
from tests.cast import N


def set_aside(team, person, *keys):
    """Move these cases' tasks from the shared lanes to one person's."""
    with study_transaction(team.study):
        tasks = [Task.objects.get(case__key=key) for key in keys]
        with recounting(team.study, [task.case_id for task in tasks]):
            for task in tasks:
                task.delete()
        reserve(team.study, person.member, tasks)
    return [task.pk for task in tasks]


def numbers(person):
    met = []
    while assignment := person.next():
        person.send("lock", assignment, N)
        met.append(int(assignment["case"]["text"][-2]))
    return met


def test_reserved_tasks_come_first_in_order_and_to_nobody_else(make_team):
    team = make_team(cases=4)
    set_aside(team, team.ann, "c3", "c1")
    assert team.ann.next()["progress"] == {"done": 0, "total": 4}
    assert sorted(numbers(team.bo)) == [0, 2]
    assert numbers(team.ann)[:2] == [3, 1]


def test_a_skipped_task_is_passed_and_can_be_taken_back(make_team):
    team = make_team(cases=2)
    set_aside(team, team.ann, "c0", "c1")
    team.ann.send("skip", skipped := team.ann.next())
    assert (numbers(team.ann), team.bo.next()) == ([1], None)
    assert team.ann.send("take-back", skipped).status_code == 200


def test_taking_tasks_back_withdraws_what_is_held(make_team):
    team = make_team(cases=2)
    tasks = set_aside(team, team.ann, "c0", "c1")
    held = team.ann.next()
    with study_transaction(team.study):
        unreserve(team.study, tasks)
    assert (team.ann.send("lock", held, N).status_code, team.ann.next(), Task.objects.count()) == (409, None, 1)


def test_each_lane_is_read_from_its_own_index(make_team):
    team = make_team(cases=3)
    set_aside(team, team.ann, "c0")
    with CaptureQueriesContext(connection) as captured:
        team.ann.next()
        team.bo.next()
    lanes = [each["sql"] for each in captured if 'FROM "evaluations_task" WHERE (NOT EXISTS' in each["sql"]]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL enable_seqscan = off")
        prefix = connection.ops.explain_query_prefix()
        plans = " ".join(str(cursor.execute(f"{prefix} {sql}").fetchall()) for sql in lanes)
    assert [name for name in ("task_reserved", "task_queued", "task_position") if name not in plans] == []
