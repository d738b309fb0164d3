import json

import pytest

from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.models import Assignment, Bar, Case, Exposure, Task
from tests.audits.corpus import audited, case, reference, report, said, text
from tests.cast import N, prediction, write_study
from tests.jobs.running import run_due

CASES = [
    case("secret-a", 1, split="secret-train"),
    case("secret-b", 1, split="secret-test"),
    case("secret-c", 2, split="secret-train"),
    {"case": "secret-d", "text": f"{text(2)} more", "split": "secret-train"},
    case("secret-e", 3, split="secret-test"),
]


def families(study):
    return Case.objects.filter(study=study).values("family").distinct().count()


@pytest.mark.slow
def test_the_command_prints_the_audit(idle_site, tmp_path):
    idle_site.run("import", str(write_study(tmp_path, cases=CASES)))
    found = json.loads(idle_site.run("audit", "study", "--format", "json").stdout)
    assert (found["duplicates"], found["near_duplicates"]) == ([["secret-a", "secret-b"]], [["secret-c", "secret-d"]])
    assert [(each["case"], each["overlap"]) for each in found["cross_split"]] == [("secret-a", 1), ("secret-b", 1)]
    assert [each["code"] for each in found["findings"]] == ["cross_split_overlap", "duplicates", "near_duplicates"]
    assert "What this audit cannot see" in idle_site.run("audit", "study").stdout


def test_a_blind_lead_sees_texts_but_no_key_family_or_split_and_it_is_logged(make_team):
    team = make_team(cases=CASES)
    groups = audited(team.lee)
    replies = [team.lee.api("GET", "{study}/audit"), team.lee.pages.get("/s/study/audit/")]
    for group in groups:
        replies += [
            team.lee.api("GET", f"{{study}}/audit/groups/{group['id']}"),
            team.lee.pages.get(f"/s/study/audit/groups/{group['id']}/"),
        ]
    assert [reply.status_code for reply in replies] == [200] * 6
    sent = "".join(reply.content.decode() for reply in replies) + json.dumps(groups)
    assert f"<mark>{text(2)}</mark>" in sent
    assert "secret-" not in sent
    assert "cross_split" not in sent
    assert Exposure.objects.filter(reviewer=team.lee.member, kind="look_alike").count() == 4
    assert team.lee.next() is not None
    assert team.lee.api("GET", "{study}/audit.json").status_code == 403


def test_an_unblinded_admin_sees_what_crosses_a_split(unblinded):
    team = unblinded(cases=CASES)
    assert [group["splits"] for group in audited(team.ada)] == [["secret-test", "secret-train"], ["secret-train"]]
    page = team.ada.pages.get(f"/s/study/audit/crossings/{Case.objects.get(key='secret-a').uid}/")
    assert "secret-b" in page.text


def test_nothing_merges_by_itself_and_a_dismissal_outlasts_the_next_audit(make_team):
    team = make_team(cases=CASES)
    copy, near = audited(team.lee)
    dismissal = f"{{study}}/audit/groups/{copy['id']}/dismissal"
    assert team.lee.api("PUT", dismissal, {"reason": "A form letter."}).status_code == 204
    assert (audited(team.lee), families(team.study)) == ([near], 5)
    assert team.lee.api("POST", "{study}/audit/duplicates/merge").json() == {"merged": 0}
    team.lee.api("DELETE", dismissal)
    assert team.lee.api("POST", "{study}/audit/duplicates/merge").json() == {"merged": 1}
    assert families(team.study) == 4


def test_merging_moves_tasks_and_bars_and_withdraws_work_that_is_no_longer_blind(make_team):
    team = make_team(cases=[case("a", 1), case("b", 1)], predictions=[prediction(key, "ambiguous") for key in "ab"])
    team.ann.suggestions(team.ann.answer(N))
    held, colleagues = team.ann.next(), team.bo.next()
    [group] = audited(team.lee)
    assert team.lee.api("POST", f"{{study}}/audit/groups/{group['id']}/merge").status_code == 204
    assert {*Task.objects.values_list("family", flat=True), *Bar.objects.values_list("family", flat=True)} == {"a"}
    assert [Assignment.objects.get(uid=each["id"]).state for each in (held, colleagues)] == ["withdrawn", "open"]
    assert team.ann.next() is None
    run_due()
    standing = team.lee.api("GET", "{study}/audit").json()
    assert (standing["fresh"], standing["undecided"]) == (True, {})


