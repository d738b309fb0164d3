"""Free text: a comment, which is kept and exported, and enters no figure."""

import math

from evaluations.schemes.questions.base import SUBJECT_FIELDS
from evaluations.schemes.questions.nominal import Nominal


class FreeText(Nominal):
    title = "Text: a free comment"
    form_fields = SUBJECT_FIELDS
    control = "text"
    required = False
    adjudicated = False
    has_classes = False
    free_text = True
    typed_as_text = True
    measure = None

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return ()

    def _read(self, given: object) -> str:
        return str(given)

    @property
    def scores_tools(self) -> bool:
        return False

    def label_value(self, label: str) -> float:
        return math.nan

    @property
    def bands(self) -> tuple[str, ...]:
        return ()
