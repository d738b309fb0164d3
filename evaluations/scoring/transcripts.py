"""All that is known about a scored output, for an admin who has unblinded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from evaluations.blinding.exposures import require_unblinded
from evaluations.conversations import parts as conversation
from evaluations.corpus.carried_items import Sharing
from evaluations.corpus.scorers import pass_fail_questions
from evaluations.corpus.splits import sealed_splits
from evaluations.errors import NotFound
from evaluations.models import Answer, Item, Placement, Prediction, Probe, ProbeVerdict, Reviewer, Ruling
from evaluations.schemes.questions import Scheme
from evaluations.scoring.verdicts import FAULTS, outcome

PAGE = 50


@dataclass(frozen=True)
class Scored:
    """`outcome` is pass, fail, undecided or error. `fault` says whose error a failure is, once reviewers have said."""

    scorer: str
    outcome: str
    fault: str | None
    explanation: str
    # A hybrid's `components`, `policy` and `conflict`; a grader's `call`; an imported scorer's other columns.
    details: dict[str, Any]


@dataclass(frozen=True)
class Judgment:
    reviewer: str
    stage: str
    label: str
    origin: str
    note: str


@dataclass(frozen=True)
class ShownProbe:
    id: UUID
    kind: str
    text: str
    verdicts: list[Scored]


@dataclass(frozen=True)
class Transcript:
    """`id` is the item's. `selection` is drawn, person or conflict, or empty for an output outside the sample."""

    id: UUID
    case: str
    tool: str
    run: str
    question: str
    question_prompt: str
    prompt: str
    reference: str
    output: str
    parts: tuple[conversation.Part, ...]
    context: str
    selection: str
    status: str
    passed: bool | None
    answers: list[Judgment]
    verdicts: list[Scored]
    probes: list[ShownProbe]


def scored_items(admin: Reviewer, search: str = "", *, probed: bool = False) -> QuerySet[Item]:
    """The items of pass/fail questions, but for those of a sealed split."""
    require_unblinded(admin)
    study = admin.study
    items = Item.objects.filter(study=study, question__in=pass_fail_questions(study), case__exclusion="", retired=False)
    items = items.exclude(case__split__in=sealed_splits(study))
    if search := search.replace("\0", "").strip():
        named = Q(case__key=search) | Q(output__tool=search)
        items = items.filter(named | Q(output__text__icontains=search) | Q(case__prompt__icontains=search))
    if probed:
        items = items.filter(output__in=Probe.objects.filter(study=study).values("output"))
    return items.select_related("case", "question", "output").order_by("pk")


def scored_item(admin: Reviewer, uid: UUID) -> Item:
    if item := scored_items(admin).filter(uid=uid).first():
        return item
    raise NotFound("There is no such output.")


def transcripts(admin: Reviewer, items: Sequence[Item]) -> list[Transcript]:
    require_unblinded(admin)
    outputs = [item.output_id for item in items]
    placed = Placement.objects.filter(output__in=outputs).values_list("output", "drawn", "picked")
    selection = {output: "drawn" if drawn else picked for output, drawn, picked in placed}
    answers, predictions, probes = _answers(items), defaultdict(list), defaultdict(list)
    for prediction in Prediction.objects.filter(item__in=items).select_related("model_run").order_by("model_run"):
        predictions[prediction.item_id].append(prediction)
    for probe in Probe.objects.filter(output__in=outputs).prefetch_related("verdicts").order_by("pk"):
        probes[probe.output_id, probe.question].append(probe)

    def transcript(item: Item) -> Transcript:
        case, output, scheme = item.case, item.output, item.question.scheme
        assert output is not None
        passed = _passed(admin, item, answers[item.pk])
        return Transcript(
            id=item.uid,
            case=case.key,
            tool=output.tool,
            run=output.run,
            question=scheme.key,
            question_prompt=scheme.prompt,
            prompt=case.prompt,
            reference=case.reference,
            output=output.text,
            parts=conversation.Transcript.load(output.text, output.parts).parts,
            context=output.context,
            selection=selection.get(output.pk, ""),
            status=item.status,
            passed=passed,
            answers=answers[item.pk],
            verdicts=[_scored(_name(each), each, scheme, passed) for each in predictions[item.pk]],
            probes=[_probe(probe, scheme) for probe in probes[output.pk, scheme.key]],
        )

    return [transcript(item) for item in items]


def _answers(items: Sequence[Item]) -> dict[int, list[Judgment]]:
    """Each reviewer's latest answer at each stage, and then the ruling in force."""
    latest: dict[int, dict[tuple[str, str], Judgment]] = defaultdict(dict)
    sharing = Sharing([item.pk for item in items])
    given = Answer.objects.filter(item__in=sharing.ids).order_by("pk")
    for item, *said in sharing.spread(given.values_list("item", "reviewer__name", "stage", "label", "origin", "note")):
        latest[item][said[0], said[1]] = Judgment(*said)
    rulings = Ruling.objects.filter(item__in=sharing.ids).exclude(action=Ruling.Action.ASK).order_by("pk")
    decided = rulings.values_list("item", "action", "reviewer__name", "label", "origin", "reason")
    for item, (action, name, *said) in {item: rest for item, *rest in sharing.spread(decided)}.items():
        if action == Ruling.Action.RULE:
            latest[item]["", "ruling"] = Judgment(name, "ruling", *said)
    return defaultdict(list, {item: list(said.values()) for item, said in latest.items()})


def _passed(admin: Reviewer, item: Item, answers: Sequence[Judgment]) -> bool | None:
    """Whether the output passed, by the study's own reference."""
    if admin.study.protocol.reference == "review":
        return item.question.scheme.passes(item.label)
    labels = {said.label for said in answers if said.stage == Answer.Stage.REFERENCE}
    return item.question.scheme.passes(labels.pop()) if len(labels) == 1 else None


def _name(prediction: Prediction) -> str:
    run = prediction.model_run
    return run.model if run.run == "1" else f"{run.model} (run {run.run})"


def _scored(name: str, verdict: Prediction | ProbeVerdict, scheme: Scheme, passed: bool | None) -> Scored:
    said = outcome(scheme, verdict.label, verdict.error)
    fault = None if passed is None else FAULTS.get((passed, said))
    return Scored(name, said, fault, verdict.error or verdict.rationale, verdict.metadata)


def _probe(probe: Probe, scheme: Scheme) -> ShownProbe:
    """Show a probe with its verdicts. No tool wrote a probe, so a wrong verdict on it is always the scorer's."""
    wrong = "fail" if probe.kind == Probe.Kind.PARAPHRASE else "pass"
    verdicts = [
        Scored(each.model, said, "scorer" if said == wrong else None, each.error or each.rationale, each.metadata)
        for each in sorted(probe.verdicts.all(), key=lambda each: each.pk)
        if (said := outcome(scheme, each.label, each.error))
    ]
    return ShownProbe(probe.uid, probe.kind, probe.text, verdicts)
