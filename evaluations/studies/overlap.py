"""How many answers a study wants for each case: `reviewers` in the share of families that overlap, and else one.

The draw needs only a family's place in the stored random order, and a secret. So it holds when cases are added and in
an imported copy, a merged family has one kind, and a larger share takes in every family of a smaller one.
"""

from dataclasses import dataclass
from hashlib import sha256
from math import ceil
from typing import TYPE_CHECKING, Any, Self, TypeVar

from django.db.models import F, Q
from django.db.models.lookups import LessThan

from evaluations.models import Study

if TYPE_CHECKING:
    from evaluations.stats.clusters import Ints

Place = TypeVar("Place", int, "Ints")

CIRCLE = 2**31
# Steps of the golden ratio spread evenly, so even the first few dozen families hold close to the share.
STEP = 1_327_217_885


@dataclass(frozen=True)
class Overlap:
    reviewers: int
    share: float
    seed: int

    @classmethod
    def of(cls, study: Study) -> Self:
        protocol = study.protocol
        # Hashed, since an export carries it, and the study's seed also shuffles outputs and places checks.
        own = int.from_bytes(sha256(f"{study.seed}:overlap".encode()).digest()) % CIRCLE
        return cls(
            protocol.reviewers, protocol.overlap, own if protocol.overlap_seed is None else protocol.overlap_seed
        )

    @property
    def is_partial(self) -> bool:
        """Whether some families get fewer answers than others."""
        return self.reviewers > 1 and self.share < 1

    def answers_wanted(self, deal_order: Place) -> Place:
        """The answers wanted for a case with this place in the stored order, or for each of several."""
        return 1 + (self.reviewers - 1) * (self._draw(deal_order) < self.share * CIRCLE)

    def only_shared(self, deal_order: str) -> Q:
        """A filter for the rows of the families that overlap. `deal_order` is the path to their case's place."""
        return Q(LessThan(self._draw(F(deal_order)), ceil(self.share * CIRCLE))) if self.is_partial else Q()

    def describe(self) -> str:
        """Say how many reviewers a case goes to."""
        every = f"{self.reviewers:,} reviewer{'s' * (self.reviewers > 1)}"
        if not self.is_partial:
            return f"Each case goes to {every}"
        return f"A random {100 * self.share:g}% of the cases go to {every}, and the rest to one"

    def _draw(self, deal_order: Any) -> Any:
        return (deal_order % CIRCLE * STEP + self.seed) % CIRCLE
