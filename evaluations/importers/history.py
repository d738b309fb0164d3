"""Restores an export's history.jsonl into a new study, between its outputs and its labels.

`references.history` writes the file, and docs/study-folder.md describes its entries.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Max, Q

from evaluations.corpus import batches
from evaluations.errors import Invalid
from evaluations.formats import cells, limits
from evaluations.importers.audits import restore_examined, restore_mappings
from evaluations.importers.decisions import restore_sign_offs, restore_tag_checks, restore_terms
from evaluations.importers.frozen import FrozenSets
from evaluations.importers.guesses import restore_guesses
from evaluations.importers.labels import NAME_LENGTH, ORIGINS, Said, read_said
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.importers.scoring import restore_placements, restore_sample
from evaluations.importers.sources import Source
from evaluations.importers.targets import Target, Targets, span_pairs
from evaluations.importers.trials import TrialHistory
from evaluations.models import Answer, Bar, Case, Exposure, Item, Output, PastEntry, Question, Reviewer, Ruling
from evaluations.schemes.answers import RULING_FLAGS
from evaluations.schemes.questions import Scheme, read_scheme

FILE = "history.jsonl"
BARRING_NO_FAMILY = (Exposure.Kind.UNBLINDED, Exposure.Kind.LOOK_ALIKE)


def import_history(load: Load, source: Source) -> None:
    assert source.folder
    history = _History(load)
    frozen = FrozenSets(load, source.folder, history.targets)
    readers: dict[str, Callable[[list[Row]], None]] = {
        "question": history.questions,
        "retired_item": history.retired_items,
        "exclusion": history.exclusions,
        "answer": history.answers,
        "ruling": history.rulings,
        "exposure": history.exposures,
        "reference_set": frozen.sets,
        "frozen_item": frozen.items,
        "guess": partial(restore_guesses, load),
        "examined": partial(restore_examined, load),
        "mapping": partial(restore_mappings, load),
        "terms": partial(restore_terms, load),
        "tag_check": partial(restore_tag_checks, load),
        "sign_off": partial(restore_sign_offs, load),
        "sample": partial(restore_sample, load),
        "placement": partial(restore_placements, load),
        **TrialHistory(load).readers(),
    }
    for rows in load.chunks(source):
        kinds = defaultdict(list)
        for row in rows:
            kinds[row.need("entry")].append(row)
        for kind, read in readers.items():
            if kind in kinds:
                read(kinds.pop(kind))
        load.insert(PastEntry, ["entry"], [(dict(row.cells),) for others in kinds.values() for row in others])
    frozen.store_items()
    load.superseded_through = Answer.everything.filter(batch=load.batch).aggregate(last=Max("pk", default=0))["last"]


class _History:
    def __init__(self, load: Load) -> None:
        self.load = load
        self._versions: dict[tuple[str, int], Question] = {}
        # By the name that the file gives each. The target is empty if its entry was refused.
        self._retired: dict[str, Target] = {}

    def questions(self, rows: list[Row]) -> None:
        """A study starts with version 1 of each question in study.toml, whose entry comes before the retired ones."""
        for row in rows:
            key, version = row.need("question"), _whole(row, "version")
            questions = Question.objects.filter(study=self.load.study, key=key)
            if row.read("current", cells.boolean):
                question = questions.filter(current=True).first()
            elif scheme := row.read("definition", _scheme):
                question = Question(study=self.load.study, key=key, current=False, definition=scheme.definition())
                question.position = _whole(row, "position")
            else:
                question = None
            if question is None or not row.sound:
                continue
            if questions.filter(version=version).exclude(pk=question.pk).exists():
                row.refuse("version", f'"{key}" has a version {version} already')
                continue
            question.version = version
            with batches.writing(self.load.batch):
                question.save()
            self._versions[key, version] = question

    def retired_items(self, rows: list[Row]) -> None:
        case_ids = self.load.case_ids(rows)
        found = Output.everything.filter(case__in=case_ids).values_list("case", "tool", "run", "pk")
        outputs = {(case, tool, run): pk for case, tool, run, pk in found}
        new, named = [], []
        for row, case in zip(rows, case_ids, strict=True):
            name, question = row.need("retired_item"), self._versions.get((row.key("question"), _whole(row, "version")))
            self._retired[name] = Target(None)
            pair = [outputs.get((case or 0, row.key(f"{side}tool"), row.key(f"{side}run"))) for side in ("", "other_")]
            if question is None:
                row.refuse("question", "no earlier entry gives this version of the question")
            elif row.sound:
                new.append((case, question.pk, *pair, row.key("field"), True))
                named.append((name, question.scheme, case))
        self.load.insert(Item, ("case", "question", "output", "other", "field", "retired"), new)
        for (name, scheme, case), pk in zip(named, self.load.newest_ids(Item, len(new)), strict=True):
            self._retired[name] = Target(scheme, pk, case)

    def exclusions(self, rows: list[Row]) -> None:
        with batches.writing(self.load.batch):
            for row, case in zip(rows, self.load.case_ids(rows), strict=True):
                if not row.has("reason"):
                    row.refuse("reason", "it is empty")
                Case.everything.filter(pk=case or 0).update(exclusion=row.text("reason"))

    def answers(self, rows: list[Row]) -> None:
        new = []
        for row, (target, spans) in zip(rows, self.targets(rows), strict=True):
            stage, reviewer = _choice(row, "stage", Answer.Stage.values), self._reviewer(row)
            said = self._said(row, target, stage, spans)
            if row.sound:
                new.append((target.item, reviewer, stage, *said))
        self.load.insert(Answer, ("item", "reviewer", "stage", *Said._fields), new)

    def rulings(self, rows: list[Row]) -> None:
        new = []
        for row, (target, spans) in zip(rows, self.targets(rows), strict=True):
            action, reviewer = _choice(row, "action", Ruling.Action.values), self._reviewer(row)
            said = self._said(row, target, "ruling", spans)
            flags = [bool(row.read(flag, cells.boolean)) for flag in RULING_FLAGS]
            if action == Ruling.Action.RULE:
                row.need("label")
                self.load.restored_rulings.add((target.item, reviewer))
            if row.sound:
                said_values = (said.label, said.origin, said.spans, said.note, said.metadata, said.at, said.page_quotes)
                new.append((target.item, reviewer, action, *said_values, *flags))
        columns = (
            "item",
            "reviewer",
            "action",
            "label",
            "origin",
            "spans",
            "reason",
            "metadata",
            "at",
            "page_quotes",
            *RULING_FLAGS,
        )
        self.load.insert(Ruling, columns, new)

    def exposures(self, rows: list[Row]) -> None:
        on_cases, on_items = ([row for row in rows if row.has(column)] for column in ("case", "question"))
        cases = dict(zip(on_cases, self.load.case_ids(on_cases), strict=True))
        items = {row: target.item for row, (target, _) in zip(on_items, self.targets(on_items), strict=True)}
        new = []
        for row in rows:
            kind, at = _choice(row, "kind", Exposure.Kind.values), self._at(row)
            reviewer = self._reviewer(row) if row.has("reviewer") else None
            if row.sound:
                new.append((reviewer, kind, cases.get(row), items.get(row), row.text("reason"), at))
        self.load.insert(Exposure, ("reviewer", "kind", "case", "item", "reason", "at"), new)
        self._end_blind_work([(reviewer, kind, case) for reviewer, kind, case, *_ in new if reviewer and case])

    def _end_blind_work(self, seen: list[tuple[int, str, int]]) -> None:
        """Someone who joins under the same name has still seen what they saw."""
        families = dict(Case.everything.filter(pk__in={case for *_, case in seen}).values_list("pk", "family"))
        bars = {(reviewer, families[case]) for reviewer, kind, case in seen if kind not in BARRING_NO_FAMILY}
        with batches.writing(self.load.batch):
            Bar.objects.bulk_create(
                [Bar(study=self.load.study, reviewer_id=reviewer, family=family) for reviewer, family in bars],
                ignore_conflicts=True,
            )
            for reviewer, kind, case in seen:
                if kind == Exposure.Kind.UNBLINDED:
                    earlier = Q(unblinded_through=None) | Q(unblinded_through__lt=case)
                    Reviewer.objects.filter(earlier, pk=reviewer).update(unblinded_through=case)

    def targets(self, rows: list[Row]) -> list[tuple[Target, list[list[int]]]]:
        """Each row's item and spans. Those of a retired item may point into a text that has been replaced."""
        live = Targets(self.load, [row for row in rows if not row.has("retired_item")])
        found = []
        for row in rows:
            if not (name := row.key("retired_item")):
                target = live.find(row)
                found.append((target, live.spans(row, target)))
                continue
            if name not in self._retired:
                row.refuse("retired_item", "no earlier entry gives this item")
            target = self._retired.get(name, Target(None))
            row.sound &= target.item is not None
            found.append((target, row.read("spans", span_pairs) or []))
        return found

    def _said(self, row: Row, target: Target, stage: str, spans: list[list[int]]) -> Said:
        said = read_said(row, target, stage, _choice(row, "origin", ORIGINS), spans, limits.TEXT_LENGTH)
        return said._replace(at=said.at or self.load.batch.created_at, metadata=row.read("metadata", _object) or {})

    def _at(self, row: Row) -> datetime:
        return row.read("at", cells.moment) or self.load.batch.created_at

    def _reviewer(self, row: Row) -> int | None:
        name = row.need("reviewer", NAME_LENGTH)
        return self.load.reviewer_id(name) if row.sound else None


def _choice(row: Row, column: str, choices: Sequence[str]) -> str:
    return row.need(column) and row.one_of(column, choices)


def _whole(row: Row, column: str) -> int:
    value = row.read(column, cells.integer) if row.need(column) else None
    if value is not None and not 0 <= value < 2**31:
        row.refuse(column, f"{value} is out of range")
    return value or 0


def _object(cell: Any) -> dict[str, Any]:
    if not isinstance(cell, dict):
        raise Invalid("it must be a JSON object")
    return cell


def _scheme(cell: Any) -> Scheme:
    return read_scheme(_object(cell))
