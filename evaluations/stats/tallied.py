"""Agreement from a tally of the units' answers, whose size does not grow with the study. It has no intervals."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

from evaluations.stats.alpha import Level


@dataclass(frozen=True)
class TalliedAgreement:
    """Raw agreement and alpha.

    `raw` is None without a unit that has two answers, and `alpha` also when all those answers are the same.
    """

    units: int
    raw: float | None
    alpha: float | None


def tallied_agreement(tally: Mapping[tuple[float, ...], int], level: Level) -> TalliedAgreement:
    """Compute agreement from a tally. `tally` counts the units that were given each list of label codes or ratings."""
    paired = {values: units for values, units in tally.items() if len(values) > 1}
    if not paired:
        return TalliedAgreement(0, None, None)
    totals: Counter[float] = Counter()
    for values, units in paired.items():
        for value in values:
            totals[value] += units
    n, place = totals.total(), _places(totals, level)

    agreeing = observed = 0.0
    for values, units in paired.items():
        unlike = [(one, other) for one, other in permutations(values, 2) if one != other]
        agreeing += units * (1 - len(unlike) / (len(values) * (len(values) - 1)))
        gaps = len(unlike) if level == "nominal" else sum((place[one] - place[other]) ** 2 for one, other in unlike)
        observed += units * gaps / (len(values) - 1)
    if level == "nominal":
        expected = float(n**2 - sum(count**2 for count in totals.values()))
    else:
        mean = sum(place[value] * count for value, count in totals.items()) / n
        expected = 2 * n * sum((place[value] - mean) ** 2 * count for value, count in totals.items())
    units = sum(paired.values())
    return TalliedAgreement(units, agreeing / units, 1 - (n - 1) * observed / expected if len(totals) > 1 else None)


def _places(totals: Counter[float], level: Level) -> dict[float, float]:
    """Each value's place on the scale. Ordinal alpha is interval alpha on mid-ranks."""
    places, below = {}, 0
    for value in sorted(totals):
        places[value] = below + totals[value] / 2 if level == "ordinal" else value
        below += totals[value]
    return places
