"""What a check shows after its lock where the model or the retriever has nothing for it, as other cases have.

A stand-in is the check's right answer, dressed as the model's own are. It is stored as no prediction. None is given for
a model that writes its own words, and `assignment.exercises` deals no check that lacks them all.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from evaluations.blinding.layout import Layout
from evaluations.blinding.suggestions import as_spans, names_a_label
from evaluations.blinding.values import FoundPassage, Reveal, Suggestion
from evaluations.corpus.predictions import SPECIMENS, suggesting_run, writes_own_words
from evaluations.models import Passage, Prediction
from evaluations.review.exercise_scores import RightAnswer, right_answers
from evaluations.schemes.answers import Span

_SENTENCE = re.compile(r"\w[^.!?\n]{0,400}[.!?]?")


def fill_with_stand_ins(layout: Layout, shown: Reveal) -> Reveal:
    known = right_answers(layout)
    return Reveal(tuple(_suggestions(layout, shown, known)), tuple(_passages(layout, shown, known)))


def _suggestions(layout: Layout, shown: Reveal, known: dict[int, RightAnswer]) -> Iterator[Suggestion]:
    run = suggesting_run(layout.assignment.study)
    if run is None or writes_own_words(run):
        yield from shown.suggestions
        return
    real = {(each.question, each.slot or "", each.field or ""): each for each in shown.suggestions}
    for address, [item, *_] in layout.items.items():
        if address in real:
            yield real[address]
            continue
        key, slot, field = address
        scheme, right = layout.schemes[key], known.get(item.pk)
        made = Prediction.objects.filter(model_run=run, item__question=item.question_id, error="").order_by("pk")
        if not (others := [each for each in made[:SPECIMENS] if names_a_label(scheme, each.label)]):
            continue
        if not (right and names_a_label(scheme, right.label)):
            right = RightAnswer(Counter(each.label for each in others).most_common(1)[0][0], [], [], "")
        alike = [each for each in others if each.label == right.label] or others
        text = layout.cited(address).original
        spans = (as_spans(right.spans) or tuple(islice(_sentences(text), 1))) if alike[0].spans else ()
        # The model's stock phrase for this label, if it has one. The key's own note could say that this is a check.
        [(usual, times)] = Counter(each.rationale for each in alike).most_common(1)
        rationale = usual if times > 1 and alike[0].label == right.label else ""
        yield Suggestion(key, slot or None, field or None, scheme.typed(right.label), spans, rationale)


def _passages(layout: Layout, shown: Reveal, known: dict[int, RightAnswer]) -> Iterator[FoundPassage]:
    yield from shown.passages
    done = {each.question for each in shown.passages}
    for (key, slot, _), [item, *_] in layout.items.items():
        found = Passage.objects.filter(study=item.study_id, question=item.question_id)
        if key in done or (other := found.first()) is None:
            continue
        done.add(key)
        ranks = found.filter(case=other.case_id, retriever=other.retriever).order_by("rank")
        cited = as_spans(known[item.pk].spans) if item.pk in known and not slot else ()
        spans = dict.fromkeys(chain(cited, islice(_sentences(layout.case.citable), SPECIMENS)))
        for rank, (start, end) in zip(ranks.values_list("rank", flat=True), spans, strict=False):
            yield FoundPassage(key, rank, start, end)


def _sentences(text: str) -> Iterator[Span]:
    return (found.span() for found in _SENTENCE.finditer(text))
