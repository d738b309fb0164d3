import csv
import io

import pytest
from django.utils import timezone

from evaluations.blinding import exposures
from evaluations.models import Case, Event, Exposure
from tests.cast import TEXT, N, Person, prediction


@pytest.fixture
def team(make_team):
    team = make_team(cases=[{"case": "secret-key", "text": TEXT}], predictions=[prediction("secret-key", "ambiguous")])
    team.ann.suggestions(team.ann.answer(N))
    team.lee.api("PUT", f"cases/{Case.objects.get().uid}/exclusion", {"reason": "secret-tool broke"})
    return team


def sentences(admin, query=""):
    return [line["sentence"] for line in admin.api("GET", "{study}/log" + query).json()["results"]]


def test_details_wait_for_unblinding(team):
    assert sentences(team.ada, "?who=ann") == ["ann saw the suggestions for a case."]
    assert "lee excluded a case." in sentences(team.ada, "?kind=changed")
    assert "secret" not in team.ada.pages.get("/s/study/people/log").text
    assert team.ada.api("GET", "{study}/log.csv").status_code == 403
    exposures.unblind(team.ada.member, "Done")
    assert sentences(team.ada, "?kind=saw") == [
        "ada unblinded (reason: Done).",
        "ann saw the suggestions for a case (case: secret-key).",
    ]


def test_the_download_is_logged_and_holds_no_formula(team):
    Person(team.study, "=1+1", "lead").pending()
    exposures.unblind(team.ada.member)
    reply = team.ada.pages.get("/s/study/people/log.csv", {"who": "=1+1"})
    [line] = csv.DictReader(io.StringIO(b"".join(reply.streaming_content).decode("utf-8-sig")))
    assert (line["who"], line["sentence"]) == ("'=1+1", "'=1+1 opened the results.")
    assert sentences(team.ada, "?kind=exported") == ["ada downloaded this log."]


def test_pages_lose_and_repeat_nothing_where_times_tie(team):
    ada, same = team.ada, {"study": team.study, "at": timezone.now()}
    Event.objects.bulk_create(Event(action="trial.ended", detail={"trial": n}, **same) for n in range(130))
    Exposure.objects.bulk_create(Exposure(kind="results", **same) for _ in range(130))
    said, address = [], "{study}/log"
    while address:
        page = ada.api("GET", address.split("/api/v1/")[-1]).json()
        said, address = said + [line["sentence"] for line in page["results"]], page["next"]
    assert len(said) == Event.objects.count() + Exposure.objects.count()
    assert len({each for each in said if "ended trial" in each}) == 130


@pytest.mark.parametrize(("after", "status"), [("x", 400), ("9" * 17 + ".0.1", 200), ("-" + "9" * 17 + ".1.1", 200)])
def test_any_page_key_gets_a_plain_answer(team, after, status):
    assert team.ada.api("GET", f"{{study}}/log?after={after}").status_code == status
