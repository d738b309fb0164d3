"""Small bodies that an API route and a page's form share. Larger ones stand beside the function that takes them."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field, StrictBool

from evaluations.audits import splits
from evaluations.formats.writers import Format
from evaluations.models import Role
from evaluations.schemes.answers import Guessed, Note
from evaluations.schemes.validation import Strict, Text


class MemberName(Strict):
    name: str


class NewMember(MemberName):
    role: Role | None = None
    email: str = ""
    existing: bool | None = None


class NewLink(MemberName):
    sign_out: bool = True


class MemberChange(MemberName):
    role: Role | None = None
    active: bool | None = None
    sign_out: bool | None = None


class NewAddress(Strict):
    email: str


class NewToken(Strict):
    label: str = ""


class ExerciseKind(Strict):
    kind: Literal["practice", "check"]


class NewState(Strict):
    state: Literal["open", "paused", "closed"]


class Deletion(BaseModel):
    confirm: str = Field(description="The study's slug again.")


class Encoding(Strict):
    encoding: Text = ""


class RemovedFiles(Strict):
    remove: list[Text] = []


class Skip(Strict):
    reason: Note = ""


class Guesses(Strict):
    guesses: Annotated[list[Guessed], Field(max_length=100)]


class Exclusion(Strict):
    reason: Note


class Unblinding(Strict):
    reason: Note = ""
    imports: int | None = Field(None, description="As `GET` gave it. 409 if the study has had an import since.")


class NewExport(Strict):
    format: Format = Format.JSONL


class SealChoice(Strict):
    """A merge of sealed with unsealed cases is refused with 409, unless `across_seal` is true."""

    across_seal: StrictBool = False


class Merging(SealChoice):
    """With no `cases`, the whole group."""

    cases: tuple[UUID, ...] = ()


class Dismissing(Strict):
    reason: Note = ""


class ExampleVerdict(Strict):
    holds: StrictBool


class SavedRecipe(splits.Recipe):
    """With a proposal's `token`, it is refused unless it still gives that proposal."""

    token: Text | None = None


class Fitting(Strict):
    """With no `train_on`, in five folds grouped by family."""

    train_on: Text | None = None


class Suggesting(Strict):
    model: Text


class Sealing(Strict):
    split: Text


class Lifting(Strict):
    reason: Note


class Rereading(Strict):
    read_again: bool = False
