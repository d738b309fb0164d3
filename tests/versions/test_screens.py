"""A version is dealt beside the baseline, whose card looks alike and whose results stay."""

import pytest

from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Item, Study
from evaluations.studies.tool_versions import list_tools, read_tool_versions
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY, Team, prediction
from tests.versions.support import answers, join, outputs, review, stars, start, vacant_tasks

pytestmark = pytest.mark.django_db
RULES = "{study}/decision/rules"


def statuses(tool):
    items = Item.objects.filter(output__tool=tool, other=None).order_by("pk")
    return list(items.values_list("status", "label", "queue"))


def stages(tool):
    return sorted(Answer.objects.filter(item__output__tool=tool, item__other=None).values_list("stage", flat=True))


def pairs():
    return set(Item.objects.filter(retired=False).exclude(other=None).values_list("output__tool", "other__tool"))


def choose(team, baseline):
    reply = team.ada.api("PUT", RULES, {"primary": "quality", "baseline": baseline})
    assert reply.status_code == 200, reply.content


def test_a_version_meets_the_baseline_and_no_other_earlier_tool(tmp_path):
    team = start(tmp_path, "v1", "v2", decision={"primary": "quality", "baseline": "V2"})
    review(team.ann)
    join(team, tmp_path, "v3", named=False)
    assert list(map(stars, review(team.ann))) == [[2, 3]] * 2
    assert pairs() == {("v1", "v2"), ("v2", "v3")}


def test_without_a_name_or_a_baseline_a_later_tool_meets_all(tmp_path):
    team = start(tmp_path, "v1", "v2")
    join(team, tmp_path, "v3", named=False)
    assert list(map(stars, review(team.ann))) == [[1, 2, 3]] * 2


