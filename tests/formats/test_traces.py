"""Traces that tracers really wrote (see traces/README.md), and Langfuse's exports as its source lays them out."""

import csv
import json
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import pytest

from evaluations.errors import Invalid
from evaluations.formats import foreign, json_stream, limits
from evaluations.formats.message_cells import conversation_text
from evaluations.importers.files import import_files
from evaluations.models import Batch, Case, Output, Study

FOLDER = Path(__file__).with_name("traces")
REFUND, SEAT = "Refund booking K7Q2.", "What does a seat cost?"
RETRIEVED = f'[Call] retrieve\n{{"query": "{REFUND}"}}\n[Result]\n[Passage]\nSaver fares are not refunded.\n\n'
FOUND = '[Call] find_booking\n{"ref": "K7Q2"}\n[Result]\n{"fare": "saver"}\n\n[Assistant]\n'


def outputs(*paths):
    """Each output's text or error, by its case's input, its tool and its run."""
    tables = foreign.convert(paths).tables
    inputs = {
        row.cells["case"]: row.cells.get("prompt") or conversation_text(row.cells["messages"])
        for row in tables["cases"]
    }
    return {
        (inputs[each["case"]], each["tool"], each["run"]): each.get("error")
        or each.get("text")
        or conversation_text(each["messages"])
        for each in (row.cells for row in tables["outputs"])
    }


def expected(suffix=""):
    return {
        (REFUND, f"alder-1{suffix}", 1): f"{RETRIEVED}{FOUND}It cannot be refunded.",
        (REFUND, f"birch-2{suffix}", 1): f"{RETRIEVED}{FOUND}It is refunded.",
        (SEAT, f"alder-1{suffix}", 1): "Seats cost 4 euros.",
        (SEAT, f"birch-2{suffix}", 1): "The run failed.",
    }


def lines(name):
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()]


def write(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def test_each_tracer_gives_the_same_runs():
    assert outputs(FOLDER / "genai.jsonl") == outputs(FOLDER / "openinference.jsonl") == expected()
    # Langfuse records the model as its reply names it.
    assert outputs(FOLDER / "langfuse.jsonl") == expected("-2026")
    assert outputs(FOLDER / "pydantic_ai.jsonl") == {
        key: text.removeprefix(RETRIEVED) for key, text in expected().items() if key[0] == REFUND
    }


def test_spans_may_come_in_any_order_and_file_and_twice(tmp_path):
    groups = [
        {"resource": group["resource"], "scopeSpans": [{"spans": [span]}]}
        for line in lines("openinference")
        for group in line["resourceSpans"]
        for scope in group["scopeSpans"]
        for span in scope["spans"]
    ]
    Random(0).shuffle(groups)
    whole = tmp_path / "whole.json"
    whole.write_text(json.dumps({"resourceSpans": groups[:8]}, indent=2), encoding="utf-8-sig")
    assert (
        outputs(whole, write(tmp_path / "lines.json", ({"resourceSpans": [each]} for each in groups[6:]))) == expected()
    )


@pytest.mark.django_db
def test_traces_import_with_their_policy_once_and_no_key():
    import_files([FOLDER / "genai.jsonl"], "ferry", accept_masking=True)
    again = import_files([FOLDER / "genai.jsonl"], "ferry", accept_masking=True)
    assert (Output.objects.count(), any(again.added.values())) == (4, False)
    assert Case.objects.get(prompt=REFUND).policy == "Follow the fare rules."
    assert "sk-invented" not in repr([list(model.objects.values()) for model in (Study, Batch, Case, Output)])


def span(id, parent="", trace="t", error=None, events=(), **attributes):
    pairs = [
        {
            "key": key.replace("__", "."),
            "value": {"stringValue": value if isinstance(value, str) else json.dumps(value)},
        }
        for key, value in attributes.items()
    ]
    status = {"code": "STATUS_CODE_ERROR", "message": error} if error else {}
    times = {"startTimeUnixNano": str(id * 10**9), "endTimeUnixNano": (id + 1) * 10**9}
    return {
        "traceId": trace,
        "spanId": str(id),
        "parentSpanId": str(parent),
        "attributes": pairs,
        "status": status,
        **times,
    }


def says(role, words):
    return {"role": role, "parts": [{"type": "text", "content": words} if isinstance(words, str) else words]}


def chat(id, asked, answer, model="alder-1", **rest):
    said = {"gen_ai__output__messages": [says("assistant", answer)]} if answer else {}
    return span(
        id, gen_ai__operation__name="chat", gen_ai__request__model=model, gen_ai__input__messages=asked, **said, **rest
    )


def otlp(tmp_path, *spans, **more):
    return write(tmp_path / "traces.json", [{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}], **more}])


