"""Reads what a grid knows of each item. Cells, filters, orders and counts all come from these, so they agree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce

from evaluations.corpus.carried_items import Sharing
from evaluations.grid.scope import Grid
from evaluations.models import Answer, Item, Origin, Prediction, Question
from evaluations.models.bulk import among
from evaluations.references.rows import ITEM_COLUMNS, Row, complete_rows
from evaluations.reports.reading.reference import IMPORTED
from evaluations.schemes.answers import Span
from evaluations.schemes.questions import NON_ANSWERS, Scheme
from evaluations.schemes.questions.preference import OPPOSITE


class Vote(NamedTuple):
    """One reviewer's answer that counts."""

    label: str
    origin: str
    note: str
    spans: list[Any]
    marks: list[dict[str, Any]]
    page_quotes: list[dict[str, Any]]
    advised: bool = False
    # What its reviewer wrote while blind, if this is their revision of an answer in words.
    revised_from: str | None = None


@dataclass
class Entry:
    """An item, and a pair of outputs once for each of its tools. A blind lead's holds nothing past `status`."""

    item: int
    case: int
    question: Question
    status: str
    label: str = ""
    origin: str = ""
    spans: Sequence[Span] = ()
    tool: str = ""
    run: str = ""
    part: str = ""
    # In a pair, the other output's tool.
    rival: str = ""
    sealed: bool = False
    # Its label and votes are those of an identical output.
    carried: bool = False
    votes: list[Vote] = field(default_factory=list)
    # By the name of a model's run. Empty for a call that failed.
    predictions: dict[str, str] = field(default_factory=dict)

    @property
    def scheme(self) -> Scheme:
        return self.question.scheme

    @property
    def answered(self) -> list[str]:
        """What each reviewer who could judge it answered."""
        return [vote.label for vote in self.votes if vote.label not in NON_ANSWERS]

    @property
    def labels(self) -> list[str]:
        """Its settled label, or for a counted question every vote or tag."""
        if self.scheme.adjudicated:
            return [self.label] if self.label else []
        if self.scheme.tagged:
            return list(dict.fromkeys(tag for label in self.answered for tag in self.scheme.typed(label)))
        return [] if self.scheme.free_text else self.answered

    @property
    def advised(self) -> int:
        """How many of its answers followed a lead's reply about the case."""
        return sum(vote.advised for vote in self.votes)

    @property
    def reviewers_disagree(self) -> bool:
        pairs = () if self.scheme.free_text else combinations(set(self.answered), 2)
        return any(self.scheme.consensus(pair) is None for pair in pairs)

    def agrees_with(self, predicted: str) -> bool:
        """Whether a prediction would have agreed with the label as a reviewer's answer. The report's rule."""
        try:
            read = self.scheme.read(predicted)
        except ValueError:
            return False
        return read not in NON_ANSWERS and self.scheme.consensus([self.label, read]) is not None


def read_entries(grid: Grid, case_ids: Sequence[int], questions: Sequence[Question]) -> dict[int, list[Entry]]:
    """By case, the entries on these questions. An excluded case has none, unless a report counted it."""
    asked = {question.pk: question for question in questions}
    items = asking(Item.with_exercises.filter(case__in=among(case_ids)), list(asked))
    if not grid.counted:
        items = items.filter(retired=False, case__exclusion="")
    found: dict[int, list[Entry]] = defaultdict(list)
    for entry in _read_labelled(grid, items, asked) if grid.unblinded else _read_statuses(items, asked):
        found[entry.case].append(entry)
    return found


def asking(items: QuerySet[Item], question_ids: list[int]) -> QuerySet[Item]:
    """Narrow a few cases' items to some questions.

    The sum keeps the database from the index on questions, in which it would walk every case's items.
    """
    return items.alias(asks=F("question") + 0).filter(asks__in=question_ids)


def _read_statuses(items: QuerySet[Item], asked: dict[int, Question]) -> Iterator[Entry]:
    for pk, case, question, status in items.values_list("pk", "case", "question", "status"):
        if status:
            yield Entry(pk, case, asked[question], status)


