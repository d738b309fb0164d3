"""A blind lead's list of cases and a case's page: order, search and counts are surfaces too."""

from evaluations.models import Case
from tests.cast import CORRECT


def test_the_order_and_the_search_of_the_list_know_no_key(make_team):
    lee = make_team(cases=[{"case": f"key{n:02}", "text": f"{n:02}"} for n in range(20)]).lee
    listed = [line["excerpt"] for line in lee.api("GET", "{study}/cases").json()["results"]]
    assert listed != sorted(listed)
    assert [lee.api("GET", "{study}/cases?words=" + words).json()["count"] for words in ("07", "key07")] == [1, 0]


def test_a_case_shows_its_outputs_shuffled_and_no_failed_run(make_team):
    outputs = [{"case": "c0", "tool": f"tool{n:02}", "text": f"{n:02}"} for n in range(12)]
    lee = make_team(questions=[CORRECT], outputs=[*outputs, {"case": "c0", "tool": "down", "error": "timeout"}]).lee
    shown = [output["text"] for output in lee.api("GET", f"cases/{Case.objects.get().uid}").json()["outputs"]]
    assert shown != sorted(shown) == [output["text"] for output in outputs]
