"""Users' Markdown as HTML that runs nothing, fetches nothing and needs no inline style."""

from collections.abc import Sequence
from typing import Any

from django.utils.html import format_html
from markdown_it import MarkdownIt
from markdown_it.token import Token


def renderer(breaks: bool = False) -> MarkdownIt:
    """Make the Markdown renderer. It draws no images: one would tell its host who is reading."""
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": breaks}).enable("table").disable("image")
    rules = {"th_open": _cell, "td_open": _cell, "heading_open": _heading, "heading_close": _heading, "fence": _code}
    for name, rule in rules.items():
        markdown.add_render_rule(name, rule)
    return markdown


def _cell(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Open a table's cell without its alignment, which would be an inline style."""
    return f"<{tokens[index].tag}>"


def _heading(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Draw a heading as a paragraph, since a user's headings are no part of the page's outline."""
    return '<p class="heading">' if tokens[index].nesting > 0 else "</p>"


def _code(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return format_html("<pre>{}</pre>", tokens[index].content)
