"""The shown form of a case and a question: the same for reviewers and for leads."""

from dataclasses import replace
from typing import Any

from django.db.models import TextField, Value
from django.db.models.functions import Coalesce, Left, NullIf

from evaluations.blinding.masking import masker
from evaluations.blinding.names import Masked
from evaluations.blinding.shown_parts import show_parts
from evaluations.blinding.values import ShownCase, ShownQuestion
from evaluations.models import Case, Document
from evaluations.schemes.questions import Scheme


def show_case(case: Case, document: Document | None) -> ShownCase:
    # A policy was written for the tools, and may name them.
    policy = masker(case.study, case)(case.policy).text if case.policy else None
    return replace(_show_texts(case, document), parts=show_parts(Masked(case.prompt), case.parts), policy=policy)


def _show_texts(case: Case, document: Document | None) -> ShownCase:
    prompt, reference = case.prompt or None, case.reference or None
    if document is None:
        return ShownCase(prompt, None, reference)
    pages = tuple(document.page_starts), tuple(document.unreadable_pages)
    return ShownCase(
        prompt,
        document.text,
        reference,
        document.failure or None,
        *pages,
        structure=tuple(document.structure),
        machine_read_pages=tuple(document.machine_read_pages),
        omissions=tuple(document.omissions),
    )


def show_question(scheme: Scheme) -> ShownQuestion:
    low, high = (scheme.typed(str(end)) if scheme.numeric else None for end in scheme.bounds)
    return ShownQuestion(
        key=scheme.key,
        type=scheme.type,
        about="output" if scheme.paired else scheme.about,
        prompt=scheme.prompt,
        guidance=scheme.guidance,
        required=scheme.required,
        labels=() if scheme.paired else scheme.vocabulary,
        min=low,
        max=high,
        better=scheme.stated_better,
        judges=scheme.judges,
        ranked=scheme.ranks_outputs,
    )


def excerpt(path: str = "") -> Any:
    """A query expression for a case's opening words, which name it in lists since its key is hidden.

    `path` leads from the queried table to the case, as in "task__case__".
    """
    # A case has neither if its outputs are whole conversations.
    words = (NullIf(f"{path}prompt", Value("")), f"{path}document__text", Value("A conversation"))
    opening = Coalesce(*words, output_field=TextField())
    return Left(opening, 120)
