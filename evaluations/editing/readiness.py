"""What a study still lacks, and how much work it will be. It names no case, tool or model."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from django.db.models import Count, Sum
from django.db.models.functions import Length

from evaluations.assignment.work_left import count_reviews_left
from evaluations.blinding.acceptance import keeps_review_shut
from evaluations.corpus.batches import is_importing
from evaluations.editing.forecast import Plan, forecast_plans
from evaluations.models import Answer, Case, Item, Output, Study
from evaluations.studies.backlog import is_catching_up
from evaluations.studies.members import reviewing_members
from evaluations.studies.questions import current_questions

# The estimate's assumptions, which the page states.
CHARACTERS_A_MINUTE = 1_200
SECONDS_AN_ANSWER = 10


@dataclass(frozen=True)
class Point:
    """`step` is where to mend it: questions, cases, documents, masking, guidance, rules or people."""

    step: str
    text: str


@dataclass(frozen=True)
class Readiness:
    # These stop a launch, and the warnings do not.
    missing: list[Point]
    warnings: list[Point]
    cases: int
    outputs: int
    items: int
    members: int
    # One reviewer's work on one screen is a review.
    reviews_left: int
    minutes_left: int
    # The work that waits, with and without `overlap` and stopping.
    plans: list[Plan]


def readiness(study: Study) -> Readiness:
    cases = Case.objects.filter(study=study, exclusion="")
    outputs = Output.objects.filter(study=study, case__exclusion="", error="")
    live = Item.objects.filter(study=study, retired=False, case__exclusion="")
    items = dict(live.values_list("question").annotate(Count("pk")))
    case_count, output_count = cases.count(), outputs.count()
    members = reviewing_members(study).count()
    texts = [(cases, "document__text"), (cases, "prompt"), (cases, "reference"), (outputs, "text")]
    characters = sum(rows.aggregate(all=Sum(Length(column), default=0))["all"] for rows, column in texts)
    once_through = characters / CHARACTERS_A_MINUTE + sum(items.values()) * SECONDS_AN_ANSWER / 60
    reviews_left = count_reviews_left(study)
    minutes_left = ceil(once_through * reviews_left / max(study.task_count, 1))
    return Readiness(
        missing=list(_missing(study, case_count, output_count, items)),
        warnings=list(_warnings(study, output_count, members)),
        cases=case_count,
        outputs=output_count,
        items=sum(items.values()),
        members=members,
        reviews_left=reviews_left,
        minutes_left=minutes_left,
        plans=forecast_plans(study, minutes_left) if reviews_left else [],
    )


def _missing(study: Study, cases: int, outputs: int, items: dict[int, int]) -> Iterator[Point]:
    questions = current_questions(study)
    if not questions:
        yield Point("questions", "There is no question yet.")
    if is_importing(study):
        yield Point("cases", "An import is still running.")
    elif not cases:
        yield Point("cases", "There are no cases yet.")
    if keeps_review_shut(study):
        yield Point("masking", "Some names in the outputs could give a tool away. Nobody has accepted the masking yet.")
    if is_catching_up(study):
        yield Point("questions", "The last change is still being applied to the cases. Reload in a moment.")
        return
    for scheme in (each.scheme for each in questions if cases and each.pk not in items):
        if not outputs:
            lack = "is about outputs, and there are none. Upload them, or remove the question"
        elif scheme.paired:
            lack = "needs outputs of two tools for one case. Upload more, or remove the question"
        else:
            lack = "applies to none of the outputs. Change or remove it"
        yield Point("questions", f"“{scheme.prompt}” {lack}.")


def _warnings(study: Study, outputs: int, members: int) -> Iterator[Point]:
    protocol = study.protocol
    if members < protocol.reviewers and count_reviews_left(study) > members * study.task_count:
        have = "you are the only member who can review" if members == 1 else f"only {members} members can review"
        cases = "Some cases need" if protocol.overlap < 1 else "Each case needs"
        yield Point("people", f"{cases} {protocol.reviewers} reviewers, and {have}.")
    if failed := Case.objects.filter(study=study, exclusion="", document__failure__gt="").count():
        yield Point("documents", f"The text of {failed:,} document{'s' * (failed > 1)} could not be read.")
    elif Case.objects.filter(study=study, exclusion="", document__unreadable_pages__0__isnull=False).exists():
        yield Point("documents", "Some pages of a PDF could not be read.")
    if outputs and all(each.scheme.about == "case" for each in current_questions(study)):
        yield Point("questions", "No question is about outputs, so reviewers will not see them.")
    if not protocol.guidance.strip():
        yield Point("guidance", "Reviewers have no guidance.")
    if protocol.reference == "imported" and not Answer.objects.filter(study=study, stage="reference").exists():
        yield Point("rules", "The reference is to be imported, and no label at the stage “reference” has been.")
