"""Predictions and retrieved passages, without their makers' names. Callers log the exposure first."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from evaluations.blinding.masking import Masker
from evaluations.blinding.names import Masked
from evaluations.blinding.values import FoundPassage, InexactQuote, Reveal, Suggestion
from evaluations.corpus.predictions import suggesting_run
from evaluations.models import Item, ModelRun, Passage, Prediction, Study
from evaluations.models.statements import Parameter, Prepared
from evaluations.schemes.answers import Address, Span
from evaluations.schemes.questions import NON_ANSWERS, Scheme


def build_reveal(study: Study, items: Mapping[Address, list[Item]], schemes: Mapping[str, Scheme]) -> Reveal:
    every = [item for group in items.values() for item in group]
    run = suggesting_run(study)
    found = _predictions([item.pk for item in every], run) if run else ()
    predictions = {prediction.item_id: prediction for prediction in found}
    suggestions = []
    for (key, slot, field), group in items.items():
        prediction = next((predictions[item.pk] for item in group if item.pk in predictions), None)
        if prediction and _is_an_answer(schemes[key], prediction.label):
            label = schemes[key].typed(prediction.label)
            said = as_spans(prediction.spans), prediction.rationale, inexact_quotes(prediction.quotes)
            suggestions.append(Suggestion(key, slot or None, field or None, label, *said))

    unique: dict[tuple[str, int, int], FoundPassage] = {}
    for key, rank, start, end in _passages(every[0].case_id, [item.question_id for item in every]):
        unique.setdefault((key, start, end), FoundPassage(key, rank, start, end))
    return Reveal(tuple(suggestions), tuple(unique.values()))


@Prepared
def _predictions(item_ids: Parameter, run: ModelRun) -> QuerySet[Prediction]:
    return Prediction.objects.filter(item__in=item_ids.each, model_run=run, error="")


@Prepared
def _passages(case: int, question_ids: Parameter) -> QuerySet[Passage, Any]:
    passages = Passage.objects.filter(case=case, question__in=question_ids.each)
    return passages.order_by("question", "rank", "start").values_list("question__key", "rank", "start", "end")


def mask_suggestions(
    shown: Reveal, schemes: Mapping[str, Scheme], hide: Masker, cited: Callable[[Address], Masked]
) -> Reveal:
    """Mask a model's own words and its quotes, and move the spans to the masked texts.

    A judge may name the tool that it judged, and its spans point into the text before masking.
    """
    suggestions = tuple(
        replace(
            each,
            label=hide(str(each.label)).text if schemes[each.question].free_text else each.label,
            spans=cited((each.question, each.slot or "", each.field or "")).to_shown(each.spans),
            rationale=hide(each.rationale).text,
            inexact_quotes=tuple(replace(quote, text=hide(quote.text).text) for quote in each.inexact_quotes),
        )
        for each in shown.suggestions
    )
    return replace(shown, suggestions=suggestions)


def as_spans(stored: Iterable[list[int]]) -> tuple[Span, ...]:
    return tuple((start, end) for start, end in stored)


def inexact_quotes(stored: Iterable[Mapping[str, Any]]) -> tuple[InexactQuote, ...]:
    quotes = (InexactQuote(each.get("text", ""), each.get("match", "not_found")) for each in stored)
    return tuple(quote for quote in quotes if quote.match != "exact")


def _is_an_answer(scheme: Scheme, label: str) -> bool:
    return scheme.read(label) not in ("", *NON_ANSWERS) if scheme.free_text else names_a_label(scheme, label)


def names_a_label(scheme: Scheme, label: str) -> bool:
    try:
        return scheme.adjudicated and scheme.read(label) not in NON_ANSWERS
    except ValueError:
        return False
