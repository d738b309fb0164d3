"""A mapped sheet's labels and predictions, wherever their case, output, question and author are written."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from evaluations.formats import cells
from evaluations.formats.tables.nested import Gathered, Record
from evaluations.importers.mapping.headers import SUCCESS, names_a_model, words_of
from evaluations.importers.mapping.new_questions import Draft
from evaluations.importers.mapping.records import Output, Records
from evaluations.importers.mapping.roles import NEW, NEW_LOWER, NEW_QUESTIONS, Answers, Side
from evaluations.importers.mapping.start import MOST_QUESTIONS
from evaluations.importers.mapping.values import Ask, LabelReader
from evaluations.importers.sources import TABLES
from evaluations.schemes.questions import Scheme, fold

UNNAMED = "Unnamed"
NEW_OPTIONS = [(NEW, "A new question"), (NEW_LOWER, "A new question, where a low answer is the good one")]
ORIGINS = [("human", "a person"), ("model", "a model"), ("rule", "a rule or a script")]
_NAMING = ("question", "reviewer", "model", "field", "model_run")
_ITEM = ("case", "question", "tool", "run", "other_tool", "other_run", "field", "stage")


class Given(NamedTuple):
    """One cell's answer. `place` is its place in a list of answers that name no author."""

    number: int
    record: Record
    case: str
    answers: Answers
    cell: Any
    place: int | None


