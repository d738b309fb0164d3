"""Reads a row's text, `messages` and `images` as one text with its parts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from evaluations.conversations.messages import read_messages
from evaluations.conversations.parts import Role, Transcript, attach, lay_out
from evaluations.conversations.plain_form import plain_form
from evaluations.conversations.steps import make_steps
from evaluations.conversations.turns import USER, Content, Conversation, Message, Picture, Turn, map_content
from evaluations.conversations.writing import picture_path, write_messages
from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.message_cells import conversation_value, holds_conversation
from evaluations.importers.load import Load
from evaluations.importers.pictures import PictureStore, named_pictures
from evaluations.importers.rows import Row
from evaluations.importers.sources import Source

# A shorter prompt may be in a message by chance.
SHORTEST_INPUT = 8
_BESIDE_THE_WORDS = (
    'Ids, settings, reasoning and pictures in conversations under "text" ("messages" shows pictures and a policy)'
)
_EXPORTED_PICTURE = re.compile(picture_path("[0-9a-f]{64}"))


class Said(NamedTuple):
    transcript: Transcript
    instructions: Sequence[str] = ()
    # As `Output.preamble`. None unless it came as messages.
    preamble: list[dict[str, Any]] | None = None
    # Those of `messages` and `images` that were not read, and are hidden like any other column.
    unread: frozenset[str] = frozenset()


_NOTHING = Said(Transcript(""))


class ConversationReader:
    """Reads the rows of one table, whose plain text is in `column` and is said by `speaker`."""

    def __init__(self, load: Load, source: Source, column: str, speaker: Role) -> None:
        self._load, self._folder, self._column, self._speaker = load, source.folder, column, speaker
        self._pictures, self._exported = PictureStore(load, source.folder), source.exported
        self._hidden = source.hidden

    def read(self, row: Row, opening: Sequence[Turn] = ()) -> Said:
        """Read a row. `opening` is its case's input, which an output need not say again."""
        text = row.text(self._column)
        said = Said(Transcript(text)) if text else _NOTHING
        if self._speaker != USER and plain_form(text):
            self._load.left_out[_BESIDE_THE_WORDS] += 1
        if "messages" not in row.cells and "images" not in row.cells:
            return said
        unread = self._hidden or self._other_data(row, text)
        images = () if "images" in unread else row.read("images", self._read_images) or ()
        if "messages" not in unread and (conversation := row.read("messages", self._read_conversation)):
            said = self._lay_out(row, conversation, text, images, opening)
        if said.preamble is None:
            said = said._replace(transcript=self._attach(text, images))
        if len(said.transcript.text) > limits.TEXT_LENGTH >= len(text):
            row.refuse("messages", f"its text is longer than the limit of {limits.TEXT_LENGTH:,} characters")
        return said._replace(unread=said.unread | unread)

    def _is_complete(self, row: Row, text: str) -> bool:
        """Whether the row needs no conversation. An export writes out a conversation's text, even an empty one."""
        return bool(text) or (self._exported and any(map(row.has, ("text", "file", "error"))))

    def _other_data(self, row: Row, text: str) -> frozenset[str]:
        """The columns that only share a name with ours: a count, or what an export holds as metadata."""
        unread, images = set(), row.key("images", limits.ROW_LENGTH)
        is_complete = self._is_complete(row, text)
        if images.isdigit() or (self._exported and is_complete and images and not _EXPORTED_PICTURE.search(images)):
            unread.add("images")
        cell = row.cells.get("messages")
        if is_complete and cell not in (None, "", [], "[]") and not holds_conversation(cell):
            unread.add("messages")
        for column in unread:
            self._load.left_out[f'Cells under "{column}" that hold something else, and are kept hidden'] += 1
        return frozenset(unread)

    def _attach(self, text: str, images: Sequence[Content]) -> Transcript:
        alone = attach("", images, self._speaker)
        return alone if text == alone.text else attach(text, images, self._speaker)

    def _read_images(self, cell: Any) -> tuple[Content, ...]:
        return self._pictures.store(tuple(named_pictures(cell, self._folder)))

    def _read_conversation(self, cell: Any) -> Conversation | None:
        if not (value := conversation_value(cell)):
            return None
        read = read_messages(value)
        if len(read.turns) > limits.STEPS:
            raise Invalid(f"it has more messages than the limit of {limits.STEPS:,}")
        return replace(read, turns=make_steps(map_content(read.turns, self._pictures.store)))

    def _lay_out(
        self, row: Row, read: Conversation, text: str, images: Sequence[Content], opening: Sequence[Turn]
    ) -> Said:
        steps, speaker = read.turns, self._speaker
        held = lay_out(steps).pictures if images else ()
        if added := tuple(each for each in images if not (isinstance(each, Picture) and each.source in held)):
            steps = make_steps([*steps, Message(speaker, added)])
        for skipped, template in dict.fromkeys([_find_input(steps, opening), (0, "")]):
            transcript = lay_out(steps[skipped:], speaker) if read.turns else self._attach(text, images)
            if text == transcript.text or not self._is_complete(row, text):
                self._load.left_out += read.left_out
                instructions = [*read.instructions, *filter(None, [template])]
                return Said(transcript, instructions, write_messages(opening[:skipped], instructions))
        # An export has such messages only where its study kept them as metadata.
        if not self._exported:
            hide = f"empty one, or hide it in the preview or with --column {self._column}= or --column messages="
            row.refuse("messages", f'it differs from "{self._column}", and reviewers can be shown only one; {hide}')
        return Said(Transcript(text), unread=frozenset(["messages"]))


def _find_input(steps: list[Turn], opening: Sequence[Turn]) -> tuple[int, str]:
    """How many steps repeat the case's input, and the tool's prompt template if that stands around the last of them.

    A template is a setting, like a system message. Where the user speaks again, the longer words may be their own.
    """
    count = len(opening)
    if not 0 < count < len(steps) or steps[: count - 1] != list(opening[:-1]):
        return 0, ""
    match steps[count - 1], opening[-1]:
        case sent, given if sent == given:
            return count, ""
        case Message("user", [str(sent), *attached]), Message("user", [str(given), *own]) if attached == own:
            speaks_again = any(isinstance(step, Message) and step.role == USER for step in steps[count:])
            if not speaks_again and len(given) >= SHORTEST_INPUT and given in sent:
                return count, sent.replace(given, "{input}")
    return 0, ""
