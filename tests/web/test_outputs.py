import pytest

from evaluations.conversations.parts import Transcript
from evaluations.schemes.shapes import instructions, way_to_render
from evaluations.viewer.views import summarise

CHAT = '[{"role": "human", "content": "Hi"}, {"role": "model", "content": [{"type": "text", "text": "Hello"}]}]'


@pytest.mark.parametrize(
    ("texts", "way"),
    [
        (["2 * 3 * 4", "file_a_b", ""], "text"),
        (["Plain.", "Plain.", "- **one**"], "markdown"),
        (['{"a": 1}', "Sorry."], "json"),
        (['{"a": 1}', "Sorry.", "No."], "json"),
        (['[{"role": "Cook", "name": "Ada"}]'], "json"),
        ([CHAT, "Sorry.", "No."], "conversation"),
        ([CHAT, "User: Hi\nAssistant: Hello"], "conversation"),
    ],
)
def test_one_way_of_rendering_serves_a_whole_screen(texts, way):
    assert way_to_render(list(map(Transcript, texts))) == way


def test_a_list_shows_a_conversations_last_answer_and_no_json():
    assert summarise(Transcript(CHAT)) == summarise(Transcript("USER: Hi\nAI: Hello")) == "Hello"
    assert summarise(Transcript('{"a": [1], "b": "x"}')) == "a.0: 1 · b: x"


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
