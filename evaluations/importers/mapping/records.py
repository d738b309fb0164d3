"""A mapped sheet's flat records, and the case and the outputs that each of them is about."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells, limits
from evaluations.formats.foreign.case_matching import CHANGED, MOVED
from evaluations.formats.tables.nested import Flattener, Record
from evaluations.importers.mapping.holdings import Holdings, content_key
from evaluations.importers.mapping.roles import Layout, Side
from evaluations.importers.mapping.shapes import Shape
from evaluations.importers.mapping.sheets import Sheet
from evaluations.importers.mapping.values import Ask, Meanings
from evaluations.importers.sorted_files import Documents
from evaluations.importers.tool_naming import Naming
from evaluations.schemes.questions import fold

# How survey tools and crowd platforms mark a row that counts, and one that does not.
COUNTS = {"approved", "submitted", "ip_address", "anonymous", "imported", "complete", "completed", "awaiting_review"}
DOES_NOT_COUNT = {"rejected", "survey_preview", "survey_test", "spam", "returned", "timed-out"}
KEEP = "keep"


@dataclass
class Setting:
    """What one pass over an import's files is read against, and what it finds on the way."""

    holdings: Holdings
    documents: Documents
    meanings: Meanings
    origin: str | None = None
    encoding: str | None = None
    # Whether refusals should name the command's flags.
    at_terminal: bool = False
    naming: Naming | None = None
    # Whether a row's text says which case it is, where its id says otherwise.
    matches_by_input: bool = False
    origin_stands_in: bool = False
    # How often each thing happened that the summary should tell of.
    tally: Counter[str] = field(default_factory=Counter)
    # What the sheets add to cases that the study has, by key.
    completions: dict[str, dict[str, Any]] = field(default_factory=dict)

    def notes(self) -> list[str]:
        """What the pass found, for the summary."""
        return [*(f"{what}: {count:,}." for what, count in self.tally.items()), *self.meanings.notes()]


class Which(NamedTuple):
    """A record's case. It is `found` if the study has it under another name than the record would give it."""

    key: str
    found: bool = False


class Output(NamedTuple):
    tool: str
    run: Any


