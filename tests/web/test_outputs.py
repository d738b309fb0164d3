import re

import pytest
from django.template.loader import render_to_string

from evaluations.blinding.values import ShownOutput
from evaluations.schemes.shapes import conversation, instructions, way_to_render

CHAT = '[{"role": "human", "content": "Hi"}, {"role": "model", "content": [{"type": "text", "text": "Hello"}]}]'
MARKUP = '<img src="/x"> ![a](/x.png) [b](/y) <think>z</think> &amp;\n\n|a|\n|:-:|\n|b|\n\n```[name hidden]\nc\n```'


@pytest.mark.parametrize(
    ("texts", "way"),
    [
        (["2 * 3 * 4", "file_a_b", ""], "text"),
        (["Plain.", "Plain.", "- **one**"], "markdown"),
        (['{"a": 1}', "Sorry."], "json"),
        (['{"a": 1}', "Sorry.", "No."], "text"),
        ([CHAT, "User: Hi\nAssistant: Hello"], "conversation"),
    ],
)
def test_one_way_of_rendering_serves_a_whole_screen(texts, way):
    assert way_to_render(texts) == way


def test_a_conversation_looks_the_same_in_any_vendors_format():
    assert conversation(CHAT) == conversation("USER: Hi\nAI: Hello") == [("user", "Hi"), ("assistant", "Hello")]


@pytest.mark.parametrize("render", ["text", "markdown", "conversation", "json"])
@pytest.mark.parametrize("text", [MARKUP, '{"<img>": "<a href=x>\\ud800"}', '[{"role": "<img>"}]', "[" * 5000])
def test_an_output_brings_no_markup_of_its_own(render, text):
    html = render_to_string("review/output.html", {"output": ShownOutput("A", text, text, ()), "render": render})
    tags = " ".join(re.findall("<[^>]*>", html.encode().decode()))
    assert not re.search(r"<(img|a|think)\b|style=|language-", tags)


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ('[{"content": "Be \\"{kind", "role": "system"}, {"role": "user", "content": "Hi"}]', ['Be \\"{kind']),
        ('[{"role": "developer", "content": [{"text": "Be kind"}]}, {"role": "user", "content": "Hi"}]', ["Be kind"]),
        ('{"system": "Be kind", "messages": [{"role": "user", "content": "Hi"}]}', ["Be kind"]),
        ("System: Be\nkind\nUser: Hi", ["Be\nkind"]),
        ("System: Linux", []),
        ('{"system": "Linux"}', []),
    ],
)
def test_a_conversations_system_messages_are_found(text, hidden):
    assert [text[start:end] for start, end in instructions(text)] == hidden
    assert conversation(text) == ([("user", "Hi")] if hidden else None)