def test_both_cards_ask_the_same_of_every_kind_of_question(tmp_path):
    tags = {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output"}
    words = {"key": "why", "prompt": "Why?", "type": "text", "about": "output"}
    asked = [QUALITY, CORRECT | {"fields": ["a", "b"]}, tags, words, EVIDENCE | {"about": "output"}]
    team = start(tmp_path, "v1", "v2", questions=asked, cases=1)
    team.ann.next()
    join(team, tmp_path, "v3", outputs("v3", [0]))
    sheet = team.bo.next()
    by_slot = [[(ask["question"], ask["field"]) for ask in sheet["asks"] if ask["slot"] == slot] for slot in "AB"]
    assert (stars(sheet), by_slot[0], len(by_slot[0])) == ([1, 3], by_slot[1], 6)


def test_an_answer_that_the_baseline_does_not_need_changes_nothing_of_it(tmp_path):
    team = start(tmp_path, "v1", reviewers=2)
    review(team.ann), review(team.bo)
    before = statuses("v1")
    join(team, tmp_path, "v2")
    first, _ = review(team.ann, rating=5)
    review(team.cy, rating=5)
    assert team.ann.send("amend", first, *answers(first, 4)).json() == {"stage": "blind"}
    assert team.ann.send("revise", first, *answers(first, 3)).status_code == 200
    assert statuses("v1") == before == [("agreed", "1", "")] * 2
    assert stages("v1") == ["blind"] * 4 + ["repeat"] * 5 + ["repeat_revised"]
    assert stages("v2") == ["blind"] * 5 + ["revised"]
    mine = team.ann.api("GET", f"assignments/{first['id']}").json()
    assert [[each["label"] for each in mine[stage] if each["slot"]] for stage in ("blind", "final")] == [
        [4, 4],
        [3, 3],
    ]


def test_suggestions_for_the_baselines_card_challenge_nothing(tmp_path):
    verdicts = [prediction("c0", 3, question="quality", tool="v1")]
    team = start(tmp_path, "v1", cases=1, predictions=verdicts)
    review(team.ann)
    join(team, tmp_path, "v2", outputs("v2", [0]))
    [sheet] = review(team.ann, rating=5)
    assert team.ann.suggestions(sheet).status_code == 200
    assert statuses("v1") == [("single", "1", "")]


def test_the_baseline_takes_the_answers_that_it_lacks_once_from_each(tmp_path):
    team = start(tmp_path, "v1", "v2", reviewers=2, cases=1)
    review(team.ann)
    join(team, tmp_path, "v3", outputs("v3", [0]))
    review(team.ann)
    assert (stages("v1"), statuses("v1")) == (["blind", "repeat"], [("open", "", "")])
    assert sorted(map(stars, review(team.bo))) == [[1, 2], [1, 3]]
    assert (stages("v1"), statuses("v1")) == (["blind"] * 2 + ["repeat"] * 2, [("agreed", "1", "")])


def test_two_versions_that_come_before_any_review_share_one_screen(tmp_path):
    team = start(tmp_path, "v1", questions=[EVIDENCE, QUALITY, BEST])
    join(team, tmp_path, "v2")
    assert [(stars(sheet), len(sheet["asks"])) for sheet in review(team.ann)] == [([1, 2], 4)] * 2
    assert stages("v1") == ["blind"] * 2


@pytest.mark.parametrize("tools", [["v1"], ["v1", "v2"]])
def test_an_admin_who_unblinded_is_dealt_the_version_but_no_old_work(tmp_path, tools):
    team = start(tmp_path, *tools, questions=[EVIDENCE, QUALITY, BEST])
    team.ada.api("POST", "{study}/unblinding", {"reason": "Week one."})
    join(team, tmp_path, "v3")
    sheets = review(team.ada)
    assert list(map(stars, sheets)) == [[1, 3]] * 2
    assert {ask["question"] for sheet in sheets for ask in sheet["asks"]} == {"quality", "best"}
    assert sum(ask["question"] == "audited" for sheet in review(team.ann) for ask in sheet["asks"]) == 2


def test_a_question_about_the_case_is_not_asked_again(tmp_path):
    team = start(tmp_path, "v1", questions=[EVIDENCE, QUALITY])
    review(team.ann)
    join(team, tmp_path, "v2")
    assert {ask["question"] for sheet in review(team.ann) for ask in sheet["asks"]} == {"quality"}


def test_a_version_is_judged_where_the_baseline_failed_or_gave_nothing(tmp_path):
    rows = [{"case": "c0", "tool": "v1", "error": "Timed out."}, *outputs("v2")]
    team = start(tmp_path, outputs=rows, decision={"primary": "quality", "baseline": "v1"})
    review(team.ann)
    join(team, tmp_path, "v3")
    assert list(map(stars, review(team.ann))) == [[3]] * 2


def test_every_screen_of_many_runs_has_the_baseline(tmp_path):
    team = start(tmp_path, cases=1, outputs=outputs("v1", [0], runs=3))
    review(team.ann)
    join(team, tmp_path, "v2", outputs("v2", [0], runs=5))
    assert sorted(map(stars, review(team.ann))) == [[1, 2, 2], [1, 2, 2, 2]]
    assert stages("v2") == ["blind"] * 5


def test_work_that_is_not_yet_dealt_follows_the_baseline(tmp_path):
    team = start(tmp_path, "v1", "v2")
    review(team.ann)
    join(team, tmp_path, "v3")
    held = team.ann.next()
    choose(team, "v2")
    assert [stars(held), *map(stars, review(team.bo))] == [[1, 3], [2, 3]]
    assert Item.objects.filter(retired=False, other__tool="v3").count() == 2


@pytest.mark.parametrize("baseline", ["v2", "v3"])
def test_next_weeks_baseline_makes_no_work_here_or_in_an_export(tmp_path, baseline):
    team = start(tmp_path, "v1", "v2", questions=[BEST])
    review(team.ann)
    join(team, tmp_path, "v3")
    review(team.ann)
    assert team.ada.api("PUT", RULES, {"baseline": baseline}).status_code == 200
    export_folder(Study.objects.get(), tmp_path / "export")
    copy = import_folder(tmp_path / "export", "copy", accept_masking=True).study
    assert (vacant_tasks(team.study), vacant_tasks(copy)) == (0, 0)
    for each in (team, Team(copy)):
        join(each, tmp_path, "v4")
        assert list(map(stars, review(each.bo))) == [[int(baseline[1]), 4]] * 2


def test_an_export_keeps_the_order_the_rivals_and_the_repeats(tmp_path):
    team = start(tmp_path, "v5")
    for tool in ("v2", "v3"):
        review(team.ann)
        join(team, tmp_path, tool)
    export_folder(study := Study.objects.get(), tmp_path / "export")
    copy = import_folder(tmp_path / "export", "copy", accept_masking=True).study
    assert (list_tools(copy), read_tool_versions(copy)) == (["v5", "v2", "v3"], read_tool_versions(study))
    assert Answer.objects.filter(study=copy, stage="repeat").count() == 2
    assert list(map(stars, review(Team(copy).bo))) == [[3, 5]] * 2


def test_a_new_question_is_asked_of_both_cards(tmp_path):
    team = start(tmp_path, "v1", "v2", cases=1)
    join(team, tmp_path, "v3", outputs("v3", [0]))
    review(team.ann)
    assert team.ada.api("POST", "{study}/questions", QUALITY | {"key": "tone", "prompt": "Tone"}).status_code == 201
    sheets = review(team.ann)
    assert sorted((stars(sheet), len(sheet["asks"])) for sheet in sheets) == [([1, 2], 2), ([1, 3], 2)]


def test_a_misspelt_baseline_is_refused_with_the_names_only_after_unblinding(tmp_path):
    team = start(tmp_path, "v1", "v2", decision={"primary": "quality", "baseline": "v2"})
    blind = team.ada.api("PUT", RULES, {"primary": "quality", "baseline": "v9"})
    assert (blind.status_code, "v1" in blind.text) == (400, False)
    assert team.ada.api("PUT", RULES, {"primary": "quality", "gap": 1}).json()["baseline"] is None
    pages = [team.lee.api("GET", RULES), team.ada.api("GET", RULES), team.ada.pages.get("/s/study/decision/rules/")]
    assert not any('"v2"' in page.text for page in pages)
    team.ada.api("POST", "{study}/unblinding", {"reason": "Week one."})
    assert "v1, v2" in team.ada.api("PUT", RULES, {"primary": "quality", "baseline": "v9"}).text
    assert team.ada.api("GET", RULES).json()["rules"]["baseline"] == "v2"


def test_the_rules_page_keeps_changes_and_removes_the_baseline(tmp_path):
    team = start(tmp_path, "v1", "v2")

    def save(typed):
        team.ada.pages.post("/s/study/decision/rules/", {"primary": "quality", "baseline": typed})
        return read_tool_versions(Study.objects.get()).baseline

    assert [save(" V2 "), save("")] == ["v2", "v2"]
    team.ada.api("POST", "{study}/unblinding", {"reason": "Week one."})
    assert [save("v1"), save("")] == ["v1", ""]
