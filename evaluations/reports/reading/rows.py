"""A study's rows, read once. Retired items, excluded cases and unfinished imports are left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from django.db.models import BooleanField, ExpressionWrapper, Q
from django.db.models.fields.json import KT
from numpy.typing import NDArray

from evaluations.corpus.discarded import Discarded, count_discarded
from evaluations.corpus.item_status import is_independent
from evaluations.corpus.predictions import presumed_run
from evaluations.corpus.sampled_items import skewing_sample
from evaluations.models import (
    Answer,
    Case,
    Item,
    ModelRun,
    Origin,
    Output,
    Prediction,
    Question,
    Reviewer,
    Sample,
    Study,
)
from evaluations.models.bulk import among
from evaluations.reports.reading.columns import (
    Codes,
    as_text,
    integers,
    last_of_each,
    numbers,
    one_of,
    optional_ids,
    places_in,
    positions,
    read_columns,
)
from evaluations.reports.reading.spans import SpanLists, Spans
from evaluations.schemes.questions import Scheme
from evaluations.schemes.status import Queue, Status
from evaluations.stats.clusters import Floats, Ints, Mask
from evaluations.stats.codes import ABSTAIN, ERROR, NONE, OFF_VOCABULARY, UNREADABLE
from evaluations.studies.overlap import Overlap
from evaluations.studies.questions import current_questions

STATUSES = [status.value for status in Status]
QUEUES = [queue.value for queue in Queue]
CARRIED = list(Item.Carried.values)
STAGES = list(Answer.Stage.values)
ORIGINS = [*Origin.values, "mixed"]
NOT_RECORDED = -9  # an imported answer's suggestion


@dataclass(frozen=True)
class Cases:
    """The cases as columns.

    `family`, `split` and `kind` are codes; the lists name them. `metadata` codes each case's JSON text.
    """

    id: Ints
    family: Ints
    # Its family's place in the stored random order.
    order: Ints
    split: Ints
    kind: Ints
    metadata: Ints
    # No text could be extracted from its file.
    unreadable: Mask
    families: list[str]
    splits: list[str]
    kinds: list[str]
    metadata_texts: list[str]
    excluded: int


@dataclass(frozen=True)
class Items:
    """The items as columns.

    In the order of their ids. `case` and `question` are positions; `output` and `other` are ids, or 0. `status`,
    `origin` and `queue` index STATUSES, ORIGINS and QUEUES, or are NONE. `label` is the review's. An item that is
    `carried` over shares the answers and rulings of its `source`, a position that is otherwise its own. A `turned` pair
    has its outputs the other way round than its source.
    """

    id: Ints
    case: Ints
    family: Ints
    split: Ints
    question: Ints
    output: Ints
    other: Ints
    status: Ints
    label: Ints
    origin: Ints
    queue: Ints
    carried: Mask
    source: Ints
    turned: Mask

    def __len__(self) -> int:
        return len(self.id)

    def having(self, status: str) -> Mask:
        return self.status == STATUSES.index(status)

    def find_sources(self, ids: Ints) -> Ints:
        """The position at which a judgment of each of these items counts, or -1."""
        return np.append(self.source, -1)[positions(self.id, ids)]

    def spread(self, sources: Ints) -> tuple[Ints, Ints]:
        """Repeat rows about sources for the items carried from them. Gives each row's index and item, by item."""
        order = np.argsort(sources, kind="stable")
        counts = np.bincount(sources, minlength=len(self))
        start, count = (np.cumsum(counts) - counts)[self.source], counts[self.source]
        within = np.arange(count.sum()) - np.repeat(np.cumsum(count) - count, count)
        return order[np.repeat(start, count) + within], np.repeat(np.arange(len(self)), count)


@dataclass(frozen=True)
class Answers:
    """The answer that counts for each item, reviewer and stage, in that order. `item` and `reviewer` are positions."""

    item: Ints
    reviewer: Ints
    # An id. For an imported answer it is 0, or a code below 0 if its row named a screen.
    assignment: Ints
    stage: Ints
    origin: Ints
    label: Ints
    suggestion: Ints
    seconds: Floats
    spans: Ints
    independent: Mask
    advised: Mask
    # The version of the guidance, or 0 if that is not known.
    guidance: Ints

    def where(self, keep: NDArray) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[keep] for field in fields(self)})

    def at(self, stage: str) -> Self:
        return self.where(self.stage == STAGES.index(stage))


@dataclass(frozen=True)
class Run:
    """One run of a model, with its label for every item: NONE where it made no prediction."""

    id: int
    # Its place in the study, from 1. Unlike the id, it is the same in an imported copy.
    number: int
    model: str
    run: str
    label: Ints
    spans: Spans
    trained_on: tuple[str, ...] | None


