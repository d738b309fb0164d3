"""What can go wrong."""

from collections.abc import Sequence


class BlindreviewError(Exception):
    """The base of every error that the client raises."""


class Unreachable(BlindreviewError):
    """The site gave no usable reply, although it was asked several times."""


class TimedOut(BlindreviewError, TimeoutError):
    """A wait took longer than its `timeout`. The site goes on with its work."""


class Refused(BlindreviewError):
    """The site understood the request and did nothing. `status` is that of its reply."""

    def __init__(self, detail: str, status: int) -> None:
        super().__init__(detail)
        self.status = status


class ImportFailed(BlindreviewError):
    """Nothing was imported. `problems` has every cause, each with its file and row."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__("\n".join(["Nothing was imported.", *problems]))
        self.problems = list(problems)
