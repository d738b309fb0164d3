"""All that was said of one item, with names: answers, rulings, predictions and retrieved passages."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from evaluations.blinding.suggestions import inexact_quotes
from evaluations.blinding.values import InexactQuote
from evaluations.corpus.carried_items import Sharing
from evaluations.models import Answer, Item, Passage, Prediction, Ruling

_DECISIONS = {"rule": "ruling", "keep": "kept it pending", "ask": "asked one more reviewer"}


@dataclass(frozen=True)
class Statement:
    """An answer, a ruling, a prediction or a retriever's passages. `later` means after the snapshot."""

    who: str
    kind: str
    label: str
    spans: list[Any]
    note: str = ""
    later: bool = False
    # A tag's severity and place.
    marks: list[dict[str, Any]] = field(default_factory=list)
    page_quotes: list[dict[str, Any]] = field(default_factory=list)
    # What a model quoted, and whether that is in the text.
    quotes: list[dict[str, Any]] = field(default_factory=list)

    @property
    def inexact_quotes(self) -> tuple[InexactQuote, ...]:
        return inexact_quotes(self.quotes)


def read_judgments(item: Item, since: datetime | None = None) -> list[Statement]:
    """An item's answers and then its rulings, the oldest first."""
    sharing = Sharing([item.pk])
    answers = list(Answer.objects.filter(item__in=sharing.ids).select_related("reviewer").order_by("pk"))
    counting = {(answer.reviewer_id, answer.stage): answer for answer in answers}.values()

    def state(one: Answer | Ruling, kind: str, note: str, **more: Any) -> Statement:
        later = since is not None and one.at > since
        kind, label = kind + ", carried over" * (one.item_id != item.pk), sharing.face(item.pk, one.label)
        return Statement(one.reviewer.name, kind, label, one.spans, note, later, page_quotes=one.page_quotes, **more)

    said = []
    for one in answers:
        made = [one.stage, *[f"{one.origin}-made"] * (one.origin != "human"), *["replaced"] * (one not in counting)]
        said.append(state(one, ", ".join(made), one.note, marks=one.marks))
    rulings = Ruling.objects.filter(item__in=sharing.ids).select_related("reviewer").order_by("pk")
    return said + [state(one, _DECISIONS[one.action], one.reason) for one in rulings]


def read_predictions(item: Item) -> list[Statement]:
    predictions = Prediction.objects.filter(item=item).select_related("model_run").order_by("model_run")
    return [
        Statement(run.model, f"run {run.run}", one.label, one.spans, one.error or one.rationale, quotes=one.quotes)
        for one in predictions
        for run in [one.model_run]
    ]


def read_passages(item: Item) -> list[Statement]:
    found: dict[str, list[Any]] = {}
    passages = Passage.objects.filter(case=item.case_id, question__key=item.question.key).order_by("rank", "pk")
    for one in () if item.output_id else passages:
        found.setdefault(one.retriever, []).append([one.start, one.end])
    return [Statement(retriever, "retriever", "", spans) for retriever, spans in found.items()]
