"""An admin who has read earlier results sees none of a new version's until they unblind again."""

import re
from uuid import UUID

import pytest

from evaluations.blinding import exposures
from evaluations.models import Case, Exposure, Item, Job, Output
from evaluations.reports import overview
from tests.blinding.releases import CASES, bring, first_week, judge, outputs
from tests.blinding.replay import recording
from tests.blinding.walk import routes, walk
from tests.cast import CORRECT, Person, Team
from tests.decisions.support import report_of
from tests.jobs.running import run_due

RULES = {"primary": "correct", "threshold": 0.5}
WEEK_ONE = first_week(questions=[CORRECT | {"pass": ["yes"]}], decision=RULES)
SIGNATURE = {"tool": None, "owner": "Owner", "scope": "All", "review_on": "2999-01-01"}
# What times and random ids change: a pace, a zip's size, the overview's stamp, and week one's report in its record.
TIMED = re.compile(r'"(mean_seconds|size)":[\d.e-]+|shown=[^"]+|base64,[^"]+|\b\d+\.\d\sKB')


def read_and_sign(admin):
    exposures.unblind(admin.member)
    number = report_of(admin.member.study)["number"]
    assert admin.api("POST", "{study}/decisions", SIGNATURE | {"report": number}).status_code == 201


def after_week_one(study):
    team = Team(study)
    judge(team.ann)
    read_and_sign(team.ada)
    return team


@pytest.fixture
def team(make_study):
    return after_week_one(make_study(**WEEK_ONE))


class Parameters(dict):
    """Any other parameter of a route names nothing."""

    def __missing__(self, name):
        return UUID(int=0) if any(f"<uuid:{name}>" in path for _, path in routes()) else 1


def received(make_study, label, cost, only=None):
    """A colleague judges v3's first case, and another admin reads and signs the result. The second case waits."""
    with recording() as sent:
        team = after_week_one(make_study(**WEEK_ONE))
        # Lists follow the random ids.
        for place, key in enumerate(CASES, 1):
            Case.objects.filter(key=key).update(uid=UUID(int=place))
        bring(team.study, outputs=[row | {"cost": cost, "setting": label} for row in outputs("v3")])
        held = team.ada.next()
        judge_one(team.ann, label)
        keeper = Person(team.study, "keeper", "admin")
        read_and_sign(keeper)
        for method, address in [("GET", "overview"), ("POST", "references"), ("POST", "audit"), ("POST", "export")]:
            assert keeper.api(method, "{study}/" + address).status_code < 300
        run_due()
        exposures.log_results_seen(team.ada.member)
        case = Case.objects.get(prompt=held["case"]["prompt"])
        item = Item.objects.get(case=case, output__tool="v3")
        known = {"slug": "study", "case": case.uid, "item": item.uid, "assignment": held["id"], "kind": "json"}
        known |= {"job": Job.objects.order_by("pk").last().uid, "name": "ann"}
        for number, some in ((1, only), (2, {name for name, path in routes() if ":number>" in path and only is None})):
            visits = walk(team.ada, Parameters(known, number=number), some, ("GET",))
            # A preview draws its order afresh each time.
            shown = (each for each in visits if each.route not in ("api-preview", "setup-preview"))
            sent += [f"{each.route} {number} {each.status} {TIMED.sub('…', each.text)}" for each in shown]
    return sent


def judge_one(person, label):
    sheet = person.next()
    said = [
        {"question": "correct", "slot": each["slot"], "label": label if "Third" in each["text"] else "yes"}
        for each in sheet["outputs"]
    ]
    assert person.send("lock", sheet, *said).status_code == 200


@pytest.mark.slow
@pytest.mark.sqlite
def test_nothing_hidden_about_the_version_changes_a_byte_of_any_route(make_study):
    one, other = received(make_study, "yes", 1), received(make_study, "no", 2)
    assert one == other
    assert any(each.startswith("api-report-snapshot 1 200") for each in one)


