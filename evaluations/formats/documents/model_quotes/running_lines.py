"""The headers, footers and page numbers that interrupt a text at each page break, and that a quote passes over."""

import re
from collections import Counter
from itertools import takewhile

from evaluations.formats.documents.extraction import PAGE_BREAK

_MOST_LINES, _LONGEST_LINE = 3, 150
# Between shorter parts, an empty line ends a paragraph and no page.
_SHORTEST_PAGE = 400
_NUMBER = re.compile(r"\d{1,9}")


def blank_running_lines(text: str) -> str:
    """The text with spaces in place of the lines that start or end many of its pages. Every offset stays."""
    if not 0 < text.count(PAGE_BREAK) < len(text) / _SHORTEST_PAGE:
        return text
    pages = [page.split("\n") for page in text.split(PAGE_BREAK)]
    for places in (range(_MOST_LINES), range(-1, -_MOST_LINES - 1, -1)):
        edges = [
            [_forms(lines[at], number) for at in places[: len(lines) - 1]] for number, lines in enumerate(pages, 1)
        ]
        counts = Counter(form for edge in edges for form in set().union(*edge))
        running = {form for form, count in counts.items() if count >= max(2, len(pages) / 3)}
        for lines, edge in zip(pages, edges, strict=True):
            for at, _ in zip(places, takewhile(running.intersection, edge), strict=False):
                lines[at] = " " * len(lines[at])
    return PAGE_BREAK.join("\n".join(lines) for lines in pages)


def _forms(line: str, page: int) -> set[tuple[str, int, str]]:
    """What a line may share with its like on other pages: all of it, or all but a number that goes up with them."""
    if len(line) > _LONGEST_LINE:
        return set()
    counted = {(line[: each.start()], int(each[0]) - page, line[each.end() :]) for each in _NUMBER.finditer(line)}
    return {(line, 0, "\n"), *counted}
