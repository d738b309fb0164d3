"""What a reviewer sends to the leads, and what a lead sends back."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictBool, StrictInt

from evaluations.schemes.answers import Blank, Box
from evaluations.schemes.validation import Strict, Text


def _trimmed(text: str) -> str:
    if not text.strip():
        raise ValueError("write something")
    return text.strip()


Words = Annotated[Text, Field(max_length=5_000), AfterValidator(_trimmed)]


class Excerpt(Strict):
    """A place on a reviewer's screen: a span of a text or of an output's step, a page, or a region of a page."""

    slot: Annotated[Text, Blank] = Field("", description="The output that it is in. Empty for the case.")
    within: Literal["text", "context", "prompt", "reference"] = "text"
    span: tuple[StrictInt, StrictInt] | None = None
    page: Annotated[StrictInt, Field(ge=1)] | None = None
    box: Box | None = None


class Attachment(Excerpt):
    """What a message is about. `place` and `quote` say it in words, as its writer saw it."""

    # The key of the question that a note is on.
    question: Text = ""
    place: Text = ""
    quote: Text = ""


class NewQuestion(Strict):
    text: Words
    passage: Excerpt | None = None
    park: StrictBool = Field(False, description="Put the case aside until the reply comes, or nothing else is left.")


class NewReply(Strict):
    text: Words
    to: Literal["asker", "everyone"] = Field("asker", description='"everyone" also adds it to the guidance.')
