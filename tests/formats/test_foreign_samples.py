"""Files that the other tools really wrote."""

import json
import shutil

import pytest

from evaluations.errors import Invalid
from evaluations.formats.foreign import convert, recognise
from tests.shared import SHARED, needs_shared

pytestmark = needs_shared

FORMATS = SHARED / "formats"
SAMPLES = "lm-eval/samples_math_perturbed_full_2026-01-21T03-44-18.458309.jsonl"


def read(*names):
    return convert([FORMATS / name for name in names])


def column(conversion, table, name):
    return [row.cells.get(name) for row in conversion.tables.get(table, [])]


def counts(conversion):
    return tuple(len(conversion.tables.get(table, [])) for table in ("cases", "outputs", "predictions", "labels"))


def test_inspect_logs_give_what_inspect_reads():
    logs = json.loads((FORMATS / "inspect/expected.json").read_text())["files"]
    del logs["cancelled_no_samples.json"]
    for name, expected in logs.items():
        log = read(f"inspect/{name}")
        records = expected["sample_records"]
        assert counts(log) == (expected["distinct_ids"], records, records * len(expected["scorers"]), 0), name
        assert list(log.tools) == [expected["model"]]
        assert sorted(set(column(log, "outputs", "run"))) == expected["epochs"]
        assert sorted(log.models) == expected["scorers"]
        for scorer, metrics in expected["metrics"].items():
            labels = [row.cells["label"] for row in log.tables["predictions"] if row.cells["model"] == scorer]
            assert labels.count("yes") / records == pytest.approx(metrics.get("accuracy", metrics.get("mean")))


def test_two_logs_are_a_blind_comparison_for_one_reviewer():
    study = read("inspect/data_arc_qwen.json", "inspect/data_arc_sonnet.json")
    assert (counts(study), study.reviewers, study.needs_origin) == ((5, 8, 8, 0), 1, False)
    assert [question["type"] for question in study.questions] == ["choice", "preference"]
    assert "\nA) Sunlight" in column(study, "cases", "prompt")[0]
    shown = str([column(study, "cases", "prompt"), column(study, "outputs", "text"), study.questions]).lower()
    assert [word for word in ["qwen", "claude", "answer the following", "attachment://"] if word in shown] == []


def test_a_log_scored_again_adds_verdicts_and_another_run_adds_outputs():
    assert counts(read("inspect/log_streaming.eval", "inspect/derived_zstd_2epochs_3scorers.eval")) == (2, 4, 12, 0)
    assert counts(read("inspect/popularity_scored.eval", "inspect/popularity_unscored.eval")) == (10, 20, 10, 0)


@pytest.mark.parametrize(
    ("name", "source", "expected", "tools"),
    [
        ("promptfoo/v1_simple_cli.json", "promptfoo", (4, 8, 0, 0), 2),
        ("promptfoo/v2_node_package.json", "promptfoo", (2, 16, 16, 0), 8),
        ("promptfoo/v2_replicate_llama2.json", "promptfoo", (5, 10, 0, 0), 2),
        ("promptfoo/v3_sample_export.json", "promptfoo", (2, 4, 18, 0), 2),
        (SAMPLES, "lm-evaluation-harness", (10, 10, 10, 0), 1),
        ("label-studio/sdk_choices.json", "Label Studio", (1, 0, 0, 1), 0),
        ("label-studio/sdk_choices_history.json", "Label Studio", (1, 0, 0, 1), 0),
        ("label-studio/two_reviewers_default.json", "Label Studio", (6, 0, 0, 9), 0),
        ("label-studio/two_reviewers_snapshot.json", "Label Studio", (6, 0, 6, 9), 0),
    ],
)
def test_counts(name, source, expected, tools):
    study = read(name)
    assert (recognise(FORMATS / name), counts(study), len(study.tools)) == (source, expected, tools)
    assert not any(column(study, "outputs", "error"))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["inspect/cancelled_no_samples.json"], "no samples .*cancelled"),
        (["lm-eval/results_2026-01-21T03-44-18.458309.json"], "holds only totals"),
        (["label-studio/sdk_images_with_predictions.json"], "only rectanglelabels"),
        (["inspect/log_formats.eval", "promptfoo/v1_simple_cli.json"], "import them apart"),
        (["inspect/expected.json"], "not a file of"),
    ],
)
def test_what_cannot_be_imported_names_the_cause(names, message):
    with pytest.raises(Invalid, match=message):
        read(*names)


def test_tables_and_documents_are_not_recognised():
    paths = [*FORMATS.glob("csv-spectrum/*/*"), *FORMATS.glob("docx/*"), *FORMATS.glob("pdf/*")]
    assert {recognise(path) for path in paths} == {None}


def test_lm_eval_shows_the_problem_alone_and_finds_its_model(tmp_path):
    study = read(SAMPLES)
    doc = json.loads((FORMATS / SAMPLES).read_text().split("\n")[0])["doc"]
    assert column(study, "cases", "prompt")[0] == doc["problem"]
    assert "Qwen3" in next(iter(study.tools))
    (tmp_path / "lab__small").mkdir()
    shutil.copy(FORMATS / SAMPLES, tmp_path / "lab__small")
    assert list(convert(list((tmp_path / "lab__small").iterdir())).tools) == ["lab/small"]


def test_label_studio_keeps_reviewers_spans_and_what_was_not_blind():
    study = read("label-studio/two_reviewers_snapshot.json")
    labels = [row.cells for row in study.tables["labels"]]
    assert (study.reviewers, study.needs_origin) == (2, True)
    assert [(row["case"], row["stage"]) for row in labels if row["stage"] != "blind"] == [("2", "assisted")]
    assert [row["spans"] for row in labels if row["case"] == "3"] == [[[10, 28]]] * 2
    assert "snapshot" in read("label-studio/two_reviewers_default.json").notes[0]
