"""Joins the lines that were broken only to fit the page, so that a paragraph is one line of the text."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mean, median

from evaluations.formats.documents.layout.direction import put_in_reading_order
from evaluations.formats.documents.layout.lines import MARKER, Run
from evaluations.formats.documents.layout.tables import Row, Text
from evaluations.formats.documents.layout.tokens import UNSPACED, Token

SOFT_HYPHEN = "\N{SOFT HYPHEN}"
_BROKEN = re.compile(r"(\w+)[-‐\xad]$")
_LETTERS = re.compile(r"\w+(?:[-‐]\w+)*")
# A hyphen after one of these is likely to be meant, and "re-sign" is not "resign".
_PREFIX = re.compile(
    "re|co|un|non|self|well|ex|anti|semi|multi|cross|all|half|full|part|long|short|high|low|third|one|two|three|four"
    "|(twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_ENDING = re.compile(r"(ings?|[ts]ions?|ments?|ity|ities|ness|[ae]nces?|tures?|tives?|ous|ly|ed|ers?|ble|cal|ung(en)?)")
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw"})


def join_blocks(blocks: Sequence[Text | Row], mirrored: bool) -> list[Token | str]:
    """The tokens in reading order, with what parts them: a space, a tab between cells, or a line's end."""
    writer = _Writer(blocks, mirrored)
    previous: Text | None = None
    for block in blocks:
        if isinstance(block, Text):
            writer.add(block.lines[0], wraps=bool(previous and _runs_on(previous, block)))
            for line, wraps in zip(block.lines[1:], _wrapping(block), strict=True):
                writer.add(line, wraps=wraps)
            previous = block
        else:
            writer.add_row(block)
            previous = None
    return writer.pieces


def _wrapping(text: Text) -> Iterator[bool]:
    """For each line after the first, whether it goes on with the paragraph."""
    lines = text.lines
    pitch = median([b.baseline - a.baseline for a, b in pairwise(lines)] or [0])
    full = sum(not above.has_room(below, text.edge) for above, below in pairwise(lines))
    is_prose = full > 1 and mean(line.continues for line in lines) >= 0.25
    flush = {line for line in lines if text.edge - line.right < 0.15 * line.size and not line.text[-1].isdigit()}
    for index, (above, below) in enumerate(pairwise(lines)):
        is_alike = abs(above.size - below.size) <= (0.3 if above.tokens[0].estimated else 0.1) * above.size
        if not is_alike or below.baseline - above.baseline > min(max(1.25 * pitch, 1.5 * above.size), 2.6 * above.size):
            yield False
        elif _BROKEN.search(above.text) and not _starts_item(below):
            yield True
        else:
            # A quotation or an abstract is narrower than its column.
            near = lines[max(index - 2, 0) : index + 3]
            edge = max(line.right for line in near) if below.text[0].islower() and above.words > 5 else text.edge
            is_full = not above.has_room(below, edge) and above.words >= 3
            has_ended = above.text[-1] in ".:;!?。؟" and (below.left > above.left + 0.7 * above.size or not is_prose)
            is_justified = above in flush and len(flush) > 2 and above.words > 8
            goes_on = below.text[0].islower() or is_justified or (is_prose and edge - above.left > 14 * above.size)
            yield is_full and goes_on and not has_ended and not _starts_item(below)


def _starts_item(line: Run) -> bool:
    return bool(MARKER.fullmatch(line.tokens[0].text))


def _runs_on(above: Text, below: Text) -> bool:
    """Whether a sentence goes on from the foot of one column to the head of the next."""
    last, first = above.lines[-1], below.lines[0]
    is_alike = abs(last.size - first.size) < 0.2 * last.size and first.baseline < last.baseline
    return is_alike and first.text[0].islower() and not last.has_room(first, above.edge) and not _starts_item(first)


class _Writer:
    def __init__(self, blocks: Sequence[Text | Row], mirrored: bool) -> None:
        self.pieces: list[Token | str] = []
        self._mirrored = mirrored
        cells = [cell for block in blocks for cell in ([block.lines] if isinstance(block, Text) else block)]
        self._words = {word for cell in cells for run in cell for word in _LETTERS.findall(run.text.lower())}
        broken = [a for cell in cells for a, b in pairwise(cell) if _BROKEN.search(a.text) and b.text[0].islower()]
        flush = sum(abs(a.right - b.right) < 0.1 * a.size for cell in cells for a, b in pairwise(cell))
        # Programs that break words mostly justify the lines too.
        self._breaks_words = len(broken) > 3 or (len(broken) > 1 and flush > 3)

    def add(self, run: Run, *, wraps: bool, otherwise: str = "\n") -> None:
        pieces = put_in_reading_order(run.pieces(), self._mirrored)
        last, first = self.pieces[-1] if self.pieces else "", pieces[0]
        joins = wraps and isinstance(last, Token) and isinstance(first, Token)
        self.pieces += [self._join(last, first) if joins else otherwise, *pieces]  # type: ignore[arg-type]

    def add_row(self, row: Row) -> None:
        self.pieces.append("\n")
        while not row[-1]:
            row = row[:-1]
        for index, cell in enumerate(row):
            self.pieces += ["\t"] if index else []
            for number, run in enumerate(cell):
                is_beside = number > 0 and run.baseline - cell[number - 1].baseline < 0.5 * run.size
                self.add(run, wraps=number > 0 and not is_beside, otherwise="\t" if is_beside else " " * bool(number))

    def _join(self, last: Token, first: Token) -> str:
        """What parts two lines of a paragraph. A hyphen at the break is dropped only where it is plainly no more."""
        if UNSPACED.match(last.text[-1]) and UNSPACED.match(first.text):
            return ""
        if not (broken := _BROKEN.search(last.text)):
            return "" if len(last.text) > 1 and last.text[-1] in "–—/-" and last.text[-2] != " " else " "
        head, tail = broken[1].lower(), found[0] if (found := _LETTERS.match(first.text)) else ""
        if tail in _CONJUNCTIONS and head + tail not in self._words:
            return " "
        if (last.text[-1] == SOFT_HYPHEN and tail.isalpha()) or self._is_one_word(head, tail, last.text):
            last.text = last.text[:-1]
        return ""

    def _is_one_word(self, head: str, tail: str, written: str) -> bool:
        if not (head.isalpha() and tail.isalpha()) or f"{head}-{tail.lower()}" in self._words:
            return False
        if head + tail.lower() in self._words and not _PREFIX.fullmatch(head):
            return True
        if not tail.islower() or len(head) < 2 or _PREFIX.fullmatch(head) or "-" in written[:-1]:
            return False
        return self._breaks_words or bool(_ENDING.fullmatch(tail))
