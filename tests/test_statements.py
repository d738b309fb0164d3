from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from evaluations.models import Assignment, Case, Task
from evaluations.models.statements import Prepared, add, reread, write


def held(uid, reviewer, after):
    return Assignment.objects.filter(uid=uid, reviewer=reviewer, expires_at__gt=after).select_related("task")


def test_a_prepared_query_gives_the_rows_that_the_orm_gives(make_team):
    team, query, now = make_team(cases=2), Prepared(held), timezone.now()
    team.ann.next()
    team.bo.next()
    for assignment in Assignment.objects.all():
        [found] = query(assignment.uid, assignment.reviewer, now)
        assert vars(found) | {"_state": None} == vars(assignment) | {"_state": None}
        assert found.task.item_ids == assignment.task.item_ids
        assert query.first(assignment.uid, assignment.reviewer, now + timedelta(hours=1)) is None


def test_related_rows_come_with_it_and_a_missing_one_is_none(make_study, django_assert_num_queries):
    make_study(cases=1)
    query = Prepared(lambda pk: Task.objects.select_related("case__study", "reserved_for").filter(pk=pk))
    task = Task.objects.select_related("case__study").get()
    with django_assert_num_queries(1):
        [found] = query(task)
        assert (found, found.case, found.case.study, found.reserved_for) == (task, task.case, task.case.study, None)
        assert found.case.study.settings == task.case.study.settings
    found.queued = 7
    found.save()
    assert Task.objects.get().queued == 7


def test_lists_of_ids_and_plain_values(make_study):
    make_study(cases=3)
    keys = Prepared(
        lambda ids, key: Case.objects.filter(pk__in=ids.each).exclude(key=key).values_list("key", "metadata")
    )
    ids = list(Case.objects.order_by("key").values_list("pk", flat=True))
    assert (keys(ids[:2], "c0"), keys(ids[2:], "'; --"), keys([], "")) == ([("c1", {})], [("c2", {})], [])


@pytest.mark.django_db(transaction=True)
def test_threads_keep_their_own_arguments(make_study):
    make_study(cases=4)
    query = Prepared(lambda key: Case.objects.filter(key=key))

    def ask(key):
        try:
            return {query(key)[0].key for _ in range(50)}
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, ["c0", "c1", "c2", "c3"])) == [{"c0"}, {"c1"}, {"c2"}, {"c3"}]


def test_write_stores_only_the_named_fields(make_study):
    make_study()
    task = Task.objects.get()
    task.slots, task.queued, task.taken = [[1, 2]], 7, 5
    write(task, "slots", "queued")
    reread(task)
    assert (task.slots, task.queued, task.taken) == ([[1, 2]], 7, 0)


def test_add_stores_a_new_row_as_save_would(make_study):
    case = Case(study=make_study(), key="new", family="f", metadata={"pages": [1]})
    add(case)
    assert vars(Case.objects.get(key="new")) | {"_state": None} == vars(case) | {"_state": None}


def test_a_querys_own_texts_stay_text(make_study):
    study = make_study(cases=0)
    keys = ["plain_word", "it's", "100%s", "'; --", ""]
    Case.objects.bulk_create(Case(study=study, key=key, family=key) for key in keys)
    for key in keys:
        query = Prepared(partial(with_key, key))
        assert [each.key for each in query(study)] == [key]


def with_key(key, study):
    return Case.objects.filter(study=study, key=key, deal_order__gt=-1, deal_order__lt=1)


@pytest.mark.sqlite
def test_sqlite_plans_a_statement_once_although_a_partial_index_serves_it(make_study):
    study, planned = make_study(), []
    query = Prepared(lambda pk, now: Assignment.objects.filter(study=pk, state="open", expires_at__lte=now))
    # SQLite asks for leave to read each column whenever it plans.
    connection.connection.set_authorizer(lambda *asked: planned.append(asked) or 0)
    try:
        query(study, timezone.now())
        at_first = len(planned)
        query(study, timezone.now())
    finally:
        connection.connection.set_authorizer(None)
    assert len(planned) == at_first > 0


def test_a_value_of_another_type_is_stored_as_save_would(make_study):
    make_study()
    task = Task.objects.get()
    task.queued, task.closed, task.family, task.purpose, task.spared = "7", 1, 12, Task.Purpose.CHECK, None
    write(task, "queued", "closed", "family", "purpose", "spared")
    assert Task.objects.filter(queued=7, closed=True, family="12", purpose="check", spared__isnull=True).exists()


def test_a_refused_statement_raises_djangos_error(make_study):
    study = make_study(cases=1)
    with pytest.raises(IntegrityError), transaction.atomic():
        add(Case(study=study, key="c0", family="f"))
