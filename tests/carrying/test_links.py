"""An unchanged output shares the review of the one before it, whatever becomes of that review afterwards."""

import pytest

from evaluations.assignment.work_left import count_work_left
from evaluations.blinding import exposures
from evaluations.editing.import_undo import undo_import
from evaluations.models import Answer, Case, Item, Ruling
from tests.blinding.releases import bring
from tests.carrying.support import answers_to, first_week, items, labels, outputs, release, review
from tests.cast import BEST, QUALITY
from tests.conversations.providers import data_url, png
from tests.decisions.support import rated


@pytest.fixture
def team(make_team):
    team = make_team(**first_week(v1=["4 a", "2 b"]))
    review(team.ann)
    return team


@pytest.fixture
def pair(make_team):
    """Two reviewers are wanted, and nobody has begun."""
    return make_team(**first_week(reviewers=2, v1=["5 a"]))


def test_only_what_changed_is_dealt(team):
    release(team, "v2", "4 a", "3 new")
    assert labels(team.study, "v2") == ["4", "open"]
    assert count_work_left(team.ann.member).screens == 1
    assert review(team.ann) == ["3 new"]
    assert labels(team.study, "v2") == ["4", "3"]
    assert Answer.objects.count() == 3


def test_white_space_at_the_end_is_no_change(make_team):
    team = make_team(**first_week([QUALITY, BEST], v1=["4 a\n", "2 b", "3 c"]))
    review(team.ann)
    release(team, "v2", "4 a", "2 b \r\n", "3  c")
    assert labels(team.study, "v2") == ["4", "2", "open"]
    assert count_work_left(team.ann.member).screens == 1


def test_a_chain_of_versions_leads_to_the_first(team):
    release(team, "v2", "4 a", "3 new")
    release(team, "v3", "4 a", "3 new")
    review(team.ann)
    release(team, "v4", "4 a", "2 b")
    assert review(team.ann) == []
    assert [labels(team.study, tool) for tool in ("v3", "v4")] == [["4", "3"], ["4", "2"]]
    assert [item.source.output.tool for item in items(team.study, "v4")] == ["v1", "v1"]


def test_a_text_is_identical_only_with_its_context_and_pictures_and_on_its_own_case(team):
    first, _ = outputs("", "4 a", "")
    rows = [
        first | {"tool": "context", "context": "Found this."},
        first | {"tool": "picture", "images": data_url(png((9, 9, 9), ""))},
        first | {"tool": "space", "text": "4  a"},
        first | {"tool": "elsewhere", "case": "c1"},
        first | {"tool": "failed", "error": "Timed out"},
    ]
    bring(team.study, outputs=rows)
    assert not Item.objects.exclude(carried="").exists()


def test_each_run_and_field_is_carried_by_itself(make_team):
    team = make_team(**first_week([QUALITY | {"fields": ["a", "b"]}], v1=['{"a": 1, "b": 2}']))
    sheet = team.ann.next()
    team.ann.answer(*(ask | {"label": {"a": 1, "b": 5}[ask["field"]]} for ask in sheet["asks"]))
    bring(team.study, outputs=[*outputs("v2", '{"a": 1, "b": 3}'), *outputs("v2", '{"a": 1, "b": 2}', run=2)])
    assert labels(team.study, "v2") == ["open", "open", "1", "5"]
    assert [each["text"].count("3") for each in team.ann.next()["outputs"]] == [1]


def test_a_review_that_is_held_or_half_done_goes_on_once_for_both(pair):
    held = pair.ann.next()
    release(pair, "v2", "5 a")
    assert pair.ann.send("lock", held, *answers_to(held)).status_code == 200
    assert (labels(pair.study, "v2"), review(pair.ann)) == (["open"], [])
    assert review(pair.bo) == ["5 a"]
    assert items(pair.study, "v2").get().status == "agreed"
    assert review(pair.cy) == []


