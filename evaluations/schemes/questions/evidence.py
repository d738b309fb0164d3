"""Evidence: whether a text shows a statement, with the passages that do."""

from collections.abc import Sequence

from evaluations.schemes.questions.base import SUBJECT_FIELDS
from evaluations.schemes.questions.nominal import Classed

DOCUMENTED = "documented"
EVIDENCE_STATES = {
    DOCUMENTED: "The text shows it. A mention or an intention is not enough.",
    "not_located": "Nothing was found. That says nothing about whether it is true.",
    "explicitly_missing": "The text says that it is absent or not so.",
    "ambiguous": "Passages conflict or can be read both ways.",
}


class Evidence(Classed):
    title = "Evidence: whether the text shows it, with a cited passage"
    form_fields = (*SUBJECT_FIELDS, "primary")
    measure = None
    cites_evidence = True

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return tuple(EVIDENCE_STATES)

    @property
    def passing_labels(self) -> tuple[str, ...]:
        return ()

    def lacks(self, label: str, spans: Sequence[object], note: str) -> str:
        if label in (DOCUMENTED, "explicitly_missing") and not spans:
            return f'"{label.replace("_", " ")}" needs a cited passage'
        if label == "ambiguous" and not (spans or note.strip()):
            return '"ambiguous" needs a cited passage or a note'
        return ""
