"""An output is drawn as HTML whose text is the output's, and which does not tell how its tool spelled things."""

import json
import re
from html.parser import HTMLParser
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.blinding.names import mask
from evaluations.blinding.shown_parts import show_parts
from evaluations.conversations.messages import read_messages
from evaluations.conversations.parts import Transcript, lay_out
from evaluations.conversations.places import list_steps, step_of
from evaluations.conversations.steps import make_steps
from evaluations.templatetags.outputs import drawn
from evaluations.viewer.steps import FIRST_STEPS
from evaluations.viewer.views import draw_later_steps, draw_outputs
from tests.conversations.providers import PROVIDERS, invent
from tests.viewer.support import called, run, said

RENDERS = ["auto", "text", "markdown", "conversation", "json"]
MARKUP = '<img src="/x"> ![a](/x.png) [b](/y) <think>z</think> &amp;\n\n|a|\n|:-:|\n|b|\n\n```[name hidden]\nc\n```'
PIECES = [*'ab "\\\n\r\t<>&*_`#|-{}[],:é😀', "[name hidden]", "&amp;", "\n\n", "- ", "```", "User: ", "\nAI: ", "|---|"]
words = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
values = st.recursive(
    words | st.integers() | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
turns = st.builds(said, st.sampled_from(["user", "assistant", "critic"]), words) | st.builds(
    called, words, values, a=values
)
conversations = st.lists(turns, min_size=1, max_size=4).map(lambda listed: [each for turn in listed for each in turn])
written = st.builds(json.dumps, values | conversations, ensure_ascii=st.booleans(), indent=st.sampled_from([None, 1]))
seeded = settings(max_examples=120, derandomize=True, deadline=None)


class Page(HTMLParser):
    """Reads a drawing's text, and what a reader sees of it. Every element must be closed in turn."""

    def __init__(self, html):
        super().__init__()
        self.text, self.seen, self.open = "", "", []
        assert "\r" not in html
        self.feed(html)
        self.close()
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if not any(hides for _, hides in self.open):
            self.seen += attributes.get("data-shows", "")
        if tag not in ("br", "img"):
            self.open.append((tag, tag == "i" or attributes.get("class") == "syntax"))

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        self.text += data
        self.seen += "" if any(hides for _, hides in self.open) else data


def draw(*outputs, render="auto"):
    outputs = [Transcript(each) if isinstance(each, str) else each for each in outputs]
    return draw_outputs(outputs, [f"output {slot}" for slot in "ABCD"], render, lambda digest: f"/{digest}")


def html_of(output, render="auto"):
    return drawn(draw(output, render=render).outputs[0])


def typed(messages):
    return lay_out(make_steps(read_messages(messages).turns))


@seeded
@given(words | written | written.map("```json\n{}\n```".format), st.sampled_from(RENDERS))
def test_a_texts_drawing_has_just_that_text(text, render):
    assert Page(html_of(text, render)).text == text


@seeded
@given(conversations, st.sampled_from(RENDERS), st.lists(st.tuples(st.integers(0, 120), st.integers(1, 25))))
def test_a_conversations_drawing_has_just_its_text_whatever_is_masked(messages, render, names):
    stored = typed(messages)
    masked = mask(stored.text, [(at, at + size) for at, size in names[:2] if at + size <= len(stored.text)])
    shown = Transcript(masked.text, show_parts(masked, stored.stored_parts()))
    assert Page(html_of(shown, render)).text == shown.text


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("stored", [typed, lambda messages: Transcript(json.dumps(messages))], ids=["parts", "json"])
def test_later_steps_wait_unseen_and_are_then_drawn_as_they_would_have_been(provider, stored):
    random = Random(0)
    output = stored(provider(random, [step for _ in range(30) for step in invent(random)], "Be brief."))
    first, whole = (draw_outputs([output], [""], "conversation", str, later).outputs[0].html for later in (True, False))
    [rest] = draw_later_steps([output], "conversation", str)
    assert Page(first).text == output.text
    assert min(rest) == FIRST_STEPS + 1
    waiting = re.compile(r'(data-step="(\d+)"[^>]*) data-waiting([^>]*>)(<i>.*?</i>)?', re.DOTALL)
    assert [Page(each[3]).text for each in waiting.findall(first)] == [Page(html).text for html in rest.values()]
    assert waiting.sub(lambda step: step[1] + step[3] + rest[int(step[2])], first) == whole


@pytest.mark.parametrize(
    ("result", "cells"),
    [
        ("day,fare (EUR)\nFri,12\nSun,\n", ["day", "fare (EUR)", "Fri", "12", "Sun", ""]),
        ('ref,note\r\n1,"a, ""b""\n<c>"', ["ref", "note", "1", 'a, "b"\n<c>']),
        ('\tsize\tname\n0\t5"\ta, b', ["", "size", "name", "0", '5"', "a, b"]),
        ("Tag;Preis\nFr;1,5", ["Tag", "Preis", "Fr", "1,5"]),
        *((text, []) for text in ("a,b", "a,b\n1,2,3", "Hello, Bo\nBye, Bo", "Sum: 1,200\nTax: 3,400")),
        *((text, []) for text in ("f(a,b)\ng(c,d)", "\tif x\n\tgo", '{"a":1,"b":2}\n{"a":3,"b":4}', 'a,b\n1,"2')),
    ],
)
def test_a_result_that_is_csv_or_tsv_is_a_table(result, cells):
    output = typed(called("export", result))
    html = html_of(output)
    assert [Page(cell).seen for cell in re.findall("<t[hd]>(.*?)</t[hd]>", html, re.DOTALL)] == cells
    assert Page(html).text == output.text


@pytest.mark.parametrize("provider", PROVIDERS)
def test_any_providers_json_keeps_its_text_and_shows_no_system_message(provider):
    for seed in range(10):
        random = Random(seed)
        text = json.dumps(provider(random, invent(random), "Be brief."))
        page = Page(html_of(text, "conversation"))
        assert page.text == text
        assert "Be brief." not in page.seen


def test_json_messages_look_the_same_in_any_vendors_format():
    use = {"type": "tool_use", "id": "toolu_1", "name": "find", "input": {"city": "Zürich"}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": '{"free": 2}'}
    one = [*said("system", "Secret"), *called("find", {"free": 2}, city="Zürich"), *said("assistant", 'Two "left"')]
    other = [*said("model", [use]), *said("human", [result]), *said("ai", [{"type": "text", "text": 'Two "left"'}])]
    texts = [json.dumps(one), json.dumps({"model": "m1", "messages": other}, ensure_ascii=False, indent=2)]
    assert {Page(html_of(text)).seen for text in texts} == {'findcity"Zürich"free2Two "left"'}
    assert {tuple(step.function for step in list_steps(text, ())) for text in texts} == {("find", None)}


def test_fields_are_put_in_the_order_of_their_names():
    assert re.findall(r'data-order="(\d)"', html_of('{"total": 1.10, "date": "x", "id": 3}')) == ["2", "0", "1"]
    assert Page(html_of('{"total": 1.10}')).seen == "total1.10"


@pytest.mark.parametrize("render", RENDERS)
@pytest.mark.parametrize(
    "text",
    [
        MARKUP,
        '{"<img>": "<a href=x>\\ud800\\u0000"}',
        '[{"role": "\\"><img>[name hidden]", "content": "x"}]',
        "[" * 5000,
        "[" * 300 + "1" + "]" * 300,
        json.dumps(called('"><img>', [{"a": '"><a [name hidden]'}])),
    ],
    ids=range(6),
)
def test_an_output_brings_no_markup_of_its_own(render, text):
    html = html_of(text, render).encode().decode()
    assert not re.search(r"<(img|a|think)\b|style=|language-", " ".join(re.findall("<[^>]*>", html)))
    assert Page(html).text == text


def test_a_call_is_a_line_that_says_what_it_returned():
    rows = [{"day": day, "free": 2} for day in "ab"]
    calls = [*called("a", rows), *called("b", "Error: timed out"), *called("c", "x\ny"), *called("d", "")]
    view = draw(typed([*calls, called("e", "")[0]])).outputs[0]
    gists = re.findall(r'data-gist="([^"]*)"( data-failed)?', view.html)
    assert [gist for gist, _ in gists] == ["2 items", "Error: timed out", "2 lines", "empty", "no result"]
    assert [bool(failed) for _, failed in gists] == [False, True, False, False, False]
    assert (view.size, 'class="json table"' in view.html) == ("5 steps · 5 calls", True)


def test_a_plain_answer_beside_a_conversation_looks_like_a_step():
    assert 'data-who="Assistant"' in draw(typed(run()), "Sorry.", render="text").outputs[1].html
    assert "data-who" not in draw("Yes.", "Sorry.").outputs[1].html


def test_a_shared_opening_is_drawn_once_and_stays_in_every_text():
    early = [*run()[:3], *said("assistant", "No.")]
    outputs = [typed(each) for each in (run("One."), early, run("Two."))]
    views = draw(*outputs)
    assert all(each.text.startswith(Page(views.opening.html).text) for each in outputs)
    assert "Shall I" not in views.opening.html
    assert [re.search('"repeated"><summary data-gist="([^"]*)', each.html)[1] for each in views.outputs] == [
        "Step 1: the shared opening",
        "Step 1: the shared opening",
        "Steps 1–4: as in output A",
    ]
    assert [Page(each.html).text for each in views.outputs] == [each.text for each in outputs]


def test_steps_with_different_pictures_are_not_shared():
    shots = [[{"type": "image_url", "image_url": {"url": name}}] for name in ("a.png", "b.png")]
    assert draw(*(typed([*said("user", shot), *said("assistant", "Seen.")]) for shot in shots)).opening is None


def test_a_span_is_on_the_step_that_holds_most_of_it():
    steps = list_steps("User: Hi\nAssistant: Hello there", ())
    assert [getattr(step_of(steps, span), "number", None) for span in ([6, 7], [7, 30], [9, 15])] == [1, 2, None]
