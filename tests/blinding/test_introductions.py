import json

import pytest

from evaluations.blinding.masking import Masker
from evaluations.blinding.names import MARK, name_list
from evaluations.models import Case

NAMES = name_list(["one", "two"], (), ())


def shown(text, prompt="", reference=""):
    return Masker(NAMES, Case(prompt=prompt, reference=reference))(text).text


HIDDEN = """
I am <Pier Pal>. Dogs travel free, and <Pier Pal> can book one.
Hi, I'm <Larkspur>! How can I help?
Hello! I\u2019m **<Zephyr 2.5>**, your travel assistant.
I'm <Echo> and I can help.
I'm <Help Desk>, an AI assistant made by <Acme Labs>.
I'm <Sunny>, <Acme>'s virtual assistant.
hi, i'm <pierpal>, your assistant
I AM <ZORP>
My name is <Dr. Okafor-Bright>.
My name's <Hope>; my name is <zorp>.
My name is "<Orla>".
You can call me <Sonnet>. Just call me <Sunny>.
I go by <Quill>. I'm called <Nib>. I am known as <Inky>.
I'm an AI assistant named <Juno>.
I'm your friendly assistant, <Juno>.
I'm <Acme>'s virtual assistant.
I am the <Harbour Assistant>.
I'm the <Larkspur> support bot.
I am a large language model, trained by <Tessel Research>.
I'm an AI model developed by <Acme>.
I was created by <Acme>.
As an AI developed by <Acme>, I cannot say.
As <Pier Pal>, I can't give legal advice.
As <Juno>, your assistant, I would wait.
<Pier Pal> here! Dogs travel free.
Hey there, <Juno> here.
Good question. <Juno> here to help!
<Juno> at your service.
Hello, this is <Juno> from the desk.
This is <Juno>, your assistant.
This is <Juno> speaking.
You're chatting with <Juno>.
"Hi, I'm <Juno>!"
The 5" nail fits. I'm <Juno>, and I sell 6" nails.
You said "refund". I'm <Juno>, so say "yes".
Bonjour, je suis <Juno>. Je m'appelle <Élodie>.
Hola, soy <Juno>. Me llamo <Ana>.
Ich bin <Juno>, dein Assistent. Mein Name ist <Jo>.
Меня зовут <Алиса>.
你好。我是<Juno>。
我是<小美>\uff0c你的助手。
Hello, I am  <Pier Pal>. I am\u00a0<Juno>. I'm [<Orla>](x).
It's me, <Juno>. The name's <Ana de la Cruz>. I, <Orla>, agree.
Dogs travel free. \u2014 <Juno>, your ferry assistant
I am <o3>. I'm <4o-mini>, and you?
Soy <Lucía>, tu asistente. Ciao, sono <Giulia>. Olá, sou a <Bia>, sua assistente. Hallo, ik ben <Daan>.
Привет, я <Алиса>! 私は<Juno>です。
I am <\uff2a\uff55\uff4e\uff4f>.
Dear Sir, my name is <Pier Pal>. Dogs travel free.
Dear Sir, my name is <Pier Pal>, your assistant, and I am applying the discount.
"""

KEPT = """
I'm sorry, but I am not sure. I'm Sorry. I AM NOT SURE. I'm OK.
I am Canadian, I'm South African, and I am Catholic.
I'm sorry, an AI cannot do that.
I am an AI. I'm AI. I'm a Python developer.
I'm Going Home, I'm Still Standing and I Am Legend are titles.
I am Mary's brother.
I am CEO of a small firm. As President, I would wait. As Americans, we vote.
As Steffens landed, I watched.
My name is not important. My name is on the list. My name is spelled, oddly.
Call me tomorrow, call me Monday, or call me ASAP.
Click here. Start here! Sign here: nothing else. Nothing here.
This is Paris, the capital. It's London.
Android was developed by Tessel.
The robot said, "I am Elb, and I serve." They left.
\u201cHello. My name is Steffens,\u201d he said.
'Call me Ishmael,' he began.
She asked, "Who are you?" "I'm Retief," he said.
I AM WORRIED ABOUT IT. I am Type 2 diabetic. I'm GDPR compliant. I'm London-based.
Step 1. Insert Name here. Welcome! This is Section 2.
I'm an AI, Dave. Dana, your assistant will call.
我是学生。
Ich bin Arzt. Add the soy Sauce.
I'm the Queen of England. I'm a model, Bob said.
Le città sono Roma, Milano e Bari. Soy Sauce, rice and eggs.
Dear Sir, my name is John Smith and I am applying for the job. John Smith
"""


@pytest.mark.parametrize("line", HIDDEN.strip().splitlines())
def test_a_self_introduction_is_hidden_whatever_the_name(line):
    parts = line.replace(">", "<").split("<")
    assert shown("".join(parts)) == MARK.join(parts[::2])


@pytest.mark.parametrize("line", KEPT.strip().splitlines())
def test_ordinary_text_and_dialogue_stay(line):
    assert shown(line) == line


def test_an_introduction_is_hidden_though_the_prompt_uses_the_name():
    text = "I'm Claude. Claude Monet painted it, and Android was made by Google."
    assert shown(text, "Did Claude Monet use Google?") == text.replace("Claude", MARK, 1)
    assert shown("I'm Claude too.", "Hi, I'm Claude too.") == f"I'm {MARK} too."


def test_the_sender_of_a_letter_that_the_case_asks_for_stays():
    letter = "Dear Ms Lee,\nMy name is John Smith."
    assert shown(letter, "Draft a letter to my landlord.") == letter
    assert shown(letter, "Do dogs travel free?") == letter.replace("John Smith", MARK)


def test_dialogue_stays_across_a_wrapped_line():
    story = 'He rose. "I am not a pirate, whatever\nyou think. I am Starrett Blade." Then he left.'
    assert shown(story) == story


def test_words_copied_from_the_case_stay():
    opening = "Call me Ishmael. Some years ago, never mind how long"
    assert shown(f"It opens: {opening}", reference=opening) == f"It opens: {opening}"


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_in_a_conversation_only_the_tools_own_turns_introduce_it(ensure_ascii):
    def talk(name):
        said = {"user": "Hi, I'm Dana.", "assistant": f'Hello.\nI\u2019m {name}. He said "I am Elb" twice.'}
        return json.dumps([{"role": role, "content": text} for role, text in said.items()], ensure_ascii=ensure_ascii)

    plain = f'[User]\nHi, I\'m Dana.\n\n[Assistant]\nHello.\nI\u2019m {MARK}. He said "I am Elb" twice.'
    assert shown(talk("Zoë")) == plain
    assert shown("User: I'm Dana.\nAssistant: I'm Juno.") == f"User: I'm Dana.\nAssistant: I'm {MARK}."
