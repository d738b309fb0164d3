"""Carrying over, together with named versions, discards, second reviews, samples and replaced documents."""

from evaluations.models import Case, Item
from evaluations.stats import scorer_sample
from tests.blinding.releases import bring
from tests.carrying.support import check_links, first_week, labels, outputs, release, report, review, scores
from tests.cast import BEST, QUALITY
from tests.grid.support import cells, unblinded
from tests.scoring.support import audit, draw, judged, review_all
from tests.uploads.support import post
from tests.versions.support import join

BOTH = [QUALITY | {"primary": True}, BEST]


def test_a_named_version_ties_with_the_baseline_or_takes_an_earlier_pair_with_it(make_team, tmp_path):
    rules = {"primary": "quality", "baseline": "v2"}
    team = make_team(**first_week(BOTH, v1=["5 a", "5 a", "5 a"], v2=["3 b", "3 b", "3 b"]), decision=rules)
    review(team.ann)
    join(team, tmp_path, "v3", outputs("v3", "3 b", "5 a", "1 new"))
    assert review(team.ann) == ["1 new", "3 b"]
    assert labels(team.study, "v3") == ["3", "5", "1"]
    assert list(Item.objects.filter(other__tool="v3").order_by("case").values_list("carried", flat=True)) == [
        "tie",
        "turned",
        "",
    ]
    figures = report(team.study)
    assert (scores(figures, "best")["v3"], figures["carried_over"]["tools"]) == (0.5, {"v3": 2})
    changes = figures["comparison"]["baseline"]["tools"]["v3"]
    assert [changes[kind]["count"] for kind in ("unchanged", "improved", "regressed", "unknown")] == [1, 1, 1, 0]


def test_two_rated_outputs_that_never_met_are_only_compared(make_team, tmp_path):
    team = make_team(**first_week(BOTH, v1=["3 a"]))
    for tool, text in (("v2", "5 b"), ("v3", "1 c")):
        join(team, tmp_path, tool, outputs(tool, text))
    review(team.ann)
    assert team.ada.api("PUT", "{study}/decision/rules", {"primary": "quality", "baseline": "v3"}).status_code == 200
    join(team, tmp_path, "v4", outputs("v4", "5 b"))
    assert [ask["question"] for ask in team.ann.next()["asks"]] == ["best"]
    review(team.ann)
    assert cells(unblinded(team), "c0", question="best")["v4"] == [("Won", "Against v3")]


def test_a_discard_reopens_both_and_one_new_answer_settles_both(make_team):
    team = make_team(**first_week(v1=["5 a"]))
    review(team.ann, shift=4)
    release(team, "v2", "5 a")
    assert team.lee.api("POST", "{study}/team/discards", {"name": "ann", "reason": "Idle."}).status_code < 300
    assert labels(team.study, "v2") == ["open"]
    assert review(team.bo) == ["5 a"]
    assert labels(team.study, "v1") == labels(team.study, "v2") == ["5"]


def test_a_case_that_is_sent_back_has_each_text_reviewed_once_more(make_team):
    team = make_team(**first_week(v1=["5 a"]))
    review(team.ann)
    release(team, "v2", "5 a")
    assert review(team.bo) == []
    again = {"action": "again", "cases": [str(Case.objects.get().uid)], "reason": "New guidance."}
    assert team.lee.api("POST", "{study}/results/actions", again).status_code == 200
    assert review(team.bo, shift=4) == ["5 a"]
    check_links(team.study)
    [dispute] = team.lee.pending()
    team.lee.rule(dispute, label=2)
    assert labels(team.study, "v1") == labels(team.study, "v2") == ["2"]


def test_a_replaced_document_has_each_text_reviewed_once_more(make_team):
    team = make_team(**first_week(v1=["5 a"]) | {"cases": 1})
    review(team.ann)
    release(team, "v2", "5 a")
    assert post(team.ada, f"cases/{Case.objects.get().uid}/document", {"new.txt": "Another text."}).status_code < 300
    assert labels(team.study, "v2") == ["open"]
    assert review(team.bo, shift=1) == ["5 a"]
    assert labels(team.study, "v1") == labels(team.study, "v2") == ["4"]


def test_a_sample_gets_a_label_for_every_output_that_it_drew_and_no_text_is_dealt_twice(make_team, monkeypatch):
    monkeypatch.setattr(scorer_sample, "MIN_PER_STRATUM", 1)
    first = judged(12)
    team = make_team(**first)
    bring(
        team.study, **{table: [row | {"tool": "next"} for row in first[table]] for table in ("outputs", "predictions")}
    )
    assert draw(team.ada, 12).status_code < 300
    shown = review_all(team.ann)
    check_links(team.study)
    drawn = Item.objects.filter(unsampled=False)
    assert (drawn.count(), drawn.filter(label="").count()) == (12, 0)
    assert sorted(shown) == sorted(set(drawn.values_list("output__text", flat=True)))
    assert len(shown) < 12
    assert audit(team.study)["sample"]["drawn"] == 12
