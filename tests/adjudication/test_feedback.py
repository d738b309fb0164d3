"""A reviewer learns from rulings and can object, and none of it reaches work that is still blind."""

import json

import pytest

from evaluations.blinding import exposures, ruling_feedback
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Exposure, Item, Ruling
from evaluations.references.freeze import freeze_to_folder
from evaluations.reports.snapshots import take_snapshot
from evaluations.studies.lifecycle import delete_study
from evaluations.trials.eligibility import barred_reviewers
from tests.blinding.replay import look_around, recording
from tests.cast import CORRECT, TEXT, D, N, Team, label, write_study
from tests.jobs.running import run_due
from tests.trials import support as trials

FAMILY = [{"case": f"c{number}", "text": f"{TEXT} ({number})", "family": "one"} for number in range(2)]


def overrule_bo(team, reason="May is in the period."):
    team.ann.answer({**D, "note": "ANNS-NOTE"})
    team.bos_work = team.bo.answer(N)
    team.item = team.lee.pending()[0]
    assert team.lee.rule(team.item, label="documented", reason=reason).status_code == 201
    return team


def seen(person):
    return person.api("GET", "{study}/feedback").json()["results"]


def learn(person):
    assert person.api("POST", "{study}/feedback").status_code == 200
    return seen(person)


def say(person, item, what, text="It is only a plan."):
    return person.api("POST", f"{{study}}/feedback/{item['id']}/{what}", {"text": text})


def reply(lead, item, **body):
    return lead.api("POST", f"items/{item['id']}/replies", {"text": "It says done.", **body})


def stored():
    return Item.objects.values_list("status", "label", "queue").get()


def test_a_reviewer_sees_the_ruling_that_differs_with_its_reason_and_passage(make_team):
    team = overrule_bo(make_team())
    assert seen(team.bo) == []
    [shown] = learn(team.bo)
    assert (shown["answer"], shown["label"], shown["reason"]) == ("not_located", "documented", "May is in the period.")
    assert (shown["passages"], shown["assignment"]) == ([TEXT[28:53]], team.bos_work["id"])
    page = team.bo.pages.get("/s/study/feedback/").text
    assert "May is in the period." in page
    assert "ANNS-NOTE" not in page + json.dumps(shown)
    assert learn(team.ann) == []
    assert Exposure.objects.filter(kind="ruling", reviewer__name="bo", item__uid=shown["id"]).count() == 1
    assert team.bo.member.pk in barred_reviewers([team.bo.member], ["c0"])["c0"]


def test_asking_ends_amendment_even_if_nothing_is_shown(make_team):
    team = make_team()
    work = team.ann.answer(N)
    assert team.ann.send("amend", work, D).json()["stage"] == "blind"
    assert learn(team.ann) == []
    assert team.ann.send("amend", work, N).json()["stage"] == "revised"


def test_until_they_ask_no_byte_depends_on_the_ruling(make_study):
    def received(ruled):
        with recording() as sent:
            team = Team(make_study())
            team.ann.answer(D)
            work = team.bo.answer(N)
            [item] = team.lee.pending()
            if ruled:
                team.lee.rule(item, label=ruled)
            routes = {"home", "overview", "review", "work", "work-item", "api-study", "feedback", "api-assignment"}
            routes |= {"feedback-object", "feedback-comment", "api-objection", "api-objection-comments"}
            sent += look_around(team.bo, routes, assignment=work["id"], item=item["id"])
            sent += [say(team.bo, item, "objection").text, json.dumps(seen(team.bo))]
        return sent

    assert received("documented") == received("not_located") == received(None)


@pytest.mark.parametrize("left", ["vacant", "held", "named"])
def test_nothing_is_shown_while_the_family_has_work_for_them(make_team, left):
    team = overrule_bo(make_team(cases=FAMILY))
    if left == "held":
        team.bo.next()
    if left == "named":
        other = Item.objects.get(status="open").case.uid
        assert team.lee.api("POST", "{study}/team/assign", {"name": "bo", "cases": [str(other)]}).status_code == 200
    assert learn(team.bo) == []
    team.bo.answer(N)
    assert len(learn(team.bo)) == 1


