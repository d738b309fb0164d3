"""Tags: any number of error types. An output does well to have none."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from evaluations.schemes.questions.base import SUBJECT_FIELDS, Measure, Name
from evaluations.schemes.questions.nominal import Labelled

DEFAULT_TAGS = (
    "wrong_fact",
    "wrong_source",
    "wrong_number",
    "missed_condition",
    "extraction",
    "formatting",
    "language",
    "excessive_abstention",
    "privacy",
    "execution",
)


class Tags(Labelled):
    title = "Tags: any number of error types"
    form_fields = (*SUBJECT_FIELDS, "labels")
    control = "labels"
    required = False
    adjudicated = False
    has_classes = False
    free_text = False
    typed_as_text = False
    measure = Measure("untagged_rate", "Free of error tags", "share with no tag")
    tagged = True

    labels: Annotated[tuple[Name, ...], Field(min_length=1, max_length=200)] = DEFAULT_TAGS

    @property
    def blank(self) -> str:
        return "[]"

    def _read(self, given: object) -> str:
        try:
            tags = json.loads(given) if isinstance(given, str) else given
        except ValueError:
            tags = None
        if not isinstance(tags, list | tuple):
            raise ValueError(f'tags are a JSON list, such as ["{self.labels[0]}"]')
        chosen = {self.read_listed(tag) for tag in tags}
        return json.dumps([label for label in self.labels if label in chosen], ensure_ascii=False)

    def _typed(self, label: str) -> Any:
        return json.loads(label)

    @property
    def categories(self) -> int:
        # Past 30 tags the number of possible sets no longer moves AC1.
        return 2 ** min(len(self.labels), 30)

    def consensus(self, labels: Sequence[str]) -> str | None:
        # Stored tags stand in the order that the labels had then.
        return super().consensus([self.read(label) for label in labels])

    def counted_as(self, label: str) -> Sequence[str]:
        return json.loads(label)

    @property
    def scores_tools(self) -> bool:
        return self.about == "output"

    def label_value(self, label: str) -> float:
        return float(label == self.blank)

    @property
    def bands(self) -> tuple[str, ...]:
        return ("tagged", "untagged")

    def band_of(self, label: str) -> str:
        return "untagged" if label == self.blank else "tagged"
