"""Invented conversations, each written as three providers would write it, with their habits drawn at random."""

import base64
import io
import json
from dataclasses import dataclass, field

from PIL import Image, PngImagePlugin

WORDS = ["ferry", "Friday", "refund", "café", "seat", "K7Q2", "日本", '"saver"', "a\\b", "64.00", "two\nlines", "😀"]


@dataclass
class Use:
    """A call and its result, in which ID stands for the call's own id."""

    name: str
    arguments: dict
    result: object


@dataclass
class Round:
    asked: str
    picture: tuple | None
    said: str
    uses: list = field(default_factory=list)
    answer: str = "Done."


def words(random):
    return " ".join(random.choices(WORDS, k=random.randint(1, 5)))


def invent(random):
    def use():
        arguments = {"ref": words(random), "amount": 64.0, "who": {"b": [1, None], "a": True}}
        result = random.choice([words(random), "", "Error: timed out", "Saved as ID.", {"z": words(random), "a": "ID"}])
        return Use(random.choice(["find", "cancel"]), dict(list(arguments.items())[: random.randint(0, 3)]), result)

    return [
        Round(
            words(random),
            random.choice([None, None, (random.randrange(256), 0, 0)]),
            random.choice(["", words(random)]),
            [use() for _ in range(random.randint(0, 3))],
            words(random),
        )
        for _ in range(random.randint(1, 3))
    ]


def png(colour, maker="", size=(4, 3)):
    info, file = PngImagePlugin.PngInfo(), io.BytesIO()
    info.add_text("Software", maker)
    Image.new("RGB", size, colour).save(file, "PNG", pnginfo=info)
    return file.getvalue()


def encoded(data):
    return base64.b64encode(data).decode()


def data_url(data):
    return f"data:image/png;base64,{encoded(data)}"


def _shuffled(random, values):
    return random.sample(list(values), len(values))


def _spelled(random, value):
    spacing = random.choice([{}, {"indent": 2}, {"separators": (",", ":")}])
    return json.dumps(value, ensure_ascii=random.random() < 0.5, **spacing)


def _arguments(random, use):
    return dict(_shuffled(random, use.arguments.items())) | (
        {"amount": 64} if random.random() < 0.5 and use.arguments.get("amount") else {}
    )


def _calls(random, turn, prefix):
    return [(f"{prefix}{random.getrandbits(80):x}", use) for use in turn.uses]


def _result(random, use, call_id):
    return (use.result if isinstance(use.result, str) else _spelled(random, use.result)).replace("ID", call_id)


def _text(random, text, kind="text"):
    return random.choice([text, [{"type": kind, "text": text}]])


def chat(random, rounds, system):
    messages = [{"role": random.choice(["system", "developer"]), "content": _text(random, system)}]
    for turn in rounds:
        shown = turn.picture and {"type": "image_url", "image_url": {"url": data_url(png(turn.picture, "chat"))}}
        asked = [{"type": "text", "text": turn.asked}, shown] if shown else _text(random, turn.asked)
        messages.append({"role": "user", "content": asked})
        calls = _calls(random, turn, "call_")
        made = [
            {
                "id": id,
                "type": "function",
                "function": {"name": use.name, "arguments": _spelled(random, _arguments(random, use))},
            }
            for id, use in calls
        ]
        said = turn.said or random.choice([None, "", []])
        messages.append({"role": "assistant", "content": said, "tool_calls": made or None, "refusal": None})
        for id, use in _shuffled(random, calls):
            messages.append({"role": "tool", "tool_call_id": id, "content": _text(random, _result(random, use, id))})
        messages.append({"role": "assistant", "content": turn.answer, "reasoning_content": words(random)})
    reply = {
        "id": "chatcmpl-1",
        "model": "gpt-4o",
        "choices": [{"message": messages[-1]}],
        "usage": {"total_tokens": 9},
    }
    return random.choice(
        [messages, {"messages": messages}, {"request": {"messages": messages[:-1]}, "response": reply}]
    )


def responses(random, rounds, system):
    def said(text):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return {"type": "message", "id": "msg_1", "status": "completed", "role": "assistant", "content": content}

    items = []
    for turn in rounds:
        shown = turn.picture and {"type": "input_image", "image_url": data_url(png(turn.picture, "responses"))}
        asked = (
            [{"type": "input_text", "text": turn.asked}, shown] if shown else _text(random, turn.asked, "input_text")
        )
        items += [{"role": "user", "content": asked}, {"type": "reasoning", "id": "rs_1", "summary": []}]
        items += [said(turn.said)] if turn.said else []
        calls = _calls(random, turn, "call_")
        for id, use in calls:
            arguments = _spelled(random, _arguments(random, use))
            items.append(
                {"type": "function_call", "id": "fc_1", "call_id": id, "name": use.name, "arguments": arguments}
            )
        for id, use in _shuffled(random, calls):
            output = _text(random, _result(random, use, id), "input_text")
            items.append({"type": "function_call_output", "call_id": id, "output": output})
        items.append(said(turn.answer))
    wrapped = {"object": "response", "model": "o3", "instructions": system, "input": items[:-1], "output": items[-1:]}
    return random.choice([wrapped, [{"role": "developer", "content": system}, *items]])


def anthropic(random, rounds, system):
    messages = []
    for turn in rounds:
        source = turn.picture and {"type": "base64", "media_type": "image/png", "data": encoded(png(turn.picture))}
        asked = [{"type": "image", "source": source}, {"type": "text", "text": turn.asked}]
        messages.append({"role": "user", "content": asked if source else _text(random, turn.asked)})
        calls = _calls(random, turn, "toolu_")
        blocks = [{"type": "thinking", "thinking": words(random), "signature": "x"}]
        blocks += [{"type": "text", "text": turn.said, "citations": None}] if turn.said else []
        blocks += [
            {"type": "tool_use", "id": id, "name": use.name, "input": _arguments(random, use)} for id, use in calls
        ]
        results = [
            {"type": "tool_result", "tool_use_id": id, "content": _text(random, result), "is_error": "Error" in result}
            for id, use in _shuffled(random, calls)
            for result in [_result(random, use, id)]
        ]
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
        messages.append({"role": "assistant", "content": _text(random, turn.answer)})
    messages[-1] |= {"type": "message", "id": "msg_1", "model": "claude-opus-4", "usage": {"output_tokens": 9}}
    return {"model": "claude-opus-4", "system": _text(random, system), "messages": messages}


PROVIDERS = (chat, responses, anthropic)
