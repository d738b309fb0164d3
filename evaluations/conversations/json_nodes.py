"""Reads JSON as ranges in its text, so that it can be drawn without changing a character."""

import json
import re
from dataclasses import dataclass, field

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]]+')
_FENCED = re.compile(r"\s*```[a-zA-Z]*[ \r]*\n(.*)```\s*", re.DOTALL)
_OPENS = re.compile(r"\s*[{\[]")


@dataclass(slots=True)
class Node:
    """A value. `opener` is its first character, and `key` the range of its name, within the quotation marks."""

    opener: str
    start: int
    end: int
    key: tuple[int, int] | None = None
    children: list["Node"] = field(default_factory=list)

    @property
    def inside(self) -> tuple[int, int]:
        """Its range, less a string's quotation marks."""
        return (self.start + 1, self.end - 1) if self.opener == '"' else (self.start, self.end)

    def members(self, text: str) -> dict[str, "Node"]:
        """An object's members that are not null, by name."""
        return {text[slice(*each.key)]: each for each in self.children if each.key and each.opener != "n"}


def read_nodes(text: str) -> Node | None:
    """Read a JSON object or list, which may stand in a code fence. None for any other text."""
    fenced = _FENCED.fullmatch(text)
    start, end = fenced.span(1) if fenced else (0, len(text))
    if not _OPENS.match(text, start):
        return None
    try:
        json.loads(text[start:end], parse_int=str)
    except (ValueError, RecursionError):
        return None
    unclosed, key = [Node("[", start, end)], None
    for token in _TOKEN.finditer(text, start, end):
        first, last = token.span()
        opener = text[first]
        if opener in "}]":
            unclosed.pop().end = last
        elif key is None and unclosed[-1].opener == "{":
            key = first + 1, last - 1
        else:
            node, key = Node(opener, first, last, key), None
            unclosed[-1].children.append(node)
            if opener in "{[":
                unclosed.append(node)
    return unclosed[0].children[0]


def unescape(inside: str) -> str:
    """What the inside of a JSON string spells. Half of a surrogate pair, which no page can hold, becomes "?"."""
    return json.loads(f'"{inside}"').encode(errors="replace").decode() if "\\" in inside else inside