def test_history_is_shown_once_though_words_repeat_and_calls_are_tried_again(tmp_path):
    history = [says("user", "Yes"), says("assistant", "Sure?"), says("user", "Yes")]
    spans = [chat(1, history[:1], "Sure?"), chat(2, history, None, error="Busy"), chat(3, history, "Sure?")]
    spans.append(chat(4, [*history[1:], *history[1:]], "Done."))
    text = "[Assistant]\nSure?\n\n[User]\nYes\n\n" * 2 + "[Assistant]\nDone."
    assert outputs(otlp(tmp_path, *spans)) == {("Yes", "alder-1", 1): text}


def test_a_tools_own_prompts_are_hidden_and_named(tmp_path):
    root = span(1, input__value={"question": SEAT, "model": "alder-1"}, output__value={"answer": "Four euros."})
    path = otlp(tmp_path, root, chat(2, [says("user", f"Be a pirate. {SEAT}")], "Four euros.", parent=1))
    assert outputs(path) == {(SEAT, "alder-1", 1): "Four euros."}
    assert any("prompts that a tool wrote for its own model" in note for note in foreign.convert([path]).notes)


def test_a_step_that_failed_and_was_tried_again_is_no_failed_run(tmp_path):
    root = span(1, input__value=SEAT, output__value={"answer": "Four euros.", "model": "alder-1", "total_tokens": 9})
    first = [
        span(2, parent=1, error="Busy", output__value="Inner"),
        chat(3, [says("user", SEAT)], None, parent=2, error="Busy"),
    ]
    path = otlp(tmp_path, root, *first, chat(4, [says("user", SEAT)], "Four", parent=1))
    assert outputs(path) == {(SEAT, "alder-1", 1): "Four euros."}


def test_a_function_that_failed_says_so_without_its_secrets(tmp_path):
    call = {"type": "tool_call", "id": "c", "name": "pay", "arguments": {"api_key": "open sesame", "key": "K7"}}
    failed = span(2, error="401 for sk-invented-0123", gen_ai__operation__name="execute_tool", gen_ai__tool__name="pay")
    helper = chat(3, [says("user", "Inner")], "Inner", parent=2)
    [text] = outputs(
        otlp(tmp_path, chat(1, [says("user", SEAT)], call), failed, helper, chat(4, [], "Sorry."))
    ).values()
    assert text.split("\n\n") == [
        '[Call] pay\n{"api_key": "[hidden]", "key": "K7"}\n[Result]\nError: 401 for [hidden]',
        "[Speaker] sub-agent\nInner",
        "[Assistant]\nSorry.",
    ]


@pytest.mark.parametrize(
    ("system", "tools"),
    [
        (lambda case, run: f"Prompt {run}", {"alder-1 #1", "alder-1 #2"}),
        (lambda case, run: f"At {case}:{run}", {"alder-1"}),
    ],
)
def test_a_system_message_makes_another_tool_unless_each_trace_has_its_own(tmp_path, system, tools):
    spans = [
        chat(1, [says("system", system(case, run)), says("user", case)], "Yes.", trace=f"{case}{run}")
        for case in "ab"
        for run in (1, 2)
    ]
    path = otlp(tmp_path, *spans)
    assert {tool for _, tool, _ in outputs(path)} == tools
    assert any("differ in their system message" in note for note in foreign.convert([path]).notes) == (len(tools) == 1)


