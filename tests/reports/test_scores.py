"""Models' scores, and what the findings say of them."""

import pytest

from evaluations.reports.snapshots import take_snapshot
from tests.cast import EVIDENCE, TEXT, label, prediction

D, N = "documented", "not_located"


@pytest.fixture
def score(make_study):
    """The report for a list of reference labels, where None is pending, and `runs={(model, run): labels}`."""

    def scored(truth, runs, columns=lambda number: {}, predictions=(), **rest):
        study = make_study(
            cases=[{"case": f"c{n}", "text": f"{TEXT} {n}", **columns(n)} for n in range(len(truth))],
            reference="imported",
            labels=[
                label(f"c{n}", "x", one or "abstain", stage="reference", spans=[[10, 20]] if one == D else [])
                for n, one in enumerate(truth)
            ],
            predictions=[
                prediction(f"c{n}", one, model=model, model_run=run)
                for (model, run), labels in runs.items()
                for n, one in enumerate(labels)
            ]
            + list(predictions),
            **rest,
        )
        return take_snapshot(study).report

    return scored


def findings(report):
    return {finding["code"]: finding for finding in reversed(report["findings"])}


def test_unusable_answers_have_their_own_columns_and_absent_ones_are_left_out(score):
    failure = prediction("c3", "", error="Timed out")
    [model] = score([D] * 5, {("finder", 1): [D, "maybe", "abstain"]}, predictions=[failure])["overall"]["models"]
    row = {name: count for name, count in model["confusion"][D].items() if count}
    assert row == {D: 1, "off_vocabulary": 1, "abstain": 1, "error": 1}
    assert (model["accuracy"]["n"], model["not_predicted"]) == (4, 1)


def test_pending_items_give_bounds(score):
    report = score([D, D, N, None], {("finder", 1): [D, D, D, D]})
    assert report["overall"]["models"][0]["accuracy_bounds"] == [0.5, 0.75]
    assert "pending_items" in findings(report)


def test_rows_seen_in_training_are_never_pooled_with_unseen_rows(score):
    report = score(
        [D] * 4,
        {("finder", 1): [D, D, D, N]},
        lambda n: {"split": "train" if n < 2 else "test", "site": "ab"[n % 2]},
        models={"finder": {"trained_on": ["train"]}},
    )
    [model] = report["overall"]["models"]
    assert [(each["accuracy"]["count"], each["accuracy"]["n"]) for each in (model, model["seen_in_training"])] == [
        (1, 2),
        (2, 2),
    ]
    by_site = report["overall"]["slices"][1]["values"]
    assert [[(each["training"], each["accuracy"]["count"]) for each in one["models"]] for one in by_site] == [
        [("unseen", 1), ("seen", 1)],
        [("unseen", 0), ("seen", 1)],
    ]
    assert "seen_in_training" in findings(report)


def test_models_are_compared_only_on_rows_that_neither_was_trained_on(score):
    report = score(
        [D] * 4,
        {("learner", 1): [D, D, N, N], ("plain", 1): [N] * 4},
        lambda n: {"split": "train" if n < 2 else "test"},
        models={"learner": {"trained_on": ["train"]}},
    )
    [pair] = report["overall"]["model_comparison"]["pairs"]
    assert (pair["difference"]["value"], pair["difference"]["n"], pair["unshared"]) == (0, 2, 2)


def test_a_models_intervals_count_families_and_not_cases(score):
    [model] = score([D] * 4, {("finder", 1): [D] * 4}, lambda n: {"family": f"f{n % 2}"})["overall"]["models"]
    assert (model["accuracy"]["n"], model["accuracy"]["families"], model["macro_f1"]["families"]) == (4, 2, 2)


def test_a_predicted_rating_is_right_up_to_the_scales_tolerance(make_study):
    study = make_study(
        questions=[{"key": "audited", "prompt": "How well?", "type": "scale", "min": 1, "max": 5}],
        cases=3,
        reviewers=1,
        labels=[label(f"c{n}", "x", 3) for n in range(3)],
        predictions=[prediction(f"c{n}", 3 + n) for n in range(3)],
    )
    [model] = take_snapshot(study).report["overall"]["models"]
    assert (model["accuracy"]["count"], model["mean_absolute_error"]["value"]) == (2, 1)


def test_many_numbers_become_quartiles_and_file_names_make_no_slices(score):
    [column] = score([D] * 20, {}, lambda n: {"pages": n + 1, "source": f"{n}.pdf"})["overall"]["slices"]
    assert [one["value"] for one in column["values"]] == ["1 to 5", "6 to 10", "11 to 15", "16 to 20"]


