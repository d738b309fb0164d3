"""A structure drawn over its text, as HTML whose text is that text, character for character.

The browser counts spans in an element's text, so citing, search and highlights need not know of the structure.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django import template
from django.utils.safestring import SafeString, mark_safe

from evaluations.formats.documents.markdown import markdown_structure
from evaluations.formats.documents.structure import Kind
from evaluations.templatetags.words import exact

register = template.Library()

# Each kind's start, in which {} stands for its details, and its end.
_TAGS = {
    Kind.PARAGRAPH: ("<p{}>", "</p>"),
    Kind.HEADING: ("<h3{}>", "</h3>"),
    Kind.CODE_BLOCK: ("<pre><code>", "</code></pre>"),
    Kind.RULE: ('<div class="rule" role="separator">', "</div>"),
    Kind.QUOTATION: ("<blockquote>", "</blockquote>"),
    Kind.ASIDE: ('<div class="set-apart">', "</div>"),
    Kind.LIST: ("<ul>", "</ul>"),
    Kind.ITEM: ("<li{}>", "</li>"),
    Kind.TABLE: ('<div class="table-box"><table{}>', "</table></div>"),
    Kind.ROW: ("<tr>", "</tr>"),
    Kind.CELL: ("<td{}>", "</td>"),
    Kind.HEADER_CELL: ("<th{}>", "</th>"),
    Kind.LABEL: ('<span class="marker">', "</span>"),
    Kind.BULLET: ('<span class="marker bullet">', "</span>"),
    Kind.STRONG: ("<strong>", "</strong>"),
    Kind.EMPHASIS: ("<em>", "</em>"),
    Kind.UNDERLINED: ("<u>", "</u>"),
    Kind.STRUCK: ("<s>", "</s>"),
    Kind.CODE: ("<code>", "</code>"),
    Kind.SYNTAX: ('<span class="syntax">', "</span>"),
}
_DETAILS = {"level": ' data-level="{:d}"', "columns": ' colspan="{:d}"', "rows": ' rowspan="{:d}"', "rtl": ' dir="rtl"'}
_INLINE = {Kind.LABEL, Kind.BULLET, Kind.STRONG, Kind.EMPHASIS, Kind.UNDERLINED, Kind.STRUCK, Kind.CODE, Kind.SYNTAX}
_ANY = set(Kind) - {Kind.ITEM, Kind.ROW, Kind.CELL, Kind.HEADER_CELL}
_CONTAINERS = {None, Kind.QUOTATION, Kind.ASIDE, Kind.ITEM, Kind.CELL, Kind.HEADER_CELL}
# What each kind may hold. A browser would mend any other nesting by moving text.
_HOLDS: dict[Kind | None, set[Kind]] = {
    **{kind: _ANY if kind in _CONTAINERS else _INLINE for kind in (None, *Kind)},
    Kind.LIST: {Kind.ITEM, Kind.SYNTAX},
    Kind.TABLE: {Kind.ROW},
    Kind.ROW: {Kind.CELL, Kind.HEADER_CELL},
}
# A browser also moves text that stands between rows or cells, so it gets a cell of its own.
_BETWEEN: dict[Kind | None, str] = {Kind.TABLE: "<tr{}><td>{}</td></tr>", Kind.ROW: "<td{}>{}</td>"}
_DEEPEST = 100


class _Open(NamedTuple):
    kind: Kind | None
    end: int


@register.filter
def structured(text: str, structure: Iterable[Sequence[Any]]) -> SafeString:
    """Draw a text with its structure, for an element of the class `structured`. Ranges that misfit are left out."""
    html, opened, at = [], [_Open(None, len(text))], 0

    def write(end: int) -> None:
        nonlocal at
        piece, at = text[at:end], end
        if piece and (between := _BETWEEN.get(opened[-1].kind)):
            html.append(between.format(' class="syntax"' if _is_syntax(piece) else "", exact(piece)))
        elif piece:
            html.append(exact(piece))

    def close(through: int) -> None:
        while (kind := opened[-1].kind) and opened[-1].end <= through:
            write(opened[-1].end)
            html.append(_TAGS[kind][1])
            opened.pop()

    for kind, start, end, *details in structure:
        close(start)
        end = min(end, opened[-1].end)
        fits = at <= start < end and kind in _HOLDS[opened[-1].kind] and len(opened) < _DEEPEST
        if fits and (kind != Kind.SYNTAX or _is_syntax(text[start:end])):
            write(start)
            html.append(_TAGS[kind][0].format(_attributes(details[0]) if details else ""))
            opened.append(_Open(kind, end))
    close(len(text))
    write(len(text))
    return mark_safe("".join(html))


@register.filter
def markdown_html(text: str) -> SafeString:
    """Draw a Markdown text over its own source."""
    return structured(text, markdown_structure(text) or [(Kind.PARAGRAPH, 0, len(text))])


def _attributes(details: Mapping[str, int]) -> str:
    return "".join(_DETAILS[name].format(value) for name, value in details.items())


def _is_syntax(piece: str) -> bool:
    """Whether a piece of text may go unseen. No word or number ever does."""
    return not piece.strip(" \t\r\n#*_`~|>-=:;\\")
