from collections import Counter
from random import Random

import pytest

from evaluations.stats.agreement import agreement
from evaluations.stats.tallied import TalliedAgreement, tallied_agreement


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("seed", range(5))
def test_it_gives_the_reports_figures(level, seed):
    random = Random(seed)
    units = [tuple(sorted(random.choices([0, 1, 2, 7], [8, 3, 1, 1], k=random.randint(1, 5)))) for _ in range(60)]
    rows = [(unit, seat, value, unit) for unit, values in enumerate(units) for seat, value in enumerate(values)]
    full = agreement(*zip(*rows, strict=True), level=level, categories=4)
    found = tallied_agreement(Counter(units), level)
    assert (found.units, found.raw, found.alpha) == pytest.approx((full.raw.n, full.raw.value, full.alpha.value))


def test_what_is_undefined_is_none():
    assert tallied_agreement({(1,): 3, (): 1}, "nominal") == TalliedAgreement(0, None, None)
    assert tallied_agreement({(1, 1): 5}, "nominal") == TalliedAgreement(5, 1, None)
