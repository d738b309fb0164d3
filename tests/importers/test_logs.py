"""Other tools' logs, from the files to what the study holds and what a reviewer is sent."""

import json
from itertools import permutations
from pathlib import Path

import pytest

from evaluations.errors import Invalid
from evaluations.formats.foreign import convert
from evaluations.formats.foreign.identity import fingerprint
from evaluations.importers.files import Instructions, open_files
from evaluations.importers.mapping.choice import Flags
from evaluations.importers.run import import_rows
from evaluations.models import Answer, Case, Output, Prediction, Study
from tests.cast import CORRECT, Person
from tests.formats.logs import annotation, harness_row, inspect_log, promptfoo_results, region, result, sample
from tests.shared import SHARED, needs_shared
from tests.uploads.support import confirm, finished, founder, send

pytestmark = pytest.mark.django_db

FAULTS = SHARED / "faults" / "logs"
REAL = Path(__file__).parents[1] / "formats" / "real_logs"


@pytest.fixture
def files(tmp_path):
    def write(*values):
        paths = []
        for value in values:
            paths.append(value if isinstance(value, Path) else tmp_path / f"{len(list(tmp_path.iterdir()))}.json")
            if not isinstance(value, Path):
                paths[-1].write_text(json.dumps(value))
        return paths

    return write


@pytest.fixture
def bring(files):
    def bring(*values, slug="logs", **columns):
        with open_files(files(*values), slug, Instructions(Flags(columns=columns), origin="model")) as opened:
            return "\n".join(import_rows(opened.target, opened.read().contents).lines())

    return bring


def fault(name, pattern="*"):
    return sorted((FAULTS / name).glob(pattern))


def held(model, *columns):
    return sorted(model.objects.values_list(*columns, flat=len(columns) == 1))


def first_screen():
    Study.objects.update(state="open")
    return json.dumps(Person(Study.objects.get(), "ann").next())


def run(task="quiz", answer="Paris", steps=(), **config):
    log = inspect_log(sample(answer=answer), plan={"steps": [{"solver": each} for each in steps], "config": config})
    return log | {"eval": log["eval"] | {"task": task, "task_id": answer}}


def task(*annotations, **data):
    return [{"id": 1, "data": data, "annotations": list(annotations)}]


@needs_shared
def test_a_configuration_has_one_name_in_any_order():
    for paths in permutations(fault("inspect-tools-swapped")):
        named = {(row.cells["tool"][-2:], row.cells["text"].split()[0]) for row in convert(paths).tables["outputs"]}
        assert named == {("#1", "COLD"), ("#2", "HOT")}


@needs_shared
def test_a_configuration_keeps_its_name_in_later_imports(bring):
    for path in fault("inspect-tools-swapped"):
        bring(path)
    named = {(tool, text.split()[0]) for tool, text in held(Output, "tool", "text")}
    assert named == {("mockllm/heron", "COLD"), ("mockllm/heron #2", "HOT")}
    assert bring(*fault("inspect-tools-swapped")).startswith("Nothing new")


@needs_shared
@pytest.mark.parametrize("name", ["inspect-base-url-merged", "promptfoo-settings-merged"])
def test_another_setting_is_another_tool(bring, name):
    bring(*fault(name))
    assert [(tool[-2:], run) for tool, run in held(Output, "tool", "run")] == [("#1", "1"), ("#2", "1")]


def test_a_tasks_own_steps_make_a_tool_only_where_they_vary(bring):
    bring(run("a", "plain a", ["generate"]), run("b", "plain b", ["multiple_choice"]))
    bring(run("b", "brief b", ["system_message", "multiple_choice"]))
    bring(run("a", "brief a", ["system_message", "generate"]), run("a", "plain again", ["generate"]))
    assert held(Output, "text", "tool", "run") == [
        ("brief a", "lab/alpha-1 #2", "1"),
        ("brief b", "lab/alpha-1 #2", "1"),
        ("plain a", "lab/alpha-1", "1"),
        ("plain again", "lab/alpha-1", "2"),
        ("plain b", "lab/alpha-1", "1"),
    ]


