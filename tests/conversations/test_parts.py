"""Each provider's own kinds of parts, as its SDK's types describe them."""

import json
from random import Random

import pytest

from evaluations.conversations.messages import read_messages
from evaluations.conversations.parts import lay_out
from evaluations.conversations.steps import make_steps
from evaluations.conversations.writing import write_messages
from evaluations.errors import Invalid
from tests.conversations.providers import PROVIDERS, invent


def laid_out(value):
    return lay_out(make_steps(read_messages(value).turns))


def said(*blocks, role="assistant"):
    return {"role": role, "content": list(blocks)}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def call(id, name="find", arguments="{}"):
    return {"role": "assistant", "tool_calls": [{"id": id, "function": {"name": name, "arguments": arguments}}]}


def result(id, content):
    return {"role": "tool", "tool_call_id": id, "content": content}


def server(name, given, kind, content):
    use = {"type": "server_tool_use", "id": "srvtoolu_1", "name": name, "input": given}
    return [said(use, {"type": f"{kind}_tool_result", "tool_use_id": "srvtoolu_1", "content": content})]


FOUND = '[Call] find\n{"a": 1}\n[Result]\nok'
SEARCHED = '[Call] web_search\n{"query": "fares"}\n[Result]\n[Passage] Fares · https://ferry.example\n'
PAGE = {"title": "Fares", "url": "https://ferry.example"}
RAN = '[Call] code_execution\n{"code": "print(2)"}\n[Result]\n2'
DOCUMENT = {"type": "document", "title": "Fares", "source": {"type": "text", "media_type": "text/plain", "data": "No."}}


@pytest.mark.parametrize(
    ("expected", "forms"),
    [
        (
            FOUND,
            [
                [call("1", arguments='{"a":1.0}'), result("1", "ok")],
                [
                    {"role": "assistant", "content": None, "function_call": {"name": "find", "arguments": '{"a":1}'}},
                    {"role": "function", "name": "find", "content": "ok"},
                ],
                [{"type": "mcp_call", "id": "mcp_1", "name": "find", "arguments": '{"a":1}', "output": "ok"}],
                [
                    {"type": "custom_tool_call", "call_id": "c", "name": "find", "input": '{"a":1}'},
                    {"type": "custom_tool_call_output", "call_id": "c", "output": "ok"},
                ],
                [
                    said(
                        {"type": "mcp_tool_use", "id": "m", "name": "find", "server_name": "s", "input": {"a": 1}},
                        {"type": "mcp_tool_result", "tool_use_id": "m", "is_error": False, "content": [text("ok")]},
                    )
                ],
            ],
        ),
        (
            "I can't.",
            [
                {"choices": [{"message": {"role": "assistant", "content": None, "refusal": "I can't."}}]},
                {"object": "response", "output": [said({"type": "refusal", "refusal": "I can't."})]},
                {"response": {"status_code": 200, "body": {"choices": [{"message": said(text("I can't."))}]}}},
                {"result": {"type": "succeeded", "message": said({"type": "redacted_thinking"}, text("I can't."))}},
                said(text("I ca", citations=[{"cited_text": "x"}]), text("n't.")),
                [{"type": "configuration_update", "id": "1"}, said(text("I "), text("can't."))],
            ],
        ),
        (
            SEARCHED,
            [
                server(
                    "web_search",
                    {"query": "fares"},
                    "web_search",
                    [{"type": "web_search_result", "encrypted_content": "x", **PAGE}],
                ),
                [
                    {
                        "type": "web_search_call",
                        "action": {"type": "search", "queries": ["fares"]},
                        "results": [{"type": "text_result", **PAGE}],
                    }
                ],
            ],
        ),
        (
            RAN,
            [
                server(
                    "code_execution",
                    {"code": "print(2)"},
                    "code_execution",
                    {"type": "code_execution_result", "stdout": "2\n", "return_code": 0, "content": []},
                ),
                [
                    {
                        "type": "code_interpreter_call",
                        "container_id": "cntr_1",
                        "code": "print(2)",
                        "outputs": [{"type": "logs", "logs": "2"}],
                    }
                ],
            ],
        ),
        (
            "[Call] web_search\n{}\n[Result]\nError: unavailable",
            [
                server(
                    "web_search",
                    {},
                    "web_search",
                    {"type": "web_search_tool_result_error", "error_code": "unavailable"},
                ),
                [
                    call("1", "web_search", ""),
                    said(
                        {"type": "tool_result", "tool_use_id": "1", "content": "unavailable", "is_error": True},
                        role="user",
                    ),
                ],
                [call("1", "web_search"), result("1", "Error: unavailable")],
            ],
        ),
        (
            '[Call] file_search\n{"query": "fares"}\n[Result]\n[Passage] Fares\nNo.',
            [
                [
                    {
                        "type": "file_search_call",
                        "queries": ["fares"],
                        "results": [{"filename": "Fares", "text": "No.", "score": 1}],
                    }
                ],
                [call("1", "file_search", '{"query":"fares"}'), result("1", [DOCUMENT])],
            ],
        ),
    ],
)
def test_forms_of_one_step_have_one_text(expected, forms):
    transcripts = [laid_out(form) for form in forms]
    assert [each.text for each in transcripts] == [expected] * len(forms)
    assert len({each.parts for each in transcripts}) == 1
    assert any(part.failed for part in transcripts[0].parts) == ("Error" in expected)