@dataclass(frozen=True)
class Rows:
    """A study as columns.

    Every label is a code into `labels.names`, whatever its question, or one of `stats.codes` below 0.
    """

    study: Study
    questions: list[Question]
    reviewers: list[Reviewer]
    labels: Codes
    span_lists: SpanLists
    cases: Cases
    items: Items
    answers: Answers
    runs: list[Run]
    # The run that people are taken to have seen, and the sample if it skews which outputs were reviewed.
    suggesting: ModelRun | None
    sample: Sample | None
    # The splits that were not read; see `snapshots.read_report_data`.
    left_out: Sequence[str] = ()
    discarded: Discarded = field(default_factory=Discarded)
    # For the study as it once was: whether some reviewers, by id, were discarded. It is for `Answer.objects.as_if`.
    were_discarded: Mapping[int, bool] = field(default_factory=dict)

    def counted(self, stage: str) -> Answers:
        """The answers at a stage by those whose answers fill seats."""
        origins = [ORIGINS.index(origin) for origin in self.study.protocol.counted_origins]
        return self.answers.where((self.answers.stage == STAGES.index(stage)) & np.isin(self.answers.origin, origins))

    @cached_property
    def blind(self) -> Answers:
        """The blind answers, each on the item that it was given to. An item that is carried over has none."""
        return self.counted(Answer.Stage.BLIND)

    @cached_property
    def wanted(self) -> Ints:
        """For each item, the answers that the study wants."""
        return Overlap.of(self.study).answers_wanted(self.cases.order)[self.items.case]

    @cached_property
    def independent(self) -> Answers:
        """The answers that count towards agreement."""
        return self.answers.where(self.answers.independent)

    def with_carried(self, answers: Answers) -> Answers:
        """These answers, again on each item that carries them over. It is for scores, and never for counting work."""
        if not self.items.carried.any():
            return answers
        row, item = self.items.spread(answers.item)
        every = replace(answers.where(row), item=item)
        if (turned := self.items.turned[item]).any():
            win, loss = self.labels["win"], self.labels["loss"]
            every.label[turned] = np.select([every.label == win, every.label == loss], [loss, win], every.label)[turned]
        return every

    def ratings(self, labels: Ints) -> Floats:
        """The numbers that labels of a scale stand for, and NaN for codes below 0."""
        distinct, index = np.unique(labels, return_inverse=True)
        return numbers([float(self.labels.names[code]) if code >= 0 else None for code in distinct])[index]

    @cached_property
    def comparable(self) -> Mask:
        """The items whose answers can be counted and compared: all but free text."""
        return self.items_where(lambda scheme: not scheme.free_text)

    def items_where(self, holds: Callable[[Scheme], bool]) -> Mask:
        """The items of the questions for which this holds."""
        return np.array([holds(question.scheme) for question in self.questions], bool)[self.items.question]

    def consensus(self, item: int, answers: Answers) -> int:
        """The label that an item's answers, among these, agree on; or NONE. An abstention agrees with nothing."""
        source = self.items.source[item]
        codes = answers.label[slice(*np.searchsorted(answers.item, [source, source + 1]))]
        if not codes.size or codes.min() < 0:
            return NONE
        scheme = self.questions[self.items.question[item]].scheme
        return self.labels[scheme.consensus([self.labels.names[code] for code in codes]) or ""]

    def spans_of(self, answers: Answers) -> Spans:
        return self.span_lists.spans(answers.item, answers.spans)


def read_rows(
    study: Study,
    left_out: Sequence[str] = (),
    questions: list[Question] | None = None,
    counted: Mapping[int, bool] | None = None,
    were_discarded: Mapping[int, bool] | None = None,
) -> Rows:
    """Read a study's cases, items, answers and predictions. Call it within `consistent_view`.

    For the study as it once was, `questions` stand in for the present ones, and `counted` overrules whether some
    cases, by id, are in the results, as `were_discarded` does for reviewers.
    """
    questions = current_questions(study) if questions is None else questions
    reviewers = list(Reviewer.objects.filter(study=study).order_by("pk"))
    labels = Codes(
        (label for question in questions for label in question.scheme.vocabulary),
        {"": NONE, "abstain": ABSTAIN, "unreadable": UNREADABLE, None: NOT_RECORDED},
    )
    span_lists, cases = SpanLists(), _cases(study, left_out, counted or {})
    items = _items(study, cases, questions, labels)
    were_discarded = were_discarded or {}
    answers = _answers(study, items, reviewers, labels, span_lists, were_discarded)
    discarded = count_discarded(study) if any(each.discarded_at for each in reviewers) else Discarded()
    runs = _runs(study, items, questions, labels)
    suggesting, sample = presumed_run(study), skewing_sample(study)
    return Rows(
        study,
        questions,
        reviewers,
        labels,
        span_lists,
        cases,
        items,
        answers,
        runs,
        suggesting,
        sample,
        left_out,
        discarded=discarded,
        were_discarded=were_discarded,
    )


