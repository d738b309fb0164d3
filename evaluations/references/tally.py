"""What a freeze counts as it writes, for the manifest and the data sheet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from evaluations.corpus.discarded import Discarded
from evaluations.models import Question
from evaluations.references.rows import Row
from evaluations.schemes.answers import RULING_FLAGS
from evaluations.schemes.status import Status
from evaluations.stats.tallied import TalliedAgreement, tallied_agreement


class Tally:
    """The counts of one freeze. Counters are by question id, except `given`, which is by reviewer id."""

    def __init__(self) -> None:
        self.cases = self.families = self.items = self.answers = self.imported_answers = self.carried = 0
        self.labelled: Counter[int] = Counter()
        self.exclusions: Counter[str] = Counter()
        self.discarded = Discarded()
        self.origins: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.statuses: dict[int, Counter[str]] = defaultdict(Counter)
        self.support: dict[int, Counter[str]] = defaultdict(Counter)
        # Answers by stage, and decisions under "ruling".
        self.given: dict[int, Counter[str]] = defaultdict(Counter)
        # Blind answers by their version of the guidance, and how many of them were advised.
        self.guidance: Counter[int | None] = Counter()
        self.advised = 0
        self._blind: dict[int, Counter[tuple[float, ...]]] = defaultdict(Counter)

    def count_row(self, row: Row, carried: bool) -> None:
        self.items += 1
        self.carried += carried
        if row.status:
            self.statuses[row.question][row.status] += 1
        if row.label:
            self.labelled[row.question] += 1
            if not carried:
                self.support[row.question][row.label] += 1
            self.origins[row.origin] += 1
            self.flags.update(flag for flag in RULING_FLAGS if getattr(row, flag))

    def count_blind(self, question: Question, labels: Sequence[str]) -> None:
        """Count the answers to one item that count towards agreement."""
        scheme = question.scheme
        if scheme.adjudicated:
            self._blind[question.pk][tuple(sorted(map(scheme.label_code, labels)))] += 1

    def agreement(self, question: Question) -> TalliedAgreement:
        return tallied_agreement(self._blind[question.pk], question.scheme.agreement_level)

    def counts(self) -> dict[str, Any]:
        statuses = sum(self.statuses.values(), Counter[str]())
        return {
            "cases": self.cases,
            "families": self.families,
            "excluded_cases": self.exclusions.total(),
            "items": self.items,
            "answers": self.answers,
            "status": {status.value: statuses[status] for status in Status},
            "origin": dict(sorted(self.origins.items())),
        }
