"""Reads a list of people as it is pasted from a mail, a chat or a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from evaluations.access.accounts import clean_name, folded_name
from evaluations.access.mail import clean_address
from evaluations.errors import Invalid, Problem
from evaluations.models import Role

MOST_PEOPLE = 200
LONGEST_LIST = 50_000

_IN_ADDRESS = r"""[^\s<>()\[\],;:"]"""
_ADDRESS = re.compile(rf"[<(\[]?(?:mailto:)?(?<!{_IN_ADDRESS})({_IN_ADDRESS}*@{_IN_ADDRESS}*)[>)\]]?", re.IGNORECASE)
_LEAD_IN = re.compile(r"^(?:[-*•] +|\d{1,3}[.)] +|(?:to|cc|bcc): *)", re.IGNORECASE)
_NAME_HEADER = re.compile(r"(?:full|first|last|given|family|sur|user|display)? ?names?|reviewers?|annotators?|person")
_ADDRESS_HEADER = re.compile(r"(?:work )?(?:e[- ]?)?mails?(?: address(?:es)?)?|address(?:es)?")
# What a copy from a mail program or a web page leaves in the text, and the commas of other keyboards.
_AS_TYPED = str.maketrans("“”，；、", '"",;,', "\ufeff\u200b\u200e\u200f\u202a\u202c")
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
    numbered = enumerate(text.translate(_AS_TYPED).splitlines(), 1)
    lines = [(number, line) for number, line in numbered if line.strip().strip(",;")]
    header = _read_header(lines[0][1]) if lines else None
    people: list[PastedPerson] = []
    problems = []
    for number, line in lines[1:] if header else lines:
        try:
            if header and len(header.columns) > 1:
                found = [header.read_row(line)]
            else:
                found = list(_read_line(_LEAD_IN.sub("", line.strip()), alone=len(lines) == 1))
            for name, address, role in found:
                _add(people, PastedPerson(number, name and clean_name(name), address and _checked(address), role))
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
        cells = _cells(line, self.separator)
        if any(cells[len(self.columns) :]):
            raise Invalid("it has more cells than the header. Put a name with a comma in quotes")
        named = list(zip(self.columns, cells, strict=False))
        name = " ".join(cell for column, cell in named if _NAME_HEADER.fullmatch(column)).strip()
        address = next((cell for column, cell in named if cell and _ADDRESS_HEADER.fullmatch(column)), "")
        if not (name or address):
            raise Invalid("it has neither a name nor an address")
        if "@" in name and name != address:
            raise Invalid("it has an address where the header says that the name is")
        bare = _ADDRESS.fullmatch(address)
        return name, bare[1] if bare else address, dict(named).get("role", "").lower()


def _read_header(line: str) -> _Header | None:
    separator = next((each for each in "\t;" if each in line), ",")
    columns = [cell.lower().replace("_", " ").rstrip(":") for cell in _cells(line, separator)]
    known = any(_NAME_HEADER.fullmatch(each) or _ADDRESS_HEADER.fullmatch(each) for each in columns[:1]) or any(
        _ADDRESS_HEADER.fullmatch(each) or each.endswith(" name") or each == "name" for each in columns
    )
    return _Header(separator, columns) if known and "@" not in line else None


def _read_line(line: str, alone: bool) -> Iterator[tuple[str, str, str]]:
    """Each name, address and role in a line of a list that has no header."""
    if "\t" in line:
        yield from _read_columns([cell for cell in _cells(line, "\t") if cell and not cell.isdecimal()])
        return
    # Mail programs show an address as its own name: "a@example.org" <a@example.org>.
    *parts, rest = _ADDRESS.split(re.sub(r"""["']?(?<![^\s,;"'])[^\s,;"'<>@]+@[^\s,;"'<>]+["']? ?(?=<)""", "", line))
    after = _names(rest)
    if not parts:
        if "<" in line:
            raise Invalid("what stands between < and > is not an e-mail address")
        if len(after) == 2 and not alone and ";" not in line:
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
        for name, address, _ in _read_line(cells[at].replace("\t", " "), alone=True):
            yield " ".join(cells[:at] or cells[1:2]) or name, address, role
    elif len(places) == len(cells):
        yield from _read_line(", ".join(cells).replace("\t", " "), alone=True)
    elif len(cells) == 1:
        yield cells[0], "", role
    else:
        raise Invalid("it needs one e-mail address beside the name. Or paste the columns with their headings")


def _names(text: str) -> list[str]:
    text = re.sub(r'^[\s,;]*"(?=[,;]|$)|(?<=[,;])\s*"$', "", text).strip(" ,;")
    cells = _cells(text, ";" if ";" in text else ",")
    return [name for cell in cells if (name := cell.strip(" '\"-–—:")) and name not in ("and", "&")]


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for row in csv.reader([line], delimiter=separator, skipinitialspace=True) for cell in row]
    except csv.Error:
        raise Invalid("it holds a character that no name or address has") from None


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
