"""A headline, and the figures under it, tell the truth without the cautions below them."""

import io
import itertools

import krippendorff
import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from evaluations.blinding import exposures
from evaluations.reports import overview
from evaluations.reports.snapshots import take_snapshot
from tests.cast import BEST, label, prediction
from tests.reports.layouts import as_text, as_workbook, tiles

D, N = "documented", "not_located"
SIGNED, FRAUD = (
    {"key": key, "prompt": prompt, "type": "choice", "labels": ["yes", "no"]}
    for key, prompt in (("signed", "Is it signed?"), ("fraud", "Is it fraud?"))
)
RATING = {"key": "audited", "prompt": "How well?", "type": "scale", "min": 1, "max": 5}


def answered(pairs, question="audited"):
    return [
        label(f"c{n}", who, one, question=question)
        for n, pair in enumerate(pairs)
        for who, one in zip("xy", pair if isinstance(pair, tuple) else (pair, pair), strict=True)
    ]


def predicted(labels, question="audited"):
    return [prediction(f"c{n}", one, question=question) for n, one in enumerate(labels)]


def findings(report):
    return {finding["code"]: finding["text"] for finding in report["findings"]}


def tile_texts(report):
    return {tile.title: (tile.figure, tile.note) for tile in tiles(report)}


def test_macro_f1_bounds_hold_a_ruling_for_a_class_that_was_untested(make_team):
    labels = answered([D] * 10 + [N] * 10 + [("ambiguous", D)])
    team = make_team(cases=21, labels=labels, predictions=predicted([D] * 10 + [N] * 10 + [D]))
    lowest, highest = take_snapshot(team.study).report["overall"]["models"][0]["macro_f1_bounds"]
    team.lee.rule(team.lee.pending()[0], label="ambiguous", note="Both readings fit.")
    ruled = take_snapshot(team.study).report["overall"]["models"][0]["macro_f1"]["value"]
    assert lowest <= ruled <= highest
    assert (lowest, ruled, highest) == pytest.approx((40 / 63, 41 / 63, 1))


@pytest.mark.parametrize(
    ("ratings", "below"), [([4] * 12, True), ([3, 4, 5] * 4, False), (["abstain"] * 9 + [3, 4, 5], True)]
)
def test_on_a_scale_a_model_must_beat_the_best_constant(make_study, ratings, below):
    study = make_study(questions=[RATING], cases=12, labels=answered([3, 4, 5] * 4), predictions=predicted(ratings))
    report = take_snapshot(study).report
    assert ("below_baseline" in findings(report), "no better than" in report["headline"]) == (below, below)
    assert "within 1 point" in report["headline"]
    assert "0.67 for always saying 4" in report["headline"]
    assert tile_texts(report)["Mean absolute error"][1] == "Against 0.67 for always saying 4"
    assert "Agreement within 1 point" in as_text(report)


def test_a_pools_baseline_gives_each_question_its_own_commonest_label(make_study):
    study = make_study(
        questions=[SIGNED, FRAUD],
        cases=10,
        labels=answered(["yes"] * 9 + ["no"], "signed") + answered(["no"] * 9 + ["yes"], "fraud"),
        predictions=predicted(["yes"] * 10, "signed") + predicted(["no"] * 10, "fraud"),
    )
    report = take_snapshot(study).report
    assert (report["overall"]["models"][0]["majority_baseline"], "below_baseline" in findings(report)) == (0.9, True)
    assert "no better than the 90% for always giving each question's commonest label" in report["headline"]
    assert tile_texts(report)["Each question's commonest label scores"] == ("18 of 20", "The model does no better")


