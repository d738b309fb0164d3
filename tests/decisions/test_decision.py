import re
from base64 import b64decode
from datetime import date, timedelta
from hashlib import sha256

import pytest
from django.db import IntegrityError, transaction

from evaluations.blinding import exposures
from evaluations.decisions.sign_offs import decision_in
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import SignOff, Terms
from evaluations.reports.snapshots import take_snapshot
from evaluations.scoring.samples import Draw, draw_sample
from reviewapp.cli.decisions import check
from tests.cast import EVIDENCE, QUALITY, Team, label, write_study
from tests.decisions.support import PASSES, PRIVACY, comparison, exit_code, findings, report_of, results
from tests.jobs.running import run_due
from tests.reports.layouts import as_html
from tests.scoring.support import judged, verdict

GOOD = {"north": [5] * 12, "south": [5] * 12}
LEAK = {(0, "south"): [{"tag": "privacy", "severity": "major", "span": [0, 5]}]}
RULES, TAGS = "{study}/decision/rules", "{study}/decision/tags"


@pytest.fixture
def team(make_team):
    return make_team(**comparison(GOOD, tags=LEAK, decision=PRIVACY))


def say(lead, **word):
    [flag] = lead.api("GET", TAGS).json()["results"]
    return lead.api("POST", f"{TAGS}/{flag['id']}", word)


def sign(team, **changes):
    exposures.unblind(team.ada.member)
    body = {"tool": "north", "owner": "Ada", "scope": "Drafts only", "review_on": "2099-01-01"} | changes
    return team.ada.api("POST", "{study}/decisions", {"report": report_of(team.study)["number"]} | body)


def test_a_threshold_holds_at_the_lower_limit_and_the_worst_case(make_study):
    ratings = {"sure": [5] * 12, "close": [5, 2] * 6, "low": [1] * 12, "few": [5] * 9, "disputed": [(5, 5, 2)] * 12}
    assert results(make_study(**comparison(ratings, decision={"threshold": 3}))) == {
        "sure": "passes",
        "low": "fails",
        **dict.fromkeys(("close", "few", "disputed"), "lacks_evidence"),
    }


def test_a_rate_is_said_in_percent_and_a_rating_is_not(make_study):
    rates = comparison({"one": ["yes"] * 12}, PASSES, decision={"threshold": 0.7, "gap": 0.1})
    decision = report_of(make_study(**rates))["decision"]
    assert decision["history"][0]["statements"][1:] == [
        "Scores at least 70% on “Right?”",
        "A gap of 10 percentage points between two tools matters",
    ]
    assert decision["tools"]["one"]["tests"][0]["text"].endswith("% at worst to 100.0% at best.")
    ratings = make_study(slug="rated", **comparison({"one": [4]}, decision={"threshold": 3.5}))
    assert report_of(ratings)["decision"]["history"][0]["statements"][1] == "Scores at least 3.5 on “Quality”"


def test_the_report_gives_gaps_in_points_and_leads_to_failed_runs(make_study):
    page = as_html(report_of(make_study(**comparison({"one": ["yes"] * 4, "two": ["yes", "no", "no", None]}, PASSES))))
    assert "<strong>+75.0</strong>" in page
    assert 'href="#failed-2">1 of 4<' in page
    assert "Timed out" in page.partition('id="failed-2"')[2]
    assert "#failed-1" not in page


def test_an_unfinished_review_passes_nothing(make_study):
    assert results(make_study(**comparison({"a": [5] * 12 + [()]}, decision={"threshold": 3}))) == {
        "a": "lacks_evidence"
    }


def test_the_failure_and_trial_gates(make_study):
    ratings = {"up": [5] * 72, "down": [5] * 68 + [None] * 4}
    assert results(make_study(**comparison(ratings, decision={"max_failure_rate": "5%"}))) == {
        "up": "passes",
        "down": "fails",
    }
    assert set(results(make_study(**comparison(ratings, slug="t", decision={"trial_must_help": True}))).values()) == {
        "lacks_evidence"
    }


@pytest.mark.parametrize(
    ("finds", "misses", "result"), [("assisted", "search", "passes"), ("search", "assisted", "fails")]
)
def test_the_trials_verdict_is_a_gate(make_study, finds, misses, result):
    contents = comparison({"north": [5] * 20}, reference="imported", decision={"trial_must_help": True})
    for n in range(20):
        contents["labels"] += [
            label(f"c{n}", "key", "documented", stage="reference"),
            label(f"c{n}", f"r{n % 5}", "documented", stage=finds),
            label(f"c{n}", f"r{(n + 1) % 5}", "not_located", stage=misses),
        ]
    assert results(make_study(**contents | {"questions": [QUALITY, EVIDENCE]})) == {"north": result}


