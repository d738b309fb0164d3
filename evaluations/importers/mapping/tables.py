"""A mapped sheet as rows of the study's tables. One of its rows may feed several."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.message_cells import conversation_text, conversation_value
from evaluations.formats.tables.nested import Gathered, Record, parents_of
from evaluations.importers.mapping.answers import AnswerReader
from evaluations.importers.mapping.choice import describe
from evaluations.importers.mapping.holdings import content_key
from evaluations.importers.mapping.records import Records, Setting, Which
from evaluations.importers.mapping.restated import OWN_KEY, without_stored_cases, without_stored_outputs
from evaluations.importers.mapping.roles import Layout, Side
from evaluations.importers.mapping.shapes import Shape, is_messages
from evaluations.importers.mapping.sheets import Sheet
from evaluations.importers.mapping.values import Ask
from evaluations.importers.pictures import named_pictures
from evaluations.importers.sorted_files import is_file
from evaluations.importers.sources import TABLES, Source, SourceRow

# With more columns of answers than this, a row's hidden cells are not copied to each of its answers.
MOST_SHARING = 20
_RESULTS = ("text", "messages", "images", "error", "abstained")


class SheetReader:
    def __init__(self, sheet: Sheet, layout: Layout, setting: Setting) -> None:
        self.layout, self._setting, self._name = layout, setting, sheet.table.name
        self._records = Records(sheet, layout, setting)
        self.answers = AnswerReader(self._records)
        # Files that did not come along may lie beside the sheet.
        self._folder = setting.documents.folder if setting.documents.paths else sheet.path.parent
        self._pictures = {column.name for column in sheet.profile.columns if column.shape == Shape.PICTURE}
        # Ids alone are the names of the documents that came along.
        self._ids_are_files = layout.lists_documents and not layout.content and bool(setting.documents)

    @cached_property
    def tables(self) -> list[str]:
        """The tables that it feeds."""
        layout = self.layout
        fed = {each.table for each in layout.answers} | ({layout.table} & {"passages", "probes"})
        fed |= {"outputs"} if layout.has_outputs else set()
        makes_cases = layout.content or self._ids_are_files or self._brings_conversations or self._records.header_texts
        fed |= {"cases"} if makes_cases or (layout.table == "cases" and not fed) else set()
        return [table for table in TABLES if table in fed]

    @cached_property
    def keeper(self) -> str | None:
        """The table that keeps a row's hidden cells, if one does."""
        layout = self.layout
        if layout.table in self.tables:
            kept: str | None = layout.table
        else:
            kept = next(iter(self.tables), None) if layout.table in ("cases", "outputs") else None
        is_spread = len(layout.answers) > MOST_SHARING or any("case" in each.fixed for each in layout.answers)
        return None if kept in ("labels", "predictions") and is_spread else kept

    @property
    def has_pictures(self) -> bool:
        """Whether its rows may name pictures: in a column of them, or within a conversation."""
        layout, profile = self.layout, self._records.sheet.profile
        shapes = {profile.require(name).shape for name in layout.shown}
        return "images" in {*layout.case, *layout.output} or bool({Shape.CONVERSATION, Shape.PICTURE} & shapes)

    @cached_property
    def lacks_documents(self) -> bool:
        """Whether its cases are documents, of which none came along, lies beside it or is in the study."""
        layout, holdings = self.layout, self._setting.holdings
        if "file" not in layout.case or "text" in layout.case or self._setting.documents.paths:
            return False
        profile = self._records.sheet.profile
        keys, names = (profile.require(each).samples if each else () for each in (layout.key, layout.case["file"]))
        is_here = (
            is_file(self._folder, name) or holdings.case_of_file(name, learnt=False) for name in set(names) - {""}
        )
        return (
            any(names)
            and holdings.keys.isdisjoint(keys)
            and not any(is_here)
            and not any("../" in name for name in names)
        )

    def sources(self) -> list[Source]:
        setting, readers = self._setting, {"cases": self._cases, "outputs": self._outputs}
        # The rows carry the origin, unless a column does.
        origin = setting.origin if "origin" in self.layout.details and not setting.origin_stands_in else None
        return [
            Source(
                table,
                self._asking(readers[table]() if table in readers else self._others(table)),
                origin,
                self._folder,
                setting.encoding,
                list(self._records.sheet.table.notes),
            )
            for table in self.tables
        ]

    def describe(self, is_reused: bool) -> Iterator[str]:
        """How it is read, for the summary. A file with a table's own name and columns needs no word."""
        layout, sheet = self.layout, self._records.sheet
        if not (layout.is_own_form and sheet.path.stem.lower() == layout.table):
            naming = self._setting.naming
            yield describe(sheet.profile, layout, self._setting.holdings, naming.name if naming else "")
            if is_reused and not layout.is_own_form:
                yield f"{self._name} has the headers of an earlier file, and was read as that was."

    def note_unkept(self) -> str:
        used = {*self.layout.roles, *parents_of(self.layout.roles)}
        if self.keeper or used >= self._records.sheet.table.columns.keys():
            return ""
        return f"{self._name}: the columns that have no role were not kept, as they belong to no one case or answer."

    def learn_cases(self) -> None:
        """Let the other files of the import know the cases that this one brings."""
        layout, holdings = self.layout, self._setting.holdings
        found = {}
        # Its faults are named when it is read for its rows.
        with suppress(Invalid):
            for _, record, case in self._records.read((), (), set()) if layout.content or self._ids_are_files else ():
                texts = (record.get(layout.case.get(name, "")) for name in ("text", "prompt") if layout.key)
                file = cells.key(record.get(layout.case.get("file", ""))) or ""
                found[case.key] = file, [content_key([text]) for text in texts if text]
        for side in layout.sides if layout.has_outputs else ():
            holdings.tools |= (
                {*self._records.sheet.profile.require(side.tool).samples} - {""} if side.tool else {side.name}
            )
        for key, (file, digests) in found.items():
            holdings.learn(self._name, key, file, digests)

    @property
    def _brings_conversations(self) -> bool:
        """Whether its outputs are conversations, which need no other input."""
        profile = self._records.sheet.profile
        shapes = (profile.require(side.text).shape for side in self.layout.sides if side.text)
        return "messages" in self.layout.output or Shape.CONVERSATION in shapes

    def _asking(self, rows: Iterable[SourceRow]) -> Iterator[SourceRow]:
        """The rows, and then a refusal for their faults and for each value that is still unknown."""
        problems: list[Problem] = []
        try:
            yield from rows
        except Invalid as error:
            problems += error.problems
        if left_out := sorted(self._records.sheet.left_out):
            places = ", ".join(f"row {number}" for number in left_out[:5]) + (" and more" if left_out[5:] else "")
            self._setting.tally[f"{self._name}: rows of totals or units, which were left out ({places})"] = len(
                left_out
            )
        if problems := problems + self._setting.meanings.open_problems(self._setting.at_terminal):
            raise Invalid(problems)

    def _rest(self, table: str) -> set[str]:
        """The lists whose other values a table keeps. Each goes to the first table that reads its entries."""
        records, layout = self._records, self.layout
        of_cases = records.scopes(records.case_columns)
        of_outputs = of_cases | records.scopes(records.output_columns)
        of_answers = of_outputs | records.scopes([*layout.details.values(), *(a.column.name for a in layout.answers)])
        levels = {"cases": of_cases, "outputs": of_outputs}
        kept = set()
        for scope in of_answers:
            reading = [each for each in self.tables if scope in levels.get(each, of_answers)]
            alike = [each for each in reading if levels.get(each, of_answers) == levels.get(reading[0], of_answers)]
            is_whole_row = levels.get(layout.table, of_answers) == levels.get(next(iter(reading), ""), of_answers)
            if table == (self.keeper if self.keeper in alike or is_whole_row else next(iter(alike), None)):
                kept.add(scope)
        return kept

    def _hiding(self, table: str, rest: set[str]) -> Callable[[Record], Record]:
        """A function that gives a record's hidden cells. One with the name of a column of the table is renamed."""
        roles, own = self.layout.roles, TABLES[table].names
        taken = self._records.sheet.table.columns
        if not rest or roles.keys() >= taken.keys():
            return lambda record: {}
        names = {}
        for name in own:
            names[name] = f"original_{name}"
            while names[name] in taken:
                names[name] = f"original_{names[name]}"
        return lambda record: {names.get(name, name): cell for name, cell in record.items() if name not in roles}

    def _as_they_are(self) -> Iterator[SourceRow] | None:
        """The rows of a table in a study folder's form, if nothing in them is to be looked up or changed."""
        layout, table = self.layout, self._records.sheet.table
        is_plain = (
            layout.is_own_form and self.tables == [layout.table] and not (layout.fixed or self._setting.meanings.given)
        )
        is_whole = bool(layout.content) if layout.table == "cases" else "tool" in layout.roles
        own = set(TABLES[layout.table].names) & table.columns.keys()
        if is_plain and is_whole and layout.roles.keys() == own and own.isdisjoint(("file", "images")):
            return ((self._name, number, row) for number, row in table.rows())
        return None

    def _cases(self) -> Iterator[SourceRow]:
        if texts := self._records.header_texts:
            return ((self._name, 1, {"case": key, "text": text}) for text, key in texts.items())
        return self._as_they_are() or without_stored_cases(self._case_rows(), self._setting)

    def _case_rows(self) -> Iterator[tuple[SourceRow, bool]]:
        """Each case, and whether the row only restates one that may be stored with more."""
        layout, rest, seen, named = self.layout, self._rest("cases"), set(), set()
        hidden, columns = self._hiding("cases", rest), [*layout.case.items(), *((c, c) for c in layout.about_case)]
        is_main, content = layout.table == "cases" and self.tables == ["cases"], layout.content
        names_files, is_nested = self._ids_are_files or "file" in layout.case, not self._records.is_flat
        for number, record, case in self._records.read((), [column for _, column in columns], rest):
            row = hidden(record)
            for name, column in columns:
                row[name] = _joined(record.get(column)) if is_nested else record.get(column)
            row["case"] = case.key
            is_absent = names_files and self._place_file(row, record, case)
            if case.found and content and not self._setting.naming and (given := cells.key(record.get(layout.key))):
                row[OWN_KEY] = given
            if "images" in row:
                self._place_pictures(row)
            if "prompt" in row and "messages" not in row and is_messages(row["prompt"]):
                row["messages"] = row.pop("prompt")
            if not is_main:
                # Where a case takes several rows, its text may stand in the first alone.
                is_bare = case.key in named and not any(cells.key(record.get(each)) for each in content)
                if is_bare or (digest := _digest(row)) in seen:
                    continue
                seen.add(digest)
                named.add(case.key)
            yield (self._name, number, row), case.found or is_absent or not (is_main and content)

    def _place_file(self, row: Record, record: Record, case: Which) -> bool:
        """Lead a row's `file` to its document. True if that did not come along, and the study has it already."""
        documents, given = self._setting.documents, cells.key(record.get(self.layout.key))
        if self._ids_are_files and (documents.find(given) or not case.found):
            row["file"] = given
        if not (name := cells.key(row.get("file"))):
            return False
        row["file"] = documents.find(name) or name
        if is_absent := case.key in self._setting.holdings.keys and not is_file(self._folder, row["file"]):
            del row["file"]
        return is_absent

    def _place_pictures(self, row: Record) -> None:
        """Lead a row's `images` to the pictures that came along, whose folders an upload may have dropped."""
        if row.get("images") and (documents := self._setting.documents).paths:
            with suppress(Invalid):
                names = [each.source for each in named_pictures(row["images"], self._folder)]
                if any(found := [documents.find(name[:1_000]) for name in names]):
                    row["images"] = [place or name for place, name in zip(found, names, strict=True)]

    def _outputs(self) -> Iterator[SourceRow]:
        is_main = self.layout.table == "outputs" and len(self.layout.sides) == 1
        rows = self._as_they_are() or self._output_rows(is_main)
        return rows if is_main and not self.layout.answers else without_stored_outputs(rows, self._setting)

    def _output_rows(self, is_main: bool) -> Iterator[SourceRow]:
        layout, records, rest = self.layout, self._records, self._rest("outputs")
        hidden, seen = self._hiding("outputs", rest), set()
        for number, record, case in records.read(
            records.output_columns, [*layout.output.values(), layout.system], rest
        ):
            shared = hidden(record) | {name: _joined(record.get(column)) for name, column in layout.output.items()}
            for side in layout.sides:
                if not (output := records.output(record, side, case.key)):
                    continue
                said = self._said(record, side)
                row = shared | said | {"case": case.key, "tool": output.tool, "run": output.run}
                self._place_pictures(row)
                is_empty = not any(cells.key(row.get(name)) for name in _RESULTS)
                if is_main:
                    if is_empty and not layout.is_own_form:
                        row |= self._explain_empty()
                    yield self._name, number, row
                elif is_empty:
                    # It does not say that the tool failed.
                    self._setting.tally[
                        f"{self._name}: empty cells under a tool, which gave no output and no failure"
                    ] += 1
                elif (digest := _digest(row)) not in seen:
                    seen.add(digest)
                    yield self._name, number, row

    def _explain_empty(self) -> Record:
        """What a row says whose one output is empty. Until that is known, the import is refused for it."""
        options = [("failed", "the run failed"), ("abstained", "the tool chose not to answer")]
        ask = Ask("outputs", "empty", "An output is empty, and no column gives an error. Why?", options, leaving=None)
        ask = self._setting.meanings.ask(ask, any_topic=False)
        ask.answer = ask.answer if ask.answer in dict(options) else None
        return {"abstained": True} if ask.answer == "abstained" else {"error": "The output was empty."}

    def _said(self, record: Record, side: Side) -> Record:
        """An output under the column that takes its kind: a text, a conversation or pictures."""
        layout, cell = self.layout, record.get(side.text or self.layout.output.get("messages", ""))
        if layout.is_own_form or not cell:
            return {"text": cell} if side.text else {}
        if is_messages(cell):
            system, value = record.get(layout.system), conversation_value(cell) if layout.system else None
            whole = {
                "system": system,
                **(value if isinstance(value, dict) and "messages" in value else {"messages": value}),
            }
            return {"messages": whole if cells.key(system) else cell}
        return {"images" if side.text in self._pictures else "text": cell} if side.text else {}

    def _others(self, table: str) -> Iterator[SourceRow]:
        layout, rest = self.layout, self._rest(table)
        hidden = self._hiding(table, rest)
        if table in ("labels", "predictions"):
            for number, row, record in self.answers.rows(table, rest):
                yield self._name, number, hidden(record) | row
            return
        same = {name: value for name, value in layout.fixed.items() if name in TABLES[table].names}
        for number, record, case in self._records.read(layout.details.values(), (), rest):
            row = hidden(record) | same | {name: record.get(column) for name, column in layout.details.items()}
            name = cells.key(row.get("question"))
            if not name or (key := self.answers.question_key(name)):
                yield self._name, number, row | {"case": case.key} | ({"question": key} if name else {})


def documents_as_cases(names: Sequence[str], setting: Setting) -> Source:
    """A case for each document, named after its file, unless the study has it under another key."""
    documents, holdings = setting.documents, setting.holdings
    last = Counter(cells.folded(name.rpartition("/")[2]) for name in names)

    def rows() -> Iterator[tuple[SourceRow, bool]]:
        for name in names:
            key, is_alone = documents.key(name), last[cells.folded(name.rpartition("/")[2])] == 1
            stored = key if key in holdings.keys else is_alone and holdings.case_of_file(name, learnt=False)
            yield (name, 0, {"case": stored or key, "file": name}), bool(stored)

    return Source("cases", without_stored_cases(rows(), setting), folder=documents.folder, encoding=setting.encoding)


def _joined(cell: Any) -> Any:
    """The values behind a list as one text, each once."""
    if not isinstance(cell, Gathered):
        return cell
    texts = (conversation_text(each) if is_messages(each) else cells.text(_joined(each)) for each in cell)
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def _digest(row: Record) -> bytes:
    return blake2b(ascii(row).encode(), digest_size=16).digest()
