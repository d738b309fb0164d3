"""The screens that a reviewer sees, each drawn from blinded values alone.

An htmx request gets just the screen, to swap in for the one before it.
"""

from math import ceil
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe

from evaluations.blinding.values import GuessSheet, NoWork, OwnWork, Reveal, Sheet
from evaluations.conversations.parts import Transcript
from evaluations.schemes.answers import Given
from evaluations.schemes.questions import EVIDENCE_STATES
from evaluations.templatetags.outputs import picture_addresses, with_marks
from evaluations.viewer.views import draw_later_steps
from evaluations.web.review_cards import Card, blind_cards, locked_cards

# A case with more characters than this stands beside its outputs rather than above them.
SHORT_CASE = 700
# Longer outputs scroll, so that their questions stay in view.
SHORT_OUTPUT = 300
# With more questions than this under an output, only the current one is open.
MOST_OPEN = 4
# A seat can come free at any moment, by a skip, so a waiting page asks at least this often.
RETRY_SECONDS = 20
# What the desk's templates ask for and seldom get. Django takes ten times as long over a name that is missing.
UNSET = dict.fromkeys(("preview", "first_page", "output", "outputs", "retrieved", "suggestions_follow"))


def answer_screen(request: HttpRequest, sheet: Sheet, suggestions_follow: bool) -> HttpResponse:
    cards = blind_cards(sheet)
    return _desk(request, "answer", sheet, cards, sheet.draft, suggestions_follow=suggestions_follow)


def preview_screen(request: HttpRequest, sheet: Sheet, suggestions_follow: bool, number: int) -> HttpResponse:
    """The same screen for an admin, with nowhere to send a draft or a lock."""
    return _desk(
        request, "answer", sheet, blind_cards(sheet), (), suggestions_follow=suggestions_follow, preview=number
    )


def reveal_screen(request: HttpRequest, work: OwnWork, shown: Reveal) -> HttpResponse:
    cards = locked_cards(work, shown)
    differences = sum(card.differs for card in cards)
    counts = {"differences": differences, "suggested": len(shown.suggestions)}
    uncompared = sum(card.suggestion is None for card in cards)
    return _desk(request, "reveal", work.sheet, cards, work.final, **counts, uncompared=uncompared)


def past_work_screen(request: HttpRequest, work: OwnWork, shown: Reveal, amended_as: str) -> HttpResponse:
    cards = locked_cards(work, shown)
    return _desk(request, "amend", work.sheet, cards, work.final, amendable=work.amendable, amended_as=amended_as)


def guess_screen(request: HttpRequest, sheet: GuessSheet) -> HttpResponse:
    guessed = {each.slot for each in sheet.guesses}
    outputs = [output for output in sheet.outputs if output.slot not in guessed]
    return _screen(request, "review/guess.html", {"sheet": sheet, "outputs": outputs})


def no_work_screen(request: HttpRequest, no_work: NoWork, unblinded: bool, awaits_masking: bool) -> HttpResponse:
    wait = no_work.retry_after or RETRY_SECONDS
    context = {"no_work": no_work, "minutes": ceil(wait / 60), "retry": min(wait + 1, RETRY_SECONDS)}
    context |= {"unblinded": unblinded, "awaits_masking": awaits_masking}
    return _screen(request, "review/no_work.html", context)


def set_aside_screen(request: HttpRequest, sheet: Sheet) -> HttpResponse:
    """The screen of an assignment that was skipped or withdrawn."""
    return _screen(request, "review/set_aside.html", {"sheet": sheet})


def later_steps(sheet: Sheet) -> HttpResponse:
    """The drawings that a screen leaves for later, by slot and step."""
    outputs = [Transcript(each.text, each.parts) for each in sheet.outputs]
    drawn = draw_later_steps(outputs, sheet.render, picture_addresses("work-image", sheet.id))
    marked = ({number: with_marks(mark_safe(html)) for number, html in steps.items()} for steps in drawn)
    return JsonResponse({output.slot: steps for output, steps in zip(sheet.outputs, marked, strict=True)})


def _desk(
    request: HttpRequest, mode: str, sheet: Sheet, cards: list[Card], answers: tuple[Given, ...], **more: Any
) -> HttpResponse:
    columns = {output.slot: [card for card in cards if card.ask.slot == output.slot] for output in sheet.outputs}
    case = sheet.case
    context = {
        "mode": mode,
        "blank_cards": mode == "answer" and not sheet.aids,
        "sheet": sheet,
        "columns": columns,
        "case_cards": [card for card in cards if not card.ask.slot],
        "short_case": sum(len(text or "") for text in (case.prompt, case.text, case.reference)) <= SHORT_CASE
        and not case.page_starts
        and not any(part.kind == "picture" for part in case.parts),
        "short_outputs": all(
            len(output.text + (output.context or "")) <= SHORT_OUTPUT and not output.parts for output in sheet.outputs
        ),
        "tagging": any(card.kind.tagged and card.question.about == "output" for card in cards),
        "all_open": mode == "answer" and bool(columns) and all(len(own) <= MOST_OPEN for own in columns.values()),
        "start": {
            "id": sheet.id,
            "answers": [given.model_dump(mode="json") for given in answers],
            "number": sheet.draft_number,
            "seconds": sheet.seconds,
        },
    }
    return _screen(request, "review/desk.html", UNSET | context | more)


def _screen(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    if "HX-Request" in request.headers:
        return render(request, template, context)
    return render(request, "review/page.html", context | {"screen": template, "evidence_states": EVIDENCE_STATES})
