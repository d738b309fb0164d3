from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluations.access.throttle import FAILURES


def test_wrong_tokens_are_limited_by_address_and_a_good_one_costs_nothing(make_team, client):
    ann = make_team().ann

    def ask(token, address="192.0.2.1"):
        return client.get("/api/v1/studies", headers={"Authorization": f"Token {token}"}, REMOTE_ADDR=address)

    assert {ask("wrong").status_code for _ in range(FAILURES)} == {401}
    refused = ask("wrong")
    assert (refused.status_code, refused["Retry-After"]) == (429, "60")
    assert ask("wrong", "192.0.2.2").status_code == 401
    with CaptureQueriesContext(connection) as queries:
        assert ask(ann.token).status_code == 200
    assert [query for query in queries if "cache" in query["sql"]] == []
