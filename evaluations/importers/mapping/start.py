"""A start: the first upload of a study that was begun from its files, with what its sender said on the preview."""

from typing import Annotated, Literal

from pydantic import Field

from evaluations.schemes.questions import Scheme, read_scheme
from evaluations.schemes.validation import Strict, Text

Kind = Literal["documents", "versions", "ratings"]
# The name of a question whose sheet does not say what was asked. Its wording has to be typed.
UNWORDED = "Rating"
MOST_QUESTIONS = 200


class QuestionEdit(Strict):
    """What differs from a question as it was proposed."""

    prompt: Text | None = None
    min: float | None = None
    max: float | None = None
    better: Literal["higher", "lower"] | None = None


class Start(Strict):
    kind: Kind
    title: Text = ""
    # By the proposed question's key.
    edits: dict[Text, QuestionEdit] = {}
    # Evidence questions that no sheet names.
    statements: Annotated[tuple[Text, ...], Field(max_length=MOST_QUESTIONS)] = ()
    baseline: Text = ""
    max_drop: Text = "10%"
    # How many reviewers each case gets besides those in the sheet.
    more_reviewers: Annotated[int, Field(ge=1, le=50)] = 2

    def is_unworded(self, scheme: Scheme) -> bool:
        return scheme.prompt == UNWORDED and not self.edits.get(scheme.key, QuestionEdit()).prompt

    def edited(self, scheme: Scheme) -> Scheme:
        edit = self.edits.get(scheme.key, QuestionEdit())
        changes = edit.model_dump(exclude_none=True, include=None if scheme.numeric else {"prompt"})
        return read_scheme(scheme.definition() | changes)
