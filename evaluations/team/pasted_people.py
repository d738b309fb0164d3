"""Reads a list of people as it is pasted from a mail, a chat or a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import takewhile

from evaluations.access.accounts import clean_name, folded_name
from evaluations.access.mail import clean_address
from evaluations.errors import Invalid, Problem
from evaluations.models import Role
from evaluations.team.pasted_lines import Line, tidy_lines

MOST_PEOPLE = 200
LONGEST_LIST = 50_000

_IN_ADDRESS = r"""[^\s<>()\[\],;:"]"""
_ADDRESS = re.compile(rf"[<(\[]?(?:mailto:)?(?<!{_IN_ADDRESS})({_IN_ADDRESS}*@{_IN_ADDRESS}*)[>)\]]?", re.IGNORECASE)
# The headings of a name's columns, the best first. Of each row, the first that has any text is taken.
_NAME_HEADERS = (
    [re.compile(r"(?:full|display|your) ?name")],
    [re.compile(r"(?:first|given|fore|vor) ?names?"), re.compile(r"(?:last|family|sur|nach) ?names?|names?")],
    [re.compile(r"user ?names?|reviewers?|annotators?|person")],
)
_NAME_HEADER = re.compile("|".join(part.pattern for parts in _NAME_HEADERS for part in parts))
_ADDRESS_HEADER = re.compile(r"(?:work )?(?:e[- ]?)?mails?(?: address(?:es)?)?|address(?:es)?")
_AND = re.compile(r"(?:^|,? )(?:and|&)(?: |$)")
_ROLES = {role: role for role in Role.values} | {"reviewer": "annotator", "administrator": "admin"}
# How alike a cell and a role must be. "laed" just passes as "lead".
_SLIP = 0.75
_UNCLEAR = "it is not clear how many people this is. Give each a line, and put a name with a comma in quotes"


@dataclass(frozen=True)
class PastedPerson:
    """`name` is empty where the list gives only an address, and `role` unless a column gives one."""

    line: int
    name: str
    address: str
    role: str = ""


def read_people(text: str) -> tuple[list[PastedPerson], list[Problem]]:
    """Give each person in a list once, and a problem for each line that cannot be read."""
    if len(text) > LONGEST_LIST:
        raise Invalid(f"The list is too long. Paste at most {MOST_PEOPLE} people at a time.")
    header, rows = _find_header(tidy_lines(text))
    people: list[PastedPerson] = []
    problems = []
    for number, line in rows:
        try:
            found = [header.read_row(line)] if header and len(header.columns) > 1 else list(_read_line(line.strip()))
            for name, address, role in found:
                _add(people, PastedPerson(number, name and _checked_name(name), address and _checked(address), role))
        except Invalid as error:
            problems.append(problem_in(number, str(error)))
        if len(people) > MOST_PEOPLE:
            raise Invalid(f"The list has more than {MOST_PEOPLE} people. Paste it in parts.")
    if not people and not problems:
        raise Invalid("The list names nobody.")
    return people, problems


def problem_in(line: int, cause: str) -> Problem:
    return Problem(f"{cause[0].upper()}{cause[1:].rstrip('.')}.", row=line)


@dataclass(frozen=True)
class _Header:
    separator: str
    columns: list[str]

    def read_row(self, line: str) -> tuple[str, str, str]:
        if line.count('"') % 2:
            raise Invalid("a quote is left open. Put each person on one line")
        cells = _cells(line, self.separator)
        if any(cells[len(self.columns) :]):
            raise Invalid("it has more cells than the header. Put a name with a comma in quotes")
        named = list(zip(self.columns, cells, strict=False))
        name = next(filter(None, (_join_name(named, parts) for parts in _NAME_HEADERS)), "")
        address = _find_address(named)
        if not (name or address):
            raise Invalid("it has neither a name nor an address")
        if "@" in name and name != address:
            raise Invalid("it has an address where the header says that the name is")
        bare = _ADDRESS.fullmatch(address)
        return name, bare[1] if bare else address, _read_role(dict(named).get("role", ""))


def _read_role(cell: str) -> str:
    """The role that a cell names, even in the plural or with a slip. A job title is none."""
    return next(map(_ROLES.__getitem__, get_close_matches(cell.lower(), _ROLES, cutoff=_SLIP)), "")


def _join_name(named: list[tuple[str, str]], headings: list[re.Pattern[str]]) -> str:
    """The cells under these headings. A column called "name" may hold the surname or, beside one, the whole."""
    parts = [cell for heading in headings for column, cell in named if cell and heading.fullmatch(column)]
    whole = max(parts, key=len, default="")
    return whole if all(f" {part} " in f" {whole} " for part in parts) else " ".join(parts)


def _find_address(named: list[tuple[str, str]]) -> str:
    """The cell under a heading for addresses, one of which may be for the post, or else the one that holds any."""
    if headed := [cell for column, cell in named if _ADDRESS_HEADER.fullmatch(column)]:
        return max(headed, key=lambda cell: ("@" in cell, bool(cell)))
    found = {cell for column, cell in named if not _NAME_HEADER.fullmatch(column) and _ADDRESS.fullmatch(cell)}
    if len(found) > 1:
        raise Invalid('it has several addresses. Head the column to use "Email"')
    return next(iter(found), "")


def _pair_lines(lines: list[Line]) -> list[Line]:
    """Put each address beside its name, in a list that gives them in turns on lines of their own."""
    names, addresses = lines[::2], lines[1::2]
    is_plain = not any(re.search(r"[@\t;]", line) for _, line in names)
    if is_plain and len(names) == len(addresses) and all(_ADDRESS.fullmatch(line.strip()) for _, line in addresses):
        return [(number, f"{name}\t{address}") for (number, name), (_, address) in zip(names, addresses, strict=True)]
    return lines


def _find_header(lines: list[Line]) -> tuple[_Header | None, list[Line]]:
    """The header, if there is one, and the lines that name people. A table may stand below a title."""
    for place, (_, line) in enumerate(takewhile(lambda each: "@" not in each[1], lines)):
        header = _read_header(line)
        if header and (not place or len(header.columns) > 1):
            return header, lines[place + 1 :]
    return None, _pair_lines(lines)


def _read_header(line: str) -> _Header | None:
    if re.fullmatch(r"\s*names? +e-?mails?\s*", line, re.IGNORECASE):
        return _Header(",", [line])
    separator = next((each for each in "\t;" if each in line), ",")
    columns = [cell.lower().replace("_", " ").rstrip(":") for cell in _cells(line, separator)]
    known = any(_NAME_HEADER.fullmatch(each) or _ADDRESS_HEADER.fullmatch(each) for each in columns[:1]) or any(
        _ADDRESS_HEADER.fullmatch(each) or each.endswith(" name") or each == "name" for each in columns
    )
    return _Header(separator, columns) if known and "@" not in line else None


def _read_line(line: str) -> Iterator[tuple[str, str, str]]:
    """Each name, address and role in a line of a list that has no header."""
    if "\t" in line:
        yield from _read_columns([cell for cell in _cells(line, "\t") if re.search(r"[^\W\d]|@", cell)])
        return
    # An older way to write a mail's recipients: a@example.org (Ann Lee).
    line = re.sub(r'(^|[,;] ?)([^\s,;<>()@]+@[^\s,;<>()@]+) \(([^()@"]+)\)', r'\1"\3" <\2>', line)
    # Mail programs show an address as its own name: "a@example.org" <a@example.org>.
    *parts, rest = _ADDRESS.split(re.sub(r"""["']?(?<![^\s,;"'])[^\s,;"'<>@]+@[^\s,;"'<>]+["']? ?(?=<)""", "", line))
    after = _names(rest)
    if not parts:
        if "<" in line:
            raise Invalid("what stands between < and > is not an e-mail address")
        # "Lee, Ann" may be one person.
        if len(after) == 2 and not re.search(r";| and | & ", line):
            raise Invalid(_UNCLEAR)
        yield from ((name, "", "") for name in after)
    elif len(parts) == 2 and len(after) == 1 and not _names(parts[0]):
        yield after[0], parts[1], ""
    elif after:
        raise Invalid(f'"{after[0]}" has no address, unlike what stands before it. Give each person a line')
    else:
        for before, address in zip(parts[::2], parts[1::2], strict=True):
            names = _names(before)
            # Outlook writes Surname, First <address>.
            if len(names) > (2 if f"<{address}>" in line and ";" not in before.strip("; ") else 1):
                raise Invalid(_UNCLEAR)
            yield ", ".join(names), address, ""


def _read_columns(cells: list[str]) -> Iterator[tuple[str, str, str]]:
    role = next((cell.lower() for cell in cells[1:] if cell.lower() in Role.values), "")
    cells = [cell for cell in cells if cell.lower() != role]
    places = [place for place, cell in enumerate(cells) if "@" in cell]
    if len(places) == 1:
        [at] = places
        for name, address, _ in _read_line(cells[at].replace("\t", " ")):
            yield " ".join(cells[:at] or cells[1:2]) or name, address, role
    elif len(places) == len(cells):
        yield from _read_line(", ".join(cells).replace("\t", " "))
    elif len(cells) == 1:
        yield cells[0], "", role
    else:
        raise Invalid("it needs one e-mail address beside the name. Or paste the columns with their headings")


def _names(text: str) -> list[str]:
    text = re.sub(r'^[\s,;]*"(?=[,;]|$)|(?<=[,;])\s*"$', "", text).strip(" ,;")
    separator = ";" if ";" in text else ","
    quoted, quote, rest = text.removeprefix("and ").rpartition('"')
    cells = _cells(quoted + quote + _AND.sub(separator, rest), separator)
    return [name for cell in cells if (name := cell.strip(" '\"-–—:"))]


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for row in csv.reader([line], delimiter=separator, skipinitialspace=True) for cell in row]
    except csv.Error:
        raise Invalid("it holds a character that no name or address has") from None


def _checked_name(name: str) -> str:
    """Refuse the words around a list, such as "Thanks!": a member cannot be removed again."""
    if re.search(r"[:!?]", name):
        raise Invalid(f'"{name[:100]}" does not look like a name. Paste only the people')
    return clean_name(name)


def _checked(address: str) -> str:
    try:
        return clean_address(address.strip("'").rstrip("."))
    except Invalid:
        raise Invalid(f'"{address[:100]}" is not an e-mail address') from None


def _add(people: list[PastedPerson], new: PastedPerson) -> None:
    """Add a person, or complete the entry that they have."""
    for place, old in enumerate(people):
        same_name = bool(new.name) and folded_name(new.name) == folded_name(old.name)
        same_address = bool(new.address) and new.address == old.address
        if same_name and not same_address and new.address and old.address:
            raise Invalid(f'"{new.name}" has another address in row {old.line}. If they are two, give fuller names')
        if same_address and not same_name and new.name and old.name:
            raise Invalid(f'row {old.line} gives this address to "{old.name}"')
        if same_name or same_address:
            people[place] = replace(old, name=old.name or new.name, address=old.address or new.address)
            return
    people.append(new)
