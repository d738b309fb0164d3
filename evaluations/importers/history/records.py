"""The entries that record the review itself: earlier questions and items, answers, rulings and exposures."""

from functools import cached_property
from typing import Any

from django.db.models import BigIntegerField
from django.db.models.functions import Coalesce, Greatest

from evaluations.corpus import batches
from evaluations.errors import Invalid
from evaluations.formats import cells, limits
from evaluations.importers.labels import ORIGINS, RULING_COLUMNS, LabelValues, read_label_values, with_known_version
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.importers.targets import Target, Targets, span_pairs
from evaluations.models import Answer, Case, Exposure, Item, Output, Question, Reviewer, Ruling
from evaluations.models.studies import EVERY_CASE
from evaluations.schemes.answers import RULING_FLAGS
from evaluations.schemes.questions import Scheme, read_scheme
from evaluations.studies.horizons import Horizon
from evaluations.studies.work_counts import store_bars

UNBLINDED = Exposure.Kind.UNBLINDED
BARRING_NO_FAMILY = (UNBLINDED, Exposure.Kind.LOOK_ALIKE)


class ReviewRecords:
    def __init__(self, load: Load) -> None:
        self.load = load
        self._versions: dict[tuple[str, int], Question] = {}
        # By the name that the file gives each. The target is empty if its entry was refused.
        self._retired: dict[str, Target] = {}

    def questions(self, rows: list[Row]) -> None:
        """Restore each question's versions.

        A study starts with version 1 of each question in study.toml, whose entry comes before the retired ones.
        """
        for row in rows:
            key, version = row.need("question"), whole_number(row, "version")
            questions = Question.objects.filter(study=self.load.study, key=key)
            if row.flag("current"):
                question = questions.filter(current=True).first()
            elif scheme := row.read("definition", _scheme):
                question = Question(study=self.load.study, key=key, current=False, definition=scheme.definition())
                question.position = whole_number(row, "position")
            else:
                question = None
            if question is None or not row.sound:
                continue
            if questions.filter(version=version).exclude(pk=question.pk).exists():
                row.refuse("version", f'"{key}" has a version {version} already')
                continue
            question.version = version
            with batches.batch_transaction(self.load.batch):
                question.save()
            self._versions[key, version] = question

    def retired_items(self, rows: list[Row]) -> None:
        case_ids = self.load.case_ids(rows)
        found = Output.everything.filter(case__in=case_ids).values_list("case", "tool", "run", "pk")
        outputs = {(case, tool, run): pk for case, tool, run, pk in found}
        new, named = [], []
        for row, case in zip(rows, case_ids, strict=True):
            name, question = (
                row.need("retired_item"),
                self._versions.get((row.key("question"), whole_number(row, "version"))),
            )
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
        with batches.batch_transaction(self.load.batch):
            for row, case in zip(rows, self.load.case_ids(rows), strict=True):
                if not row.has("reason"):
                    row.refuse("reason", "it is empty")
                Case.everything.filter(pk=case or 0).update(exclusion=row.text("reason"))

    def answers(self, rows: list[Row]) -> None:
        new = []
        for row, (target, spans) in zip(rows, self.targets(rows), strict=True):
            stage, reviewer = row.need_one_of("stage", Answer.Stage.values), self.load.reviewer_id(row)
            said = self._said(row, target, stage, spans)
            if row.sound:
                new.append((target.item, reviewer, stage, *said))
        self.load.insert(Answer, ("item", "reviewer", "stage", *LabelValues._fields), new)

    def rulings(self, rows: list[Row]) -> None:
        new = []
        for row, (target, spans) in zip(rows, self.targets(rows), strict=True):
            action, reviewer = row.need_one_of("action", Ruling.Action.values), self.load.reviewer_id(row)
            said = self._said(row, target, "ruling", spans)
            flags = [row.flag(flag) for flag in RULING_FLAGS]
            if action == Ruling.Action.RULE:
                row.need("label")
                self.load.restored_rulings.add((target.item, reviewer))
            if row.sound:
                new.append((target.item, reviewer, action, *said[: len(RULING_COLUMNS)], *flags))
        self.load.insert(Ruling, ("item", "reviewer", "action", *RULING_COLUMNS, *RULING_FLAGS), new)

    def exposures(self, rows: list[Row]) -> None:
        on_cases, on_items = ([row for row in rows if row.has(column)] for column in ("case", "question"))
        cases = dict(zip(on_cases, self.load.case_ids(on_cases), strict=True))
        items = {row: target.item for row, (target, _) in zip(on_items, self.targets(on_items), strict=True)}
        new = []
        for row in rows:
            kind, at = row.need_one_of("kind", Exposure.Kind.values), self.load.moment(row)
            reviewer = self.load.reviewer_id(row) if row.has("reviewer") else None
            case, newest_output = self._reach(row, cases.get(row)) if kind == UNBLINDED else (cases.get(row), 0)
            if row.sound:
                new.append((reviewer, kind, case or None, newest_output, items.get(row), row.text("reason"), at))
        self.load.insert(Exposure, ("reviewer", "kind", "case", "newest_output", "item", "reason", "at"), new)
        self._end_blind_work([each[:4] for each in new if each[0]])

    def bars(self, rows: list[Row]) -> None:
        """Restore the bars that leave a family's later cases and outputs open. They follow the exposures."""
        bars = {(self.load.reviewer_id(row), row.need("family")): self._reach(row) for row in rows}
        with batches.batch_transaction(self.load.batch):
            store_bars(self.load.study, {(who, family): reach for (who, family), reach in bars.items() if who})

    def _reach(self, row: Row, case: int | None = None) -> Horizon:
        """How far an unblinding or a bar reaches. One with no counts covers this case, those before, and any output."""
        if not row.has("cases"):
            return Horizon(case or 0, self._ids[1][-1])
        counts = (whole_number(row, column) for column in ("cases", "outputs"))
        return Horizon(*(ids[min(count, len(ids) - 1)] for ids, count in zip(self._ids, counts, strict=True)))

    @cached_property
    def _ids(self) -> list[list[int]]:
        """The ids of the import's cases and of its outputs, in order, each after a 0."""
        tables = (model.everything.filter(batch=self.load.batch).order_by("pk") for model in (Case, Output))
        return [[0, *rows.values_list("pk", flat=True)] for rows in tables]

    def _end_blind_work(self, seen: list[tuple[Any, ...]]) -> None:
        """Bar reviewers from what they had seen. Someone who joins under the same name has still seen what they saw."""
        families = dict(Case.everything.filter(pk__in={case for _, _, case, _ in seen}).values_list("pk", "family"))
        bars = {(who, families[case]) for who, kind, case, _ in seen if case and kind not in BARRING_NO_FAMILY}
        with batches.batch_transaction(self.load.batch):
            store_bars(self.load.study, dict.fromkeys(bars, Horizon(*(ids[-1] for ids in self._ids))))
            for who, kind, case, output in seen:
                if kind == Exposure.Kind.VIEWER:
                    case = output = EVERY_CASE
                elif kind != UNBLINDED or not case:
                    continue
                Reviewer.objects.filter(pk=who).update(
                    unblinded_through=Greatest(Coalesce("unblinded_through", 0), case, output_field=BigIntegerField()),
                    unblinded_through_output=Greatest(
                        "unblinded_through_output", output, output_field=BigIntegerField()
                    ),
                )

    def targets(self, rows: list[Row]) -> list[tuple[Target, list[list[int]]]]:
        """Each row's item and spans. Those of a retired item may point into a text that has been replaced.

        A frozen item's may come from the output that it was carried over from, which can end in more white space.
        """
        live = Targets(self.load, [row for row in rows if not row.has("retired_item")])
        found = []
        for row in rows:
            if not (name := row.key("retired_item")):
                target = live.find(row)
                is_frozen = row.key("entry") == "frozen_item"
                found.append((target, row.read("spans", span_pairs) or [] if is_frozen else live.spans(row, target)))
                continue
            if name not in self._retired:
                row.refuse("retired_item", "no earlier entry gives this item")
            target = self._retired.get(name, Target(None))
            row.sound &= target.item is not None
            found.append((target, row.read("spans", span_pairs) or []))
        return found

    def _said(self, row: Row, target: Target, stage: str, spans: list[list[int]]) -> LabelValues:
        said = read_label_values(row, target, stage, row.need_one_of("origin", ORIGINS), spans, limits.TEXT_LENGTH)
        said = with_known_version(self.load, said)
        return said._replace(at=said.at or self.load.batch.created_at, metadata=row.read("metadata", _object) or {})


def whole_number(row: Row, column: str) -> int:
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
