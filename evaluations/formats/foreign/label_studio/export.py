"""The parts of a Label Studio JSON export that are read."""

from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from evaluations.formats import cells
from evaluations.formats.foreign.conversion import Shape
from evaluations.formats.json_stream import LongList

# A script may have written 2 as 2.0 or "2". Other regions have times or XPaths here.
Offset = Annotated[int | Any, Field(union_mode="left_to_right")]


class Value(Shape):
    choices: list[str] = []
    rating: float | None = None
    taxonomy: list[list[str]] = []
    labels: list[str] = []
    text: str | list[str] | None = None
    start: Offset = None
    end: Offset = None
    selected: Any = None


class Result(Shape):
    type: str = ""
    from_name: str = "label"
    to_name: str = ""
    origin: str | None = None
    value: Value = Value()

    @property
    def is_span(self) -> bool:
        return self.type == "labels" and isinstance(self.value.start, int) and isinstance(self.value.end, int)

    @property
    def is_answer(self) -> bool:
        """Whether it answers a question about the case. One that has a place is about a region."""
        return self.type in ("choices", "rating", "taxonomy", "textarea", "pairwise") and self.value.start is None

    @property
    def is_pair(self) -> bool:
        return self.type == "pairwise"

    @property
    def targets(self) -> list[str]:
        """What it was asked about, by names that are often those of the task's fields."""
        return [name.strip().removeprefix("$") for name in self.to_name.split(",")]

    def locate(self, text: str) -> list[int] | None:
        """Find a span's offsets in code points. Older exports count UTF-16 units, which its own text gives away."""
        start, end, quote = self.value.start, self.value.end, self.value.text
        if not 0 <= start < end:
            return None
        if not isinstance(quote, str):
            return [start, end] if end <= len(text) else None
        # The editor writes a line break as a backslash and an n, and trims a span's offsets but not its text.
        quotes = (quote.strip(), quote.replace("\\n", "\n").strip())
        if end <= len(text) and text[start:end].strip() in quotes:
            return [start, end]
        units = text.encode("utf-16-le")
        start, end = (len(units[: 2 * offset].decode("utf-16-le", "ignore")) for offset in (start, end))
        return [start, end] if start < end and text[start:end].strip() in quotes else None


class Person(Shape):
    id: str = ""
    email: str = ""


class Annotation(Shape):
    id: int | None = None
    completed_by: Person | str | None = None
    result: list[Result] | None = None
    was_cancelled: bool = False
    parent_prediction: Any = None
    parent_annotation: Any = None
    ground_truth: bool | None = None
    last_action: str | None = None
    updated_by: Person | str | None = None
    import_id: Any = None
    lead_time: float | None = None
    created_at: str | None = None
    updated_at: str | None = None

    @property
    def at(self) -> str:
        return self.updated_at or self.created_at or ""

    @property
    def dependence(self) -> str:
        """Why it is not its author's independent answer, if it is not."""
        origins = [self.last_action or "", *(result.origin or "" for result in self.result or [])]
        if self.parent_prediction is not None or any(origin.startswith("prediction") for origin in origins):
            return "began from a prediction"
        if self.parent_annotation is not None or self.last_action == "propagated_annotation":
            return "were copied from another"
        author, editor = (
            each.id if isinstance(each, Person) else each for each in (self.completed_by, self.updated_by)
        )
        # Importing it, or passing it in review, changes nothing in it.
        is_untouched = self.import_id is not None or self.last_action in ("imported", "accepted", "rejected")
        by_another = author and editor and author.isdigit() == editor.isdigit() and author != editor
        if self.last_action == "fixed_and_accepted" or (by_another and not is_untouched):
            return "someone else corrected"
        return "are marked as ground truth" if self.ground_truth else ""


class Prediction(Shape):
    model_version: str | None = None
    score: float | None = None
    result: list[Result] | None = None

    @property
    def model(self) -> str:
        return self.model_version or "model"


class Task(Shape):
    id: Annotated[str | None, BeforeValidator(cells.key)] = None
    data: dict[str, Any]
    annotations: list[Annotation] = Field([], validation_alias=AliasChoices("annotations", "completions"))
    predictions: list[Prediction | int] = []

    @property
    def full_predictions(self) -> list[Prediction]:
        """The predictions that are given in full. The default export gives only their ids."""
        return [prediction for prediction in self.predictions if isinstance(prediction, Prediction)]

    @property
    def results(self) -> list[Result]:
        work: list[Annotation | Prediction]
        work = [*(each for each in self.annotations if not each.was_cancelled), *self.full_predictions]
        return [result for each in work for result in each.result or []]


def is_export(value: Any) -> bool:
    match next(iter(value), None) if isinstance(value, list | LongList) else None:
        case {"data": dict(), **rest}:
            return any(isinstance(rest.get(key), list) for key in ("annotations", "completions", "predictions"))
    return False
