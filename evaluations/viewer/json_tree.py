"""Draws JSON as a tree or a table, and a call's arguments as a line."""

import json
import re

from evaluations.conversations.json_nodes import Node, unescape
from evaluations.viewer.html import attribute, count, shown, unseen, with_escapes

# Anything deeper shows as it was written.
DEEPEST = 12
# A tree with no more values than this starts with all of them in view.
MOST_UNFOLDED = 40
MOST_COLUMNS = 6
PREVIEW = 70


def draw_tree(text: str, root: Node, *, by_name: bool) -> str:
    """`by_name` shows an object's members in the order of their names, since a tool's own order would give it away."""
    return _Tree(text, by_name, unfolded=by_name or _size(root) <= MOST_UNFOLDED).draw(root)


def draw_arguments(text: str, root: Node) -> str:
    """Draw arguments with no folds of their own. The stylesheet puts them on one line, or on one each."""
    return _Tree(text, by_name=True, unfolded=True, inline=True).draw(root)


def describe_text(text: str) -> str:
    """The size of a JSON object or list. Empty for any other text."""
    try:
        value = json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return ""
    return count(len(value), "field" if isinstance(value, dict) else "item") if isinstance(value, dict | list) else ""


def _describe(root: Node) -> str:
    return count(len(root.children), "field" if root.opener == "{" else "item")


def _size(root: Node) -> int:
    """Count values, until there are too many to unfold."""
    nodes = [root]
    for node in nodes:
        if len(nodes) > MOST_UNFOLDED + 1:
            break
        nodes += node.children
    return len(nodes) - 1


class _Tree:
    def __init__(self, text: str, by_name: bool, unfolded: bool, inline: bool = False) -> None:
        self.text, self.by_name, self.unfolded, self.inline = text, by_name, unfolded, inline
        self.tag = "span" if inline else "div"
        # Whether nothing in it needs escaping, for HTML or from JSON.
        self.plain = not re.search(r"[&<>\r\\]", text)
        self.html: list[str] = []
        self.at = 0

    def draw(self, root: Node) -> str:
        look = "arguments" if self.inline else "json table" if self._is_table(root) else "json"
        self.html.append(f'<{self.tag} class="{look}">')
        if root.children:
            self._members(root, 0, look == "json table")
        elif not self.inline:
            self._show((root.start, root.end), "<span>", "</span>")
        self._skip_to(len(self.text))
        return "".join(self.html) + f"</{self.tag}>"

    def _skip_to(self, place: int) -> None:
        self.html.append(unseen(self.text[self.at : place]))
        self.at = place

    def _show(self, place: tuple[int, int], before: str = "", after: str = "", quoted: bool = False) -> None:
        self._skip_to(place[0])
        written, self.at = self.text[place[0] : place[1]], place[1]
        if quoted and "\\" in written:
            self.html.append(before + with_escapes(shown(_spelled(written)), written) + after)
        else:
            self.html.append(before + shown(written) + after)

    def _members(self, parent: Node, depth: int, table: bool = False) -> None:
        text, html, ranks = self.text, self.html, self._ranks(parent)
        for index, node in enumerate(parent.children):
            marks = f' data-order="{ranks[index]}"' if ranks else ""
            if self.plain and not node.children and (key := node.key) and key[0] < key[1]:
                # Most of a long trace is such fields, so they are written in one go.
                before, name, between = text[self.at : key[0]], text[key[0] : key[1]], text[key[1] : node.start]
                value, self.at = text[node.start : node.end], node.end
                html.append(f"<{self.tag}{marks}><i>{before}</i><dfn>{name}</dfn><i>{between}</i>{value}</{self.tag}>")
            elif not node.children or depth >= DEEPEST:
                html.append(f"<{self.tag}{marks}>")
                self._key(node)
                self._show((node.start, node.end), quoted=node.opener == '"')
                html.append(f"</{self.tag}>")
            elif self.inline or table:
                html.append(f'<{self.tag}{marks} class="{"object" if node.opener == "{" else "list"}">')
                self._key(node)
                self._box(node, depth)
                html.append(f"</{self.tag}>")
            else:
                preview = attribute(self._preview(node))
                named = "" if node.key else f' data-item="{index + 1}" aria-label="Item {index + 1}: {preview}"'
                html.append(f'<details{marks}{" open" * self.unfolded}><summary{named} data-gist="{preview}">')
                self._key(node)
                html.append("</summary>")
                self._box(node, depth)
                html.append("</details>")

    def _box(self, node: Node, depth: int) -> None:
        table = self._is_table(node)
        self.html.append(f'<{self.tag} class="table">' if table else f"<{self.tag}>")
        self._members(node, depth + 1, table)
        self.html.append(f"</{self.tag}>")

    def _key(self, node: Node) -> None:
        if node.key:
            # An empty name shows as its quotation marks.
            start, end = node.key
            self._show((start, end) if start < end else (start - 1, end + 1), "<dfn>", "</dfn>", quoted=True)

    def _name(self, node: Node) -> str:
        return self.text[slice(*node.key)] if node.key else ""

    def _ranks(self, parent: Node) -> dict[int, int]:
        """Each member's place by name. Empty if they need no moving."""
        if not self.by_name or parent.opener != "{":
            return {}
        names = [unescape(self._name(node)) for node in parent.children]
        order = sorted(range(len(names)), key=names.__getitem__)
        return {} if order == sorted(order) else {index: rank for rank, index in enumerate(order)}

    def _is_table(self, parent: Node) -> bool:
        """Whether a list holds records that have the same few plain fields. Columns cannot be put in order by name."""
        rows = parent.children
        if self.by_name or parent.opener != "[" or len(rows) < 2 or not 1 < len(rows[0].children) <= MOST_COLUMNS:
            return False
        columns = [self._name(cell) for cell in rows[0].children]
        return all(
            row.opener == "{"
            and [self._name(cell) for cell in row.children] == columns
            and not any(cell.children for cell in row.children)
            for row in rows
        )

    def _preview(self, node: Node) -> str:
        """What a folded value holds: its size, or its first plain values."""
        if self.by_name or (node.key and any(each.children for each in node.children)):
            return _describe(node)
        first = node
        while first.children and first.children[0].children and first.opener == "[":
            first = first.children[0]
        values = [self.text[slice(*each.inside)] for each in first.children[:8] if not each.children]
        words = re.sub(r"\\.|\s+", " ", " · ".join(value[:PREVIEW] for value in values))[:PREVIEW]
        return words if first is node and words else " · ".join(filter(None, [_describe(node), words]))


def _spelled(written: str) -> str:
    """What a string spells, with its quotation marks if it has them."""
    return f'"{unescape(written[1:-1])}"' if written.startswith('"') else unescape(written)
