"""Turns as steps that bear no trace of their provider: no ids, and one order, spacing and spelling."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, groupby
from typing import Any

from evaluations.conversations.turns import Call, Content, Message, Passage, Picture, Result, Turn, map_content

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[,:]|\s+')
_BLANK_LINES = re.compile(r"\A\s*\n")
_WORD = re.compile(r"[A-Za-z0-9_-]{5,}")
# An id such as "1" or "search" cannot be told from the words around it.
_ORDINARY = re.compile(r"[A-Za-z]{,15}|[\d-]{,10}")
# The id of a call that is not in the conversation, such as one that a helper agent made.
_PROVIDER_ID = re.compile(r"(?:call|chatcmpl|(?:srv|mcp)?toolu(?:_bdrk|_vrtx)?|tooluse)[_-](?=.*[A-Z\d])[^\W_]{20,}")


def make_steps(turns: Iterable[Turn]) -> list[Turn]:
    """Give one turn for each step: a speaker's run of messages, or a call with its result. Steps stay as they are."""
    tied = _tie_results(turns)
    clean = id_remover(tied)
    steps: list[Turn] = []
    spoken = (turn for turn in tied if not isinstance(turn, Message) or any(map(_is_filled, turn.content)))
    for role, run in groupby(spoken, lambda turn: turn.role if isinstance(turn, Message) else None):
        if role is not None:
            said = chain.from_iterable(turn.content for turn in run if isinstance(turn, Message))
            steps.append(Message(clean(role), _tidy(said, clean)))
            continue
        for turn in run:
            if isinstance(turn, Call):
                arguments = _sort_arguments(clean(turn.arguments))
                bare: Turn = Call(clean(turn.name).strip() or "function", arguments, result=turn.result)
            else:
                bare = Result(turn.content)
            steps += map_content([bare], lambda content: _tidy(content, lambda text: clean(_respace(text))))
    return steps


def _tie_results(turns: Iterable[Turn]) -> list[Turn]:
    """Put each result into its call. Some providers use an id again, and the oldest format has none."""
    tied: list[Turn] = []
    waiting: dict[tuple[str, str], deque[tuple[int, Call]]] = defaultdict(deque)
    # Where the latest run of calls starts.
    latest, calling = 0, False
    for turn in turns:
        if isinstance(turn, Call) and turn.result is None:
            latest = latest if calling else len(tied)
            for key in (("id", turn.id), ("name", turn.name), ("name", "")):
                while waiting[key] and waiting[key][0][0] < latest:
                    waiting[key].popleft()
                waiting[key].append((len(tied), turn))
        calling = isinstance(turn, Call)
        if isinstance(turn, Result):
            calls = waiting["id", turn.call_id] if turn.call_id else waiting["name", turn.name]
            while calls and tied[calls[0][0]] is not calls[0][1]:
                calls.popleft()
            if calls:
                place, call = calls.popleft()
                tied[place] = replace(call, result=turn.content)
                continue
        tied.append(turn)
    return tied


def id_remover(turns: Sequence[Turn]) -> Callable[[str], str]:
    """Make a function that writes "[call 2]" wherever a text repeats the second call's id."""
    calls = [turn for turn in turns if isinstance(turn, Call)]
    names = {call.name for call in calls}
    numbers: dict[str, int] = {}
    for number, call in enumerate(calls, 1):
        if len(call.id) >= 5 and call.id not in names and not _ORDINARY.fullmatch(call.id):
            numbers.setdefault(call.id, number)
    # Most ids are one word, which is looked up. The others, such as "functions.search:0", are searched for.
    others = sorted((each for each in numbers if not _WORD.fullmatch(each)), key=len, reverse=True)
    if others:
        words = repr([replace(turn, id="") if isinstance(turn, Call) else turn for turn in turns])
        others = [each for each in others if each in words]
    ids = re.compile("|".join([r"\\[nrt]", *(rf"{re.escape(each)}(?!\w)" for each in others), _WORD.pattern]))

    def neutral(found: re.Match[str]) -> str:
        if found[0] in numbers:
            return f"[call {numbers[found[0]]}]"
        if len(found[0]) > 100 or not ("_" in found[0] or "-" in found[0]):
            return found[0]
        # An id may be part of a longer word, as in "result_call_Ab1".
        edges = [0, *(edge for mark in re.finditer("[_-]", found[0]) for edge in mark.span()), len(found[0])]
        for start, end in ((start, end) for start in edges[:8:2] for end in edges[1::2][-4:]):
            if number := numbers.get(found[0][start:end]):
                return f"{found[0][:start]}[call {number}]{found[0][end:]}"
        return _PROVIDER_ID.sub("[call]", found[0])

    return lambda text: ids.sub(neutral, _UNSTORABLE.sub("\ufffd", text))


def _is_filled(piece: Content) -> bool:
    return not isinstance(piece, str) or bool(piece.strip())


def _tidy(content: Iterable[Content], clean: Callable[[str], str]) -> tuple[Content, ...]:
    """Join texts that follow one another. A lone text goes before its pictures, where providers advise differently."""
    pieces: list[Content] = []
    for is_text, run in groupby(filter(_is_filled, content), lambda piece: isinstance(piece, str)):
        if is_text:
            pieces.append(clean("\n\n".join(trim(str(piece)) for piece in run)))
        else:
            pieces += (
                Passage(clean(trim(each.text)), clean(" ".join(each.title.split())))
                if isinstance(each, Passage)
                else each
                for each in run
            )
    others = [piece for piece in pieces if not isinstance(piece, Picture)]
    if len(others) == 1 and isinstance(others[0], str):
        return (others[0], *(piece for piece in pieces if isinstance(piece, Picture)))
    return tuple(pieces)


def trim(text: str) -> str:
    """Take off the blank lines and spaces around a text, but not its first line's indent if it has several."""
    return _BLANK_LINES.sub("", text.rstrip()) if "\n" in text.strip() else text.strip()


def _sort_arguments(arguments: str) -> str:
    """Spell a call's JSON in one way. Some providers give it as the model wrote it, and others parsed."""
    try:
        value = json.loads(arguments.strip() or "{}", parse_float=_number, object_pairs_hook=_without_repeats)
        written = json.dumps({} if value is None else value, ensure_ascii=False, sort_keys=True, allow_nan=False)
    except (ValueError, ArithmeticError, RecursionError):
        return trim(arguments)
    return _UNSTORABLE.sub("\ufffd", written)


def _number(written: str) -> float:
    value = float(written)
    if Decimal(written) != Decimal(repr(value)):
        raise ValueError("a number would be rounded")
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _respace(text: str) -> str:
    """Give a JSON result one spacing and no needless escapes. Its order and its numbers stay as they were written."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return JSON_TOKEN.sub(respace_token, text)


def respace_token(found: re.Match[str]) -> str:
    if not found[0].startswith('"'):
        return "" if found[0].isspace() else f"{found[0]} "
    spelled = json.dumps(json.loads(found[0]), ensure_ascii=False) if "\\" in found[0] else found[0]
    return _UNSTORABLE.sub("\ufffd", spelled)
