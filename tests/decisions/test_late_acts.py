"""Only blind work earns a verdict."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from evaluations.audits import seals
from evaluations.audits.families import merge_duplicates
from evaluations.blinding import exposures
from evaluations.editing.documents import replace_document
from evaluations.editing.states import change_state
from evaluations.errors import Conflict
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Act, Case, Event
from evaluations.studies.events import EventKey
from evaluations.team.practice_and_checks import mark_case
from tests.cast import QUALITY, write_study
from tests.decisions.support import PASSES, PRIVACY, comparison, exit_code, findings, rated, report_of, results
from tests.jobs.running import run_due
from tests.reports.layouts import as_html

RULES, LATE = "{study}/decision/rules", "{study}/decision/late-acts"
# North misses 70% through its first six cases, and passes without them.
SPOILT = {"north": ["no"] * 6 + ["yes"] * 14}
LEAK = {(0, "north"): [{"tag": "privacy", "severity": "major"}]}


def case(team, number):
    return Case.with_exercises.get(study=team.study, key=f"c{number}")


def exclude(team, person, *numbers):
    for number in numbers:
        assert person.api("PUT", f"cases/{case(team, number).uid}/exclusion", {"reason": "Odd."}).status_code < 300


def edit(team, question, change="wording"):
    reply = team.ada.api("PUT", f"{{study}}/questions/{question['key']}?change={change}", question)
    assert reply.status_code == 200, reply.content


def check_tag(lead, confirmed):
    [flag] = lead.api("GET", "{study}/decision/tags").json()["results"]
    word = {"confirmed": confirmed, "reason": "Read it."}
    assert lead.api("POST", f"{{study}}/decision/tags/{flag['id']}", word).status_code == 201


def late(study, tool="north"):
    """The result, then those with and without the late acts, and the acts' kinds."""
    found = report_of(study)["decision"]["tools"][tool]
    acts = found["late_acts"]
    return found["result"], acts and (acts["with"], acts["without"], [act["kind"] for act in acts["acts"]])


def seal_first_six(team):
    exposures.unblind(team.ada.member)
    seals.seal(team.ada.member, "hard")


def set_first_six_aside(team):
    for number in range(6):
        team.ada.api("POST", f"items/{case(team, number).items.get().uid}/rulings", {"label": "no", "reason": "No."})
        mark_case(team.ada.member, case(team, number), "practice")


ACTS = {
    "exclusion": lambda team: exclude(team, team.ada, *range(6)),
    "question": lambda team: edit(team, PASSES | {"pass": ["yes", "no"]}),
    "rules": lambda team: team.ada.api("PUT", RULES, {"threshold": 0.3}),
    "exercise": set_first_six_aside,
    "seal": seal_first_six,
}


@pytest.fixture
def spoilt(make_team):
    contents = comparison(SPOILT, PASSES, decision={"threshold": 0.7})
    contents["cases"] = [
        {"case": f"c{n}", "text": f"Text {n}.", "split": "hard" if n < 6 else "easy"} for n in range(20)
    ]
    return make_team(**contents)


@pytest.mark.parametrize("kind", ACTS)
def test_an_act_after_unblinding_earns_no_pass_until_a_blind_lead_agrees(spoilt, kind, tmp_path):
    exposures.unblind(spoilt.ada.member)
    ACTS[kind](spoilt)
    result, (now, without, kinds) = late(spoilt.study)
    assert (result, now, without, kinds[0]) == ("lacks_evidence", "passes", "lacks_evidence", kind)
    assert "result_changed" in findings(report_of(spoilt.study))
    export_folder(spoilt.study, tmp_path / "out")
    assert late(import_folder(tmp_path / "out", "copy").study) == late(spoilt.study)
    [act] = spoilt.lee.api("GET", LATE).json()["results"]
    assert "I would do the same" in spoilt.lee.pages.get("/s/study/decision/").text
    assert "I would do the same" not in spoilt.ada.pages.get("/s/study/decision/").text
    assert spoilt.lee.pages.post(f"/s/study/decision/late-acts/{act['id']}").status_code == 302
    assert (late(spoilt.study), exit_code("study")) == (("passes", None), 0)


@pytest.mark.parametrize("kind", ["exclusion", "question", "rules", "exercise"])
def test_the_same_act_made_blind_counts(spoilt, kind):
    assert exit_code("study") == 4
    ACTS[kind](spoilt)
    assert late(spoilt.study) == ("passes", None)


