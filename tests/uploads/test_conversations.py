"""Agents' runs and pictures, uploaded as their users have them."""

import json

import pytest
from typer.testing import CliRunner

from evaluations.models import Case, Output, Prediction
from reviewapp.cli import application
from tests.cast import CORRECT, Person, import_study
from tests.conversations.providers import png
from tests.shared import SHARED, needs_shared
from tests.uploads.support import bring, founder, zipped

pytestmark = pytest.mark.django_db

AIRLINE = SHARED / "formats/traces/airline.json"


def check_airline(study):
    runs = json.loads(AIRLINE.read_text())
    outputs = {(each.case.key, each.run): each for each in Output.objects.filter(study=study).select_related("case")}
    assert (len({case for case, _ in outputs}), len({run for _, run in outputs}), len(outputs)) == (12, 4, 48)
    assert sum(part["kind"] == "call" for each in outputs.values() for part in each.parts) == 343
    rewards = Prediction.objects.filter(study=study, model_run__model="reward")
    passed = [each.item.question.scheme.passes(each.label) for each in rewards]
    assert (len(passed), sum(passed)) == (48, sum(run["reward"] for run in runs))
    assert set(Case.objects.values_list("policy", flat=True)) == {runs[0]["traj"][0]["content"].strip()}
    return runs


@needs_shared
@pytest.mark.slow
def test_the_airline_runs_import_by_command_with_no_options(tmp_path):
    study = import_study(tmp_path, questions=[{**CORRECT, "pass": ["yes"]}], cases=[])
    words = ["import", str(AIRLINE), "--study", study.slug]
    assert CliRunner().invoke(application(words), words, catch_exceptions=False).exit_code == 0
    check_airline(study)
    sent = json.dumps(Person(study, "ann").next())
    assert sent.count("Airline Agent Policy") == 1
    assert not any(hidden in sent for hidden in ("call_", "reward", "kwargs", "gt_data_hash"))


@pytest.mark.parametrize("in_a_zip", [False, True])
def test_a_picture_that_a_row_names_is_no_case(in_a_zip):
    table = "prompt,model,image\nA red square,alder,red.png\nA red square,birch,blue.png\n"
    files = {"results.csv": table, "red.png": png("red"), "blue.png": png("blue")}
    upload = bring(founder("comparison"), {"all.zip": zipped(files)} if in_a_zip else files)
    assert upload["state"] == "done", upload
    assert list(Case.objects.values_list("prompt", "parts")) == [("A red square", [])]
    assert len({each.parts[0]["digest"] for each in Output.objects.all()}) == 2


def test_a_request_and_its_reply_in_columns_of_their_own():
    asked = [
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "What is it?"},
                {"type": "image_url", "image_url": {"url": "red.png"}},
            ],
        }
    ]
    rows = [
        {
            "id": 1,
            "model": model,
            "messages": asked,
            "response": {"choices": [{"message": {"role": "assistant", "content": said}}]},
        }
        for model, said in (("alder", "Red."), ("birch", "A square."))
    ]
    upload = bring(founder("comparison"), {"log.jsonl": "\n".join(map(json.dumps, rows)), "red.png": png("red")})
    assert upload["state"] == "done", upload
    case = Case.objects.get()
    assert (case.prompt, [part["kind"] for part in case.parts]) == ("What is it?", ["message", "picture"])
    assert dict(Output.objects.values_list("tool", "text")) == {"alder": "Red.", "birch": "A square."}


def test_anthropics_system_message_in_a_column_of_its_own():
    said = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Hi."}]
    rows = [{"id": 1, "model": model, "system": "Be kind.", "messages": said} for model in ("alder", "birch")]
    upload = bring(founder("comparison"), {"log.json": json.dumps(rows)})
    assert upload["state"] == "done", upload
    assert (Case.objects.get().policy, Output.objects.count()) == ("Be kind.", 2)


def test_runs_for_a_study_that_does_not_exist_are_refused_with_what_to_do(tmp_path):
    path = tmp_path / "runs.json"
    path.write_text(json.dumps([{"task_id": 1, "traj": [{"role": "assistant", "content": "Hi."}]}]))
    words = ["import", str(path), "--study", "runs"]
    refusal = str(CliRunner().invoke(application(words), words).exception)
    assert refusal.startswith('There is no study with the slug "runs".')
    assert "Create it first, with New study" in refusal
