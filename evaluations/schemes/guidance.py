"""All that a study tells its reviewers about how to answer."""

from collections.abc import Iterable
from typing import Self

from evaluations.schemes.protocol import Example, Protocol
from evaluations.schemes.questions import Scheme
from evaluations.schemes.validation import Strict, Text


class Wording(Strict):
    key: Text
    prompt: Text
    guidance: Text = ""
    labels: tuple[Text, ...] = ()


class Guidance(Strict):
    guidance: Text = ""
    examples: tuple[Example, ...] = ()
    questions: tuple[Wording, ...] = ()

    @classmethod
    def of(cls, protocol: Protocol, questions: Iterable[Scheme]) -> Self:
        wordings = tuple(Wording.model_validate(each.definition(), extra="ignore") for each in questions)
        return cls(guidance=protocol.guidance, examples=protocol.examples, questions=wordings)
