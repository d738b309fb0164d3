"""What the statistics tests share: tolerances, seeded data, and the jackknife by its definition."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats


def close(expected):
    return pytest.approx(expected, abs=1e-6)


def limits(estimate):
    return [estimate.low, estimate.high]


def seeded(test):
    """Run a test on a fixed series of random generators, passed as `rng`."""
    generators = st.integers(0, 2**32).map(np.random.default_rng)
    return settings(max_examples=15, deadline=None, derandomize=True, database=None)(given(rng=generators)(test))


def lopsided_families(rng, rows):
    """Fourteen families with scattered codes, one of which holds about a third of the rows."""
    families = np.where(rng.random(rows) < 0.3, 0, rng.integers(14, size=rows))
    families[:14] = np.arange(14)
    return families * 1009


def slow_interval(metric, families, guard, lowest):
    """Refit `metric`, a function of a row mask, once without each family."""
    replicates = np.array([metric(families != family) for family in np.unique(families)])
    count = len(replicates)
    variance = (count - 1) / count * np.sum((replicates - replicates.mean()) ** 2)
    value, half = metric(np.ones(len(families), bool)), stats.t.ppf(0.975, count - 1) * np.sqrt(variance + guard)
    return [max(value - half, lowest), min(value + half, 1)]
