"""The structure of a Markdown text, as ranges over its source.

Links, pictures, entities and HTML stay as they were typed. So does any mark that may be meant literally, as in
2*3*4, __init__, "> 5 mg" or a list of + and -.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from evaluations.formats.documents.structure import Kind, Range, Structure, in_order

# A longer text is shown plain.
LONGEST = 1_000_000

# Without these rules, inline tokens cover their source character for character.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference", "entity", "newline"])
)
_LINE_END = re.compile(r"\r\n?|\n")
_QUOTE_MARK = re.compile(r"[ \t]*> ?")
_GREATER_THAN = re.compile(r"[=\d$€£]")
_ITEM_MARK = re.compile(r"[ \t]*([-+*]|\d+[.)])(?: {1,4}(?! )|[ \t]?)")
_INDENT = re.compile(r"[ \t]*")
_HEADING_MARK = re.compile(r"[ \t]*#+(?![# \t]*of )[ \t]*")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*")
_PIPE = re.compile(r"\\.|`[^`]*`|\|")
_INLINE_MARK = re.compile(r"[*_~`\\]")
_TICKS = re.compile("`+")
_HARD_BREAK = re.compile(r"\\\n[ \t]*")
_OPERAND = re.compile(r"[0-9A-Za-z)\]/.]")
_INLINE = {"em": Kind.EMPHASIS, "strong": Kind.STRONG, "s": Kind.STRUCK}
# Before these, a backslash is more likely part of a formula or a path than an escape.
_KEPT_ESCAPES = "()[]{}\\,;"


def markdown_structure(text: str) -> Structure:
    return in_order(_Source(text).ranges()) if len(text) <= LONGEST else ()


class _Source:
    """A text by lines. The parser says which lines a block has, and the marks are then found in the source."""

    def __init__(self, text: str) -> None:
        self.text = text
        breaks = list(_LINE_END.finditer(text))
        self.starts = [0, *(each.end() for each in breaks), len(text)]
        self.ends = [*(each.start() for each in breaks), len(text)]
        # Where each line goes on, after the marks of the blocks around it.
        self.at = self.starts[:-1]
        self.tokens: list[Token] = []
        _PARSER.block.parse(_LINE_END.sub("\n", text), _PARSER, {}, self.tokens)
        self.has_signs = any(token.type == "bullet_list_open" and token.markup == "+" for token in self.tokens)

    def ranges(self) -> Iterator[Range]:
        for token in self.tokens:
            if not token.map:
                continue
            lines = range(token.map[0], min(token.map[1], len(self.at)))
            start, end = self.at[lines.start], self.starts[lines.stop]
            match token.type:
                case "paragraph_open":
                    yield Kind.PARAGRAPH, start, end
                    yield from self._inline_lines(lines)
                case "heading_open":
                    yield Kind.HEADING, start, end, {"level": int(token.tag[1])}
                    yield from self._heading(token, lines)
                case "blockquote_open":
                    yield Kind.QUOTATION, start, end
                    yield from self._quote_marks(lines)
                case "bullet_list_open" | "ordered_list_open":
                    yield Kind.LIST, start, end
                case "list_item_open":
                    yield Kind.ITEM, start, end
                    yield from self._item_marks(lines)
                case "fence" | "code_block":
                    yield Kind.CODE_BLOCK, start, end
                    yield from self._fence_marks(token, lines) if token.markup else ()
                case "hr":
                    yield from ((Kind.RULE, start, end), (Kind.SYNTAX, start, end))
                case "table_open":
                    yield Kind.TABLE, start, end
                    yield from self._rows(lines)

    def _match(self, pattern: re.Pattern[str], line: int) -> re.Match[str] | None:
        return pattern.match(self.text, self.at[line], self.ends[line])

    def _pass_over(self, line: int, end: int) -> Range:
        start, self.at[line] = self.at[line], end
        return Kind.SYNTAX, start, end

    def _pass_indent(self, lines: range, most: int) -> Iterator[Range]:
        for line in lines:
            if indent := self._match(_INDENT, line):
                yield self._pass_over(line, min(indent.end(), indent.start() + most))

    def _quote_marks(self, lines: range) -> Iterator[Range]:
        for line in lines:
            mark = self._match(_QUOTE_MARK, line)
            if mark and not _GREATER_THAN.match(self.text, mark.end()):
                yield self._pass_over(line, mark.end())

    def _item_marks(self, lines: range) -> Iterator[Range]:
        if not (mark := self._match(_ITEM_MARK, lines.start)):
            return
        if mark[1] == "*" or (mark[1] == "-" and not self.has_signs):
            yield from ((Kind.BULLET, *mark.span()), (Kind.SYNTAX, *mark.span()))
        else:
            yield Kind.LABEL, *mark.span()
        self.at[lines.start] = mark.end()
        yield from self._pass_indent(lines[1:], len(mark[0]))

    def _heading(self, token: Token, lines: range) -> Iterator[Range]:
        if token.markup in "=-":
            yield from self._inline_lines(lines[:-1])
            yield Kind.SYNTAX, self.at[lines[-1]], self.starts[lines.stop]
            return
        if mark := self._match(_HEADING_MARK, lines.start):
            yield self._pass_over(lines.start, mark.end())
        yield from self._inline_lines(lines)

    def _fence_marks(self, token: Token, lines: range) -> Iterator[Range]:
        first, last = lines[0], lines[-1]
        if opening := self._match(_FENCE, first):
            named = opening.end() < self.ends[first]
            yield Kind.SYNTAX, opening.start(), opening.end() if named else self.starts[first + 1]
            yield Kind.LABEL, opening.end(), self.ends[first]
        closing = self._match(_FENCE, last) if last > first else None
        if closing and closing.end() == self.ends[last] and closing[1].startswith(token.markup):
            yield Kind.SYNTAX, closing.start(), self.starts[last + 1]

    def _rows(self, lines: range) -> Iterator[Range]:
        """The rows, without the line of dashes. Where one has too many cells, its last shows the rest as typed."""
        width = len(self._cell_edges(lines[1])) - 1
        for line in (lines[0], *lines[2:]):
            edges = self._cell_edges(line)
            edges[width:-1] = []
            yield Kind.ROW, self.at[line], self.starts[line + 1]
            for before, after in pairwise(edges):
                start = max(before, self.at[line])
                yield Kind.HEADER_CELL if line == lines[0] else Kind.CELL, start, after
                yield Kind.SYNTAX, start, before + 1
                yield from _inline(self.text[before + 1 : after], before + 1)

    def _cell_edges(self, line: int) -> list[int]:
        """The place of the pipe before each cell and after the last, or where it would stand."""
        start, end = self.at[line], self.ends[line]
        edges = [each.start() for each in _PIPE.finditer(self.text, start, end) if each[0] == "|"]
        if not edges or self.text[start : edges[0]].strip():
            edges.insert(0, start - 1)
        return [*edges, end] if self.text[edges[-1] + 1 : end].strip() or len(edges) == 1 else edges

    def _inline_lines(self, lines: range) -> Iterator[Range]:
        """The emphasis and code in these lines, whose outer marks are read as spaces."""
        blanked = (
            " " * (self.at[line] - self.starts[line]) + self.text[self.at[line] : self.starts[line + 1]]
            for line in lines
        )
        return _inline("".join(blanked), self.starts[lines.start])


def _inline(source: str, offset: int) -> Iterator[Range]:
    if not _INLINE_MARK.search(source):
        return
    at, opened = 0, []
    for token in _PARSER.inline.parse(source, _PARSER, {}, []):
        start = at
        if token.type == "code_inline":
            size = len(token.markup)
            at = next(run.end() for run in _TICKS.finditer(source, start + size) if len(run[0]) == size)
            yield from _marked(Kind.CODE, offset + start, offset + at, size)
        elif token.type == "hardbreak" and (found := _HARD_BREAK.match(source, start)):
            at = found.end()
        else:
            at += len(token.markup or token.content)
        if token.type == "text_special" and token.content != token.markup and token.content not in _KEPT_ESCAPES:
            yield Kind.SYNTAX, offset + start, offset + start + 1
        elif token.nesting > 0:
            opened.append(start)
        elif token.nesting < 0:
            first, kind = opened.pop(), _INLINE[token.tag]
            if kind == Kind.STRUCK:
                # Its marks stay, so that a quotation of it does not read as if it stood.
                yield kind, offset + first, offset + at
            elif not _may_be_literal(source, first, at, token.markup):
                yield from _marked(kind, offset + first, offset + at, len(token.markup))


def _marked(kind: Kind, start: int, end: int, size: int) -> tuple[Range, ...]:
    return (kind, start, end), (Kind.SYNTAX, start, start + size), (Kind.SYNTAX, end - size, end)


def _may_be_literal(source: str, start: int, end: int, mark: str) -> bool:
    """Whether marks of emphasis may be those of a product, a power, a file pattern or a name in a program."""
    if mark == "__" and source[start:end].isidentifier():
        return True
    last, after = source[end - len(mark) - 1], source[end : end + 1]
    is_between_digits = last.isdigit() and after.isdigit()
    return is_between_digits or bool(_OPERAND.match(source[start - 1 : start])) or source[start + len(mark)] in "./"