@pytest.mark.parametrize(
    ("template", "counts"),
    [
        ('{"apiKey": "@"}', False),
        ('{"headers": {"Authorization": "Bearer @", "x-api-key": "@", "X-Request-Id": "@"}}', False),
        ('{"url": "https://me:@-pass%40@example.test/v1?api-version=1&key=@&code=@"}', False),
        ('{"request": "POST /v1 HTTP/1.1\\nx-api-key: @\\n\\nHello"}', False),
        ('{"max_retries": "@", "hf_token": "@", "env": {"OPENAI_API_KEY": "@"}}', False),
        ('{"url": "https://example.test/v1?key=1&deployment=@"}', True),
        ('{"headers": {"anthropic-beta": "@"}}', True),
        ('{"max_tokens": "@"}', True),
        ('{"eos_token": "@"}', True),
        ('{"a_setting_of_tomorrow": "@"}', True),
    ],
)
def test_every_setting_counts_but_secrets_and_transport(template, counts):
    one, two = (
        json.loads(template.replace("@example", "§").replace("@", each).replace("§", "@example")) for each in "12"
    )
    assert (fingerprint(one) != fingerprint(two)) == counts


def test_a_study_from_the_first_release_takes_its_log_again(make_study, bring):
    """It had no identities, dropped the system message, and took any number for a verdict."""
    output = {"case": "quiz/1", "tool": "lab/alpha-1"}
    make_study(
        questions=[CORRECT],
        cases=[{"case": "quiz/1", "prompt": "Capital of France?"}],
        outputs=[output | {"text": "Paris"}],
        predictions=[output | {"question": "correct", "model": "toxicity", "label": "no"}],
    )
    told = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Capital of France?"}]
    log = inspect_log(sample(input=told, scores={"toxicity": {"value": 0}}))
    assert bring(log, slug="study").startswith("Nothing new")
    bring(log, run(answer="Lyon", temperature=2), slug="study")
    assert held(Output, "tool", "text") == [("lab/alpha-1", "Paris"), ("lab/alpha-1 #2", "Lyon")]


def test_a_later_log_of_other_inputs_is_refused(bring):
    bring(inspect_log(sample(choices=["a", "b"])))
    with pytest.raises(Invalid, match="quiz/1 has another input here than in the study"):
        bring(inspect_log(sample(choices=["b", "a"]), model="beta"))


@needs_shared
@pytest.mark.parametrize(
    ("name", "pattern", "shown"),
    [
        ("inspect-multi-turn", "*", ["What is 2 + 2?", "Now triple it.", "12"]),
        ("inspect-tool-call", "*", ["book_berth", "Friday"]),
        ("inspect-context-dropped", "metadata*", ["The ferry returns at five."]),
        ("inspect-context-dropped", "system*", ["Timetable: the ferry returns at five."]),
        ("lmeval-input-garbled", "*01.json*", ["A. bowline\\nB. granny knot\\nC. cleat hitch"]),
        ("lmeval-input-garbled", "*02.json*", ["It returns at five.", "12", "40"]),
    ],
)
def test_a_reviewer_sees_what_the_tool_saw_and_did(bring, name, pattern, shown):
    bring(*fault(name, pattern))
    screen = first_screen()
    assert ([words for words in shown if words not in screen], "heron" in screen) == ([], False)
    assert held(Prediction, "label") == ["yes"]


def test_a_template_is_shown_only_if_all_tools_share_it(bring):
    other = result(prompt={"raw": "Rhyme: hello", "label": "Rhyme: {{word}}"}, promptIdx=1)
    bring(promptfoo_results(result(), result(provider="lab:beta")), slug="same")
    summary = bring(promptfoo_results(result(), other), slug="differs")
    assert held(Case, "study__slug", "prompt", "policy") == [
        ("differs", "hello", ""),
        ("same", "hello", "Be brief: {word}"),
    ]
    assert "which stays hidden: 2" in summary


def test_an_agents_sample_keeps_every_step(bring):
    summary = bring(REAL / "agent.eval")
    case, output = Case.objects.get(), Output.objects.get()
    assert [part["kind"] for part in case.parts] == ["message", "message", "message", "picture"]
    steps = [(part["kind"], part.get("failed", False)) for part in output.parts if part["kind"] != "message"]
    assert steps == [("call", False), ("result", True), ("call", False), ("result", False), ("picture", False)]
    screen = first_screen()
    assert all(words in screen for words in ["Help the traveller.", "There is no pier 9.", "At noon."])
    assert not any(words in screen for words in ["Private thought", "for_tool_call", "heron", "Look up pier 4"])
    assert "Left out: reasoning" in summary


