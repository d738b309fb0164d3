"""Conversations that come as JSON under `text`, whose spans point into that JSON."""

import json
from random import Random

import pytest

from evaluations.blinding.names import MARK
from evaluations.conversations.places import list_steps, step_of
from evaluations.conversations.plain_form import plain_form
from evaluations.formats.message_cells import conversation_text
from evaluations.models import Answer, Assignment
from tests.cast import CORRECT, label
from tests.conversations.providers import PROVIDERS, data_url, invent, png

ASKED, ANSWER = {"role": "user", "content": "Cancel K7Q2."}, 'I am Larkspur.\nThe "café" seat is free.'
CALL = {"id": "call_Zk3xA9", "type": "function", "function": {"arguments": '{"ref":"K7Q2"}', "name": "cancel"}}
CHAT = [
    {"role": "system", "content": "Secret."},
    ASKED,
    {"role": "assistant", "content": "\n", "tool_calls": [CALL], "model": "zorp-9"},
    {"role": "tool", "tool_call_id": "call_Zk3xA9", "content": '{"saved":"call_Zk3xA9"}'},
    {"role": "assistant", "content": f"<think>Hm.</think>\n{ANSWER}\n"},
]
USE = {"type": "tool_use", "id": "toolu_01Ab", "name": "cancel", "input": {"ref": "K7Q2"}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_01Ab", "content": '{"saved": "toolu_01Ab"}'}
ANTHROPIC = {
    "model": "zorp-9",
    "system": "Secret.",
    "messages": [
        ASKED,
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, USE]},
        {"role": "user", "content": [RESULT]},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
    ],
}
RESPONSES = {
    "input": [
        ASKED,
        {"type": "function_call", "id": "fc_1", "call_id": "call_77x", **CALL["function"]},
        {"type": "function_call_output", "call_id": "call_77x", "output": '{"saved": "call_77x"}'},
    ],
    "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}],
    "usage": {"total_tokens": 9},
}
TEXTS = [json.dumps(CHAT), json.dumps(ANTHROPIC, indent=2, ensure_ascii=False), json.dumps(RESPONSES)]


def plain(value):
    return plain_form(json.dumps(value)).transcript.text


def study_of(*texts, question=CORRECT, **rest):
    outputs = [{"case": "c", "tool": f"tool{number}", "text": text} for number, text in enumerate(texts)]
    return {"questions": [question], "cases": [{"case": "c", "prompt": "Help."}], "outputs": outputs, **rest}


def test_each_providers_json_reaches_the_reviewer_as_its_messages_would(make_team):
    sheet = make_team(**study_of(*TEXTS)).ann.next()
    first, *others = ({**each, "slot": ""} for each in sheet["outputs"])
    assert others == [first, first]
    assert first["text"] == conversation_text(CHAT).replace("Larkspur", MARK)
    assert [step["function"] for step in first["steps"]] == [None, "cancel", None]
    assert not any(word in json.dumps(sheet) for word in ("zorp", "call_", "toolu", "Secret", "Hm.", "tokens"))


def test_spans_point_at_the_same_words_in_the_json_and_on_screen(make_team):
    written = r"\"caf\u00e9\" seat"
    span = [start := TEXTS[0].index(written), start + len(written)]
    imported = label("c", "zed", "no", question="correct", tool="tool0", spans=[span])
    team = make_team(**study_of(TEXTS[0], labels=[imported]))
    sheet = team.ann.next()
    shown = [start := sheet["outputs"][0]["text"].index('"café" seat'), start + 11]
    team.ann.answer({**sheet["asks"][0], "label": "yes", "spans": [shown]})
    assert list(Answer.objects.values_list("spans", flat=True)) == [[span], [span]]
    item = team.lee.api("GET", f"items/{team.lee.pending()[0]['id']}")
    assert [each["spans"] for each in item.json()["answers"]] == [[shown], [shown]]
    assert b"zorp" not in item.content


def test_an_assignment_that_the_first_release_opened_keeps_the_text_under_its_draft(make_team):
    team = make_team(**study_of(TEXTS[0]))
    team.ann.next()
    Assignment.objects.update(masked=[[[], []]])
    assert team.ann.next()["outputs"][0]["text"] == TEXTS[0]


def test_a_field_may_be_a_path_into_the_json(make_team):
    question = {**CORRECT, "fields": ["2.tool_calls.0.function.name"]}
    [output] = make_team(**study_of(TEXTS[0], question=question)).ann.next()["outputs"]
    assert [field["value"] for field in output["fields"]] == ["cancel"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_step_is_the_same_step_in_the_json_and_in_its_plain_form(provider):
    for seed in range(25):
        random = Random(seed)
        text = json.dumps(provider(random, invent(random), "Be brief."), ensure_ascii=bool(seed % 2))
        form, stored = plain_form(text), list_steps(text, ())
        assert not any(word in form.transcript.text for word in ("call_", "toolu_", "base64", "brief", '"type"'))
        steps = list_steps(*form.transcript)
        assert [each.function for each in steps] == [each.function for each in stored]
        for step in (each for each in steps if each.start < each.end):
            span = form.to_stored((step.start, step.end))
            assert step_of(stored, span).number == step_of(steps, form.to_plain(span)).number == step.number


def test_a_span_on_nothing_but_an_id_falls_on_a_heading():
    form, start = plain_form(TEXTS[0]), TEXTS[0].index("call_Zk3xA9")
    assert form.transcript.text[slice(*form.to_plain((start, start + 11)))] == "\n\n[Call] "


def test_results_that_stand_apart_say_which_call_they_answer(make_team):
    calls = {"role": "assistant", "tool_calls": [CALL, {**CALL, "id": "b"}]}
    results = [{"role": "tool", "tool_call_id": own, "content": said} for own, said in ((CALL["id"], "x"), ("b", "y"))]
    assert plain([calls, *results]).endswith("[Result] of step 1\nx\n\n[Result] of step 2\ny")
    page = make_team(**study_of(json.dumps([calls, *results]))).ann.pages.get("/s/study/review/", follow=True).text
    assert ("Result of step 1" in page, "result in step 3" in page, "no result" in page) == (True, True, False)


def test_a_bare_reply_a_bare_call_and_a_picture_lose_their_provider_too():
    assert plain({"model": "zorp-9", "choices": [{"message": {"role": "assistant", "content": "Hi"}}]}) == "Hi"
    assert plain([CALL]) == plain([USE]) == '[Call] cancel\n{"ref": "K7Q2"}'
    picture = {"type": "image_url", "image_url": {"url": data_url(png("red", "Painter"))}}
    assert plain({"role": "assistant", "content": [picture]}) == "[Not shown] a picture"


@pytest.mark.parametrize(
    "data",
    [
        {"role": "Cook", "content": "Soup", "pay": 3},
        [{"role": "Cook", "content": "Soup", "pay": 3}],
        [{"type": "function", "function": {"name": "cancel", "parameters": {}}}],
        {"output": {"role": "lead"}, "message": "Hired"},
    ],
)
def test_other_json_stays_as_it_is(data):
    assert plain_form(json.dumps(data)) is None


def test_reasoning_at_the_start_of_a_reply_is_left_out_and_no_amount_is_rounded():
    call = {"function": {"name": "pay", "arguments": '{"sum": 12345678901234567890.10}'}}
    reply = {"role": "assistant", "content": [{"type": "text", "text": "<think>Hm.</think>\n"}], "tool_calls": [call]}
    assert conversation_text([reply]) == '[Call] pay\n{"sum": 12345678901234567890.10}'