def test_seeing_it_bars_the_family_but_not_a_later_versions_outputs(make_team, tmp_path):
    def version(tool):
        return {"questions": [CORRECT], "outputs": [{"case": "c0", "tool": tool, "text": f"Reply {len(tool)}"}]}

    team = make_team(**version("first"))
    for person, said in ((team.ann, "yes"), (team.bo, "no")):
        person.answer({"question": "correct", "slot": "A", "label": said})
    team.lee.rule(team.lee.pending()[0], label="yes")
    assert learn(team.bo)[0]["slot"] == "A"
    import_folder(write_study(tmp_path, **version("second")), accept_masking=True)
    sheet = team.bo.answer({"question": "correct", "slot": "A", "label": "no"})
    assert Answer.objects.get(assignment__uid=sheet["id"]).stage == "blind"


def test_a_reason_names_no_tool_model_or_colleague(make_team):
    outputs = [{"case": "c0", "tool": "base", "text": "Something."}]
    predictions = [{"case": "c0", "question": "audited", "model": "big-finder", "label": "documented"}]
    reason = "Base and Big Finder agree with Ann, so bo: read the annex."
    team = overrule_bo(make_team(outputs=outputs, predictions=predictions), reason)
    shown = learn(team.bo)[0]["reason"]
    assert not any(name in shown for name in ("Base", "Finder", "Ann"))
    assert shown.endswith("so bo: read the annex.")


def test_a_sealed_ruling_is_never_shown(make_team):
    team = overrule_bo(make_team(cases=[{"case": "c0", "text": TEXT, "split": "Test"}], sealed=["test"]))
    assert learn(team.bo) == []
    assert say(team.bo, team.item, "objection").status_code == 404


def test_a_study_can_turn_it_off(make_team):
    team = overrule_bo(make_team())
    learn(team.bo)
    assert team.ada.api("PATCH", "{study}/protocol", {"feedback": False}).status_code == 200
    assert [team.bo.api(method, "{study}/feedback").status_code for method in ("GET", "POST")] == [403, 403]
    assert say(team.bo, team.item, "objection").status_code == 403
    assert "May is in" not in team.bo.pages.get("/s/study/feedback/").text
    assert "Learn from rulings" not in team.bo.pages.get("/s/study/").text


def test_it_is_off_during_a_trial(make_team):
    team = trials.ready(make_team)
    trials.join(team, "ann", "bo")
    assert team.lee.api("POST", "{study}/trials", {"reviewers": ["ann", "bo"], "seed": 1}).status_code == 201
    run_due()
    assert team.cy.api("POST", "{study}/feedback").status_code == 403
    team.lee.api("POST", "{study}/trials/1/end")
    assert team.cy.api("POST", "{study}/feedback").status_code == 200


def test_many_rulings_open_a_few_families_at_a_time(make_team, monkeypatch):
    monkeypatch.setattr(ruling_feedback, "FAMILIES_AT_ONCE", 2)
    said = (("bo", "not_located", "blind"), ("x", "ambiguous", "ruling"))
    team = make_team(cases=3, labels=[label(f"c{n}", *each[:2], stage=each[2]) for n in range(3) for each in said])
    opened = [team.bo.api("POST", "{study}/feedback").json() for _ in range(2)]
    assert opened == [{"opened": 2, "more": True}, {"opened": 1, "more": False}]


@pytest.mark.parametrize("ending", ["uphold", "rule"])
def test_an_objection_queues_the_item_once_and_changes_no_label(make_team, ending):
    team = overrule_bo(make_team())
    learn(team.bo)
    assert say(team.bo, team.item, "objection", " ").status_code == 400
    assert say(team.bo, team.item, "objection").json()["objection"] == "open"
    assert stored() == ("adjudicated", "documented", "objection")
    [item] = team.lee.pending()
    assert item["thread"][0]["by"] == next(
        each["reviewer"] for each in item["answers"] if each["label"] != "documented"
    )
    assert reply(team.lee, item, uphold=True, version=team.item["version"]).status_code == 409
    assert reply(team.lee, item).json()["queue"] == "objection"
    done = reply(team.lee, item, uphold=True) if ending == "uphold" else team.lee.rule(item, label="not_located")
    assert (done.status_code, done.json()["queue"]) == (201, "")
    assert seen(team.bo)[0]["objection"] == {"uphold": "upheld", "rule": "decided"}[ending]
    assert say(team.bo, item, "objection").status_code == 409
    assert say(team.bo, item, "comments").json()["thread"][1]["text"] == "It says done."
    assert (stored()[2], Answer.objects.count(), Ruling.objects.count()) == ("", 2, 1 + (ending == "rule"))