class Records:
    def __init__(self, sheet: Sheet, layout: Layout, setting: Setting) -> None:
        self.sheet, self.layout, self.setting, self.name = sheet, layout, setting, sheet.table.name
        self._columns = {column.name: column for column in sheet.profile.columns}
        self._content = layout.content
        self._texts = [layout.case[name] for name in ("text", "prompt") if name in layout.case]
        self._own_form = layout.is_own_form
        self._adopted: dict[str, str] = {}
        self._matched: dict[str, Which | None] = {}
        is_text = all(self._shape(column) != Shape.CONVERSATION for column in self._texts)
        is_whole = is_text and self._texts == self._content
        self._matches_by_input = setting.matches_by_input and layout.has_outputs and is_whole
        self._runs: dict[tuple[str, str], list[bytes]] = {}
        naming = [*(side.tool for side in layout.sides), layout.details.get("reviewer")]
        is_parallel = any(self._shape(column) == Shape.LIST for column in naming if column)
        listed = [*naming, *(side.text for side in layout.sides), *(each.column.name for each in layout.answers)]
        self._parallel = {column for column in listed if is_parallel and column and self._shape(column) == Shape.LIST}
        self.is_flat = not (self._parallel or any(self._columns[column].parent for column in layout.roles))

    @property
    def case_columns(self) -> list[str]:
        """The columns that tell one case from another."""
        files = [self.layout.case["file"]] if "file" in self.layout.case else []
        return [self.layout.key, *files] if self.layout.key else self._content

    @cached_property
    def header_texts(self) -> dict[str, str]:
        """The texts that a survey's headers quote, each with its case's key, if nothing else brings a start's cases."""
        holdings = self.setting.holdings
        if holdings.start != "ratings" or self._content or holdings.keys or holdings.coming:
            return {}
        return {text: content_key([text]) for each in self.layout.answers if (text := each.fixed.get("case"))}

    @property
    def output_columns(self) -> list[str]:
        return [column for side in self.layout.sides for column in (side.text, side.tool, side.run) if column]

    def scopes(self, columns: Iterable[str]) -> set[str]:
        """The lists that these columns lie in, and "" for the row itself."""
        found = {self._columns[column].scope for column in columns if column}
        return {"", *(name for name in self._columns if any(f"{scope}.".startswith(f"{name}.") for scope in found))}

    def read(self, keys: Iterable[str], others: Iterable[str], rest: set[str]) -> Iterator[tuple[int, Record, Which]]:
        """A record for each entry on the way to `keys`, with its row's number and its case."""
        layout, meanings, problems = self.layout, self.setting.meanings, list[Problem]()
        keys = {*self.case_columns, *keys} - {""}
        columns = {*keys, *self._content, *others, layout.status} - {""}
        flattener = Flattener(columns, keys, self._parallel & columns, layout.roles, rest)
        repeats: dict[str, tuple[int, int]] = {}
        for number, row in self.sheet.table.rows():
            meanings.place = self.name, number
            try:
                records = [row] if self.is_flat else flattener.records(row)
            except Invalid as error:
                problems += [Problem(str(error), self.name, number)] if len(problems) < limits.PROBLEMS else []
                continue
            for record in records:
                if not layout.status or self._counts(record):
                    yield number, record, self._case(record, number, repeats)
        if problems:
            raise Invalid(problems)

    def output(self, record: Record, side: Side, case: str) -> Output | None:
        """The tool and run of one of a record's outputs. None if it is to be left out."""
        meanings = self.setting.meanings
        tool = (cells.key(record.get(side.tool)) or "") if side.tool else side.name
        if (meant := meanings.meaning("tool", tool, any_topic=False)) == "":
            return None
        tool, text = meant or tool, record.get(side.text)
        if (naming := self.setting.naming) and self.layout.has_outputs and (side.text or len(self.layout.sides) == 1):
            tool = naming.name_output(tool, case, self.name, meanings.place[1], is_a_name=bool(side.tool))
        elif naming:
            tool = naming.name_mention(tool)
        if side.run or self._own_form or not self._may_repeat(side) or not cells.text(text):
            return Output(tool, record.get(side.run))
        seen, digest = self._runs.setdefault((case, tool), []), blake2b(ascii(text).encode(), digest_size=8).digest()
        if digest not in seen:
            seen.append(digest)
        if run := seen.index(digest):
            words = "A tool has different outputs for one case, and no column numbers its runs. What are they?"
            ask = Ask("repeats", "outputs", words, [("runs", "further runs of that tool")])
            if not meanings.ask(ask, any_topic=False).answer:
                return None
        return Output(tool, run + 1)

    def _may_repeat(self, side: Side) -> bool:
        """Whether several records can hold one tool's outputs for one case."""
        return bool(side.text) and bool(self.layout.table != "cases" or side.tool or self._columns[side.text].scope)

    def _shape(self, column: str) -> Shape:
        return self._columns[column].shape

    def _counts(self, record: Record) -> bool:
        status = cells.key(record.get(self.layout.status))
        if status is None or fold(status) in COUNTS:
            return True
        words, usual = (
            f'Does a row count whose status is "{status[:80]}"?',
            "" if fold(status) in DOES_NOT_COUNT else None,
        )
        return bool(self.setting.meanings.ask(Ask("status", status, words, [(KEEP, "it counts")], usual)).answer)

    def _case(self, record: Record, number: int, repeats: dict[str, tuple[int, int]]) -> Which:
        layout, holdings = self.layout, self.setting.holdings
        given = cells.key(record.get(layout.key)) or ""
        if self.setting.meanings.given:
            given = self.setting.meanings.meaning("case", given, any_topic=False) or given
        if given and self._matches_by_input and (which := self._match_by_input(given, record)):
            return which
        if given in holdings.keys or (given and not holdings.keys and (self._content or given in holdings.coming)):
            return Which(given)
        if not self._content:
            found = given and given not in holdings.coming and holdings.case_named(given)
            return Which(found, True) if found else Which(given)
        file = cells.key(record.get(layout.case.get("file", ""))) or ""
        if layout.key and not (given or file):
            return Which("")
        made = content_key(record.get(column) for column in self._content)
        if layout.table == "cases" and not given and self._texts:
            # Two rows of cases that say the same are two cases.
            last, count = repeats.get(made, (0, 0))
            repeats[made] = number, (count := count + (last != number))
            made = f"{made}-{count}" if count > 1 else made
        if made in holdings.keys:
            return Which(made)
        if file:
            return self._case_of_file(file, given or (made if self._texts else ""))
        found = None if given or "-" in made else holdings.case_with_texts(record.get(each) for each in self._texts)
        return Which(found, True) if found else Which(given or made)

    def _match_by_input(self, given: str, record: Record) -> Which | None:
        """The case of a version's row whose id the study lacks, or has for another input. None if the id will do."""
        holdings, texts = self.setting.holdings, [record.get(each) for each in self._texts]
        if given not in self._matched and any(map(cells.key, texts)):
            which = None
            if given in holdings.keys and holdings.has_texts(given, texts):
                which = Which(given, True)
            elif free := self._find_free_case(texts):
                self._claimed.add(free)
                self.setting.tally[MOVED] += 1
                which = Which(free, True)
            elif given in holdings.keys:
                which = Which(f"{given} ({content_key(texts)[:6]})")
                self.setting.tally[CHANGED] += 1
            self._matched[given] = which
        return self._matched.get(given)

    def _find_free_case(self, texts: list[Any]) -> str | None:
        holdings = self.setting.holdings
        alike = (key for key in holdings.cases_with_texts(texts) if key in holdings.keys)
        return next((key for key in alike if key not in self._claimed), None)

    @cached_property
    def _claimed(self) -> set[str]:
        """The cases that a row has under their own id, and then also those that were found by their input."""
        flattener, holdings = (
            Flattener({self.layout.key, *self._texts}, {self.layout.key}, set(), {}, set()),
            self.setting.holdings,
        )
        rows = (row for _, row in self.sheet.table.rows())
        records = rows if self.is_flat else (record for row in rows for record in flattener.records(row))
        keyed = ((cells.key(each.get(self.layout.key)), [each.get(name) for name in self._texts]) for each in records)
        return {key for key, texts in keyed if key and holdings.has_texts(key, texts)}

    def _case_of_file(self, file: str, own: str) -> Which:
        """The case of a record that names a document, and has the key `own` if it has one."""
        holdings, documents = self.setting.holdings, self.setting.documents
        placed = documents.find(file)
        stored = holdings.case_of_file(placed or file, learnt=not own)
        if stored and not own:
            return Which(stored, True)
        # A document that came by itself became a case. That is the case of the first row that names it.
        if stored and holdings.is_named_after_file(stored, file) and self._adopted.setdefault(stored, own) == own:
            return Which(stored, True)
        return Which(own or self._adopted.setdefault(cells.folded(key := documents.key(placed or file)), key))
