"""What one import brought to a study, and what has come to rest on it since."""

from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import chain
from operator import or_
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluations.blinding.sealed_looks import sealed_cases
from evaluations.corpus.scorers import defined_methods
from evaluations.models import (
    Act,
    Answer,
    Assignment,
    Batch,
    Case,
    Correction,
    Exposure,
    FrozenItem,
    Guess,
    Item,
    Job,
    Mapping,
    ModelRun,
    Output,
    Passage,
    PastEntry,
    Placement,
    Prediction,
    Probe,
    ProbeVerdict,
    Question,
    Ruling,
    Sample,
    Scorer,
    SignOff,
    TagCheck,
    TrialItem,
)
from evaluations.models.bulk import among
from evaluations.schemes.scorers import Hybrid

# These read the study first and write about its items afterwards.
_RACING_JOBS = ("reference_set.freeze", "scorer.run", "audit.run", "baseline.fit")
# What a sheet can fill in on earlier cases, but only until the review begins.
_COMPLETED = ["key", "family", "split", "prompt", "reference"]


class ImportRows:
    """A batch's rows, whether it is visible or undone."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.study = batch, batch.study
        self.cases, self.outputs = self.of(Case), self.of(Output)
        self.reopened_cases = self.of(Correction).filter(reopens=True).values("case")

    @cached_property
    def question_ids(self) -> list[int]:
        """The questions that it brought, with the versions that were made of them since."""
        brought = Question.objects.filter(pk__in=self.batch.summary.get("questions", {}).get("added", []))
        versions = Question.objects.filter(Exists(brought.filter(key=OuterRef("key"), pk__lte=OuterRef("pk"))))
        return list(versions.filter(study=self.study).values_list("pk", flat=True))

    def of(self, model: Any) -> QuerySet[Any]:
        rows: QuerySet[Any] = model._base_manager.filter(batch=self.batch)
        return rows

    @property
    def items(self) -> QuerySet[Item]:
        """The items that go with it: those of its cases, outputs and questions, and those that its corrections opened.

        A pair of older outputs that it merely named is not among them.
        """
        own = Q(case__batch=self.batch) | Q(output__batch=self.batch) | Q(other__batch=self.batch)
        own |= Q(question__in=self.question_ids)
        if "newest_item" in self.batch.summary:
            own |= Q(case__in=self.reopened_cases, pk__gt=self.batch.summary["newest_item"])
        return Item.everything.filter(own, study=self.study)

    @property
    def judged_items(self) -> Q:
        """A filter for rows about an item that it answered or ruled on."""
        judged = [self.of(model).values(item) for model in (Answer, Ruling) for item in ("item", "item__source")]
        return reduce(or_, (Q(item__in=each) for each in judged))

    @cached_property
    def scorer_names(self) -> list[str]:
        return list(self.of(Scorer).values_list("name", flat=True))

    @property
    def predictions(self) -> QuerySet[Prediction]:
        """Its own predictions, and the verdicts of the scorers that it defined."""
        own = Q(batch=self.batch) | Q(model_run__model__in=self.scorer_names)
        return Prediction.everything.filter(own, study=self.study)

    def earlier_keys(self) -> list[str]:
        """The keys that cases had before it gave them their own."""
        renamed = self.of(Correction).filter(before__has_key="key")
        return [before["key"] for before in renamed.values_list("before", flat=True)]

    def case_ids(self) -> list[int]:
        """Every case whose items, statuses or tasks it reached."""
        ids = set(self.cases.values_list("pk", flat=True))
        for model, path in ((Output, "case"), (Item, "case"), (Correction, "case")):
            ids.update(self.of(model).values_list(path, flat=True))
        if self.question_ids:
            ids.update(Item.everything.filter(question__in=self.question_ids).values_list("case", flat=True))
        for judgments in (Answer, Ruling):
            ids.update(self.of(judgments).values_list("item__case", flat=True))
        return sorted(ids)

    def shows(self, assignments: QuerySet[Assignment]) -> list[Assignment]:
        """Those of these assignments that show one of its cases, outputs or new versions."""
        reached = Q(task__case__batch=self.batch) | Q(task__case__in=self.outputs.values("case"))
        reached |= Q(task__case__in=self.reopened_cases)
        near = list(assignments if self.question_ids else assignments.filter(reached))
        items = self.items.filter(pk__in=among({pk for each in near for pk in each.item_ids}))
        outputs = self.outputs.filter(pk__in=among({pk for each in near for slot in each.slots for pk in slot}))
        asked, shown = (set(rows.values_list("pk", flat=True)) for rows in (items, outputs))
        return [each for each in near if asked & {*each.item_ids} or shown.intersection(chain(*each.slots))]


def find_obstacles(rows: ImportRows, numbers: dict[int, int]) -> Iterator[str]:
    """Why an import cannot be undone, in words that name nothing hidden. `numbers` gives each batch's number."""
    if any(rows.of(model).exists() for model in (Exposure, SignOff, PastEntry)):
        yield "It restored an exported study with its record, which stays whole. Delete the study instead."
        return
    yield from find_work(rows, Answer.objects.all(), Assignment.objects.all())
    if later := sorted({numbers[pk] for pk in _later_batches(rows) if pk in numbers}):
        yield f"A later import builds on it: undo import {' and '.join(map(str, reversed(later)))} first."
    yield from find_records(rows)


