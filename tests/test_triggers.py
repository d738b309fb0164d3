import pytest
from django.db import IntegrityError, connection, transaction

from evaluations.models import Answer, Event, Exposure, Ruling, Study
from evaluations.studies.lifecycle import delete_study
from tests.cast import D, N


def disputed_and_ruled(make_team, slug):
    team = make_team(slug=slug)
    team.ann.answer(D)
    team.bo.answer(N)
    team.lee.rule(team.lee.pending()[0], label="documented")
    return team


@pytest.mark.parametrize("model", [Answer, Ruling, Exposure, Event])
@pytest.mark.parametrize("statement", ["DELETE FROM {}", "UPDATE {} SET at = at"])
def test_the_database_refuses_to_change_the_record(make_team, model, statement):
    disputed_and_ruled(make_team, "one")
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement.format(model._meta.db_table))


@pytest.mark.django_db(transaction=True)
def test_deleting_a_study_takes_its_own_rows_and_no_others(make_team):
    doomed = disputed_and_ruled(make_team, "one")
    disputed_and_ruled(make_team, "two")
    delete_study(doomed.study)
    assert Study.objects.get().slug == "two"
    assert list(Answer.objects.values_list("study__slug", flat=True)) == ["two", "two"]
