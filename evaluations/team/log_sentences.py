"""The log's entries in words.

Before unblinding, a sentence holds only the details that its pattern names. Any other detail, such as a typed
reason or a case's key, could name something hidden, and is added only afterwards.
"""

from collections import defaultdict
from collections.abc import Mapping
from string import Formatter

from evaluations.models import Event, Exposure
from evaluations.studies.events import EventKey

SAW = {
    "answers": "saw colleagues' answers to a case",
    "feedback": "saw the right answers to a practice case",
    "look_alike": "saw that a case resembles another",
    "results": "opened the results",
    "suggestions": "saw the suggestions for a case",
    "unblinded": "unblinded",
    "viewer": "can never review here, having been made a viewer",
}


def describe_event(event: Event, unblinded: bool) -> str:
    pattern = EventKey(event.action).sentence
    detail = {name: "none" if value is None else value for name, value in event.detail.items()}
    named = {name for _, name, _, _ in Formatter().parse(pattern)}
    rest = {name: value for name, value in detail.items() if name not in named}
    return _ended(pattern.format_map(defaultdict(lambda: "unknown", detail)), rest if unblinded else {})


def describe_exposure(seen: Exposure, unblinded: bool) -> str:
    """Say what someone saw. The case is named only after unblinding, or it would tell who reviewed it."""
    detail = {
        "case": seen.case.key if seen.case and seen.kind != Exposure.Kind.UNBLINDED else "",
        "question": seen.item.question.key if seen.item else "",
        "reason": seen.reason,
    }
    return _ended(SAW.get(seen.kind, f"saw {seen.kind.replace('_', ' ')}"), detail if unblinded else {})


def _ended(words: str, detail: Mapping[str, object]) -> str:
    listed = "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in detail.items() if value != "")
    return f"{words} ({listed})." if listed else f"{words}."
