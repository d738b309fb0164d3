"""Puts the words of a page in reading order, from where they stand. A PDF's words and OCR's go the same way."""

from collections import defaultdict
from collections.abc import Sequence

from evaluations.formats.documents.extraction import Page
from evaluations.formats.documents.layout.columns import split_columns
from evaluations.formats.documents.layout.direction import is_right_to_left
from evaluations.formats.documents.layout.grids import take_grids
from evaluations.formats.documents.layout.lines import join_runs
from evaluations.formats.documents.layout.marks import join_fractions, mark_struck
from evaluations.formats.documents.layout.paragraphs import join_blocks
from evaluations.formats.documents.layout.tables import split_blocks
from evaluations.formats.documents.layout.tokens import Box, Token, turn_box
from evaluations.formats.documents.layout.writing import write_page

__all__ = ["Box", "Token", "compose_page", "turn_box"]


def compose_page(width: float, height: float, tokens: Sequence[Token], strokes: Sequence[Box] = ()) -> Page:
    """Make a page's text. `strokes` are its thin lines. Text that runs another way follows the main text."""
    by_angle: dict[int, list[Token]] = defaultdict(list)
    for token in tokens:
        by_angle[token.angle].append(token)
    pieces: list[Token | str] = []
    for angle, group in sorted(by_angle.items(), key=lambda each: -len(each[1])):
        turned = [turn_box(stroke, angle) for stroke in strokes] if angle % 90 == 0 else []
        rules = _level(turned)
        group = mark_struck(join_fractions(group, rules), rules)
        # Mirrored, a right-to-left page has its columns, cells and paragraphs where any other has them.
        if mirrored := is_right_to_left("".join(token.text for token in group)):
            turned = [Box(-stroke.right, stroke.top, -stroke.left, stroke.bottom) for stroke in turned]
            rules = _level(turned)
            for token in group:
                token.left, token.right = -token.right, -token.left
        group, rows = take_grids(group, turned)
        columns = split_columns(join_runs(group), rules)
        blocks = [block for column in columns for block in split_blocks(column, rules, rows)]
        pieces += ["\n", *join_blocks(blocks, mirrored)]
    return write_page(width, height, pieces)


def _level(strokes: list[Box]) -> list[Box]:
    return [each for each in strokes if each.right - each.left > 2 * (each.bottom - each.top)]