def _cases(study: Study, left_out: Sequence[str], counted: Mapping[int, bool]) -> Cases:
    cases = Case.with_exercises.filter(study=study)
    families, splits, kinds, metadata = Codes(), Codes(), Codes(), Codes()
    back, out = (Q(pk__in=among([pk for pk in counted if counted[pk] == wanted])) for wanted in (True, False))
    query = cases.filter(Q(exclusion="", exercise="") | back).exclude(out).exclude(split__in=left_out).order_by("pk")
    excluded = cases.filter(exercise="").exclude(exclusion="").count()
    ids, family, order, split, kind, extra = read_columns(
        query.annotate(extra=as_text("metadata")),
        pk=integers,
        family=families,
        deal_order=integers,
        split=splits,
        kind=kinds,
        extra=metadata,
    )
    [failed] = read_columns(cases.filter(document__failure__gt=""), pk=integers)
    names = (families.names, splits.names, kinds.names, metadata.names)
    return Cases(ids, family, order, split, kind, extra, np.isin(ids, failed), *names, excluded)


def _items(study: Study, cases: Cases, questions: list[Question], labels: Codes) -> Items:
    """Read the items of these questions.

    A question that has since been given a new version keeps the items that were retired with it.
    """
    current, earlier = ([each.pk for each in questions if each.current == wanted] for wanted in (True, False))
    asked = Q(retired=False, question__in=current) | Q(question__in=earlier, former_document=None, correction=None)
    ids, case, question, *rest, carried, source = read_columns(
        Item.with_exercises.filter(Q(pk=0) | asked, study=study).order_by("pk"),
        pk=integers,
        case=integers,
        question=places_in(questions),
        output=optional_ids,
        other=optional_ids,
        status=one_of(STATUSES),
        label=labels,
        origin=one_of(ORIGINS),
        queue=one_of(QUEUES),
        carried=one_of(CARRIED),
        source=optional_ids,
    )
    case = positions(cases.id, case)
    kept = case >= 0
    ids, case, question, *rest, carried, source = (each[kept] for each in (ids, case, question, *rest, carried, source))
    source = np.where((found := positions(ids, source)) >= 0, found, np.arange(len(ids)))
    rest += [carried != NONE, source, carried == CARRIED.index(Item.Carried.TURNED)]
    return Items(ids, case, cases.family[case], cases.split[case], question, *rest)


def _answers(
    study: Study,
    items: Items,
    reviewers: list[Reviewer],
    labels: Codes,
    span_lists: SpanLists,
    were_discarded: Mapping[int, bool],
) -> Answers:
    answers = (
        Answer.objects.as_if(were_discarded)
        .filter(study=study)
        .annotate(cited=as_text("spans"), alone=is_independent(study))
    )
    ids, item, *rest = read_columns(
        answers.order_by("pk"),
        id=integers,
        item=integers,
        reviewer=places_in(reviewers),
        assignment=optional_ids,
        stage=one_of(STAGES),
        origin=one_of(ORIGINS),
        label=labels,
        suggestion=labels,
        seconds=numbers,
        cited=span_lists,
        alone=lambda values: np.array(values, bool),
        advised=lambda values: np.array(values, bool),
        guidance_version=optional_ids,
    )
    every = Answers(items.find_sources(item), *rest)
    # Only outputs split a case over several screens.
    if Output.objects.filter(study=study).exists():
        named = Answer.objects.filter(study=study, assignment=None, metadata__has_key="screen_id")
        known, screen = read_columns(named.annotate(screen=KT("metadata__screen_id")), id=integers, screen=Codes())
        at = positions(ids, known)
        every.assignment[at[at >= 0]] = -1 - screen[at >= 0]
    latest = last_of_each((every.item * len(reviewers) + every.reviewer) * len(STAGES) + every.stage)
    return every.where(latest[(every.item[latest] >= 0) & (every.label[latest] != NONE)])


def _runs(study: Study, items: Items, questions: list[Question], labels: Codes) -> list[Run]:
    span_lists = SpanLists()
    query = Prediction.objects.filter(study=study).annotate(
        cited=as_text("spans"), failed=ExpressionWrapper(~Q(error=""), BooleanField())
    )
    item, run_ids, label, failed, cited = read_columns(
        query, item=integers, model_run=integers, label=labels, failed=integers, cited=span_lists
    )
    item = positions(items.id, item)
    label[failed > 0] = ERROR
    named = np.flatnonzero((item >= 0) & (label >= 0))
    pairs, index = np.unique(label[named] * np.int64(len(questions)) + items.question[item[named]], return_inverse=True)
    known = [_known(questions[pair % len(questions)].scheme, labels.names[pair // len(questions)]) for pair in pairs]
    label[named[~np.array(known, bool)[index]]] = OFF_VOCABULARY

    runs, facts = [], study.protocol.models
    for number, run in enumerate(ModelRun.objects.filter(study=study).order_by("pk"), 1):
        own = (run_ids == run.pk) & (item >= 0)
        predicted = np.full(len(items), NONE)
        predicted[item[own]] = label[own]
        trained_on = facts[run.model].trained_on if run.model in facts else None
        spans = span_lists.spans(item[own], cited[own])
        runs.append(Run(run.pk, number, run.model, run.run, predicted, spans, trained_on))
    return runs


def _known(scheme: Scheme, label: str) -> bool:
    try:
        scheme.read(label)
    except ValueError:
        return False
    return True