def test_promptfoos_chat_calls_and_failed_grader(bring):
    bring(REAL / "promptfoo.json")
    assert "[Assistant]\nHow can I help?" in Case.objects.get().prompt
    assert [text.split("\n")[0] for _, text in held(Output, "tool", "text")] == ["B", "[Call] timetable"]
    verdicts = set(held(Prediction, "model_run__model", "label"))
    assert verdicts == {("all assertions", ""), ("llm-rubric", ""), ("contains", "no")}
    assert "made-up" not in repr([Study.objects.get().settings, *Output.objects.values(), *Prediction.objects.values()])


def test_lm_evals_chat_is_taken_apart(bring):
    bring(*REAL.glob("*2026*"))
    case = Case.objects.get()
    assert case.prompt == "question: Which knot slips?\n\noptions:\nA. bowline\nB. granny knot"
    assert (case.policy.startswith("Help the sailor."), case.policy.endswith("Reply with a letter.")) == (True, True)
    assert "made-up" not in repr(Study.objects.get().settings)


def test_a_models_own_chat_marks_become_turns(bring):
    turns = [("system", "Be exact."), ("user", "One and one?"), ("assistant", "2"), ("user", "Two and two?")]
    prompt = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in turns) + "<|im_start|>assistant\n"
    bring(harness_row(arguments=[[prompt, {}]]))
    assert held(Case, "policy", "prompt") == [
        ("Be exact.", "[User]\nOne and one?\n\n[Assistant]\n2\n\n[User]\nTwo and two?")
    ]


@needs_shared
def test_a_score_of_unknown_meaning_is_kept_and_asked_about(bring):
    [log] = fault("inspect-score-meaning")
    assert [(ask.name, ask.chosen) for ask in convert([log]).asks] == [("toxicity", ""), ("as_text", "")]
    assert '--column "toxicity=correct"' in bring(log)
    assert (Prediction.objects.count(), Output.objects.get().metadata["score_toxicity"]) == (0, 0)
    bring(log, toxicity="incorrect", as_text="correct")
    assert held(Prediction, "model_run__model", "label") == [("as_text", "yes"), ("toxicity", "yes")]
    bring(inspect_log(sample(scores={"toxicity": {"value": 1}})))
    assert Prediction.objects.latest("pk").label == "no"
    with pytest.raises(Invalid, match='no score "toxic"'):
        bring(log, toxic="correct")


@needs_shared
def test_an_invalidated_sample_is_left_out_and_counted(bring):
    with pytest.raises(Invalid, match=r"nothing to review\. Left out: samples that were invalidated: 1"):
        bring(*fault("inspect-invalidated"))
    summary = bring(*fault("inspect-invalidated"), inspect_log(sample(1), sample(2, invalidation={"reason": "Typo"})))
    assert (held(Case, "key"), "samples that were invalidated: 2" in summary) == (["quiz/1"], True)


@needs_shared
def test_a_graders_outage_is_an_error_and_a_weightless_failure_is_no(bring):
    bring(*fault("promptfoo-false-verdicts"))
    assert set(held(Prediction, "item__case__key", "label", "error")) == {
        ("0", "", "The scorer gave no verdict."),
        ("1", "no", ""),
    }


@needs_shared
def test_only_independent_annotations_are_blind(bring):
    bring(*fault("labelstudio-not-independent"))
    blind = [row[1:] for row in held(Answer, "stage", "item__case__key", "label") if row[0] == "blind"]
    assert (blind, Answer.objects.count()) == ([("1", "angry"), ("2", "calm"), ("3", "angry"), ("3", "calm")], 7)
    assert bring(*fault("labelstudio-not-independent")).startswith("Nothing new")


@needs_shared
def test_the_fields_that_were_judged_are_shown(bring):
    assert "hidden metadata: 'model'" in bring(*fault("labelstudio-dialogue"), slug="talk")
    assert set(held(Case, "prompt")) == {"[User]\nWhere is pier 4?\n\n[Assistant]\nPast the cafe."}
    bring(*fault("labelstudio-two-texts", "export.json"), slug="two")
    bring(*fault("labelstudio-two-texts", "export.json"), slug="said", first="prompt", second="text")
    assert sorted(Case.objects.filter(key="2", document__isnull=False).values_list("prompt", "document__text")) == [
        ("", "first:\nThe ferry leaves at noon.\n\nsecond:\nDogs travel free."),
        ("The ferry leaves at noon.", "Dogs travel free."),
    ]


@needs_shared
def test_a_pairwise_task_is_two_outputs_and_a_preference(bring):
    bring(*fault("labelstudio-two-texts", "export-pairwise.json"))
    assert held(Answer, "item__output__text", "label") == [("At noon.", "win"), ("Tickets cost five.", "loss")]
    assert Output.objects.count() == 4


