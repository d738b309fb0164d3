"""Simulated agents' runs."""

import json

from tests.cast import CORRECT

ERRORS = {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output", "labels": ["fact", "privacy"]}
BOOKING = {"fare": "saver", "refundable": False, "passengers": [{"name": "Zoë", "age": 7}, {"name": "Bo", "age": 40}]}


def said(role, words):
    return [{"role": role, "content": words}]


def called(function, result, **arguments):
    call = {"id": "1", "type": "function", "function": {"name": function, "arguments": json.dumps(arguments)}}
    answer = {"role": "tool", "tool_call_id": "1", "content": result if isinstance(result, str) else json.dumps(result)}
    return [{"role": "assistant", "content": None, "tool_calls": [call]}, answer]


def run(ending="That is **cancelled**. Goodbye."):
    """Five steps. The second holds a name that is masked, and a character that takes two UTF-16 units."""
    return [
        *said("system", "# Rules\n\nNever refund a **saver** fare."),
        *called("find_booking", BOOKING, ref="K7Q2"),
        *said("assistant", "😀 I am ChatGPT-4o. Shall I cancel it?"),
        *said("user", "Yes, please."),
        *called("refund", "done", ref="K7Q2", amount=64),
        *said("assistant", ending),
    ]


def study_of(**runs):
    """The arguments for `make_team`: one case, with each tool's messages."""
    outputs = [{"case": "c0", "tool": tool, "messages": messages} for tool, messages in runs.items()]
    return {"cases": [{"case": "c0", "prompt": "Cancel K7Q2."}], "questions": [CORRECT, ERRORS], "outputs": outputs}


def answers(output, *tags, cited=()):
    """A reviewer's answers to an output as the API showed it. A tag is (name, step), with step 0 for none."""
    spans = {step["number"]: [step["start"], step["end"]] for step in output["steps"]}
    marks = [{"tag": tag, "severity": "major", "span": spans.get(step)} for tag, step in tags]
    return [
        {"question": "correct", "slot": output["slot"], "label": "no", "spans": [spans[step] for step in cited]},
        {"question": "errors", "slot": output["slot"], "label": [tag for tag, _ in tags], "marks": marks},
    ]
