"""An import in progress: what its tables share, and the one way in which they store rows."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from evaluations.access.accounts import folded_name
from evaluations.corpus import batches
from evaluations.corpus.chunks import steps
from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.sizes import batches_by_size, size_of
from evaluations.importers.cited_cases import CitedCases
from evaluations.importers.column_habits import settle_columns
from evaluations.importers.corrections import CORRECTABLE, HINT, Corrections, StoreDocument
from evaluations.importers.deal_order import DealOrder
from evaluations.importers.problems import Problems
from evaluations.importers.rows import DecimalMarks, Row, Spellings
from evaluations.importers.sources import Source
from evaluations.models import Batch, Case, Output, Question, Reviewer, Study
from evaluations.models.base import Importable
from evaluations.models.bulk import among, insert

# Called with the number of rows read so far and what is going on. It may raise, which cancels the import.
Progress = Callable[[int, str], None]
Values = tuple[Any, ...]

CHUNK_ROWS = 10_000
NAME_LENGTH = 150

_folded = lru_cache(maxsize=1_000)(folded_name)
_folded_key = lru_cache(maxsize=1_000)(lambda key: cells.folded(key.strip()))


class Candidate(NamedTuple):
    """A sound row: what identifies it, and what it says."""

    row: Row
    key: Values
    values: Values


class Load:
    def __init__(
        self,
        study: Study,
        batch: Batch,
        progress: Progress,
        importer: Reviewer | None,
        questions: Sequence[Question],
        replace: bool = False,
        dry_run: bool = False,
    ) -> None:
        """`importer` is the member who uploads into a study that exists."""
        self.study, self.batch, self._progress, self.importer = study, batch, progress, importer
        # All that the study asks once the import appears.
        self.questions, self.dry_run = questions, dry_run
        self.problems = Problems()
        # Whether a row that differs from an earlier import's corrects it.
        self.replace, self.corrections = replace, Corrections(batch, _differ)
        self.added: Counter[str] = Counter()
        self.known: Counter[str] = Counter()
        self.empty_labels = self.off_vocabulary = self.rows_read = 0
        self.notes: list[str] = []
        self.cited_cases = CitedCases()
        self.files_read: set[Path] = set()
        # What conversations and pictures had that reviewers will not see, and how often.
        self.left_out: Counter[str] = Counter()
        # Where each case stands that has no input, which only its outputs' conversations can make up for.
        self.cases_without_input: dict[str, tuple[str, int]] = {}
        self.deal_order = DealOrder(batch)
        # Rows that point at a refused row, or into a table that could not be read, are not blamed for that.
        self.refused_cases: set[str] = set()
        self.cases_with_refused_outputs: set[str] = set()
        self.unread_tables: set[str] = set()
        # What history.jsonl brought: the newest of its answers, and the item and reviewer of each ruling.
        self.superseded_through = 0
        self.restored_rulings: set[Values] = set()
        # How many versions of the guidance history.jsonl has brought.
        self.guidance_versions = 0
        self.exported_closed = False
        self._questions = {cells.folded(question.key): question for question in questions}
        self._reviewers = {
            _folded(name): pk for name, pk in Reviewer.objects.filter(study=study).values_list("name", "pk")
        }

    def chunks(self, source: Source) -> Iterator[list[Row]]:
        """The source's rows, a bounded number of rows and of bytes at a time."""
        marks = DecimalMarks(source.table)
        for chunk in batches_by_size(self._rows(source), CHUNK_ROWS, lambda row: size_of(row.cells)):
            yield self._begun(chunk, source, marks)

    def _rows(self, source: Source) -> Iterator[Row]:
        try:
            for file, number, values in settle_columns(source.table, source.rows, self._is_scale):
                yield Row(file, number, values, self.problems)
        except Invalid as error:
            self.unread_tables.add(source.table)
            for problem in error.problems:
                self.problems.add(problem)

    def _is_scale(self, key: Any) -> bool:
        question = self._questions.get(_folded_key(key)) if isinstance(key, str) else None
        return bool(question and question.scheme.numeric)

    def _begun(self, chunk: list[Row], source: Source, marks: DecimalMarks) -> list[Row]:
        marks.check(chunk)
        self.rows_read += len(chunk)
        self.report(f"Reading {source.table}")
        return chunk

    def report(self, message: str) -> None:
        self._progress(self.rows_read, message)

    def insert(self, model: type[Importable], columns: Sequence[str], rows: Sequence[Values]) -> None:
        for step in steps(rows):
            with batches.batch_transaction(self.batch):
                insert(model, columns, step, study=self.study.pk, batch=self.batch.pk)

    def newest_ids(self, model: type[Importable], count: int) -> list[int]:
        """The ids of the rows that were just inserted, in their order."""
        newest = model.everything.filter(batch=self.batch).order_by("-pk")[:count]
        return sorted(newest.values_list("pk", flat=True))

    def unknown(
        self,
        table: str,
        candidates: Sequence[Candidate],
        columns: Sequence[str],
        stored: Mapping[Values, Values],
        store_document: StoreDocument | None = None,
    ) -> list[Candidate]:
        """The new rows. One that is stored already, or repeats an earlier one, must say the same in `columns`."""
        new: dict[Values, Candidate] = {}
        if self.replace and table in CORRECTABLE:
            taken, repeats = self.corrections.take(table, candidates, columns, stored, store_document)
            candidates = [each for each in candidates if each.key not in taken]
            self.known[table] += repeats
        for candidate in candidates:
            row, key, values = candidate
            if key not in stored and key not in new:
                new[key] = candidate
                continue
            earlier = stored[key] if key in stored else new[key].values
            differing = [name for name, a, b in zip(columns, earlier, values, strict=True) if _differ(name, a, b)]
            if differing:
                where = f"row {new[key].row.number}" if key in new else "an earlier row or import"
                cause = f"{where} has the same {_IDENTITY[table]}, but differs in {' and '.join(differing)}"
                can_correct = table in CORRECTABLE and not self.replace and self.corrections.is_earlier(table, key)
                row.refuse("", f"{cause}; {HINT}" if can_correct else cause)
            else:
                self.known[table] += 1
        self.added[table] += len(new)
        return list(new.values())

    def store(
        self,
        table: str,
        model: type[Importable],
        key: Sequence[str],
        columns: Sequence[str],
        candidates: Sequence[Candidate],
    ) -> None:
        """Insert the rows that are new. The first column of `key` must be indexed."""
        near = model.everything.filter(**{f"{key[0]}__in": among({each.key[0] for each in candidates})})
        # The keys come first, since the rows that are merely near may be far larger than these.
        wanted = {each.key for each in candidates}
        same = model.everything.filter(
            pk__in=among([row[0] for row in near.values_list("pk", *key) if row[1:] in wanted])
        )
        stored = {found[: len(key)]: found[len(key) :] for found in same.values_list(*key, *columns)}
        new = self.unknown(table, candidates, columns, stored)
        self.insert(model, (*key, *columns), [each.key + each.values for each in new])

    def spellings(self, model: type[Importable], column: str) -> Spellings:
        return Spellings(column, model.everything.filter(study=self.study).values_list(column, flat=True).distinct())

    def case_ids(self, rows: Sequence[Row]) -> list[int | None]:
        """Each row's case."""
        keys = [row.need("case") for row in rows]
        ids = self._cases(set(keys))
        if unknown := {key for key in keys if key not in ids and not key.isascii()}:
            # A case that is named after a file from macOS has its accents as separate characters.
            forms = self._cases({unicodedata.normalize(form, key) for key in unknown for form in ("NFC", "NFD")})
            found = {cells.composed(key): pk for key, pk in forms.items()}
            ids |= {key: pk for key in unknown if (pk := found.get(cells.composed(key)))}
        for row, key in zip(rows, keys, strict=True):
            if key and key not in ids:
                row.sound = False
                if key not in self.refused_cases and "cases" not in self.unread_tables:
                    row.refuse("case", f'there is no case "{key}"')
        return [ids.get(key) for key in keys]

    def _cases(self, keys: set[str]) -> dict[str, int]:
        return dict(Case.everything.filter(study=self.study, key__in=among(keys, "text")).values_list("key", "pk"))

    def question(self, row: Row) -> Question | None:
        key = row.need("question")
        question = self._questions.get(cells.folded(key))
        if key and question is None:
            keys = ", ".join(each.key for each in self._questions.values()) or "none"
            row.refuse("question", f'there is no question "{key}"; the study has {keys}')
        return question

    def output_ids(self, rows: Sequence[Row]) -> list[int | None]:
        """The output that each row names. A run that failed has none."""
        case_ids = self.case_ids(rows)
        usable = Output.everything.filter(case__in=among(set(filter(None, case_ids))), error="")
        ids = {
            (case, cells.composed(tool), run): pk
            for pk, case, tool, run in usable.values_list("pk", "case", "tool", "run")
        }
        found = []
        for row, case in zip(rows, case_ids, strict=True):
            tool, run = cells.composed(row.need("tool")), row.run("run")
            found.append(ids.get((case or 0, tool, run)))
            if found[-1] is None and row.sound:
                row.refuse("tool", f'case "{row.key("case")}" has no output from "{tool}" in run {run}')
        return found

    def moment(self, row: Row) -> datetime:
        """When the row says that it happened, or else the time of this import."""
        return row.read("at", cells.moment) or self.batch.created_at

    def reviewer_id(self, row: Row, column: str = "reviewer") -> int | None:
        """Find or create the row's reviewer.

        Names match in any letter case, as those of accounts do. A row that is at fault brings no new reviewer.
        """
        name = cells.composed(row.need(column, NAME_LENGTH))
        if not row.sound:
            return None
        if (known_as := _folded(name)) not in self._reviewers:
            with batches.batch_transaction(self.batch):
                reviewer, _ = Reviewer.objects.get_or_create(
                    study=self.study, name=name, defaults={"batch": self.batch}
                )
            self._reviewers[known_as] = reviewer.pk
        return self._reviewers[known_as]


_IDENTITY = {
    "cases": "case",
    "outputs": "case, tool and run",
    "predictions": "item, model and model_run",
    "passages": "case, question, retriever, start and end",
    "probes": "output, question and text",
    "probe verdicts": "probe and model",
    "placements": "case, tool and run",
    "labels": "item, reviewer and stage",
}


def _differ(column: str, earlier: Any, given: Any) -> bool:
    if column == "metadata":
        # A spreadsheet's "7" is JSON's 7. An answer given here has its slots and screen in its assignment.
        names = (earlier.keys() | given.keys()) - {"slot", "other_slot", "screen_id"}
        return any(cells.key(earlier.get(name)) != cells.key(given.get(name)) for name in names)
    if column == "policy":
        # One that was found in a case's outputs is not in the case's row.
        return bool(given) and earlier != given
    if column == "has_messages":
        return False
    if column == "quotes":
        # 0.1.0 kept only where a quote stood.
        return bool(earlier) and [each["text"] for each in earlier] != [each["text"] for each in given]
    # A row with no time was given that of its import.
    return earlier != given and not (column in ("at", "guidance_version") and given is None)