def test_a_dispute_is_queued_once_and_every_ruling_reaches_both(pair):
    review(pair.ann), review(pair.bo, shift=4)
    release(pair, "v2", "5 a")
    [dispute] = pair.lee.pending()
    assert labels(pair.study, "v2") == ["pending"]
    pair.lee.rule(dispute, label=2)
    assert labels(pair.study, "v2") == ["2"]
    assert pair.lee.rule({"id": items(pair.study, "v2").get().uid}, label=3).status_code == 201
    assert labels(pair.study, "v1") == labels(pair.study, "v2") == ["3"]
    assert {ruling.item.output.tool for ruling in Ruling.objects.all()} == {"v1"}


def test_an_amendment_reaches_both(make_team):
    team = make_team(**first_week(v1=["5 a"]))
    sheet = team.ann.answer(*answers_to(team.ann.next()))
    release(team, "v2", "5 a")
    assert team.ann.send("amend", sheet, *answers_to(sheet, shift=2)).status_code == 200
    assert labels(team.study, "v2") == ["3"]


def test_labels_that_come_with_an_unchanged_output_join_those_it_shares(pair):
    review(pair.ann)
    release(pair, "v2", "5 a", labels=[rated(0, "v2", 1)])
    assert labels(pair.study, "v1") == labels(pair.study, "v2") == ["pending"]
    assert review(pair.bo) == []
    [dispute] = pair.lee.pending()
    assert sorted(answer["label"] for answer in dispute["answers"]) == [1, 5]


def test_a_new_version_of_the_question_is_asked_once(team):
    release(team, "v2", "4 a", "2 b")
    changed = team.ada.api("PUT", "{study}/questions/quality?change=meaning", QUALITY)
    assert changed.status_code == 200, changed.content
    assert labels(team.study, "v2") == ["open", "open"]
    assert review(team.bo, shift=1) == ["2 b", "4 a"]
    assert labels(team.study, "v1") == labels(team.study, "v2") == ["3", "1"]


@pytest.mark.parametrize(("tool", "asked"), [("v1", ["1 mended", "4 a"]), ("v2", ["1 mended"])])
def test_a_corrected_row_parts_them_and_its_undo_joins_them_again(team, tool, asked):
    release(team, "v2", "4 a", "2 b")
    bring(team.study, replace=True, outputs=outputs(tool, "1 mended"))
    held = team.bo.next()
    assert sorted(each["text"] for each in held["outputs"]) == asked
    undo_import(team.ada.member.study, team.ada.member, 3)
    assert labels(team.study, "v1") == labels(team.study, "v2") == ["4", "2"]
    assert review(team.bo) == []


def test_a_row_that_is_corrected_to_read_as_another_takes_its_label(team):
    release(team, "v2", "3 typo")
    bring(team.study, replace=True, outputs=outputs("v2", "4 a"))
    assert (labels(team.study, "v2"), review(team.ann)) == (["4"], [])


def test_undoing_the_source_has_the_next_version_asked(team):
    release(team, "v2", "3 new", labels=[rated(0, "v2", 1)])
    release(team, "v3", "3 new")
    assert labels(team.study, "v3") == ["1"]
    undo_import(team.ada.member.study, team.ada.member, 2)
    assert review(team.ann) == ["3 new"]
    assert labels(team.study, "v3") == ["3"]


def test_an_excluded_case_comes_back_carried(team):
    path = f"cases/{Case.objects.get(key='c0').uid}/exclusion"
    team.lee.api("PUT", path, {"reason": "Off topic."})
    release(team, "v2", "4 a")
    team.lee.api("DELETE", path)
    assert (labels(team.study, "v2"), review(team.ann)) == (["4"], [])


def test_an_output_that_was_read_unblinded_waits_for_a_blind_reviewer_under_any_name(make_team):
    team = make_team(**first_week(v1=["4 a"], v2=["2 b"]))
    exposures.unblind(team.ada.member)
    release(team, "v3", "4 a")
    assert review(team.ada) == []
    assert review(team.ann) == ["2 b", "4 a"]
    assert labels(team.study, "v1") == labels(team.study, "v3") == ["4"]