def test_a_result_finds_its_call_though_ids_are_used_again_and_one_with_no_call_is_kept():
    messages = [call("1", "lost"), said(text("Again.")), call("1", "found"), result("1", "ok"), result("9", "stray")]
    assert (
        laid_out(messages).text
        == "[Call] lost\n{}\n\n[Assistant]\nAgain.\n\n[Call] found\n{}\n[Result]\nok\n\n[Result]\nstray"
    )


@pytest.mark.parametrize("id", ["call_Ab1", "toolu_01X", "functions.find:0", "a1B2c3D4e"])
def test_a_call_id_is_taken_out_wherever_it_is_repeated(id):
    messages = [
        call(id),
        result(id, json.dumps({"note": f"saved\n{id}"})),
        call("x", "read", f'{{"file": "{id}.txt"}}'),
    ]
    shown = laid_out(messages).text
    assert (id in shown, shown.count("[call 1]")) == (False, 2)


def test_an_id_that_is_an_ordinary_word_or_number_leaves_the_text_alone():
    messages = [call("12345"), result("12345", "Order 12345"), call("search"), result("search", "A search")]
    assert [step.result for step in laid_out(messages).steps()] == [("Order 12345",), ("A search",)]


def test_json_keeps_what_it_says():
    messages = [
        call("1", arguments='{"a":1,"a":2}'),
        result("1", '{"z":64.00,\n "a":"caf\\u00e9, \\"x\\": y"}'),
        call("2", arguments='{"a": '),
    ]
    steps = laid_out(messages).steps()
    assert (steps[0].arguments, steps[1].arguments) == ('{"a":1,"a":2}', '{"a":')
    assert steps[0].result == ('{"z": 64.00, "a": "café, \\"x\\": y"}',)


def test_records_that_a_function_returned_are_not_taken_for_blocks():
    files = [{"type": "file", "name": "a.txt"}, {"type": "image", "name": "b.png"}]
    assert laid_out([call("1"), result("1", files)]).steps()[0].result == (json.dumps(files),)


def test_damaged_messages_are_read_or_refused_and_what_is_read_can_be_stored_and_written():
    random = Random(0)
    junk = [None, 1, True, "", "\0\ud800", [], {}, [None], [[]], {"type": "image"}, {"type": ["text"]}, [{"role": 1}]]
    junk += ["tool", "tool_result", "mcp_call", "web_search_call", "computer_call", "document", "shell_call_output"]

    def damaged(value):
        if random.random() < 0.03:
            return random.choice(junk)
        if isinstance(value, dict):
            return {name: damaged(each) for name, each in value.items()}
        return list(map(damaged, value)) if isinstance(value, list) else value

    read = 0
    for _ in range(400):
        try:
            transcript = laid_out(damaged(random.choice(PROVIDERS)(random, invent(random), "Be kind.")))
        except Invalid:
            continue
        read += 1
        assert b"\0" not in transcript.text.encode()
        assert laid_out(write_messages(transcript.steps())).text == transcript.text
    assert read > 200