class AnswerReader:
    def __init__(self, records: Records) -> None:
        self._records, self._layout, self._setting = records, records.layout, records.setting
        self._readers: dict[str, LabelReader] = {}
        self._schemes: dict[str, Scheme | None] = {}
        self._unnamed: Counter[tuple[Any, ...]] = Counter()
        self._respondents: dict[int, str] = {}
        self._own_form = self._layout.is_own_form
        self._headers: Sequence[str] = ()

    def draft_questions(self, drafts: dict[str, Draft]) -> None:
        """Add this sheet's answers to the drafts of the new questions, by their wording."""
        for given in self._given(self._layout.answers, set()):
            name, wording = self._question_name(given)
            # A question on which the model said nothing is still to be asked.
            suggests = self._setting.holdings.start == "documents" and given.answers.table == "predictions"
            if name not in NEW_QUESTIONS or self._setting.holdings.question(wording):
                continue
            if suggests or cells.key(given.cell):
                draft = drafts.setdefault(fold(wording), Draft(wording, name == NEW_LOWER, suggests))
            if cells.key(given.cell):
                tools = [cells.key(given.record.get(side.tool)) or side.name for side in self._sides(given.answers)]
                draft.add(given.cell, list(filter(None, tools)))

    def rows(self, table: str, rest: set[str]) -> Iterator[tuple[int, Record, Record]]:
        """Each of a table's rows, with its number and the record that it came from."""
        details = {name: column for name, column in self._layout.details.items() if name in TABLES[table].names}
        for given in self._given([each for each in self._layout.answers if each.table == table], rest):
            is_empty = cells.key(given.cell) is None
            if is_empty and (given.answers.fixed.keys() & {"case", "model"} and "error" not in details):
                self._setting.tally["Empty cells, which give no answer"] += 1
                continue
            row = {name: _entry(given.record.get(column), given.place) for name, column in details.items()}
            row |= {"case": self._case(given)}
            if quotes := given.answers.fixed.get("quote"):
                row["quote"] = given.record.get(quotes)
            name, wording = self._question_name(given)
            scheme = self._scheme(name, wording)
            if row["case"] is None or (scheme is None and (name or wording)):
                continue
            row["question"] = scheme.key if scheme else None
            for said in (
                self._said(given, scheme, row.get("quote")) if scheme and not is_empty else [self._about(given, scheme)]
            ):
                if said is not None and (whole := self._with_author(row | said, given, table)):
                    yield given.number, whole, given.record

    def question_key(self, name: str) -> str | None:
        """The key of the question that a value stands for. None if it is unknown, or to be left out."""
        scheme = self._scheme(self._meant(name), name)
        return scheme.key if scheme else None

    def _given(self, wanted: Sequence[Answers], rest: set[str]) -> Iterator[Given]:
        records, details = self._records, self._layout.details
        groups: dict[str, list[Answers]] = defaultdict(list)
        for each in wanted:
            groups[each.column.scope].append(each)
        for group in groups.values():
            columns = [each.column.name for each in group]
            within = records.scopes([*columns, *records.case_columns, *records.output_columns])
            near = [column for column in details.values() if records.scopes([column]) <= within]
            keys = [*records.output_columns, *(details[name] for name in _NAMING if details.get(name) in near)]
            for number, record, case in records.read(keys, [*columns, *near], rest):
                for answers in group:
                    cell = record.get(answers.column.name)
                    if isinstance(cell, Gathered) or self._lists_answers(cell, answers):
                        yield from (
                            Given(number, record, case.key, answers, each, at) for at, each in enumerate(cell or ())
                        )
                    else:
                        yield Given(number, record, case.key, answers, cell, None)

    def _lists_answers(self, cell: Any, answers: Answers) -> bool:
        """Whether a cell is a list of several people's answers, and not one answer's tags."""
        if not isinstance(cell, list) or "question" in self._layout.details or "reviewer" in self._layout.details:
            return False
        scheme = self._setting.holdings.question(answers.fixed.get("question", ""))
        return not scheme.tagged if scheme else bool(cell) and not any(isinstance(each, str) for each in cell)

    def _question_name(self, given: Given) -> tuple[str, str]:
        """What names an answer's question, with the wording that a new question would take."""
        answers = given.answers
        name = answers.fixed.get("question") or cells.key(given.record.get(self._layout.details.get("question", "")))
        if not name or name not in NEW_QUESTIONS:
            return self._meant(name) if name else "", name or ""
        names_another = self._layout.roles[answers.column.name] in ("each_reviewer", "each_case", "each_model")
        usual = Path(self._records.name).stem if names_another else answers.column.wording or answers.column.own_header
        return name, answers.fixed.get("wording") or usual

    def _meant(self, name: str) -> str:
        """The question that a value stands for, or "" while that is not known or if it is to be left out."""
        holdings, meanings = self._setting.holdings, self._setting.meanings
        if ask := meanings.met("question", name):
            return ask.answer or ""
        if name not in self._schemes:
            self._schemes[name] = holdings.question(name)
        # A question that this import makes is still asked about, so that the choice can be changed.
        is_new = self._schemes[name] in holdings.new
        is_known = self._schemes[name] and not (is_new and holdings.takes_questions)
        if is_known and meanings.meaning("question", name, is_new) is None:
            return name
        options = [(each.key, each.prompt) for each in holdings.questions if each not in holdings.new]
        words = set(words_of(name))
        near = [key for key, prompt in options if words and words <= {*words_of(key), *words_of(prompt)}]
        ask = Ask("question", name, f'Which question is "{name[:200]}"?', [*options, *NEW_OPTIONS])
        ask.likely = near[0] if len(near) == 1 else None
        if holdings.takes_questions and (is_new or len(meanings.asks) < MOST_QUESTIONS):
            ask.answer = NEW
        if (answer := meanings.ask(ask).answer) and answer not in NEW_QUESTIONS:
            ask.answer = scheme.key if (scheme := holdings.question(answer)) else None
            ask.text += "" if scheme else f' The study has no question "{answer}".'
        return ask.answer or ""

    def _scheme(self, name: str, wording: str) -> Scheme | None:
        name = wording if name in NEW_QUESTIONS else name
        if name not in self._schemes:
            self._schemes[name] = self._setting.holdings.question(name)
        return self._schemes[name]

    def _case(self, given: Given) -> str | None:
        holdings, meanings = self._setting.holdings, self._setting.meanings
        if not (name := given.answers.fixed.get("case")):
            is_of_documents = holdings.start == "documents" and self._setting.documents and not self._layout.content
            if not (is_of_documents and given.case) or holdings.has_case(given.case):
                return given.case
            words = f'No document is named "{given.case[:200]}". Which one is meant?'
            ask = meanings.met("case", given.case) or meanings.ask(
                Ask("case", given.case, words, [(key, key) for key in holdings.coming]), any_topic=False
            )
            return ask.answer or None
        found = self._records.header_texts.get(name) or holdings.case_named(name) or holdings.case_with_texts([name])
        if found and meanings.meaning("case", name, any_topic=False) is None:
            return found
        ask = meanings.ask(Ask("case", name, f'Which case is "{name[:200]}"? Give its id or its file\'s name.', []))
        return (holdings.case_named(ask.answer) or ask.answer) if ask.answer else None

    def _sides(self, answers: Answers) -> Sequence[Side]:
        """The outputs that a column's answers can be about."""
        sides = self._layout.sides
        if name := answers.fixed.get("tool"):
            column = found.name if (found := self._records.sheet.profile.find(name)) else None
            own = [side for side in sides if column in (side.text, side.tool) or fold(side.name) == fold(name)]
            return own[:1] or [Side("", "", name, "")]
        tools = () if sides or self._own_form else self._setting.holdings.tools
        return [Side("", "", min(tools), "")] if len(tools) == 1 else sides

    def _about(self, given: Given, scheme: Scheme | None) -> Record | None:
        """The output that an answer is about. None if that is left out."""
        sides = self._sides(given.answers)
        if not sides or (scheme and scheme.about == "case" and not scheme.paired and not self._own_form):
            return {}
        outputs = [self._records.output(given.record, side, given.case) for side in sides[:2]]
        return _naming(*outputs[: 2 if scheme and scheme.paired else 1])

    def _said(self, given: Given, scheme: Scheme, quote: Any) -> Iterator[Record | None]:
        if scheme.key not in self._readers:
            self._readers[scheme.key] = LabelReader(scheme, self._setting.meanings)
        reader, answers = self._readers[scheme.key], given.answers
        if self._setting.holdings.start == "documents" and answers.table == "predictions" and scheme.cites_evidence:
            label = reader.read_state(given.cell, quote)
        elif self._own_form and answers.table == "predictions" and not self._setting.meanings.given:
            # What a model said is scored as it said it.
            label = given.cell
        elif scheme.paired and len(self._sides(answers)) > 1:
            yield from self._preferences(given, reader)
            return
        else:
            means_success = not SUCCESS.isdisjoint(words_of(answers.column.own_header))
            label = reader.read(given.cell, means_success, asks=answers.table == "labels")
        if label is not None and (about := self._about(given, scheme)) is not None:
            yield about | {"label": label}

    def _preferences(self, given: Given, reader: LabelReader) -> Iterator[Record | None]:
        """A winner among a record's outputs, as a win over each of the others."""
        sides, profile = self._sides(given.answers), self._records.sheet.profile
        outputs = [self._records.output(given.record, side, given.case) for side in sides]
        if not self._headers:
            self._headers = [profile.require(side.text or side.tool).own_header for side in sides]
        winner = reader.read_winner(given.cell, [each.tool if each else "" for each in outputs], self._headers)
        for (first, one), (second, other) in combinations(enumerate(outputs), 2) if winner is not None else ():
            if one and other and one.tool == other.tool and not self._own_form:
                self._setting.tally["Preferences between two outputs of one tool, which were left out"] += 1
            elif (isinstance(winner, str) or winner in (first, second)) and (about := _naming(one, other)):
                yield about | {"label": winner if isinstance(winner, str) else "win" if winner == first else "loss"}

    def _with_author(self, row: Record, given: Given, table: str) -> Record | None:
        """Add who gave an answer, and for a label what they are. None if it is to be left out."""
        answers, column = given.answers, given.answers.column
        author = "reviewer" if table == "labels" else "model"
        name = answers.fixed.get(author)
        if given.place is not None and (name or author not in row):
            name = f"{name or column.header.rpartition('.')[0] or UNNAMED} {given.place + 1}"
        if name or author not in row:
            row[author] = name or (column.own_header if table == "predictions" else self._unnamed_author(row, given))
            if row[author] is None:
                return None
        if table == "labels" and "origin" not in row and self._setting.origin:
            row["origin"] = self._origin(cells.key(row["reviewer"]) or "")
        return row if row.get("origin", True) is not False else None

    def _unnamed_author(self, row: Record, given: Given) -> str | None:
        """Name the author of a label who has no name. Repeats count as several people only once that is confirmed."""
        if "case" in given.answers.fixed:
            if given.number not in self._respondents:
                name = f"Respondent {cells.key(row.get('at')) or given.number}"
                self._unnamed[name,] += 1
                self._respondents[given.number] = name + (f" ({n})" if (n := self._unnamed[name,]) > 1 else "")
            return self._respondents[given.number]
        item = [cells.key(row.get(name)) or "" for name in _ITEM]
        key = (*item[:2], *sorted([tuple(item[2:4]), tuple(item[4:6])]), *item[6:])
        self._unnamed[key] += "label" in row
        if (count := self._unnamed[key]) < 2:
            return UNNAMED
        words = "Several rows answer the same question on the same thing, and no column says by whom. What are they?"
        ask = Ask("repeats", "answers", words, [("people", "answers by different reviewers")])
        return f"{UNNAMED} {count}" if self._setting.meanings.ask(ask, any_topic=False).answer else None

    def _origin(self, reviewer: str) -> str | bool | None:
        """The file's origin, unless that is "human" and the reviewer is named like a model. False to leave it out."""
        origin, meanings = self._setting.origin, self._setting.meanings
        is_doubted = origin == "human" and not self._own_form and _is_like_a_model(reviewer)
        if not is_doubted and meanings.meaning("origin", reviewer, any_topic=False) is None:
            return origin
        ask = Ask("origin", reviewer, f'Is the reviewer "{reviewer}" a person?', ORIGINS, likely="model")
        return meanings.ask(ask, any_topic=False).answer or False


def _is_like_a_model(name: str) -> bool:
    return names_a_model(name) or not {"llm", "auto", "model", "bot"}.isdisjoint(words_of(name))


def _entry(cell: Any, place: int | None) -> Any:
    """What goes with one entry of a list of answers."""
    return cell[place] if isinstance(cell, Gathered) and place is not None and place < len(cell) else cell


def _naming(*outputs: Output | None) -> Record | None:
    named: Record = {}
    for prefix, output in zip(("", "other_"), outputs, strict=False):
        if output is None:
            return None
        named |= {f"{prefix}tool": output.tool, f"{prefix}run": output.run}
    return named
