import pytest
from django.db import connection

from evaluations.models import Case, Document
from evaluations.models.bulk import MOST_ROWS, insert


def test_rows_keep_their_order_and_values_and_get_random_ids(make_study):
    study, values = make_study(), [{"é": 1}, {"é": True}, {"é": 1.5}, {}]
    rows = [(f"100%s ?{number}", values[number % 4]) for number in range(2 * MOST_ROWS - 1)]
    insert(Case, ("key", "metadata"), rows, study=study.pk, family="bulk")
    cases = Case.objects.filter(family="bulk").order_by("pk")
    assert repr([(case.key, case.metadata) for case in cases]) == repr(rows)
    assert {case.uid.version for case in cases} == {4}


def test_rows_that_are_all_alike_are_all_inserted(make_study):
    insert(Document, ("text", "page_starts"), [("alike", (0, 3))] * 3, study=make_study().pk)
    assert [each.page_starts for each in Document.objects.filter(text="alike")] == [[0, 3]] * 3


@pytest.mark.django_db
@pytest.mark.parametrize(("sql", "expected"), [("%s", "100%s"), ("'%%s' || %s", "%s100%s"), ("%s || '%%'", "100%s%")])
def test_a_per_cent_sign_in_a_query_or_a_value_is_no_placeholder(sql, expected):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {sql}", ["100%s"])
        assert cursor.fetchone() == (expected,)
