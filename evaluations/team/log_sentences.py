"""The log's entries in words.

Before unblinding, a sentence holds only the details that its pattern names. Any other detail, such as a typed
reason or a case's key, could name something hidden, and is added only afterwards.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from string import Formatter
from uuid import UUID

from evaluations.models import Case, Event, Exposure, Study
from evaluations.schemes.label_words import SETTING_WORDS, spoken
from evaluations.studies.events import EventKey
from evaluations.studies.questions import question_wordings

SAW = {
    "answers": "saw colleagues' answers to a case",
    "feedback": "saw the right answers to a practice case",
    "look_alike": "saw that a case resembles another",
    "message": "read a colleague's message about a case",
    "results": "opened the results",
    "ruling": "looked at how rulings differ from their answers",
    "suggestions": "saw the suggestions for a case",
    "unblinded": "unblinded",
    "viewer": "can never review here, having been made a viewer",
}
# Details that hold a question's key, and those that hold only an id.
QUESTIONS = ("question", "source", "target")
IDS = ("assignment", "item", "job", "sha256")


class Names:
    """The words for the keys and ids in some events' details."""

    def __init__(self, study: Study, events: Sequence[Event]) -> None:
        self.questions = question_wordings(study.slug)
        cases = Case.everything.filter(study=study, uid__in=[uid for each in events if (uid := _case_id(each))])
        self.cases = {str(uid): key for uid, key in cases.values_list("uid", "key")}

    def say(self, event: Event, name: str) -> object:
        value = event.detail[name]
        if name in QUESTIONS:
            return f"“{self.questions.get(value, value)}”"
        if name == "case" and _case_id(event):
            return self.cases.get(value, "")
        if name == "tag":
            return f"“{spoken(value)}”"
        return [_setting(each) for each in value] if name == "settings" else value


def describe_event(event: Event, unblinded: bool, names: Names) -> str:
    pattern = EventKey(event.action).sentence
    detail = {name: _plain(names.say(event, name)) for name in event.detail if name not in IDS}
    named = {name for _, name, _, _ in Formatter().parse(pattern)}
    rest = {name: value for name, value in detail.items() if name not in named}
    return _ended(pattern.format_map(defaultdict(lambda: "unknown", detail)), rest if unblinded else {})


def describe_exposure(seen: Exposure, unblinded: bool) -> str:
    """Say what someone saw. The case is named only after unblinding, or it would tell who reviewed it."""
    detail = {
        "case": seen.case.key if seen.case and seen.kind != Exposure.Kind.UNBLINDED else "",
        "question": f"“{seen.item.question.written.prompt}”" if seen.item else "",
        "reason": seen.reason,
    }
    return _ended(SAW.get(seen.kind, f"saw {seen.kind.replace('_', ' ')}"), detail if unblinded else {})


def _case_id(event: Event) -> UUID | None:
    with suppress(ValueError):
        return UUID(str(event.detail.get("case")))
    return None


def _setting(name: str) -> str:
    return SETTING_WORDS.get(name, spoken(name)).lower()


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plain(each)}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return {None: "none", True: "yes", False: "no"}[value] if value is None or isinstance(value, bool) else str(value)


def _ended(words: str, detail: Mapping[str, object]) -> str:
    listed = "; ".join(f"{_setting(name)}: {value}" for name, value in detail.items() if value != "")
    return f"{words} ({listed})." if listed else f"{words}."