def test_a_tag_counts_once_a_lead_has_confirmed_it(team):
    assert results(team.study) == {"north": "passes", "south": "lacks_evidence"}
    assert say(team.lee, confirmed=True).status_code == 201
    assert results(team.study) == {"north": "passes", "south": "fails"}
    assert say(team.lou, confirmed=False).status_code == 400
    say(team.lou, confirmed=False, reason="The address is public.")
    assert results(team.study) == {"north": "passes", "south": "passes"}


def test_a_gate_ignores_lower_severities_but_not_a_missing_one(make_study):
    tags = LEAK | {(1, "north"): [{"tag": "privacy"}]}
    gate = {"tag": "Privacy", "severity": "critical", "max_rate": 0.3}
    study = make_study(**comparison(GOOD, tags=tags, decision={"gates": [gate]}))
    assert results(study) == {"north": "lacks_evidence", "south": "passes"}


def test_a_tag_gate_waits_for_every_reviewer(make_study):
    study = make_study(**comparison({"a": [(5, 5)] * 12}, tags={}, reviewers=2, decision=PRIVACY))
    assert [test["result"] for test in report_of(study)["decision"]["tools"]["a"]["tests"]] == [
        "passes",
        "lacks_evidence",
    ]


def test_a_check_after_unblinding_is_marked(team):
    exposures.unblind(team.ada.member)
    say(team.ada, confirmed=False, reason="Harmless.")
    assert "1 checked after unblinding" in report_of(team.study)["decision"]["tools"]["south"]["tests"][1]["text"]


def test_rules_changed_after_unblinding_show_as_changed(team):
    team.ada.api("PUT", RULES, PRIVACY | {"threshold": 4})
    assert "rules_changed" not in findings(report_of(team.study))
    exposures.unblind(team.ada.member)
    team.ada.api("PUT", RULES, {"threshold": 4})
    report = report_of(team.study)
    assert "changed after unblinding" in findings(report)["rules_changed"]["text"]
    assert report["decision"]["history"][-1]["dropped"] == ["No “privacy” error, at a rate shown to be at most 30%"]
    assert team.lee.api("PUT", RULES, PRIVACY).status_code == 403


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"threshold": 80}, "decision.threshold: .*0.8 or 80%"),
        ({"primary": "nope"}, "decision.primary: .*ok"),
        ({"gates": [{"tag": "privacy"}]}, 'has the tag "privacy"'),
        ({"treshold": 1}, "unknown name"),
    ],
)
def test_rules_that_do_not_fit_are_refused(make_study, rules, cause):
    with pytest.raises(Invalid, match=cause):
        make_study(**comparison({"north": ["yes"]}, PASSES, decision=rules))


def test_importing_again_adds_only_rules_that_are_new(team, tmp_path):
    for rules, versions in ((PRIVACY, 1), ({"threshold": 4}, 2)):
        import_folder(write_study(tmp_path, **comparison(GOOD, tags=LEAK, decision=rules)))
        assert Terms.objects.count() == versions


def test_a_signed_record_is_fixed_to_its_report(team):
    signed = sign(team).json()
    before = team.ada.api("GET", "{study}/decisions/1.html").getvalue().decode()
    team.ada.api("PUT", RULES, {"threshold": 5})
    assert team.ada.api("GET", "{study}/decisions/1.html").getvalue().decode() == before
    assert sha256(b64decode(re.search(r"base64,([^\"]+)", before)[1])).hexdigest() == signed["report_sha256"]
    assert "Drafts only" in before
    assert not re.search(r'(src|href)="(?!data:|#)', before)
    with pytest.raises(IntegrityError), transaction.atomic():
        SignOff.objects.update(tool="south")


def test_what_cannot_be_signed(team):
    bad = [{"tool": "south"}, {"tool": "west"}, {"owner": " "}, {"scope": ""}, {"review_on": "2001-01-01"}]
    assert [sign(team, **each).status_code for each in bad] == [400] * 5
    say(team.lee, confirmed=True)
    assert sign(team, report=1).status_code == 409
    assert not SignOff.objects.exists()
    assert sign(team, tool="south", reason="Accepted risk").json()["result"] == "fails"


