"""Cases as a lead sees them: statuses but no labels, and hidden columns only once unblinded."""

from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Self
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q
from pydantic import BaseModel

from evaluations.assignment.seats import still_blind_tasks
from evaluations.assignment.spared_outputs import find_spared_outputs
from evaluations.blinding import case_search, exposures
from evaluations.blinding.masking import Masker, masker
from evaluations.blinding.names import Masked
from evaluations.blinding.shown_parts import show_parts
from evaluations.blinding.shown_values import excerpt, show_case
from evaluations.blinding.values import ShownCase
from evaluations.conversations.parts import Part
from evaluations.models import Assignment, Batch, Case, Item, Output, Reviewer, Study
from evaluations.models.bulk import among
from evaluations.schemes.status import Status
from evaluations.schemes.validation import Text
from evaluations.studies.questions import questions_by_id

PAGE = 50


class CaseFilters(BaseModel):
    words: Text = ""
    excluded: bool = False
    # The last case of the page before.
    after: UUID | None = None


@dataclass(frozen=True)
class Identity:
    """What reviewers may not know of a case."""

    key: str
    family: str
    split: str
    kind: str
    metadata: dict[str, Any]

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(case.key, case.family, case.split, case.kind, case.metadata)


@dataclass(frozen=True)
class CaseLine:
    id: UUID
    excerpt: str
    # How many of its items have each status.
    status: dict[str, int]
    exclusion: str
    identity: Identity | None


@dataclass(frozen=True)
class CasePage:
    count: int
    lines: list[CaseLine]
    more: bool


@dataclass(frozen=True)
class CaseOutput:
    """Numbered in shuffled order. `tool` and `run` are None, and failed and spared runs left out, until unblinding."""

    number: int
    text: str
    error: str
    tool: str | None
    run: str | None
    parts: tuple[Part, ...]
    context: str | None


@dataclass(frozen=True)
class CaseItem:
    id: UUID
    question: str
    prompt: str
    # The number of the output that it is about.
    output: int | None
    field: str
    status: str
    queue: str


@dataclass(frozen=True)
class OpenedCase:
    id: UUID
    case: ShownCase
    exclusion: str
    identity: Identity | None
    outputs: list[CaseOutput]
    items: list[CaseItem]
    # The outputs' tags, which have no status.
    tags: list[CaseItem]
    # Whether the outputs' items and tags are left out, since the lead has yet to review a new version here.
    statuses_withheld: bool


def list_cases(lead: Reviewer, filters: CaseFilters) -> CasePage:
    """List a page of cases.

    By key once unblinded. Until then by random id, since the order of import often follows the split.
    """
    exposures.log_results_seen(lead)
    unblinded = exposures.is_unblinded(lead)
    cases, order = Case.objects.filter(study=lead.study_id), "key" if unblinded else "uid"
    if filters.excluded:
        cases = cases.exclude(exclusion="")
    if words := filters.words.strip():
        cases = cases.filter(
            case_search.find_unblinded(lead.study, words) if unblinded else case_search.find_blind(words)
        )
        if not unblinded:
            shown = case_search.keep_shown(lead.study, words, list(cases.values_list("pk", flat=True)))
            cases = Case.objects.filter(pk__in=among(shown))
    rest = cases
    if filters.after:
        last = Case.objects.filter(study=lead.study_id, uid=filters.after).values(order)
        rest = cases.filter(**{f"{order}__gt": last[:1]})
    ids = list(rest.order_by(order).values_list("pk", flat=True)[: PAGE + 1])
    page = Case.objects.filter(pk__in=ids[:PAGE]).defer("prompt", "reference").annotate(opening=excerpt())
    counts = _status_counts(ids[:PAGE])
    lines = [
        CaseLine(case.uid, case.opening, counts[case.pk], case.exclusion, Identity.of(case) if unblinded else None)
        for case in page.order_by(order)
    ]
    return CasePage(cases.count() if words or filters.excluded else count_cases(lead.study), lines, len(ids) > PAGE)


