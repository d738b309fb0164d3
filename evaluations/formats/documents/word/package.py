"""The parts of a DOCX file, and their XML.

Elements and attributes are matched by local name, which covers strict OOXML too.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.archives import ZipFile

_OFF = ("0", "false", "off", "none")


class Tree:
    """XML that is in memory."""

    def children(self, parent: Element) -> Iterator[Element]:
        """Each child, which the caller must either read `whole` or take the `children` of."""
        return iter(parent)

    def whole(self, element: Element) -> Element:
        return element


class Stream(Tree):
    """XML as it goes by. A child is dropped once it has been read, so a long part is never held."""

    def __init__(self, file: IO[bytes]) -> None:
        self._events = iterparse(file, ("start", "end"))
        self.root: Element = next(self._events)[1]

    def children(self, parent: Element) -> Iterator[Element]:
        for _, element in self._events:
            if element is parent:
                return
            element.tag = _local(element.tag)
            yield element
            del parent[0]

    def whole(self, element: Element) -> Element:
        for event, each in self._events:
            if event == "start":
                each.tag = _local(each.tag)
            elif each is element:
                break
        return element


class Package:
    """A document's parts. Raises LookupError if there is no main one."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive, self._bytes = archive, 0
        self._names = {name.lower(): name for name in archive.namelist()}
        declared = [name for kind, name in self._relations("").values() if kind == "officeDocument"]
        self.main = [*declared, *self.named(r"document\d*")][0]
        # The kind and the name of each part that the main one refers to, by its id.
        self.related = self._relations(self.main)

    def named(self, pattern: str) -> list[str]:
        return sorted(name for name in self._names if re.fullmatch(rf"word/{pattern}\.xml", name))

    def read(self, kind: str) -> Element:
        """A whole part, such as "styles". One that the file lacks is empty."""
        names = [name for each, name in self.related.values() if each == kind] or self.named(kind)
        return self._read(names[0]) if names else Element(kind)

    @contextmanager
    def stream(self, name: str) -> Iterator[Stream]:
        self._bytes += self._archive.getinfo(self._names[name]).file_size
        if self._bytes > limits.DOCUMENT_BYTES:
            raise Invalid(f"The text is larger than the limit of {limits.DOCUMENT_BYTES:,} bytes.")
        with self._archive.open(self._names[name]) as file:
            yield Stream(file)

    def _read(self, name: str) -> Element:
        with self.stream(name) as stream:
            return stream.whole(stream.root)

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = {}
        for each in self._read(listing) if listing in self._names else ():
            target = posixpath.normpath(posixpath.join(folder, each.get("Target", ""))).lstrip("/").lower()
            if target in self._names:
                found[each.get("Id", "")] = each.get("Type", "").rpartition("/")[2], target
        return found


def attribute(element: Element | None, name: str = "val", default: str = "") -> str:
    if element is not None:
        for key, found in element.items():
            if _local(key) == name:
                return found
    return default


def value(parent: Element, path: str, default: str = "") -> str:
    """The `val` of the element at a path."""
    return attribute(parent.find(path), "val", default)


def number(text: str, default: int = 0) -> int:
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else default


def is_on(element: Element | None) -> bool:
    """Whether a switch is there, and not turned off."""
    return element is not None and attribute(element) not in _OFF


@lru_cache(maxsize=4_096)
def _local(name: str) -> str:
    return name.rpartition("}")[2]
