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
        return self.type in ("choices", "rating", "taxonomy", "textarea") and self.value.start is None


class Person(Shape):
    id: str = ""
    email: str = ""


class Annotation(Shape):
    id: int | None = None
    completed_by: Person | str | None = None
    result: list[Result] | None = None
    was_cancelled: bool = False
    parent_prediction: Any = None
    lead_time: float | None = None
    created_at: str | None = None
    updated_at: str | None = None

    @property
    def at(self) -> str:
        return self.updated_at or self.created_at or ""

    @property
    def began_from_prediction(self) -> bool:
        origins = (result.origin or "" for result in self.result or [])
        return self.parent_prediction is not None or any(origin.startswith("prediction") for origin in origins)


class Prediction(Shape):
    model_version: str | None = None
    score: float | None = None
    result: list[Result] | None = None


class Task(Shape):
    id: Annotated[str | None, BeforeValidator(cells.key)] = None
    data: dict[str, Any]
    annotations: list[Annotation] = Field([], validation_alias=AliasChoices("annotations", "completions"))
    predictions: list[Prediction | int] = []

    @property
    def full_predictions(self) -> list[Prediction]:
        """The predictions that are given in full. The default export gives only their ids."""
        return [prediction for prediction in self.predictions if isinstance(prediction, Prediction)]


def is_export(value: Any) -> bool:
    match next(iter(value), None) if isinstance(value, list | LongList) else None:
        case {"data": dict(), **rest}:
            return any(isinstance(rest.get(key), list) for key in ("annotations", "completions", "predictions"))
    return False
