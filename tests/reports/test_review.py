"""Which answers count, and what they make."""

import krippendorff
import numpy as np
import pytest

from evaluations.adjudication.exclusions import exclude_case
from evaluations.errors import Invalid
from evaluations.models import Case
from evaluations.references.freeze import freeze_set
from evaluations.reports.snapshots import take_snapshot
from tests.cast import D, N, label, prediction

DOCUMENTED, NOT_LOCATED = D["label"], N["label"]


def report(study, reference=None):
    return take_snapshot(study, reference).report


def answered(*pairs):
    return [label(f"c{n}", who, one) for n, pair in enumerate(pairs) for who, one in zip("xy", pair, strict=True)]


def test_one_label_has_full_raw_agreement_and_no_alpha(make_study):
    agreement = report(make_study(cases=5, labels=answered(*[(NOT_LOCATED, NOT_LOCATED)] * 5)))["overall"]["agreement"]
    assert agreement["raw"]["value"] == 1
    for name in ("alpha", "cohen", "fleiss"):
        assert agreement[name]["value"] is None
        assert "Every answer is the same" in agreement[name]["reason"]


def test_a_lead_who_rules_is_not_counted_as_a_reviewer(make_team):
    d, n = DOCUMENTED, NOT_LOCATED
    team = make_team(cases=4, labels=answered((d, d), (n, n), (d, n), (n, d)))
    before = report(team.study)["overall"]
    for item, verdict in zip(team.lee.pending(), (n, "ambiguous"), strict=True):
        team.lee.rule(item, label=verdict, spans=D["spans"])
    after = report(team.study)["overall"]
    assert [each["agreement"]["alpha"]["value"] for each in (before, after)] == pytest.approx([0.125, 0.125])
    assert after["disputes"] == {"waiting": 0, "kept": 0, "upheld": 1, "overruled": 1}


def test_a_ruling_for_a_reviewers_label_upholds_them(make_team):
    team = make_team(labels=answered((DOCUMENTED, NOT_LOCATED)))
    team.lee.rule(team.lee.pending()[0], label=NOT_LOCATED)
    assert report(team.study)["overall"]["disputes"]["upheld"] == 1


def test_an_abstention_is_a_missing_answer_and_no_disagreement(make_study):
    study = make_study(cases=2, labels=answered((DOCUMENTED, DOCUMENTED), (DOCUMENTED, "abstain")))
    raw = report(study)["overall"]["agreement"]["raw"]
    assert (raw["value"], raw["n"]) == (1, 1)


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_alpha_follows_the_scales_level(make_study, level):
    ratings = [(1, 1), (1, 2), (2, 5), (5, 5)]
    scale = {"key": "audited", "prompt": "How well?", "type": "scale", "min": 1, "max": 5, "level": level}
    alpha = report(make_study(questions=[scale], cases=4, labels=answered(*ratings)))["overall"]["agreement"]["alpha"]
    assert alpha["value"] == pytest.approx(krippendorff.alpha(np.transpose(ratings), level_of_measurement=level))


def test_an_amendment_replaces_a_blind_answer_and_a_revision_does_not(make_team):
    team = make_team(predictions=[prediction("c0", DOCUMENTED)])
    team.ann.send("amend", team.ann.answer(D), N)
    locked = team.bo.answer(N)
    team.bo.suggestions(locked)
    team.bo.send("revise", locked, D)
    result = report(team.study)
    assert result["overall"]["agreement"]["raw"]["value"] == 1
    rates = {name: (rate["count"], rate["n"]) for name, rate in result["workflow"].items() if name != "median_seconds"}
    assert (rates["misleading_followed"], rates["harmful_switch"]) == ((1, 1), (1, 2))


def test_corrections_are_not_tested_where_nobody_could_revise(make_study):
    workflow = report(make_study(labels=answered((DOCUMENTED, DOCUMENTED))))["workflow"]
    assert (workflow["harmful_switch"]["value"], workflow["missed_evidence"]["n"]) == (None, 2)


@pytest.mark.parametrize(("counted", "paired"), [(False, 0), (True, 1)])
def test_a_models_answers_count_only_where_the_study_says_so(make_study, counted, paired):
    labels = [label("c0", "x", DOCUMENTED), label("c0", "bot", DOCUMENTED, origin="model")]
    found = report(make_study(labels=labels, model_reviewers=counted))
    assert found["overall"]["agreement"]["raw"]["n"] == paired
    said = [each["text"] for each in found["findings"] if each["code"] == "uncounted_answers"]
    assert said == ["A model or a rule gave 1 answer, which agreement and the reference leave out."] * (not counted)


def test_the_count_of_independent_cases_says_why_it_is_short_of_the_study(make_study):
    labels = [label(f"c{number}", who, "not_located") for number in range(12) for who in ("x", "y")]
    [unit] = [each for each in report(make_study(cases=14, labels=labels))["checks"] if each["key"] == "unit"]
    assert unit["answer"] == "12 cases"
    assert unit["text"].endswith(" Nothing is settled or pending on 2 more cases.")


def test_an_excluded_case_is_counted_and_left_out(make_team):
    team = make_team(cases=2, labels=answered((DOCUMENTED, DOCUMENTED), (DOCUMENTED, NOT_LOCATED)))
    exclude_case(team.lee.member, Case.objects.get(key="c1"), "A duplicate.")
    result = report(team.study)
    assert (result["excluded_cases"], result["units"]["items"], result["status"]["pending"]) == (1, 1, 0)
    assert result["overall"]["agreement"]["raw"]["value"] == 1


@pytest.mark.parametrize(("times", "median"), [((30, 30), 30), ((10, 25), 35)])
def test_a_screens_time_is_counted_once(make_study, times, median):
    questions = [{"key": key, "prompt": key, "type": "evidence"} for key in "ab"]
    labels = [label("c0", "x", DOCUMENTED, question=q, seconds=time) for q, time in zip("ab", times, strict=True)]
    result = report(make_study(questions=questions, labels=labels))
    assert result["workflow"]["median_seconds"] == result["people"][0]["median_seconds"] == median


def test_imported_labels_that_conflict_are_pending(make_study):
    given = answered((DOCUMENTED, DOCUMENTED), (DOCUMENTED, NOT_LOCATED), ("abstain", "abstain"))
    study = make_study(cases=4, labels=[each | {"stage": "reference"} for each in given])
    reference = report(study, "imported")["reference"]
    assert (reference["origin"], reference["pending"], reference["from_answers"]) == ({"human": 1}, 2, False)


def test_a_frozen_set_scores_as_the_review_did_when_it_was_frozen(make_team):
    team = make_team(
        cases=2,
        labels=[each | {"spans": [[0, 9]]} for each in answered((DOCUMENTED, DOCUMENTED), (DOCUMENTED, NOT_LOCATED))],
        predictions=[prediction(case, DOCUMENTED, spans=[[4, 12]]) for case in ("c0", "c1")],
    )
    then = report(team.study)["overall"]["models"]
    freeze_set(team.study, None)
    team.lee.rule(team.lee.pending()[0], label=NOT_LOCATED)
    assert report(team.study, "V1")["overall"]["models"] == then != report(team.study)["overall"]["models"]
    with pytest.raises(Invalid, match="review, imported, v1"):
        report(team.study, "v2")


def test_a_frozen_set_keeps_the_families_that_it_had(make_study):
    study = make_study(cases=2, labels=answered(*[(NOT_LOCATED, NOT_LOCATED)] * 2))
    freeze_set(study, None)
    Case.objects.update(family="one")
    assert [report(study, source)["units"]["families"] for source in ("v1", "review")] == [2, 1]
