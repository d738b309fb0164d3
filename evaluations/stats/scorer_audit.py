"""What a stratified sample of people's verdicts says about all the outputs, and about an automatic scorer."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evaluations.stats.clusters import Floats, Mask, group, ratio_variance, t_quantile, too_few
from evaluations.stats.estimate import Bounds, Estimate
from evaluations.stats.proportions import proportion


@dataclass(frozen=True)
class Outputs:
    """One row for every output in the audit, reviewed or not.

    `sampled` marks the rows drawn at random, never those picked by a person. `human` is 1 for a pass, 0 for a failure
    and negative where people have no resolved verdict. It is read only on sampled rows.
    """

    stratum: NDArray[np.integer]
    family: NDArray[np.integer]
    sampled: Mask
    human: NDArray[np.integer]

    def where(self, keep: Mask) -> "Outputs":
        """A part chosen without regard to people's verdicts, such as one tool's outputs. Its sample is still random."""
        return Outputs(self.stratum[keep], self.family[keep], self.sampled[keep], self.human[keep])

    @property
    def resolved(self) -> Mask:
        return self.sampled & (self.human >= 0)


@dataclass(frozen=True)
class Corrected:
    """People's pass rate over all outputs. In the estimate, `n` and `families` count the reviewed sample.

    `bounds` lets the pending sampled rows, and any stratum without a sample, go either way.
    """

    pass_rate: Estimate
    bounds: Bounds | None


@dataclass(frozen=True)
class ScorerAudit:
    """Figures on the outputs that the scorer gave a verdict for.

    `false_pass` is the share that it passes of what people fail, and `false_fail` the reverse. `matrix` estimates the
    number of outputs by people's verdict (rows: fail, pass) and the scorer's (columns).
    """

    pass_rate: Estimate
    agreement: Estimate
    false_pass: Estimate
    false_fail: Estimate
    matrix: tuple[tuple[float, float], tuple[float, float]] | None
    no_verdict: int


@dataclass(frozen=True)
class _Share:
    value: float
    low: float
    high: float


def corrected_pass_rate(outputs: Outputs) -> Corrected:
    passes = np.ones(len(outputs.human), np.int64)
    if not passes.size:
        return Corrected(_support(outputs), None)
    strata, pending = group(outputs.stratum), outputs.sampled & ~outputs.resolved
    weights, drawn = strata.sum() / len(passes), strata.sum(outputs.sampled)
    passed = strata.sum(outputs.sampled & (outputs.human == 1))
    worst = weights @ (passed / np.maximum(drawn, 1))
    best = weights @ np.where(drawn > 0, (passed + strata.sum(pending)) / np.maximum(drawn, 1), 1)
    return Corrected(_matching(outputs, passes), (float(worst), float(best)))


def audit_scorer(outputs: Outputs, verdicts: NDArray[np.integer]) -> ScorerAudit:
    """Audit any scorer, whether or not it defined the strata. A negative verdict is a failure to give one."""
    judged = verdicts >= 0
    outputs, verdicts, no_verdict = outputs.where(judged), verdicts[judged], int((~judged).sum())
    pass_rate, agreement = proportion(verdicts == 1, outputs.family), _matching(outputs, verdicts)
    if agreement.value is None:
        return ScorerAudit(pass_rate, agreement, agreement, agreement, None, no_verdict)
    (both_fail, only_scorer), (only_people, both_pass) = (
        [_share(outputs, np.full(len(verdicts), human), verdicts == verdict) for verdict in (0, 1)] for human in (0, 1)
    )
    size = len(verdicts)
    return ScorerAudit(
        pass_rate,
        agreement,
        false_pass=_error_rate(only_scorer, both_fail, outputs.where(outputs.human == 0), "failed"),
        false_fail=_error_rate(only_people, both_pass, outputs.where(outputs.human == 1), "passed"),
        matrix=((both_fail.value * size, only_scorer.value * size), (only_people.value * size, both_pass.value * size)),
        no_verdict=no_verdict,
    )


def _support(outputs: Outputs) -> Estimate:
    resolved = outputs.resolved
    families = len(group(outputs.family[resolved]))
    reason = too_few(families) if families else "Not tested: no sampled output has a resolved review."
    return Estimate(n=int(resolved.sum()), families=families, reason=reason)


def _matching(outputs: Outputs, wanted: NDArray[np.integer]) -> Estimate:
    """The share of all outputs on which people's verdict is the one `wanted`."""
    support = _support(outputs)
    if not support.n:
        return support
    if not group(outputs.stratum).sum(outputs.resolved).all():
        return replace(support, reason="No estimate: one group of verdicts has no resolved review in the sample.")
    share = _share(outputs, wanted, np.ones(len(wanted), bool), of_new_documents=True)
    return replace(support, value=share.value, low=share.low, high=share.high)


def _share(outputs: Outputs, wanted: NDArray[np.integer], among: Mask, *, of_new_documents: bool = False) -> _Share:
    """The share of all outputs that are `among` some rows and that people judge as `wanted`.

    Each stratum's limits are combined in quadrature. Pending rows count against the lower limit and for the upper.
    """
    strata, clusters = group(outputs.stratum), group(outputs.family)
    weights, reach = strata.sum() / len(among), strata.sum(among) / strata.sum()
    resolved = outputs.resolved
    hit = among & resolved & (outputs.human == wanted)

    def estimate(outcome: Mask, counted: Mask) -> _Share:
        rows = (counted & (strata.index == stratum) for stratum in range(len(strata)))
        parts = [proportion(outcome[own], outputs.family[own]) for own in rows]
        share, low, high = np.array([(part.value, part.low, part.high) for part in parts]).T
        high = np.clip(reach, share, high)  # a stratum cannot hold more hits than rows that could be one
        between = 0.0
        if of_new_documents and len(clusters) > 1:
            variance = ratio_variance(clusters.sum(share[strata.index]), clusters.sum())
            between = t_quantile(len(clusters) - 1) ** 2 * variance
        value = float(weights @ share)
        down, up = (_quadrature(weights * gap, between) for gap in (share - low, high - share))
        return _Share(min(value, 1), max(value - down, 0), min(value + up, 1))

    worst, best = estimate(hit, outputs.sampled), estimate(hit | (among & ~resolved), outputs.sampled)
    return _Share(estimate(hit, resolved).value, worst.low, best.high)


def _quadrature(gaps: Floats, variance: float) -> float:
    return float(np.sqrt(gaps @ gaps + variance))


def _error_rate(wrong: _Share, right: _Share, denominator: Outputs, verdict: str) -> Estimate:
    support = _support(denominator)
    if not support.n:
        return Estimate(reason=f"Not tested: people {verdict} no sampled output.")
    low = wrong.low / (wrong.low + right.high) if wrong.low else 0.0
    high = wrong.high / (wrong.high + right.low) if wrong.high else 0.0
    return replace(support, value=wrong.value / (wrong.value + right.value), low=low, high=high)
