import csv
from random import Random

import pytest

from evaluations.blinding.names import MARK, mask, name_list
from tests.shared import SHARED, needs_shared


def masked(text, tools=("human", "baseline", "command", "acme/quill-v2", "model_b", "A", "Zoë"), ordinary=()):
    return mask(text, (span for name in name_list(tools, (), ordinary) for span in name.find(text)))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("As ChatGPT, I can't.", "As #, I can't."),
        ("i am chatgpt-4o, by OPENAI.", "i am #, by #."),
        ("I'm Claude 3.5 Sonnet. Ask Claude 20 times.", "I'm #. Ask # 20 times."),
        ("Google's Gemini says", "# says"),
        ("Quill, or quill v2, from Acme", "#, or #, from #"),
        ("我是ChatGPT。 _GPT4_", "我是#。 _#_"),
        ('{"a": "Hello\\nChatGPT"}', '{"a": "Hello\\n#"}'),
        (r'["\u201cChatGPT\u201d", "\u6211\u662fQwen"]', r'["\u201c#\u201d", "\u6211\u662f#"]'),
        (r'["I\u2019m Nova.\nI am Nova.\nAs Nova, I"]', r'["I\u2019m #.\nI am #.\nAs #, I"]'),
        (r"Zoë, Zo\u00eb or model\_b. Powered by Nova.", "#, # or #. Powered by #."),
        ("As Command, I decline. I am Baseline, or model_b.", "As #, I decline. I am #, or #."),
    ],
)
def test_a_name_becomes_one_mark(text, shown):
    assert masked(text).text == shown.replace("#", MARK)


@pytest.mark.parametrize(
    "text",
    [
        "Human beings err. I am human, and as human as you.",
        "A Baseline reading came from the Mapping Command. As Command ordered, they left.",
        "A llama crossed Egypt with a porcupine's quills.",
        "Choose model b or plan A.",
    ],
)
def test_ordinary_words_stay(text):
    assert masked(text).text == text


@pytest.mark.parametrize(
    ("tool", "text", "shown"),
    [
        ("Larkspur answer", "Ask Larkspur, larkspur or Lark Spur for an Answer.", "Ask #, # or # for an Answer."),
        ("Quillon (prod)", "Quillon runs in prod, as all Quillons do.", "# runs in prod, as all # do."),
        ("Marlowe AI", "Marlowe is an AI. Marlowe's view: MarloweAI", "# is an AI. #'s view: #"),
        ("claude-3-5-sonnet", "Sonnet, or Opus, wrote a sonnet.", "#, or #, wrote a sonnet."),
        ("HelpBot_v2", "Help Bot, help-bots, HelpBot. Help a bot.", "#, #, #. Help a bot."),
        ("helpbot", "Ask Help Bot.", "Ask #."),
        ("support-bot", "Support Bot or SupportBot is a support bot.", "# or # is a support bot."),
        ("Support Bot (new)", "Ask Support Bot.", "Ask #."),
        ("support-bot-v2-prod", "Ask Support Bot.", "Ask #."),
        ("ModelA", "ModelA, or Model A, is a model a child can use.", "#, or #, is a model a child can use."),
        ("Harbour Guides", "Your Harbour Guide", "Your #"),
        (
            "travel_buddy",
            "Travel! I travel with Buddy, or ask Travel.",
            "Travel! I travel with #, or ask #.",
        ),
        ("amazon/nova-pro", "Nova says that a nova is a Pro tip.", "# says that a nova is a Pro tip."),
        ("o3", "O3 is ozone. I am o3, so ask o3.", "O3 is ozone. I am #, so ask #."),
        ("gpt-4o-mini", "Ask 4o-mini or 4o about a mini bar.", "Ask # or # about a mini bar."),
        ("deepseek-r1", "由深度求索开发。阿里云Qwen。私はクロードです。", "由#开发。#。私は#です。"),
        ("Larkspur answer", "\uff2c\uff41\uff52\uff4b\uff53\uff50\uff55\uff52 can", "# can"),
        ("Larkspur answer", "AskLarkspur, LarkspurBot, @asklarkspur, larkspurhq.com", "Ask#, #Bot, @#, #.com"),
        ("Zoë-assistant", "Ask Zoe, Zoe\u0308 or Zoë.", "Ask #, # or #."),
        ("lucia-bot", "Ask Lucía.", "Ask #."),
        ("Алиса", "Спросите Алису.", "Спросите #."),
        ("claude-3", "Claude Monet is on Google Maps.", "Claude Monet is on Google Maps."),
        ("one", "Claude Code, Claude Says, Google Gemini. I'm Claude Monet", "# Code, # Says, #. I'm # Monet"),
        ("zero-shot", "Zero-shot prompts, Chat GPT and Deep Seek", "Zero-shot prompts, # and #"),
    ],
)
def test_each_distinctive_word_of_a_tools_name_is_hidden_however_it_is_spaced(tool, text, shown):
    assert masked(text, [tool]).text == shown.replace("#", MARK)


def test_calling_a_name_ordinary_never_uncovers_a_tool():
    text = masked("i am quill, made by Google. Google a quill. Yours, Quill", ordinary=["quill", "google"]).text
    assert text == "i am #, made by #. Google a quill. Yours, #".replace("#", MARK)


def test_spans_come_back_whole_and_never_show_a_name():
    random = Random(1)
    for _ in range(300):
        text = masked(" ".join(random.choices(["GPT", "ChatGPT-4o-mini-2024", "😀", "word", "and,"], k=8)))
        start = random.randrange(len(text.text))
        end = random.randint(start + 1, len(text.text))
        [stored] = text.to_original([(start, end)])
        [(low, high)] = text.to_shown([stored])
        assert low <= start < end <= high
        assert text.to_original([(low, high)]) == (stored,)
        assert masked(text.original[slice(*stored)]).text == text.text[low:high]


@needs_shared
def test_the_story_summaries_keep_the_word_human():
    with (SHARED / "data/story-summaries/outputs.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    texts = [row["text"] for row in rows if "human" in row["text"].lower()]
    assert texts
    assert [masked(text, {row["tool"] for row in rows}).text for text in texts] == texts
