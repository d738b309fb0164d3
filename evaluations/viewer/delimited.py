"""Draws CSV or TSV as a table."""

import re

from evaluations.viewer.html import shown, unseen

# For each delimiter, a cell and what ends it. Only between tabs may a quotation mark stand bare.
_CELLS = [
    re.compile(
        rf'(?:"(?P<quoted>[^"]*(?:""[^"]*)*)"|(?P<bare>[^{delimiter}{quote}\r\n]*))(?P<end>{delimiter}|[\r\n]+|\Z)'
    )
    for delimiter, quote in (("\t", ""), (",", '"'), (";", '"'))
]
# A column's name has a letter. Prose has a space after its comma, and code has these signs or half a bracket.
_NAME = re.compile(r"(?=.*[^\W\d])(?!\s)(?=.{1,60}\Z)(?:[^(){}=;]|\([^()]*\))+")
_QUOTE = f'<span data-shows="&quot;">{unseen(chr(34) * 2)}</span>'

Row = list[re.Match[str]]


def draw_delimited(text: str) -> str:
    """Empty unless the text is a line of names, and rows that have a cell for each."""
    rows = next(filter(None, (_read_rows(text, cell) for cell in _CELLS)), None)
    if not rows:
        return ""
    html = "".join(
        f"<tr>{''.join(_draw(cell, 'td' if at else 'th') for cell in row)}</tr>" for at, row in enumerate(rows)
    )
    return f'<div class="structured delimited" dir="auto"><div class="table-box"><table>{html}</table></div></div>'


def _read_rows(text: str, pattern: re.Pattern[str]) -> list[Row]:
    rows: list[Row] = []
    row: Row = []
    at = 0
    while at < len(text) or row:
        if not (cell := pattern.match(text, at)):
            return []
        row.append(cell)
        at = cell.end()
        if not cell["end"].strip("\r\n"):
            if not (len(row) == len(rows[0]) if rows else _is_header(row)):
                return []
            rows.append(row)
            row = []
    return rows if len(rows) > 1 else []


def _is_header(row: Row) -> bool:
    first, *others = (cell["quoted"] or cell["bare"] or "" for cell in row)
    # A column of row numbers often has no name.
    names = [first, *others] if first else others
    return len(names) > 1 and all(map(_NAME.fullmatch, names))


def _draw(cell: re.Match[str], tag: str) -> str:
    if cell["quoted"] is None:
        return f"<{tag}>{shown(cell['bare'])}{unseen(cell['end'])}</{tag}>"
    before, words, after = unseen('"'), shown(cell["quoted"]).replace('""', _QUOTE), unseen('"' + cell["end"])
    return f"<{tag}>{before}{words}{after}</{tag}>"