def test_a_model_that_depends_on_its_seed_is_called_out(score):
    def right(count):
        return [D] * count + [N] * (50 - count)

    runs = {("net", 1): right(29), ("net", 2): right(45), ("linear", 1): right(45), ("linear", 2): right(45)}
    report = score([D] * 50, runs)
    assert len(report["overall"]["models"]) == 4
    assert "from 0.58 to 0.90 over 2 runs, while linear holds 0.90" in findings(report)["seed_sensitive"]["text"]
    assert report["headline"].startswith("58% to 90% agreement")


@pytest.mark.parametrize(("guess", "winner"), [(D, "good"), (N, None)])
def test_pending_rows_can_unseat_a_leader_only_where_the_models_differ(score, guess, winner):
    runs = {("good", 1): [D] * 60, ("bad", 1): [N] * 30 + [guess] * 30}
    assert score([D] * 30 + [None] * 30, runs)["overall"]["model_comparison"]["winner"] == winner


def test_citations_and_a_retrievers_recall_are_apart(score):
    cited = [prediction("c0", D, spans=[[19, 25]]), prediction("c1", D, spans=[[20, 25]]), prediction("c2", N)]
    passages = [{"case": c, "question": "audited", "retriever": "r", "start": 0, "end": 11} for c in ("c0", "c1")]
    section = score([D, D, N], {}, predictions=cited, passages=passages)["overall"]
    rates = section["models"][0]["citation_overlap"], section["retrievers"]["r"]
    assert [(rate["count"], rate["n"]) for rate in rates] == [(1, 2), (2, 2)]


def test_a_retriever_is_not_tested_on_a_question_that_it_has_no_passage_for(make_study):
    asked = [("c0", "audited"), ("c1", "audited"), ("c0", "paid"), ("c1", "paid")]
    study = make_study(
        questions=[EVIDENCE, EVIDENCE | {"key": "paid"}],
        cases=2,
        reference="imported",
        labels=[label(case, "x", D, question=key, stage="reference", spans=[[10, 20]]) for case, key in asked],
        passages=[{"case": "c0", "question": "audited", "retriever": "r", "start": 0, "end": 11}],
    )
    report = take_snapshot(study).report
    audited, paid, pooled = (
        section["retrievers"]["r"] for section in (*report["questions"].values(), report["overall"])
    )
    assert [(rate["count"], rate["n"]) for rate in (audited, pooled)] == [(1, 2), (1, 2)]
    assert paid["value"] is None
    assert "no passage for this question" in paid["reason"]


def test_low_recall_precision_and_support_call_for_different_steps_after_what_is_serious(score):
    report = score([D] * 20 + [N] * 10 + ["ambiguous"], {("finder", 1): [D] * 10 + [N] * 21})
    steps = {findings(report)[code]["next_step"] for code in ("low_recall", "low_precision", "low_support")}
    assert len(steps) == 3
    assert report["findings"][0]["code"] == "failed_class"


def test_a_run_that_skips_rows_is_named_though_another_run_scores_lower(score):
    report = score([D, D, N, N], {("finder", 1): [D, "abstain", N, N], ("finder", 2): [D]})
    said = {code: finding["text"] for code, finding in findings(report).items()}
    assert said["not_predicted"].startswith("finder, in run 2, has no prediction for 3 labelled answers")


def test_unusable_answers_are_named_though_another_run_scores_lower(score):
    report = score([D, D, N, N], {("finder", 1): [N, N, N, N], ("finder", 2): [D, "abstain", N, N]})
    assert findings(report)["unusable_answers"]["text"].startswith("finder, in run 2, failed, abstained or")


@pytest.mark.parametrize(
    ("truth", "caveat"),
    [
        ("no", ", and the only “no” was missed by finder on “second”"),
        ("yes", ", and “no” was never tested on “second”"),
    ],
)
def test_without_a_pool_the_headline_names_the_question_of_its_caveat(make_study, truth, caveat):
    """The model finds every “no” on the first question."""
    labels = {"first": ["yes", "no"], "second": ["yes", "no", "partly"]}
    said = [("first", n, one, one) for n, one in enumerate(["yes", "no"] * 5)]
    said += [("second", n, one, one) for n, one in enumerate(["yes", "partly"] * 5)] + [("second", 10, truth, "yes")]
    study = make_study(
        questions=[{"key": key, "prompt": key, "type": "choice", "labels": each} for key, each in labels.items()],
        cases=11,
        reference="imported",
        labels=[label(f"c{n}", "x", one, stage="reference") | {"question": key} for key, n, one, _ in said],
        predictions=[prediction(f"c{n}", one, model="finder") | {"question": key} for key, n, _, one in said],
    )
    assert take_snapshot(study).report["headline"].endswith(caveat)
