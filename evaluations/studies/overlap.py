"""How many answers a study wants for each case: `reviewers` in the share of families that overlap, and else one.

The draw needs only a family's place in the stored random order, and a secret. So it holds when cases are added and in
an imported copy, a merged family has one kind, and a larger share takes in every family of a smaller one.
"""

from dataclasses import dataclass
from hashlib import sha256
from typing import Self, TypeVar

from evaluations.models import Study
from evaluations.stats.clusters import Ints

Place = TypeVar("Place", int, Ints)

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
        shared = (self.seed + deal_order % CIRCLE * STEP) % CIRCLE < self.share * CIRCLE
        return 1 + (self.reviewers - 1) * shared
