"""A text's headings, lists, tables and emphasis, as ranges over the text, which they never change."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

# A text with more is shown plain, since a browser would take too long to draw it.
MOST_RANGES = 200_000


class Kind(StrEnum):
    PARAGRAPH = "paragraph"
    HEADING = "heading"
    CODE_BLOCK = "code_block"
    RULE = "rule"
    QUOTATION = "quotation"
    # What stands outside the body: a header, a footer, the notes or a text box.
    ASIDE = "aside"
    LIST = "list"
    ITEM = "item"
    TABLE = "table"
    ROW = "row"
    CELL = "cell"
    HEADER_CELL = "header_cell"
    # An item's number or sign, shown as it stands in the text. A bullet is drawn in place of its text.
    LABEL = "label"
    BULLET = "bullet"
    STRONG = "strong"
    EMPHASIS = "emphasis"
    UNDERLINED = "underlined"
    STRUCK = "struck"
    CODE = "code"
    # Marks such as # and |, which the drawing makes needless.
    SYNTAX = "syntax"


# `level` is a heading's or an item's, from 1. A merged cell has `columns` and `rows`. `rtl` is 1 for right to left.
Details = dict[Literal["level", "columns", "rows", "rtl"], Annotated[int, Field(ge=1, le=65_534)]]
# In code points, the end left out. Ranges nest, and each is listed before those within it.
Range = tuple[Kind, int, int] | tuple[Kind, int, int, Details]
Structure = tuple[Range, ...]

_STRUCTURE: TypeAdapter[Structure] = TypeAdapter(Annotated[Structure, Field(max_length=MOST_RANGES)])


def in_order(ranges: Iterable[Range]) -> Structure:
    """Make a structure of ranges. Of two that cover the same text the earlier is the outer, unless it is syntax."""
    found = [each for each in ranges if each[1] < each[2]]
    if len(found) > MOST_RANGES:
        return ()
    return tuple(sorted(found, key=lambda each: (each[1], -each[2], each[0] == Kind.SYNTAX)))


def read_structure(value: Any, length: int) -> Structure:
    """Check a structure from outside against its text's length. Raises ValueError with the cause."""
    try:
        ranges = _STRUCTURE.validate_python(value)
    except ValidationError:
        raise ValueError('a structure is JSON, such as [["heading", 0, 8, {"level": 1}]]') from None
    if not all(0 <= each[1] < each[2] <= length for each in ranges):
        raise ValueError("a range of the structure lies outside the text")
    return in_order(ranges)