def test_part_of_a_group_can_be_merged_but_no_outsider(make_team):
    team = make_team(cases=[case("a", 1), case("b", 1), case("c", 1), case("d", 2)])
    [group], ids = audited(team.lee), {key: str(uid) for key, uid in Case.objects.values_list("key", "uid")}
    merge = f"{{study}}/audit/groups/{group['id']}/merge"
    assert team.lee.api("POST", merge, {"cases": [ids["a"], ids["d"]]}).status_code == 400
    assert team.lee.api("POST", merge, {"cases": [ids["b"], ids["c"]]}).status_code == 204
    assert list(Case.objects.order_by("key").values_list("family", flat=True)) == ["a", "b", "b", "d"]


def test_an_audit_says_when_it_is_out_of_date(make_team):
    team = make_team(cases=CASES)
    audited(team.lee)
    team.ann.answer(N)
    assert team.lee.api("GET", "{study}/audit").json()["fresh"]
    team.lee.api("PUT", f"cases/{Case.objects.first().uid}/exclusion", {"reason": "Empty."})
    assert not team.lee.api("GET", "{study}/audit").json()["fresh"]


def test_prompts_are_compared_where_there_is_no_document(make_team):
    cases = [{"case": key, "prompt": "Who wrote it?"} for key in "ab"] + [case("c", 1, prompt="Who wrote it?")]
    assert [group["size"] for group in audited(make_team(cases=cases).lee)] == [2]


@pytest.mark.parametrize(
    ("cases", "words"),
    [
        ([case("a", 1, family="f", split="train"), case("b", 2, family="f", split="test")], "1 family has cases in"),
        ([case("a", 1, split="train"), case("b", 1, split="test")], "2 cases share"),
        ([case("a", 1, split="train"), case("b", 2, split="test"), case("c", 1)], ""),
    ],
)
def test_the_report_calls_out_overlap_before_any_audit(make_study, cases, words):
    found = said(report(make_study(cases=cases)), "cross_split_overlap")
    assert words in found
    assert bool(found) == bool(words)


def test_a_label_that_length_gives_away_reaches_the_report_but_not_a_blind_admin(make_team):
    team = make_team(
        cases=[{"case": f"c{n}", "text": text(n, 20 + n % 7 + 60 * (n % 2))} for n in range(40)],
        labels=[reference(f"c{n}", ("not_located", "documented")[n % 2]) for n in range(40)],
        reference="imported",
    )
    audited(team.ada)
    assert team.ada.api("GET", "{study}/audit").json()["findings"] == []
    exposures.unblind(team.ada.member)
    assert "Shortcut</span> most of all length" in team.ada.pages.get("/s/study/audit/baseline/").text
    assert "balanced accuracy of 100%" in said(report(team.study), "shortcut")


def test_a_case_that_became_a_practice_case_since_the_audit_can_still_be_read(unblinded):
    team = unblinded(cases=CASES, labels=[reference("secret-a", "not_located")])
    audited(team.ada)
    uid = Case.objects.get(key="secret-a").uid
    assert team.ada.api("PUT", f"cases/{uid}/exercise", {"kind": "practice"}).status_code == 204
    group = team.ada.api("GET", "{study}/audit/groups").json()["results"][0]["id"]
    for path in ("audit.json", f"audit/groups/{group}", "audit/crossings", f"audit/crossings/{uid}"):
        assert team.ada.api("GET", f"{{study}}/{path}").status_code == 200
    assert team.ada.api("GET", "{study}/audit").json()["fresh"] is False


def test_one_dismissal_does_not_hide_copies_that_arrived_since_the_audit(make_team, tmp_path):
    team = make_team(cases=CASES)
    copy, _ = audited(team.lee)
    team.lee.api("PUT", f"{{study}}/audit/groups/{copy['id']}/dismissal", {"reason": "A form letter."})
    import_folder(write_study(tmp_path, cases=[*CASES, case("f", 7), case("g", 7), case("h", 8), case("i", 8)]))
    found = report(team.study)["audit"]
    assert (found["fresh"], found["undecided_groups"]) == (True, {"duplicate": 2, "near_duplicate": 1, "template": 0})


def test_the_report_says_when_its_labels_were_never_tested_for_shortcuts(make_team, tmp_path):
    team = make_team(cases=2, reference="imported")
    audited(team.lee)
    import_folder(write_study(tmp_path, cases=2, reference="imported", labels=[reference("c0", "documented")]))
    assert said(report(team.study), "not_audited").startswith("Labels have changed since the audit")
    audited(team.lee)
    assert said(report(team.study), "not_audited") == ""
