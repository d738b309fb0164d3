import pytest

from evaluations.models import Bar, Case
from tests.cast import CORRECT, label

HIDDEN = ("key-7", "family-7", "split-7", "meta-7", "tool-7", "crash-7")


@pytest.fixture
def team(make_team):
    case = {"case": "key-7", "prompt": "Say <hi>", "family": "family-7", "split": "split-7", "items": "meta-7"}
    runs = [{"case": "key-7", "tool": "tool-7", "text": "Hi"}, {"case": "key-7", "tool": "b", "error": "crash-7"}]
    labels = [label("key-7", name, "yes", question="correct", tool="tool-7") for name in "xy"]
    team = make_team(questions=[CORRECT], cases=[case], outputs=runs, labels=labels)
    team.ada.pages.post("/s/study/results/open")
    return team


@pytest.mark.parametrize("pages", [True, False])
def test_hidden_columns_show_only_once_unblinded(team, pages):
    def seen():
        uid = Case.objects.get().uid
        if pages:
            text = team.ada.pages.get("/s/study/cases/").text + team.ada.pages.get(f"/cases/{uid}/").text
        else:
            text = team.ada.api("GET", "{study}/cases").text + team.ada.api("GET", f"cases/{uid}").text
        found = team.ada.api("GET", "{study}/cases?words=key-7").json()["count"]
        return "agreed" in text.lower(), tuple(word for word in HIDDEN if word in text), found

    assert (seen(), Bar.objects.exists()) == ((True, (), 0), False)
    team.ada.pages.post("/s/study/unblind/")
    assert seen() == (True, HIDDEN, 1)


def test_a_case_is_excluded_with_a_reason_and_restored(team):
    where = f"/cases/{Case.objects.get().uid}/"
    assert "Give a reason." in team.ada.pages.post(where + "exclude", {"reason": " "}, follow=True).text
    team.ada.pages.post(where + "exclude", {"reason": "Wrong language"})
    assert "Wrong language" in team.ada.pages.get("/s/study/cases/?excluded=1").text
    team.ada.pages.post(where + "restore")
    assert "No cases match" in team.ada.pages.get("/s/study/cases/?excluded=1").text


@pytest.mark.parametrize("unblinded", [False, True])
def test_pages_give_every_case_once(make_team, unblinded):
    ada = make_team(cases=120).ada
    if unblinded:
        ada.api("POST", "{study}/unblinding")
    seen, more = [], "/api/v1/studies/study/cases"
    while more:
        page = ada.api("GET", more.split("/api/v1/")[1]).json()
        seen, more = seen + [line["id"] for line in page["results"]], page["next"]
    assert sorted(seen) == sorted(str(uid) for uid in Case.objects.values_list("uid", flat=True))