def count_cases(study: Study) -> int:
    """Count a study's cases: from indexes alone, unless an import has rows to hide."""
    if Batch.objects.filter(study=study, visible=False).exists():
        return Case.objects.filter(study=study).count()
    every = Case.everything.filter(study=study)
    return every.count() - every.filter(exercise__gt="").count()


def open_case(lead: Reviewer, case: Case) -> OpenedCase:
    """Show a case with its outputs and statuses. It holds no answer and no label, so it bars nobody."""
    exposures.log_results_seen(lead)
    unblinded = exposures.is_unblinded(lead)
    runs = Output.objects.filter(case=case)
    # An output that stays unjudged beside the others would be known for the beaten tool's.
    spared = set() if unblinded else find_spared_outputs(lead.study, case)
    runs = runs if unblinded else runs.filter(error="").exclude(pk__in=spared)
    shuffled = sorted(runs, key=lambda run: sha256(f"{lead.study.seed}:output:{run.pk}".encode()).digest())
    hide = masker(lead.study, case)
    outputs = {run.pk: _show_output(number, run, None if unblinded else hide) for number, run in enumerate(shuffled, 1)}
    tagging = [pk for pk, question in questions_by_id(lead.study_id).items() if question.scheme.tagged]
    listed = ~Q(status="") | Q(question__in=tagging, output__isnull=False)
    live = Item.objects.filter(listed, case=case, retired=False).select_related("question", "source")
    # Identical outputs lead to one item, and look alike whichever of them was carried over.
    withheld = not unblinded and _could_look_up_baseline(lead, case)
    if withheld:
        live = live.filter(output=None)
    items = [
        CaseItem(
            id=(item.source or item).uid,
            question=item.question.key,
            prompt=item.question.scheme.prompt,
            output=outputs[item.output_id].number if item.output_id else None,
            field=item.field,
            status=item.status,
            queue=(item.source or item).queue,
        )
        for item in live.order_by("question__position", "field")
        if item.output_id not in spared
    ]
    items.sort(key=lambda item: item.output or 0)
    return OpenedCase(
        id=case.uid,
        case=show_case(case, case.document),
        exclusion=case.exclusion,
        identity=Identity.of(case) if unblinded else None,
        outputs=list(outputs.values()),
        items=[item for item in items if item.status],
        tags=[item for item in items if not item.status],
        statuses_withheld=withheld,
    )


def _could_look_up_baseline(lead: Reviewer, case: Case) -> bool:
    """Whether an output's status would tell them which card of a screen that they have yet to lock is the older.

    That holds for a screen that they were dealt and, once they have read results, for one that they could be.
    """
    outputs = list(Output.objects.filter(case=case, error="").values_list("pk", "added_later"))
    seen = {pk <= lead.unblinded_through_output for pk, _ in outputs}
    if len(seen) < 2 and not any(later for _, later in outputs):
        return False
    tasks = still_blind_tasks(lead).filter(case=case, closed=False).exclude(slots=[])
    own = Assignment.objects.filter(reviewer=lead, task=OuterRef("pk"))
    unlocked = Q(Exists(own.exclude(state__in=(Assignment.State.LOCKED, Assignment.State.WITHDRAWN))))
    return tasks.filter(unlocked | Q(~Exists(own), vacant=True) if True in seen else unlocked).exists()


def _show_output(number: int, run: Output, hide: Masker | None) -> CaseOutput:
    """Without `hide` it is shown as it was stored, with its tool."""
    if hide is None:
        parts = show_parts(Masked(run.text), run.parts)
        return CaseOutput(number, run.text, run.error, run.tool, run.run, parts, run.context or None)
    text = hide(run.text)
    return CaseOutput(number, text.text, "", None, None, show_parts(text, run.parts), hide(run.context).text or None)


def _status_counts(case_ids: list[int]) -> dict[int, dict[str, int]]:
    items = Item.objects.filter(case__in=case_ids, retired=False).exclude(status="")
    counts: dict[int, dict[str, int]] = defaultdict(lambda: {status.value: 0 for status in Status})
    for case_id, status, count in items.values_list("case", "status").annotate(Count("pk")):
        counts[case_id][status] = count
    return counts