def test_a_reviewer_reads_only_their_own_part_of_the_thread(make_team):
    team = make_team(reviewers=3)
    team.cy.answer(N)
    overrule_bo(team)
    learn(team.bo), learn(team.cy)
    reply(team.lee, team.item, text="Between leads.")
    say(team.cy, team.item, "objection", "A colleague's words.")
    assert (seen(team.bo)[0]["thread"], seen(team.bo)[0]["objection"]) == ([], "")
    say(team.bo, team.item, "objection", "Mine.")
    reply(team.lee, team.item, text="To both.")
    assert [each["text"] for each in seen(team.bo)[0]["thread"]] == ["Mine.", "To both."]


def test_the_case_page_shows_the_thread_only_to_a_lead_who_has_opened_the_item(make_team):
    team = overrule_bo(make_team())
    learn(team.bo), say(team.bo, team.item, "objection")
    exposures.log_results_seen(team.lou.member)
    pages = [lead.pages.get(f"/cases/{team.item['case']}/").text for lead in (team.lee, team.lou)]
    assert pages[0].index("Reviewer 2") < pages[0].index("It is only a plan.")
    assert "It is only a plan." not in pages[1]
    assert team.lou.api("POST", f"items/{team.item['id']}/answer-first").json()


def test_an_open_objection_is_in_the_report_the_set_and_the_export(make_team, tmp_path):
    team = overrule_bo(make_team())
    learn(team.bo), say(team.bo, team.item, "objection")
    export_folder(team.study, tmp_path / "out")
    before = seen(team.bo)[0]
    delete_study(team.study)
    copy = Team(import_folder(tmp_path / "out").study)
    assert stored() == ("adjudicated", "documented", "objection")
    assert seen(copy.bo)[0]["thread"] == before["thread"]
    exposures.unblind(copy.ada.member)
    report = copy.ada.api("GET", f"{{study}}/reports/{take_snapshot(copy.study).number}").json()
    assert report["reference"]["objected"] == 1
    assert "open_objections" in [each["code"] for each in report["findings"]]
    freeze_to_folder(copy.study, tmp_path / "set")
    assert "open objection from a reviewer: 1." in (tmp_path / "set/datasheet.md").read_text()


def test_an_export_from_before_feedback_keeps_it_off(make_team, tmp_path):
    export_folder(overrule_bo(make_team()).study, tmp_path / "out")
    settings = tmp_path / "out/study.toml"
    settings.write_text(settings.read_text().replace("feedback = true\n", ""))
    assert not import_folder(tmp_path / "out", "old").study.protocol.feedback


@pytest.mark.parametrize(("ruled", "status"), [("ambiguous", 201), ("documented", 409)])
def test_a_ruling_with_another_label_can_be_objected_to_afresh(make_team, ruled, status):
    team = overrule_bo(make_team())
    learn(team.bo), say(team.bo, team.item, "objection")
    reply(team.lee, team.item, uphold=True)
    team.lee.rule(team.item, label=ruled, spans=[[28, 53]])
    assert ("Object to this ruling" in team.bo.pages.get("/s/study/feedback/").text) == (status != 409)
    assert [say(team.bo, team.item, "objection").status_code for _ in range(2)] == [status, 409]
    assert (stored()[2], seen(team.bo)[0]["objection"]) == (("", "decided") if status == 409 else ("objection", "open"))


def test_the_overview_leads_to_an_open_objection(make_team):
    team = overrule_bo(make_team())
    learn(team.bo), say(team.bo, team.item, "objection")
    team.lee.api("GET", "{study}/overview"), run_due()
    assert "Open the objections" in team.lee.pages.get("/s/study/").text
