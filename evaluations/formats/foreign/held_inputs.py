"""What tells two inputs apart when their last words are the same: their pictures, and the turns that came before."""

from collections import defaultdict
from collections.abc import Sequence

from evaluations.conversations.messages import read_messages
from evaluations.conversations.parts import Transcript, lay_out
from evaluations.conversations.steps import make_steps
from evaluations.conversations.turns import ASSISTANT, USER, Content, Omitted, Picture, Unshown, map_content
from evaluations.errors import Invalid
from evaluations.formats import pictures
from evaluations.formats.foreign.attempts import Attempt, Message
from evaluations.formats.foreign.prompts import plain_words


def as_stored(messages: Sequence[Message]) -> Transcript:
    """An input as a study holds it. One that cannot be read is empty here, and is refused when it is imported."""
    try:
        turns = read_messages(list(messages)).turns if messages else []
    except Invalid:
        turns = []
    return lay_out(make_steps(map_content(turns, lambda content: tuple(map(_stored_piece, content)))), "user")


def _stored_piece(piece: Content) -> Content:
    if not isinstance(piece, Picture):
        return piece
    try:
        if piece.source.startswith("data:"):
            return Picture(pictures.redraw(pictures.read_data_url(piece.source)).digest)
    except (Invalid, ValueError):
        pass
    return Omitted.of(Unshown.PICTURE, piece.source)


def list_digests(shown: Transcript) -> list[str]:
    """Those of its pictures, and of what stands in for the pictures and recordings that cannot be shown."""
    return [part.digest for part in shown.parts if part.digest]


class HeldInputs:
    """Compares the inputs of one import's attempts with those of a study's cases."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self._cases_after: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for attempt in attempts:
            self._cases_after[_earlier_turns(attempt)].add(attempt.case)

    def differs(self, attempt: Attempt, held: Transcript) -> bool:
        """Whether a case shows other pictures than an attempt was given, or another conversation."""
        return bool(held.parts) and (self._has_other_turns(attempt, held) or _has_other_pictures(attempt, held))

    def _has_other_turns(self, attempt: Attempt, held: Transcript) -> bool:
        """Turns that stand before several inputs are examples, which a tool may change."""
        turns = _earlier_turns(attempt)
        if len(self._cases_after[turns]) > 1 or held.parts[-1].step == 1:
            return False
        words = plain_words(held.text)
        return any(plain_words(line) not in words for turn in turns for line in turn.splitlines())


def _earlier_turns(attempt: Attempt) -> tuple[str, ...]:
    return tuple(part.text for part in attempt.parts if part.role in (USER, ASSISTANT) and not part.is_example)


def _has_other_pictures(attempt: Attempt, held: Transcript) -> bool:
    own = as_stored([message for part in attempt.parts if not part.optional for message in part.messages])
    # Either log may have been written without its pictures.
    if bool(own.pictures) != bool(held.pictures):
        return False
    return bool(known := set(list_digests(held))) and not known.issuperset(list_digests(own))