def test_a_blind_lead_can_exclude_again_and_putting_back_clears_an_act(spoilt):
    exposures.unblind(spoilt.ada.member)
    exclude(spoilt, spoilt.ada, *range(7))
    exclude(spoilt, spoilt.lee, *range(6))
    spoilt.ada.api("DELETE", f"cases/{case(spoilt, 6).uid}/exclusion")
    assert (spoilt.lee.api("GET", LATE).json()["results"], late(spoilt.study)) == ([], ("passes", None))


def test_the_operator_who_has_run_check_cannot_loosen_the_rules(spoilt, tmp_path):
    exit_code("study")
    contents = comparison(SPOILT, PASSES, decision={"threshold": 0.3}) | {"cases": [], "labels": []}
    import_folder(write_study(tmp_path, **contents))
    assert late(spoilt.study) == ("lacks_evidence", ("passes", "lacks_evidence", ["rules"]))


def test_an_act_is_blind_for_a_tool_that_came_later(spoilt, tmp_path):
    exposures.unblind(spoilt.ada.member)
    spoilt.ada.api("PUT", RULES, {"threshold": 0.3})
    import_folder(write_study(tmp_path, **comparison(SPOILT | {"west": SPOILT["north"]}, PASSES) | {"cases": []}))
    assert results(spoilt.study) == {"north": "lacks_evidence", "west": "passes"}


@pytest.mark.parametrize("kind", ["exclusion", "tag_check", "rules"])
def test_a_confirmed_error_cannot_be_made_to_go_away_after_unblinding(make_team, kind):
    team = make_team(**comparison({"north": [5] * 13}, tags=LEAK, decision=PRIVACY))
    check_tag(team.lee, confirmed=True)
    exposures.unblind(team.ada.member)
    {
        "exclusion": lambda: exclude(team, team.ada, 0),
        "tag_check": lambda: check_tag(team.ada, confirmed=False),
        "rules": lambda: team.ada.api("PUT", RULES, {"threshold": 3}),
    }[kind]()
    assert (late(team.study), exit_code("study")) == (("fails", ("passes", "fails", [kind])), 3)
    record = {"tool": "north", "owner": "Ada", "scope": "Drafts", "review_on": "2099-01-01"}
    record["report"] = report_of(team.study)["number"]
    assert team.ada.api("POST", "{study}/decisions", record).status_code == 400
    assert team.ada.api("POST", "{study}/decisions", record | {"reason": "My call."}).json()["result"] == "fails"
    signed = " ".join(team.ada.api("GET", "{study}/decisions/1.html").getvalue().decode().split())
    assert "(ada). With those acts: passes. Without them: fails." in signed


def test_a_fail_stands_through_a_new_version_of_the_question(make_team):
    team = make_team(**comparison({"north": [1] * 12}, decision={"threshold": 3}))
    exposures.unblind(team.ada.member)
    edit(team, QUALITY | {"prompt": "Be kinder"}, "meaning")
    for _ in range(12):
        team.ann.answer({"question": "quality", "slot": "A", "label": 5})
    assert late(team.study) == ("fails", ("passes", "fails", ["question"]))


def test_replacing_the_documents_of_bad_cases_earns_no_pass(spoilt):
    exposures.unblind(spoilt.ada.member)
    for number in range(6):
        replace_document(spoilt.ada.member, case(spoilt, number), SimpleUploadedFile("new.txt", b"New %d." % number))
        spoilt.ann.answer({"question": "ok", "slot": "A", "label": "yes"})
    assert late(spoilt.study) == ("lacks_evidence", ("passes", "lacks_evidence", ["document"]))


def test_fewer_reviewers_after_unblinding_settle_nothing(make_team):
    team = make_team(**comparison({"north": [5] * 12}, reviewers=2, decision={"threshold": 3}))
    exposures.unblind(team.ada.member)
    assert team.ada.api("PATCH", "{study}/protocol", {"reviewers": 1}).status_code == 200
    assert late(team.study) == ("lacks_evidence", ("passes", "lacks_evidence", ["protocol"]))


def test_a_second_review_of_chosen_cases_does_not_lift_a_fail(make_team):
    team = make_team(**comparison({"north": [1] * 12}, decision={"threshold": 3}))
    exposures.unblind(team.ada.member)
    assert team.ann.next() is None
    for number in range(12):
        reply = team.ada.api("POST", f"items/{case(team, number).items.get().uid}/rulings", {"action": "ask"})
        assert reply.status_code < 300, reply.content
        team.ann.answer({"question": "quality", "slot": "A", "label": 5})
    assert late(team.study) == ("fails", ("lacks_evidence", "fails", ["second_review"]))