def _read_labelled(grid: Grid, items: QuerySet[Item], asked: dict[int, Question]) -> Iterator[Entry]:
    columns = items.values_list(
        "output__tool", "output__run", "field", "other__tool", "other__run", "carried", "pk", *ITEM_COLUMNS
    )
    about = {values[6]: (Row(*values[6:]), values[:6]) for values in columns}
    then = grid.counted.look_up(list(about)) if grid.counted else None
    rows = [about[pk][0] for pk in sorted(about if then is None else then)]
    readable = [row for row in rows if not grid.is_sealed(row.split)]
    ids = [row.item for row in readable]
    labelled = {row.item: row for row in complete_rows(grid.study, grid.source, readable)}
    votes = _read_votes(grid, ids, [row.item for row in readable if asked[row.question].scheme.free_text])
    predictions = _read_predictions(grid, ids) if grid.view.compares_models else {}
    for row in rows:
        tool, run, part, rival, rival_run, carried = about[row.item][1]
        if not grid.shows(tool, rival):
            continue
        entry = Entry(row.item, row.case, asked[row.question], row.status, tool=tool or "", run=run or "", part=part)
        entry.rival, entry.sealed = rival or "", row.item not in labelled
        if now := labelled.get(row.item):
            entry.status, entry.label, entry.origin, entry.spans = now.status, now.label, now.origin, now.spans
            entry.votes, entry.predictions = votes[row.item], predictions.get(row.item, {})
            entry.carried = bool(carried)
            if carried == Item.Carried.TIE:
                entry.votes = [Vote("tie", Origin.RULE, "", [], [], [])]
        if then is not None:
            past = then[row.item]
            if not past.label or past.label != entry.label:
                entry.status, entry.label, entry.origin, entry.spans = past.status, past.label, "", ()
            entry.predictions = entry.predictions or past.predictions
        yield entry
        if rival:
            turned = [vote._replace(label=OPPOSITE.get(vote.label, vote.label)) for vote in entry.votes]
            yield replace(entry, tool=rival, run=rival_run, rival=entry.tool, votes=turned)


def _read_votes(grid: Grid, item_ids: list[int], worded_ids: list[int]) -> dict[int, list[Vote]]:
    """By item, the answers that count. No lead rules on an answer in words, so there a revision stands by itself."""
    stage = Answer.Stage.REFERENCE if grid.source == IMPORTED else Answer.Stage.BLIND
    latest = _read_latest(grid, item_ids, stage)
    if worded_ids and stage == Answer.Stage.BLIND:
        for key, revision in _read_latest(grid, worded_ids, Answer.Stage.REVISED).items():
            if revision.label != (first := latest[key].label if key in latest else ""):
                latest[key] = revision._replace(revised_from=first)
    votes = defaultdict(list)
    for (item, _), vote in latest.items():
        if vote.label:
            votes[item].append(vote)
    return votes


def _read_latest(grid: Grid, item_ids: list[int], stage: str) -> dict[tuple[int, int], Vote]:
    """By item and reviewer, the last answer at this stage."""
    sharing = Sharing(item_ids)
    answers = Answer.objects.filter(item__in=among(sharing.ids), stage=stage)
    if stage != Answer.Stage.REFERENCE:
        answers = answers.filter(origin__in=grid.protocol.counted_origins)
    if grid.counted:
        answers = answers.alias(came=Coalesce("batch__created_at", "at")).filter(came__lte=grid.counted.snapshot.at)
    given = sharing.spread(answers.order_by("pk").values_list("item", "reviewer", *Vote._fields[:-1]))
    return {(item, reviewer): Vote(sharing.face(item, label), *said) for item, reviewer, label, *said in given}


def _read_predictions(grid: Grid, item_ids: list[int]) -> dict[int, dict[str, str]]:
    found: dict[int, dict[str, str]] = defaultdict(dict)
    said = Prediction.objects.filter(item__in=among(item_ids)).order_by("model_run")
    for item, model, run, label in said.values_list("item", "model_run__model", "model_run__run", "label"):
        if grid.view.model in ("", model):
            found[item][model if run == "1" else f"{model}, run {run}"] = label
    return found
