import pytest

from evaluations.blinding import exposures
from evaluations.models import Item, Job, Scorer
from evaluations.reports.snapshots import take_snapshot
from tests.jobs.running import run_due
from tests.scoring.support import define, draw, judged, quiz, review_all, scored

ALIASES = ["Imported scorer 1", "Imported scorer 2"]


@pytest.mark.parametrize(
    ("kind", "posted", "stored"),
    [
        ("exact", {"separator": "", "normalise": "case"}, {"separator": "", "normalise": "case"}),
        ("numeric", {"absolute": "0.5", "relative": ""}, {"absolute": 0.5, "relative": 0}),
        ("json_schema", {"schema": '{"type":\r\n"object"}'}, {"schema": '{"type":\n"object"}'}),
        ("semantic", {"model": "m", "temperature": "0", "max_tokens": ""}, {"temperature": 0, "structured": False}),
        ("hybrid", {"parts": ALIASES, "policy": "all", "decider": ALIASES[1]}, {"parts": ["strict", "fair"]}),
    ],
)
def test_each_form_stores_its_settings(make_team, settings, kind, posted, stored):
    settings.LLM_URL = ""
    reply = make_team(**judged(1)).ada.pages.post(f"/s/study/scorers/new/{kind}", {"name": "mine", **posted})
    assert reply.status_code == 302, reply.content
    assert Scorer.objects.get().definition.items() >= stored.items()


def test_stopping_a_run(make_team):
    ada = make_team(**quiz("x")).ada
    define(ada, "exact")
    for action in ("run", "stop"):
        ada.pages.post("/s/study/scorers/act", {action: "exact"})
    run_due()
    assert Job.objects.get(key="exact").state == "cancelled"


@pytest.mark.parametrize(
    ("address", "posted", "said"),
    [
        ("draw", {"budget": "many"}, "budget"),
        ("pick", {"cases": "c1\nnowhere"}, "no case &quot;nowhere&quot;"),
        ("pick", {"cases": "c\0"}, "NUL"),
        ("pick", {"cases": " "}, "at least 1"),
        ("act", {"stop": "\0"}, "NUL"),
        ("act", {"stop": "nobody"}, "no built-in scorer"),
    ],
)
def test_bad_input_is_explained(make_team, address, posted, said):
    ada = make_team(**judged(40)).ada
    draw(ada, 30)
    assert said in ada.pages.post(f"/s/study/scorers/{address}", posted, follow=True).content.decode()


def test_a_count_of_errors_opens_transcripts_with_the_scorers_explanation(make_team):
    team = make_team(**quiz("<b>The ACT's main city</b>", "Canberra", reviewers=1))
    scored(team.ada, "contains")
    review_all(team.ann, lambda text: True)
    exposures.unblind(team.ada.member)
    snapshot = take_snapshot(team.study)
    rows = snapshot.report["scorers"]["correct"]["scorers"][0]["errors"]["scorer"]["rows"]
    [row] = team.ada.api("GET", f"{{study}}/reports/{snapshot.number}/rows?{rows}").json()["results"]
    assert row["id"] == str(Item.objects.earliest("pk").uid)
    address = f"/s/study/scorers/outputs/{row['id']}/"
    assert address in team.ada.pages.get(f"/s/study/cases/?report={snapshot.number}&open={row['id']}").content.decode()
    page = team.ada.pages.get(address).content.decode()
    assert all(words in page for words in ("&lt;b&gt;The ACT", "does not contain “Canberra”", "Scorer&#x27;s error"))