def find_work(rows: ImportRows, answers: QuerySet[Answer], assignments: QuerySet[Assignment]) -> Iterator[str]:
    """What people did here that rests on an import. Only these answers and assignments are looked at."""
    study, since, about_it = rows.study, rows.batch.created_at, Q(item__in=rows.items)
    given = answers.filter(study=study, batch=None)
    locks = assignments.filter(study=study, state=Assignment.State.LOCKED)
    its_own = Exists(rows.items.filter(pk=OuterRef("item")))
    if given.filter(its_own).exists() or rows.shows(locks):
        yield "Someone has answered on its rows."
    completed = rows.of(Correction).filter(reopens=False, output=None, after__has_any_keys=_COMPLETED)
    if completed.exists() and _has_begun_without(rows):
        yield "The review has begun on the keys, families, splits or prompts that it gave to earlier cases."
    corrected = Prediction.everything.filter(pk__in=rows.of(Correction).values("prediction"))
    suggested = [Exists(each.filter(item=OuterRef("item"))) for each in (rows.predictions, corrected)]
    shown = Q(suggested[0]) | Q(suggested[1])
    rulings, checks = (each.objects.filter(study=study, batch=None, at__gte=since) for each in (Ruling, TagCheck))
    if given.filter(shown, suggestion__gt="", at__gte=since).exists():
        yield "Someone has been shown its predictions as suggestions, and has answered beside them."
    ruled = about_it | rows.judged_items
    if rulings.filter(ruled | (shown & Q(after_suggestions=True))).exists() or checks.filter(ruled).exists():
        yield "A lead has ruled on its rows."


def find_records(rows: ImportRows) -> Iterator[str]:
    """The samples, trials, seals and other records that undoing an import would change."""
    study, since, about_it = rows.study, rows.batch.created_at, Q(item__in=rows.items)
    if (sample := Sample.everything.filter(study=study).first()) and _placed(rows, sample).exists():
        yield "The study's sample was drawn from its rows."
    trial_items = TrialItem.objects.filter(study=study)
    read_since = Q(trial__started_at__gte=since) & (rows.judged_items | Q(item__in=rows.predictions.values("item")))
    if trial_items.filter(about_it | read_since | Q(item__case__in=rows.reopened_cases)).exists():
        yield "A trial uses its rows."
    if study.protocol.sealed and sealed_cases(study).filter(pk__in=among(rows.case_ids())).exists():
        yield "Some of its rows are in a sealed split."
    if FrozenItem.objects.filter(about_it, study=study).exists():
        yield "A reference set holds its rows, and a frozen set never changes."
    if Mapping.objects.filter(study=study, approved_at__gte=since, source__in=rows.of(Answer).values("item__question")):
        yield "Its labels were carried over to another question by an approved mapping."
    if rows.items.filter(case__in=rows.reopened_cases, correction=None).exclude(former_document=None).exists():
        yield "A document that it corrected has been replaced since."
    if _is_part_of_a_hybrid(rows):
        yield "A hybrid scorer is made of its predictions. Remove that scorer first."
    if Job.objects.filter(study=study, function__in=_RACING_JOBS, finished_at=None).exists():
        yield "A freeze, a scorer or an audit is running. Try again once it has finished."


def _has_begun_without(rows: ImportRows) -> bool:
    others = Answer.objects.filter(study=rows.study).exclude(batch=rows.batch)
    return others.exists() or Assignment.objects.filter(study=rows.study).exists()


def _placed(rows: ImportRows, sample: Sample) -> QuerySet[Placement]:
    """The places in the sample whose outputs, labels or strata it brought."""
    judged = Q(output__in=rows.of(Answer).values("item__output")) | Q(output__in=rows.of(Ruling).values("item__output"))
    own = Q(output__batch=rows.batch) | Q(output__case__in=rows.reopened_cases)
    scored = Q(output__in=rows.predictions.filter(model_run__model=sample.scorer).values("item__output"))
    return Placement.objects.filter(own | judged | scored, study=rows.study)


def _is_part_of_a_hybrid(rows: ImportRows) -> bool:
    names = {*rows.of(ModelRun).values_list("model", flat=True), *rows.scorer_names}
    others = (each for each in defined_methods(rows.study) if each.name not in rows.scorer_names)
    return any(isinstance(each, Hybrid) and names & {*each.parts} for each in others)


def _later_batches(rows: ImportRows) -> Iterator[int]:
    batch = rows.batch
    about_it = Q(item__in=rows.items)
    of_its_case, of_its_output = Q(case__batch=batch), Q(output__batch=batch)
    corrected = Q(prediction__in=rows.of(Prediction).values("pk")) | Q(case__in=rows.of(Correction).values("case"))
    links: list[tuple[Any, Q]] = [
        (Case, Q(key__in=among(rows.earlier_keys(), "text"))),
        (Output, of_its_case),
        (Passage, of_its_case | Q(case__in=rows.reopened_cases)),
        (Answer, about_it),
        (Ruling, about_it | rows.judged_items),
        (Prediction, about_it),
        (Probe, of_its_output),
        (Guess, of_its_output),
        (ProbeVerdict, Q(probe__batch=batch)),
        (Correction, of_its_case | of_its_output | corrected),
    ]
    if rows.cases.exists() or rows.outputs.exists():
        # An addition after unblinding is known by how many rows came before it.
        links.append((Act, Q(kind=Act.Kind.ADDITION)))
    if not Batch.objects.filter(study=rows.study, pk__gt=batch.pk, visible=True).exists():
        return
    for model, link in links:
        later = model._base_manager.filter(link, study=rows.study, batch__gt=batch.pk, batch__visible=True)
        yield from later.order_by().values_list("batch", flat=True).distinct()


def replaced_questions(rows: ImportRows) -> QuerySet[Question]:
    """The questions that made way for the import's own."""
    return Question.objects.filter(pk__in=rows.batch.summary.get("questions", {}).get("removed", []))