def test_messages_may_be_log_records_beside_their_span(tmp_path):
    def record(name, **body):
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in body.items()]
        return {"traceId": "t", "spanId": "1", "eventName": name, "body": {"kvlistValue": {"values": pairs}}}

    records = [record("gen_ai.user.message", content=SEAT), record("gen_ai.choice", message='{"content": "Four."}')]
    bare = span(1, gen_ai__operation__name="chat", gen_ai__request__model="alder-1")
    with pytest.raises(Invalid, match="no trace holds its input; have the tracer record"):
        outputs(otlp(tmp_path, bare))
    path = otlp(tmp_path, bare, resourceLogs=[{"scopeLogs": [{"logRecords": records}]}])
    assert outputs(path) == {(SEAT, "alder-1", 1): "Four."}


def test_a_group_of_spans_may_be_longer_than_a_row(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROW_LENGTH", 12_000)
    monkeypatch.setattr(json_stream, "WINDOW", 1_000)
    first, *rest = (line["resourceSpans"][0] for line in lines("openinference")[::-1])
    joined = rest[0] | {"scopeSpans": [scope for group in rest for scope in group["scopeSpans"]]}
    assert len(json.dumps(joined)) > limits.ROW_LENGTH
    assert outputs(write(tmp_path / "long.json", [{"resourceSpans": [first, joined]}])) == expected()


def test_a_damaged_line_is_named(tmp_path):
    broken = {"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "x"}]}]}]}
    with pytest.raises(Invalid, match=r"bad\.jsonl, row 2, traceId"):
        outputs(write(tmp_path / "bad.jsonl", [lines("genai")[0], broken]))


def observations():
    """The spans that Langfuse's SDK sent, as rows of its table of observations."""
    for line in lines("langfuse"):
        for each in line["resourceSpans"][0]["scopeSpans"][0]["spans"]:
            values = {
                pair["key"].removeprefix("langfuse.observation."): pair["value"].get("stringValue")
                for pair in each["attributes"]
            }
            yield {
                "id": each["spanId"],
                "traceId": each["traceId"],
                "type": values["type"].upper(),
                "name": each["name"],
                "startTime": datetime.fromtimestamp(int(each["startTimeUnixNano"]) / 1e9, UTC).isoformat(),
                "parentObservationId": each.get("parentSpanId"),
                "level": values.get("level", "DEFAULT"),
                "statusMessage": values.get("status_message"),
                "providedModelName": values.get("model.name"),
                "modelParameters": values.get("model.parameters"),
                "input": values.get("input"),
                "output": values.get("output"),
                "comments": [],
            }


def export(tmp_path, kind, rows):
    path = tmp_path / f"export.{kind}"
    if kind == "jsonl":
        return write(path, rows)
    if kind == "json":
        path.write_text(json.dumps(rows))
        return path
    with path.open("w", newline="") as file:
        # The site writes each cell as JSON, so one that holds JSON text is encoded twice.
        cells = ([json.dumps(cell) if cell is not None else "" for cell in row.values()] for row in rows)
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([list(rows[0]), *cells])
    return path


@pytest.mark.parametrize("kind", ["json", "jsonl", "csv"])
def test_langfuses_table_of_observations(tmp_path, kind):
    path = export(tmp_path, kind, list(observations())[::-1])
    assert (foreign.recognise(path), outputs(path)) == ("Langfuse", expected("-2026"))


def traces():
    same = {
        "timestamp": "2026-01-02T03:04:05.000Z",
        "name": "ferry",
        "userId": "u",
        "sessionId": None,
        "bookmarked": False,
    }
    return [
        {"id": release, **same, "release": release, "tags": [], "input": json.dumps({"args": [SEAT], "kwargs": {}})}
        | {"output": answer, "metadata": {"api_key": "sk-invented-0123"}, "correctness": [score]}
        for release, answer, score in (("v1", "Four, I think.", 1), ("v2", "Five.", 0))
    ]


@pytest.mark.parametrize("kind", ["json", "jsonl", "csv"])
def test_langfuses_table_of_traces(tmp_path, kind):
    path = export(tmp_path, kind, traces())
    assert outputs(path) == {(SEAT, "ferry (v1)", 1): "Four, I think.", (SEAT, "ferry (v2)", 1): "Five."}
    conversion = foreign.convert([path])
    assert [row.cells["label"] for row in conversion.tables["predictions"]] == ["yes", "no"]
    assert "sk-invented" not in repr(conversion)


def test_one_traces_download(tmp_path):
    first = [each for each in observations() if each["traceId"] == next(observations())["traceId"]]
    scores = [{"name": "correct", "value": 0, "source": "ANNOTATION", "traceId": first[0]["traceId"]}]
    trace = traces()[0] | {"id": first[0]["traceId"], "input": REFUND, "output": None, "release": None}
    for download in ({"trace": trace, "observations": first}, {"observations": first, "scores": scores}):
        (path := tmp_path / "trace.json").write_text(json.dumps(download, indent=2))
        assert outputs(path).items() < expected("-2026").items()
    assert any("scores that people gave" in note for note in foreign.convert([path]).notes)


def test_a_table_that_only_has_trace_ids_is_not_taken_for_traces(tmp_path):
    rows = [{"id": 1, "trace_id": "t", "session_id": "s", "timestamp": "2026-01-02", "input": "a", "output": "b"}]
    assert [foreign.recognise(export(tmp_path, kind, rows)) for kind in ("json", "jsonl", "csv")] == [None] * 3


def test_tools_that_end_with_the_same_model_are_still_told_apart(tmp_path):
    def run(trace, *models):
        return [chat(n, [says("user", SEAT)], f"{trace}{n}", model, trace=trace) for n, model in enumerate(models, 1)]

    rivals = outputs(otlp(tmp_path, *run("a", "alder", "guard"), *run("b", "birch", "guard")))
    assert {key[1:] for key in rivals} == {("guard (alder)", 1), ("guard (birch)", 1)}
    helped = outputs(otlp(tmp_path, *run("a", "helper", "alder"), *run("b", "alder")))
    assert {key[1:] for key in helped} == {("alder", 1), ("alder", 2)}


def test_further_choices_and_messages_that_were_cut_short_are_left_out_and_named(tmp_path):
    asked, choices = [says("user", SEAT)], [says("assistant", "Four."), says("assistant", "Five.")]
    cut = '[{"role": "assistant", "parts": [{"type": "tool_call", "id": "call_Zk3xA9", "na'
    path = otlp(
        tmp_path,
        chat(1, asked, None, gen_ai__output__messages=choices, gen_ai__request__choice__count=2),
        chat(1, asked, None, "birch-2", trace="u", gen_ai__output__messages=cut),
    )
    assert sorted(outputs(path).values()) == ["Four.", "[Not shown] a part of an unknown kind"]
    named = {"Left out: choices after a reply's first: 1.", "Left out: messages that the tracer cut short: 1."}
    assert named <= set(foreign.convert([path]).notes)


def test_a_sub_agents_steps_are_shown_without_its_prompt(tmp_path):
    def calls(name):
        return {"type": "tool_call", "id": f"call-{name}", "name": name, "arguments": {}}

    def returns(name, words):
        return says("tool", {"type": "tool_call_response", "id": f"call-{name}", "response": words})

    asked, inner = [says("user", "Tidy up.")], [says("user", "You are Birch's helper.")]
    spans = [
        chat(1, asked, calls("helper")),
        span(2, gen_ai__operation__name="execute_tool", gen_ai__tool__name="helper"),
        chat(3, inner, calls("erase"), "birch-2", parent=2),
        chat(4, [*inner, says("assistant", calls("erase")), returns("erase", "Gone.")], "All erased.", parent=2),
        chat(5, [*asked, says("assistant", calls("helper")), returns("helper", "ok")], "Tidy."),
    ]
    steps = "[Call] helper\n{}\n[Result]\nok\n\n[Call] erase\n{}\n[Result]\nGone.\n\n[Speaker] sub-agent\nAll erased."
    assert outputs(otlp(tmp_path, *spans)) == {("Tidy up.", "alder-1", 1): f"{steps}\n\n[Assistant]\nTidy."}
