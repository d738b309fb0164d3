"""The one shape in which a figure leaves this package."""

from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, with_config

Bounds = tuple[float, float]


@with_config(ConfigDict(json_schema_serialization_defaults_required=True))
@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval and its support.

    What is undefined or refused is None, and `reason` says why. A reason beside an interval is a caution.
    `count` is a proportion's numerator, which is fractional where a row can succeed in part.
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    families: int = 0
    reason: str | None = None
    count: Annotated[int | float | None, Field(exclude_if=lambda count: count is None)] = None

    def excludes(self, value: float) -> bool:
        """Whether there is an interval and `value` lies outside it."""
        return self.low is not None and self.high is not None and not self.low <= value <= self.high

    def as_json(self) -> dict[str, float | str | None]:
        fields = asdict(self)
        if self.count is None:
            del fields["count"]
        return fields
