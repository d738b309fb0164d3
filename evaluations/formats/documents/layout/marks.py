"""What a drawn line does to the words at it: it strikes them out, or makes a fraction of them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter

from evaluations.formats.documents.layout.lines import Line
from evaluations.formats.documents.layout.tokens import Box, Token, enclose


class _Heights:
    """Finds the tokens near a height without going through them all."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = sorted(tokens, key=attrgetter("baseline"))
        self._baselines = [token.baseline for token in self._tokens]
        self._reach = 1.5 * max(token.size for token in tokens)

    def at(self, rule: Box, above: float, below: float) -> list[Token]:
        """Those along a rule whose baselines lie from `above` to `below` it, in their own sizes."""
        height = (rule.top + rule.bottom) / 2
        first, last = (bisect_left(self._baselines, height + each * self._reach) for each in (-1, 1))
        return [
            token
            for token in self._tokens[first:last]
            if token.right > rule.left + 0.2 and token.left < rule.right - 0.2
            if above * token.size < token.baseline - height < below * token.size
        ]


def mark_struck(tokens: list[Token], rules: Sequence[Box]) -> list[Token]:
    """Mark what a rule runs through. A rule that goes on far past the words belongs to a table or a drawing."""
    heights = _Heights(tokens)
    crossing: dict[Token, list[Box]] = {}
    for rule in rules:
        if crossed := [token for token in heights.at(rule, 0.14, 0.52) if token.starts]:
            size, length = crossed[0].size, rule.right - rule.left
            is_covered = sum(token.right - token.left + size for token in crossed) + size > 0.7 * length
            if sum(character.isalnum() for token in crossed for character in token.text) < 2:
                # A figure's labels often lie on its lines.
                is_covered = crossed[0].text.isalnum() and length < crossed[0].right - crossed[0].left + 0.7 * size
            if is_covered and rule.bottom - rule.top < 0.45 * size and length > 0.25 * size:
                for token in crossed:
                    crossing.setdefault(token, []).append(rule)
    return [part for token in tokens for part in (_split(token, crossing[token]) if token in crossing else [token])]


def _split(token: Token, rules: list[Box]) -> Iterator[Token]:
    edges = [*token.starts, token.right]
    hits = [any(rule.left < (a + b) / 2 < rule.right for rule in rules) for a, b in pairwise(edges)]
    if len(set(hits)) == 1 or len(hits) != len(token.text) or edges != sorted(edges):
        yield replace(token, struck=2 * sum(hits) > len(hits))
        return
    start = 0
    for is_struck, group in groupby(hits):
        end = start + len(list(group))
        measures = {"text": token.text[start:end], "left": edges[start], "right": edges[end]}
        yield replace(token, **measures, struck=is_struck, spaced=token.spaced and not start)  # type: ignore[arg-type]
        start = end


def join_fractions(tokens: list[Token], rules: Sequence[Box]) -> list[Token]:
    """Write what stands over and under a bar of its own width as one token, such as 1/2 or (a + b)/c."""
    heights = _Heights(tokens)
    joined: dict[Token, Token | None] = {}
    for bar in rules:
        over, under = heights.at(bar, -0.9, -0.1), heights.at(bar, 0.4, 1.35)
        if over and under and _is_fraction(bar, over, under) and not any(each in joined for each in over + under):
            size = max(token.size for token in over + under)
            size *= 1.4 if min(token.baseline for token in under) - bar.top < 0.95 * size else 1
            text = f"{_term(over)}/{_term(under)}"
            box, baseline = enclose([token.box for token in over + under]), bar.top + 0.27 * size
            first = min(over, key=attrgetter("order"))
            joined |= dict.fromkeys(over + under)
            # The margin keeps 2 and 1/2 from reading as 21/2.
            left, right = bar.left + 0.2 * size, max(bar.right - 0.2 * size, bar.left + 0.2 * size)
            joined[first] = Token(text, box, left, right, baseline, size, first.angle, first.order)
    return [kept for token in tokens if (kept := joined.get(token, token))]


def _is_fraction(bar: Box, over: list[Token], under: list[Token]) -> bool:
    size = over[0].size
    margins = [
        (min(token.left for token in side) - bar.left, bar.right - max(token.right for token in side))
        for side in (over, under)
    ]
    orders = [token.order for token in over + under]
    return (
        max(orders) - min(orders) < len(orders) + 2
        and bar.right - bar.left < 25 * size
        and all(abs(left - right) < 0.35 * size and left > -0.2 * size for left, right in margins)
        and min(left for left, _ in margins) < 0.3 * size
    )


def _term(tokens: list[Token]) -> str:
    pieces = (piece for cell in Line(tokens).cells for piece in (" ", *cell.pieces()))
    text = "".join(piece if isinstance(piece, str) else piece.text for piece in pieces).strip()
    return text if text.replace(".", "").isalnum() else f"({text})"