@needs_shared
def test_a_text_given_by_its_address_is_that_file(bring, tmp_path):
    given = [*fault("labelstudio-text-by-url", "export.json"), *fault("labelstudio-text-by-url", "*.txt")]
    with pytest.raises(Invalid, match=r"row 2: .*4e5f6a7b-memo2\.txt.*add that file"):
        bring(*given)
    (tmp_path / "memo2.txt").write_text("It shuts at two.")
    assert "not read" not in bring(*given, tmp_path / "memo2.txt").lower()
    assert held(Case, "key", "document__text") == [("1", "The bakery opens at six.\n"), ("2", "It shuts at two.")]


@needs_shared
def test_a_classifier_says_nothing_of_spans(bring):
    bring(*fault("labelstudio-invented-predictions"))
    assert held(Prediction, "label") == ["calm"]


def test_spans_are_found_with_trimmed_offsets_and_in_a_second_text(bring):
    span = region("labels", "names", start=2, end=7, text="ferry ", labels=["Boat"]) | {"to_name": "text2"}
    bring(task(annotation(span), text1="No boats.", text2="A ferry left"))
    [[start, end]] = Answer.objects.get().spans
    assert Case.objects.get().document.text[start - 2 : end + 5] == "A ferry left"


def test_an_upload_asks_what_a_score_means():
    ada = founder("comparison")
    upload = send(ada, {"run.json": json.dumps(inspect_log(sample(scores={"toxicity": {"value": 0}})))})
    assert 'What does the score \\"toxicity\\" mean?' in json.dumps(upload)
    confirm(ada, upload, values={"field": {"toxicity": "incorrect"}})
    assert (finished(ada, upload)["problems"], held(Prediction, "label")) == ([], ["yes"])


@pytest.mark.parametrize("history", ["", "long " * 300_000], ids=["short", "longer than the window"])
def test_replies_that_inspects_events_only_count_are_named(bring, history):
    def begin(name, kind, parent=None):
        return {"event": "span_begin", "id": name, "type": kind, "parent_id": parent}

    def reply(span, **more):
        return {"event": "model", "span_id": span, "input": [history], **more}

    solving = [begin("main", "agent"), reply("main", error="Busy"), reply("main"), begin("sub", "agent", "main")]
    grading = [begin("all", "scorers"), begin("one", "agent", "all"), reply("one")]
    nested = {"event": "subtask", "events": [reply(None)]}
    said = bring(inspect_log(sample(events=[*solving, reply("sub"), nested, *grading]), sample(2, events=solving)))
    assert "replies that the log counts but does not hold: 2." in said


def test_a_sub_agents_steps_in_inspects_events_are_shown_where_they_happened(bring):
    def says(words, function=None):
        calls = [{"id": f"call-{function}", "function": function, "arguments": {}}] if function else None
        return {"role": "assistant", "content": words, "tool_calls": calls}

    def reply(message, **more):
        return {"event": "model", "output": {"choices": [{"message": message}]}, **more}

    asks, ends = says("", "helper"), says("Paris")
    result = {"role": "tool", "tool_call_id": "call-helper", "content": "Done."}
    erased = {"event": "tool", "id": "call-erase", "result": "Erased 3 files."}
    events = [reply(asks), reply(says("Tidying up.", "erase")), erased, reply(says("Done.")), reply(ends)]
    messages = [{"role": "user", "content": "Capital of France?"}, asks, result, ends]
    bring(inspect_log(sample(messages=messages, events=[*events, reply(says("GRADE: C"), role="grader")])))
    assert Output.objects.get().text.split("\n\n") == [
        "[Call] helper\n{}\n[Result]\nDone.",
        "[Speaker] sub-agent\nTidying up.",
        "[Call] erase\n{}\n[Result]\nErased 3 files.",
        "[Speaker] sub-agent\nDone.",
        "[Assistant]\nParis",
    ]


def test_reasoning_that_is_written_into_an_output_is_left_out(bring):
    signed = "Thinking: One.\n\nTwo.\nSignature: EqQB=="
    given = [f"{signed}\n\nHi", "<think>Hm.</think>\nHi", "Thinking: it over", signed, "<think>Hm.</think>"]
    said = bring(promptfoo_results(*(result(n, response={"output": each}) for n, each in enumerate(given))))
    stored = Output.objects.order_by("case__key").values_list("text", "error")
    assert list(stored) == [("Hi", ""), ("Hi", ""), (given[2], ""), *[("", "The run gave no text.")] * 2]
    assert "Left out: reasoning" in said