@pytest.mark.slow
@pytest.mark.sqlite
def test_the_property_catches_the_running_counts_of_labels(make_study, monkeypatch):
    only = {"api-overview"}
    assert received(make_study, "yes", 1, only) == received(make_study, "no", 2, only)
    monkeypatch.setattr(overview, "_drop_label_counts", lambda *_: None)
    assert received(make_study, "yes", 1, only) != received(make_study, "no", 2, only)


def test_earlier_reports_and_decisions_are_free_and_later_ones_are_not(team):
    bring(team.study, team.ada, outputs=outputs("v3"))
    read_and_sign(Person(team.study, "keeper", "admin"))
    ada = team.ada
    for name in ("reports", "decisions"):
        assert [each["number"] for each in ada.api("GET", "{study}/" + name).json()["results"]] == [1]
    free = ["reports/1", "reports/1.xlsx", "decisions/1.html"]
    hidden = ["report", "check", "reports/2", "reports/9", "reports/2.json", "reports/1/rows", "decisions/2.html"]
    statuses = {path: ada.api("GET", "{study}/" + path).status_code for path in free + hidden}
    assert statuses == dict.fromkeys(free, 200) | dict.fromkeys(hidden, 403)
    assert ada.pages.get("/s/study/reports/1/").status_code == 200
    assert ada.pages.get("/s/study/cases/?report=1").status_code == 403
    assert re.findall(r"decisions/(\d)\.html", ada.pages.get("/s/study/decision/").text) == ["1"]
    assert ada.api("POST", "{study}/decisions", SIGNATURE | {"report": 1}).status_code == 403
    assert Exposure.objects.filter(reviewer=ada.member, kind="unblinded").count() == 1
    assert len(judge(ada)) == 2


def test_no_case_page_or_preview_says_which_output_is_the_old_one_before_the_lock(team):
    def listed():
        return [len(team.ada.api("GET", f"cases/{case.uid}").json()["items"]) for case in Case.objects.all()]

    bring(team.study, team.ada, outputs=outputs("v3"))
    assert listed() == [0, 0]
    previews = [team.ada.api("GET", f"{{study}}/preview/{number}").text for number in range(1, 5)]
    assert all("Third" in each for each in previews)
    judge(team.ada)
    assert listed() == [3, 3]


def test_a_ruling_on_the_new_version_is_blind(team):
    bring(team.study, team.ada, outputs=outputs("v3"))
    judge(team.ada)
    for tool, late in (("v3", False), ("v2", True)):
        item = Item.objects.get(case__key="c0", output__tool=tool)
        assert team.ada.rule({"id": item.uid}, label="no").status_code < 300
        assert item.rulings.get().after_unblinding == late


def test_a_form_from_before_an_import_unblinds_nobody(team):
    def stamp():
        page = team.ada.pages.get("/s/study/unblind/").text
        assert "New outputs were added after you last unblinded" in page
        return {"imports": re.search(r'name="imports" value="(\d+)"', page)[1]}

    bring(team.study, outputs=outputs("v3"))
    stale = stamp()
    bring(team.study, outputs=outputs("v4"))
    assert team.ada.pages.post("/s/study/unblind/", stale).status_code == 409
    assert not exposures.is_unblinded(team.ada.member)
    assert team.ada.pages.post("/s/study/unblind/", stamp()).status_code == 302
    assert exposures.is_unblinded(team.ada.member)


def test_a_copy_leaves_out_a_version_that_came_while_it_waited(team):
    team.ada.user.runs_site = True
    team.ada.user.save()
    reply = team.ada.api("POST", "{study}/copies", {"title": "Copy", "slug": "copy", "cases": True})
    assert reply.status_code < 300, reply.content
    bring(team.study, outputs=outputs("v3"))
    run_due()
    assert set(Output.objects.filter(study__slug="copy").values_list("tool", flat=True)) == {"v1", "v2"}
