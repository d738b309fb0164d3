import json
import zipfile

import pytest

from evaluations.errors import Invalid
from evaluations.formats.foreign import convert
from tests.formats.logs import annotation, export, harness_row, inspect_log, promptfoo_results, region, result, sample


@pytest.fixture
def read(tmp_path):
    def read(*values):
        paths = [tmp_path / f"{number}.json" for number in range(len(values))]
        for path, value in zip(paths, values, strict=True):
            path.write_text(value if isinstance(value, str) else json.dumps(value))
        return convert(paths)

    return read


def pick(study, table, *columns):
    return [tuple(row.cells.get(column) for column in columns) for row in study.tables.get(table, [])]


def test_scores_become_labels_and_no_threshold_is_invented(read):
    values = {"a": "C", "b": "N", "c": "P", "f1": 0.4, "match": float("nan"), "f": {"correct": True}, "stars": 4}
    study = read(inspect_log(sample(scores={name: {"value": value} for name, value in values.items()})))
    labels = {"a": "yes", "b": "no", "c": "partly", "f1": "partly", "match": None, "f/correct": "yes"}
    assert dict(pick(study, "predictions", "model", "label")) == labels
    assert study.questions[0]["labels"] == ["yes", "partly", "no"]
    assert any("stars do not run from 0 to 1" in note for note in study.notes)
    assert pick(study, "outputs", "score_stars") == [(4,)]


def test_a_case_shows_only_what_every_tool_was_given(read):
    def chat(system, example):
        turns = [("system", system), ("user", example), ("assistant", "Go on."), ("user", "attachment://k")]
        return sample(input=[{"role": role, "content": text} for role, text in turns], attachments={"k": "Why?"})

    study = read(inspect_log(chat("Same", "One")), inspect_log(chat("Same", "Two"), model="beta"))
    assert [message["content"] for message in study.tables["cases"][0].cells["messages"]] == ["Same", "Go on.", "Why?"]
    assert "Left out: input that not every tool was given, in this many cases: 1." in study.notes


def test_logs_of_different_inputs_are_not_compared(read):
    with pytest.raises(Invalid, match=r"1.json, row 1: quiz/1 has another input here than in 0\.json"):
        read(inspect_log(sample(choices=["a", "b"])), inspect_log(sample(choices=["b", "a"]), model="beta"))


def test_one_model_under_two_prompts_is_two_tools(read):
    plan = {"steps": [{"solver": "system_message", "params": {"template": "Be brief"}}]}
    study = read(inspect_log(sample()), inspect_log(sample(), plan=plan))
    assert pick(study, "outputs", "tool", "run") == [("lab/alpha-1 #1", 1), ("lab/alpha-1 #2", 1)]


def test_failures_reasoning_and_reasons_give_no_tool_away(read):
    thought = [{"type": "reasoning", "reasoning": "Hmm"}, {"type": "text", "text": "Par\0is"}]
    score = {"judge": {"value": "C", "explanation": "Alpha-1 is right"}}
    study = read(inspect_log(sample(1, thought, scores=score), sample(2, error={"message": "alpha-1: bad key"})))
    assert pick(study, "outputs", "text", "error") == [("Par\ufffdis", None), (None, "The run failed.")]
    assert pick(study, "predictions", "rationale") == [("[hidden] is right",)]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_unfinished_eval_is_read_and_its_last_entry_wins(tmp_path):
    with zipfile.ZipFile(tmp_path / "run.eval", "w") as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": {"task": "quiz", "model": "alpha"}}))
        for answer in ["first", "last"]:
            archive.writestr("samples/1_epoch_1.json", json.dumps(sample(1, answer)))
    study = convert([tmp_path / "run.eval"])
    assert pick(study, "outputs", "text") == [("last",)]
    assert "did not finish" in study.notes[0]


def test_promptfoo_tells_a_failed_assertion_from_a_failed_run_and_keeps_no_secret(read):
    results = promptfoo_results(
        result(0, success=False, failureReason=1, error="No match", gradingResult={"pass": False}),
        result(1, "https://me:SECRET@example.test/v1?key=SECRET", success=False, failureReason=2, error="SECRET"),
        result(2, vars={"word": "bye", "apiKey": "SECRET"}, response={"output": "Bye", "metadata": {"a": "SECRET"}}),
    )
    study = read({**results, "config": {"env": {"KEY": "SECRET"}}})
    assert pick(study, "outputs", "text", "error") == [("Hi", None), (None, "The run failed."), ("Bye", None)]
    assert pick(study, "predictions", "case", "label") == [("0", "no")]
    assert pick(study, "cases", "prompt", "family") == [("hello", "0"), ("hello", "0"), ("bye", "2")]
    assert "SECRET" not in repr(study)


def test_lm_eval_filters_are_scorers_of_one_output(read):
    study = read("\n".join(map(json.dumps, [harness_row(filter="strict", match=0.0), harness_row(filter="loose")])))
    assert pick(study, "cases", "prompt", "reference") == [("Two and two?", "4")]
    assert pick(study, "outputs", "text") == [("4",)]
    assert pick(study, "predictions", "model", "label") == [("match (strict)", "no"), ("match (loose)", "yes")]
    as_text = read(harness_row(match="1.0", bleu=["4", "4"], metrics=["match", "bleu"]))
    assert pick(as_text, "predictions", "model", "label") == [("match", "yes")]
    with pytest.raises(Invalid, match="no generated text"):
        read(harness_row(resps=[[["-1.5", "False"]]]))


def test_each_label_studio_control_becomes_a_question(read):
    regions = [
        region("choices", "tone", choices=["Good", "Short"]),
        region("rating", "stars", rating=7),
        region("taxonomy", "topic", taxonomy=[["Law", "Tax"]]),
        region("textarea", "why", text=["a", "b"]),
        region("labels", "names", start=3, end=8, text="audit", labels=["Event"]),
    ]
    study = read(export(annotation(*regions)))
    assert [question["type"] for question in study.questions] == ["tags", "scale", "tags", "text", "evidence"]
    assert pick(study, "labels", "label") == [(["Good", "Short"],), (7,), (["Law > Tax"],), ("a\nb",), ("documented",)]
    assert pick(study, "cases", "text", "reference") == [("😀😀 audit done", None)]


def test_the_latest_annotation_counts_and_is_not_blind_after_a_prediction(read):
    late = annotation(region("choices", "ok", choices=["no"]), updated_at="2025-02-02T00:00:00Z")
    early = annotation(region("choices", "ok", choices=["yes"]), updated_at="2025-01-01T00:00:00Z", parent_prediction=4)
    skip = annotation(by=None, was_cancelled=True)
    assert pick(read(export(late, early, skip)), "labels", "reviewer", "label", "stage") == [
        ("user 1", "no", "assisted")
    ]


def test_spans_are_checked_against_their_text(read):
    def marked(start, end):
        return export(annotation(region("labels", "names", start=start, end=end, text="audit", labels=["Event"])))

    assert pick(read(marked(5, 10)), "labels", "spans") == [([[3, 8]],)]
    assert pick(read(marked(3.0, "8")), "labels", "spans") == [([[3, 8]],)]
    with pytest.raises(Invalid, match=r"row 1: the span \[6, 11\] of task 1 does not hold its text 'audit'"):
        read(marked(6, 11))