def test_further_runs_after_results_were_seen_do_not_lift_a_fail(make_study, tmp_path):
    study = make_study(**comparison({"north": [1] * 12}, decision={"threshold": 3}))
    assert exit_code("study") == 3
    runs = [(n, run) for n in range(12) for run in range(2, 12)]
    outputs = [{"case": f"c{n}", "tool": "north", "run": run, "text": f"Try {run}."} for n, run in runs]
    labels = [rated(n, "north", 5, run=run) for n, run in runs]
    import_folder(write_study(tmp_path, [QUALITY], [], outputs=outputs, labels=labels, reviewers=1))
    assert late(study) == ("fails", ("passes", "fails", ["runs"]))


def test_a_merge_after_unblinding_does_not_lift_a_fail(make_team):
    contents = comparison({"north": [1] * 12}, decision={"threshold": 3})
    texts = [f"One and the same report about the ferry, number {'abcdef'[n // 2] * 9}." for n in range(12)]
    team = make_team(**contents | {"cases": [{"case": f"c{n}", "text": text} for n, text in enumerate(texts)]})
    exposures.unblind(team.ada.member)
    assert team.ada.api("POST", "{study}/audit").status_code < 300
    run_due()
    assert merge_duplicates(team.ada.member) == 6
    assert late(team.study) == ("fails", ("lacks_evidence", "fails", ["family"]))


def test_the_report_shows_both_winners_and_names_the_acts(make_team):
    team = make_team(**comparison({"north": [1] * 8 + [5] * 12, "south": [5] * 8 + [1] * 12}))
    exposures.unblind(team.ada.member)
    exclude(team, team.ada, *range(8))
    report = report_of(team.study)
    assert [pair["unmet"] for pair in report["overall"]["tool_comparison"]["pairs"]] == ["after_unblinding"]
    assert "depends on what was done after unblinding" in report["headline"]
    assert "With those acts north wins; without them there is none.</strong> Excluded 8 cases (ada)." in as_html(report)


def test_the_upgrade_recovers_exclusions_additions_and_closings_from_the_log(spoilt, tmp_path):
    exclude(spoilt, spoilt.ada, 0)
    exposures.unblind(spoilt.ada.member)
    exclude(spoilt, spoilt.ada, 1)
    exclude(spoilt, spoilt.lee, 2)
    more = {"cases": [{"case": "new", "text": "New."}], "outputs": [{"case": "new", "tool": "north", "text": "Hi."}]}
    import_folder(write_study(tmp_path, [PASSES], reviewers=1, **more))
    change_state(spoilt.ada.member, "closed")
    acts = Act.objects.order_by("pk").values_list("kind", "changes", "seen")
    recorded = list(acts.all())
    assert [seen for _, _, seen in recorded] == [[], ["north"], [], ["north"], ["north"]]
    # The log as that release wrote it.
    for event in list(Event.objects.all()):
        event.pk, event.action = None, EventKey(event.action).phrase
        event.save()
    import_module("evaluations.migrations.0008_acts").recover_acts(apps, SimpleNamespace(connection=connection))
    assert sorted(acts[len(recorded) :], key=repr) == sorted(recorded, key=repr)


def test_importing_a_second_review_of_one_tool_earns_it_nothing(make_study, tmp_path):
    study = make_study(**comparison({"north": [3] * 80}, decision={"threshold": 3.2}))
    assert exit_code("study") == 3
    second = [rated(n, "north", 4, reviewer="kind") for n in range(80)]
    import_folder(write_study(tmp_path, [QUALITY], [], labels=second, reviewers=1))
    assert late(study) == ("fails", ("passes", "fails", ["second_review"]))
    export_folder(study, tmp_path / "out")
    assert late(import_folder(tmp_path / "out", "copy").study) == late(study)


@pytest.mark.parametrize(
    ("lead", "uploaded", "passes"), [("lee", False, True), ("ada", False, False), ("lee", True, False)]
)
def test_an_imported_ruling_is_late_if_its_lead_or_its_uploader_had_unblinded(
    make_team, tmp_path, lead, uploaded, passes
):
    team = make_team(**comparison({"north": [(5, 1)] * 12}, decision={"threshold": 3}))
    exposures.unblind(team.ada.member)
    rulings = [rated(n, "north", 5, reviewer=lead, stage="ruling", note="Read it.") for n in range(12)]
    folder = write_study(tmp_path, [QUALITY], [], labels=rulings, reviewers=1)
    import_folder(folder, by=team.ada.user if uploaded else None)
    assert late(team.study)[0] == ("passes" if passes else "lacks_evidence")


def test_a_sealed_case_cannot_be_used_for_practice(spoilt):
    seal_first_six(spoilt)
    with pytest.raises(Conflict, match="sealed"):
        set_first_six_aside(spoilt)
