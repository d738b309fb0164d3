"""Tokens as lines, and a line as cells with their spaces, superscripts and subscripts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median

from evaluations.formats.documents import notation
from evaluations.formats.documents.layout.direction import RIGHT_TO_LEFT
from evaluations.formats.documents.layout.tokens import UNSPACED, Token, enclose

# What starts an item of a list, or a clause.
MARKER = re.compile(r"[•◦▪■●○‣·*–—☐☑☒✓✔-]|\(?(\d{1,3}|[a-zA-Z]|[ivxIVX]{2,5})[.)]|\d{1,3}(\.\d{1,3})+\.?|\[\d+\]")


class Run:
    """Tokens that stand side by side. Its size and baseline are those of most of its text."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = sorted(tokens, key=attrgetter("left"))
        self.left, self.right = self.tokens[0].left, max(token.right for token in tokens)
        largest = max(token.size for token in tokens)
        level = sorted((each for each in tokens if each.size > 0.85 * largest), key=attrgetter("baseline"))
        self.size, self.baseline = level[len(level) // 2].size, level[len(level) // 2].baseline
        self.order = min(token.order for token in tokens)

    @cached_property
    def text(self) -> str:
        return " ".join(token.text for token in self.tokens)

    @cached_property
    def words(self) -> float:
        return sum(0.5 if UNSPACED.match(token.text) else any(map(str.isalpha, token.text)) for token in self.tokens)

    @property
    def continues(self) -> bool:
        """Whether it starts as the middle of a sentence may."""
        return self.text[0].isalpha() and not self.text[0].isupper()

    def has_room(self, following: "Run", edge: float) -> bool:
        """Whether the first word of the next line would have fitted on this one."""
        first = following.tokens[0]
        return self.right + (first.right - first.left) + 0.8 * self.size < edge

    def pieces(self) -> list[Token | str]:
        """Its tokens from side to side, with the spaces between them."""
        pieces: list[Token | str] = []
        last: Token | None = None
        is_mixed = bool(RIGHT_TO_LEFT.search(self.text))
        for shift, group in groupby(zip(self.tokens, self._shifts(), strict=True), key=lambda each: each[1]):
            part: list[Token | str] = []
            for token, _ in group:
                if last and (_is_apart(last, token) if is_mixed else _is_spaced(last, token, bool(shift))):
                    (part or pieces).append(" ")
                part.append(last := token)
            pieces += [_shifted(part, shift)] if shift else part
        return pieces

    def _shifts(self) -> list[int]:
        """For each token, 1 if it is a superscript and -1 if it is a subscript."""
        shifts: list[int] = []
        base: Token | None = None
        for index, token in enumerate(self.tokens):
            if base:
                shift = _shift(token, base) if token.left - self.tokens[index - 1].right < 0.4 * base.size else 0
            else:
                main = next((each for each in self.tokens[index + 1 : index + 4] if each.size > token.size), None)
                shift = max(_shift(token, main), 0) if main and len(token.text) < 4 else 0
            shifts.append(shift)
            base = base if shift else token
        return shifts


class Line(Run):
    @cached_property
    def cells(self) -> list[Run]:
        """Its parts between gaps that are wider than a space. A clause's number stays with its text."""
        gaps, reach = [], self.tokens[0].right
        for token in self.tokens[1:]:
            gaps.append((token.left - reach) / self.size)
            reach = max(reach, token.right)
        usual = median(gaps) if len(gaps) > 3 and self.words > 0.7 * len(gaps) else 0
        widest = max(1.3 if self.tokens[0].estimated else 1.0, 2.6 * usual if usual < 1.1 else 0)
        # Justified in a narrow column, a few words stand far but evenly apart.
        if len(gaps) > 1 and self.text[0].islower() and self.words > len(gaps) and max(gaps) < 1.15 * min(gaps):
            return [self]
        parts = [[self.tokens[0]]]
        for gap, token in zip(gaps, self.tokens[1:], strict=True):
            last = parts[-1][-1]
            ends_sentence = last.text[-1] in ".?!" and len(parts[-1]) > 3 and token.text[0].isupper()
            if gap > max(widest, 2.5 * ends_sentence):
                parts.append([])
            parts[-1].append(token)
        if len(parts) == 2 and len(parts[0]) == 1 and MARKER.fullmatch(parts[0][0].text):
            return [self]
        return [self] if len(parts) == 1 else [Run(part) for part in parts]


def join_runs(tokens: Sequence[Token]) -> list[Run]:
    """Join the tokens that the file draws one after another on a line."""
    runs = [[tokens[0]]]
    left, right, base = tokens[0].left, tokens[0].right, tokens[0]
    for last, token in pairwise(tokens):
        size = min(max(base.size, token.size), 1.6 * min(base.size, token.size))
        is_near = max(token.left - right, left - token.right) < 0.75 * size
        if is_near and _is_initial(last, token):
            last.baseline, last.size, last.right = token.baseline, token.size, token.left
        if is_near and abs(token.baseline - base.baseline) < 0.6 * size and token.added == last.added:
            runs[-1].append(token)
            left, right = min(left, token.left), max(right, token.right)
            base = token if token.size > 1.1 * base.size or token.estimated else base
        else:
            runs.append([token])
            left, right, base = token.left, token.right, token
    return [Run(run) for run in runs]


def join_lines(runs: Iterable[Run]) -> list[Line]:
    """Join the runs that stand at one height, from the top."""
    lines: list[list[Run]] = []
    base: Run | None = None
    for run in sorted(runs, key=attrgetter("baseline")):
        size = min(max(base.size, run.size), 1.6 * min(base.size, run.size)) if base else 0
        if base and run.baseline - base.baseline < 0.5 * size:
            lines[-1].append(run)
            base = run if run.size > 1.1 * base.size else base
        else:
            lines.append([run])
            base = run
    return [Line([token for run in line for token in run.tokens]) for line in lines]


def _is_initial(letter: Token, following: Token) -> bool:
    """Whether a letter is a large one that starts a paragraph and reaches down over its first lines."""
    is_dropped = letter.size > 2 * following.size and 0.5 * following.size < letter.baseline - following.baseline
    return is_dropped and len(letter.text) == 1 and letter.text.isupper() and letter.left < following.left


def _is_apart(last: Token, token: Token) -> bool:
    """Whether there is a space on a line with right-to-left words, where PDFium moves the spaces that it gives."""
    if last.text[-1].isascii() and last.text[-1].isalnum() and token.text[0].isascii() and token.text[0].isalnum():
        return _is_spaced(last, token, False)
    are_words = RIGHT_TO_LEFT.match(last.text) and RIGHT_TO_LEFT.match(token.text)
    least = 0.21 if not are_words else 0.03 if max(last, token, key=attrgetter("order")).spaced else 0.14
    return token.left - last.right > least * token.size or token.added != last.added


def _is_spaced(last: Token, token: Token, is_shifted: bool) -> bool:
    gap = (token.left - last.right) / max(last.size, token.size)
    if token.added != last.added:
        return True
    if abs(token.order - last.order) == 1 and max(last, token, key=attrgetter("order")).spaced and not is_shifted:
        return not UNSPACED.match(token.text) or not UNSPACED.match(last.text) or gap > 0.2
    if token.estimated and abs(token.order - last.order) == 1:
        return False
    return gap > (0.3 if UNSPACED.match(token.text) else 0.15) or (gap < -0.9 and not is_shifted)


def _shift(token: Token, base: Token) -> int:
    rise, scale = (base.baseline - token.baseline) / base.size, token.size / base.size
    if token.estimated or token.added != base.added or scale > 1.02:
        return 0
    if scale < 0.9:
        return 1 if rise > 0.15 else -1 if rise < -0.07 else 0
    # In the same size, only digits that touch what they follow.
    is_attached = token.text.lstrip("-−").isdecimal() and token.left - base.right < 0.15 * base.size
    return 0 if not is_attached or abs(rise) < 0.2 else 1 if rise > 0 else -1


def _shifted(part: list[Token | str], shift: int) -> Token:
    tokens = [piece for piece in part if isinstance(piece, Token)]
    text = "".join(piece if isinstance(piece, str) else piece.text for piece in part)
    write = notation.raised if shift > 0 else notation.lowered
    return replace(tokens[0], text=write(text), box=enclose([token.box for token in tokens]))