def test_the_range_of_alpha_over_questions_stands_in_for_the_pooled_one(make_team):
    splits = [("yes", "no"), ("no", "yes")]
    labels = answered(["yes"] * 23 + splits, "signed") + answered(["no"] * 23 + splits, "fraud")
    team = make_team(questions=[SIGNED, FRAUD], cases=25, labels=labels)
    report = take_snapshot(team.study).report
    assert report["overall"]["agreement"]["alpha"]["value"] == pytest.approx(0.84, abs=0.005)
    assert "an alpha of -0.02 across 2 questions" in report["headline"]
    assert "“Is it signed?” (alpha -0.02)" in findings(report)["low_agreement"]
    overview.refresh(team.study)
    exposures.unblind(team.ada.member)
    take_snapshot(team.study)
    pages = [team.ada.pages.get(f"/s/study/{path}", follow=True).text for path in ("", "report/")]
    for shown in (*pages, as_text(report), str(tile_texts(report))):
        assert ("-0.02" in shown, "0.84" in shown) == (True, False)


def test_the_headline_says_how_few_items_were_predicted(make_study):
    study = make_study(cases=20, labels=answered([D, N] * 10), predictions=predicted([D, N] * 2))
    report = take_snapshot(study).report
    assert report["headline"].startswith("100% agreement with people's labels on 4 of 20 answers, against 50% for")
    assert tile_texts(report)["Agreement with reference"] == ("4 of 4", "Scored on 4 of 20 answers; 16 not predicted")
    scores = CalamineWorkbook.from_filelike(io.BytesIO(as_workbook(report))).get_sheet_by_name("Scores").to_python()
    assert ["not_predicted", 16] in [row[4:6] for row in scores]


def test_the_headline_says_how_few_items_were_reviewed(make_study):
    report = take_snapshot(make_study(cases=20, labels=answered([D, N] * 2))).report
    assert report["headline"].endswith("an alpha of 1.00, on the 4 of 20 answered twice")


def test_reviewers_are_not_tested_against_a_reference_that_is_their_own_agreement(make_team):
    team = make_team(cases=5, labels=answered([D, D, (D, N), (N, D), N]))
    report = take_snapshot(team.study).report
    for name, highest in (("missed_evidence", 1 / 4), ("missed_evidence_blind", 1 / 4), ("false_evidence", 1 / 3)):
        assert (report["workflow"][name]["value"], report["workflow"][name]["bounds"]) == (None, [0, highest])
    assert "0% to 25% once the pending answers are settled" in as_text(report)
    for item in team.lee.pending():
        team.lee.rule(item, label=D, spans=[[0, 5]])
    missed = take_snapshot(team.study).report["workflow"]["missed_evidence_blind"]
    assert (missed["value"], missed["bounds"]) == (1 / 4, None)


def test_agreement_on_preferences_does_not_depend_on_the_order_of_tools(make_study):
    """Each reviewer nearly always ranks a over b over c."""
    random, pairs = np.random.default_rng(1), list(itertools.combinations("abc", 2))
    said = random.choice(["win", "tie", "loss"], (2, 12, 3), p=[0.8, 0.1, 0.1])
    labels = [
        label(f"c{n}", who, str(said[r, n, p]), question="best", tool=tool, other_tool=other)
        for r, who in enumerate("xy")
        for n in range(12)
        for p, (tool, other) in enumerate(pairs)
    ]
    sections = []
    for order in ("abc", "bca", "cab"):
        outputs = [{"case": f"c{n}", "tool": tool, "text": f"{n} {ord(tool)}"} for n in range(12) for tool in order]
        study = make_study(slug=order, questions=[BEST], cases=12, outputs=outputs, labels=labels)
        sections.append(take_snapshot(study).report["questions"]["best"])
    first, *others = sections
    leads = ((said == "win").astype(int) - (said == "loss")).reshape(2, -1)
    alpha = krippendorff.alpha(np.hstack([leads, -leads]), level_of_measurement="nominal")
    assert (first["agreement"]["alpha"]["value"], first["agreement"]["alpha"]["n"]) == (pytest.approx(alpha), 36)
    for other in others:
        assert (other["support"], other["confusions"]) == (first["support"], first["confusions"])
        for name, estimate in first["agreement"].items():
            assert other["agreement"][name] == pytest.approx(estimate), name
