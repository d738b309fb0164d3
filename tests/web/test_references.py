import io
import zipfile

import pytest

from evaluations.models import Copy, Event, Exposure
from tests.jobs.running import run_due

TAB = "/s/study/references/"


@pytest.fixture
def team(make_team):
    return make_team(cases=2)


def names_in(reply):
    return zipfile.ZipFile(io.BytesIO(reply.getvalue())).namelist()


def test_freezing_is_blind_and_downloading_is_not(team):
    assert "Freezing" in team.ada.pages.post(TAB + "freeze", follow=True).text
    run_due()
    page = team.ada.pages.get(TAB).text
    assert ("Unblind to download" in page, "Waiting for answers: 2" in page, Exposure.objects.exists()) == (
        True,
        False,
        False,
    )
    refused = team.ada.pages.get(TAB + "v1.zip")
    assert (refused.status_code, f'name="next" value="{TAB}v1.zip"' in refused.text) == (403, True)
    assert "You still have 2 cases" in refused.text

    reply = team.ada.pages.post("/s/study/unblind/", {"next": TAB + "v1.zip", "reason": "Done"}, follow=True)
    assert {"reference.jsonl", "datasheet.md", "manifest.json"} < set(names_in(reply))
    assert (Exposure.objects.get().reason, Event.objects.last().action) == ("Done", "reference_set.downloaded")
    assert "Waiting for answers: 2" in team.ada.pages.get(TAB).text


def test_the_api_gives_the_same_bytes_as_the_page(team):
    assert team.ada.api("POST", "{study}/references").status_code == 202
    run_due()
    assert team.ada.api("GET", "{study}/references/v1.zip").status_code == 403
    assert team.ada.api("POST", "{study}/unblinding").json()["unblinded"]
    content = team.ada.api("GET", "{study}/references/v1.zip").getvalue()
    assert content == team.ada.pages.get(TAB + "v1.zip").getvalue()
    assert team.ada.api("GET", "{study}/references").json()["results"][0]["size"] == len(content)
    assert team.ada.api("GET", "{study}/references/v2.zip").status_code == 404


def test_an_export_replaces_the_one_before(team):
    assert team.ada.pages.post(TAB + "export").status_code == 403
    team.ada.pages.post("/s/study/unblind/")
    assert team.ada.pages.get(TAB + "export.zip").status_code == 404
    for _ in range(2):
        team.ada.pages.post(TAB + "export")
        run_due()
    assert "study.toml" in names_in(team.ada.pages.get(TAB + "export.zip"))
    assert (Copy.objects.count(), "has changed since" in team.ada.pages.get(TAB).text) == (1, False)


def test_a_lead_can_look_but_not_freeze_or_unblind(team):
    replies = team.lee.pages.get(TAB), team.lee.pages.post(TAB + "freeze"), team.lee.pages.post("/s/study/unblind/")
    assert [reply.status_code for reply in replies] == [200, 403, 403]


@pytest.mark.parametrize("wanted", ["https://example.org/", "//example.org/", "home"])
def test_unblinding_returns_only_to_this_site(team, wanted):
    assert team.ada.pages.post("/s/study/unblind/", {"next": wanted}).url == TAB