def test_a_study_that_reviews_only_a_sample_says_why_it_has_no_winner_and_no_decision(make_team):
    contents = judged(12, decision={"threshold": 0.5})
    contents["outputs"] += [{"case": f"c{n}", "tool": "other", "text": f"-{n}"} for n in range(12)]
    contents["predictions"] += [verdict(n, "strict", True, "other") for n in range(12)]
    team = make_team(**contents)
    draw_sample(team.study, None, Draw(budget=24, scorer="strict"))
    assert "only a sample" in findings(report_of(team.study))["no_winner"]["text"]
    with pytest.raises(Invalid, match="only a sample"):
        decision_in(take_snapshot(team.study))


def test_the_home_page_says_when_it_is_due_and_names_no_tool(team):
    sign(team, review_on=str(date.today() + timedelta(days=2)))
    assert "re-evaluation" not in team.lee.pages.get("/").text
    sign(team, review_on=str(date.today()), scope="Use north for drafts")
    pages = team.lee.pages.get("/").text, team.lee.pages.get("/s/study/decision/").text
    assert [("re-evaluation" in page, "north" in page) for page in pages] == [(True, False)] * 2


def test_it_all_survives_export_and_import(team, tmp_path):
    say(team.lee, confirmed=True)
    exposures.unblind(team.ada.member)
    team.ada.api("PUT", RULES, PRIVACY | {"threshold": 3.5})
    assert team.ada.api("PUT", "{study}/decision/costs", {"tools": {"north": {"training": 24}}}).status_code == 200
    signed = sign(team).json()
    export_folder(team.study, tmp_path / "out")
    copy = Team(import_folder(tmp_path / "out", "copy").study)
    here, there = report_of(team.study), report_of(copy.study)
    assert there["decision"] == here["decision"]
    assert there["comparison"]["tools"]["north"]["cost"] == here["comparison"]["tools"]["north"]["cost"]
    exposures.unblind(copy.ada.member)
    assert copy.ada.api("GET", "{study}/decisions").json()["results"] == [signed]
    history = tmp_path / "out/history.jsonl"
    history.write_text(history.read_text().replace("No winner", "A winner"))
    with pytest.raises(Invalid, match="not the report that was signed"):
        import_folder(tmp_path / "out", "tampered")


def test_the_check_command(team, make_study, capsys):
    assert (exit_code("study"), exit_code("study", "north")) == (4, 0)
    say(team.lee, confirmed=True)
    assert exit_code("study") == 3
    assert "south: FAILS" in capsys.readouterr().out
    with pytest.raises(Invalid, match="no decision rules"):
        check(make_study(slug="bare").slug)


def test_the_tab_shows_only_where_tools_are_compared(team, make_team):
    assert "/decision/" in team.lee.pages.get("/s/study/").text
    assert "/decision/" not in team.ann.pages.get("/s/study/").text
    assert "/decision/" not in make_team(slug="evidence").ada.pages.get("/s/evidence/").text


def test_the_forms_keep_what_was_typed(team):
    reply = team.ada.pages.post("/s/study/decision/rules/", {"primary": "quality", "threshold": "9"})
    assert (reply.status_code, 'value="9"' in reply.text, "from 1 to 5" in reply.text) == (400, True, True)
    exposures.unblind(team.ada.member)
    assert team.ada.pages.post("/s/study/decision/costs/", {"training:north": "1,500"}).status_code == 400
    team.ada.pages.post("/s/study/decision/costs/", {"hourly_rate": "42,5"})
    assert 'value="42.5"' in team.ada.pages.get("/s/study/decision/costs/").text
    team.ada.pages.get("/s/study/decision/")
    run_due()
    form = {"report": 1, "tool": "south", "owner": "Ada", "scope": "Long text", "review_on": "2099-01-01"}
    reply = team.ada.pages.post("/s/study/decision/sign", form)
    assert (reply.status_code, "Long text" in reply.text, "does not pass; say" in reply.text) == (400, True, True)


def test_failed_runs_are_no_evidence_that_a_tag_is_absent(make_study):
    contents = comparison({"north": [4] * 12, "south": [4] + [None] * 11}, tags={}, decision=PRIVACY)
    north, south = (tool["tests"][1] for tool in report_of(make_study(**contents))["decision"]["tools"].values())
    assert (north["result"], north["text"]) == ("passes", "None in 12 cases. The rate is at most 26.5%.")
    assert (south["result"], south["text"].startswith("None in 1 case.")) == ("lacks_evidence", True)
