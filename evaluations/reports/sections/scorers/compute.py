"""Each scorer of a pass/fail question against the reviewers, with the sample weighted back to all the outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import TypeVar

import numpy as np

from evaluations.models import Placement, Prediction, Sample
from evaluations.reports.reading.columns import Codes, integers, one_of, positions, read_columns
from evaluations.reports.reading.outputs import Outputs as AllOutputs
from evaluations.reports.reading.rows import Rows, Run
from evaluations.reports.scopes import ReportData, Scope, question_scopes
from evaluations.reports.sections.scorers.figures import (
    CorrectedRate,
    Probes,
    Reversal,
    SampleUsed,
    ScorerAudit,
    ScorerScores,
    Stratum,
)
from evaluations.reports.sections.scorers.probes import read_probes
from evaluations.reports.values import LinkedCount
from evaluations.schemes.scorers import is_pass_fail
from evaluations.scoring.verdicts import FAULT_WORDS, FAULTS
from evaluations.stats.clusters import Ints, Mask
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Estimate
from evaluations.stats.proportions import proportion
from evaluations.stats.ratings import NO_PAIRS
from evaluations.stats.scorer_audit import Outputs, audit_scorer, corrected_pass_rate
from evaluations.stats.scorer_sample import STRATA

LISTS = FAULT_WORDS | {
    "outside_sample": "Disagrees with reviewers, outside the random sample",
    "no_verdict": "No verdict",
    "conflicts": "Its parts conflict",
}


@dataclass(frozen=True)
class SampleDesign:
    """Every output of a case that counts, by id. A stratum is numbered within its cohort, and NONE outside them all.

    Without a sample, all outputs are one stratum that is drawn whole, and those not yet reviewed widen the intervals.
    """

    id: Ints
    tool: Ints
    tools: list[str]
    family: Ints
    failed: Mask
    stratum: Ints
    drawn: Mask
    picked: Mask


@dataclass(frozen=True)
class QuestionOutputs:
    """One question's outputs. `at` holds their items' positions, and `place` their own in `design`."""

    scope: Scope
    design: SampleDesign
    place: Ints
    outputs: Outputs

    @property
    def framed(self) -> Mask:
        return self.outputs.stratum != NONE


@dataclass(frozen=True)
class ScorerRecords:
    """The sample, each audited question's probes, and by run the items on which its parts conflict."""

    design: SampleDesign
    probes: dict[str, dict[str, Probes]]
    conflicts: dict[int, list[int]]


def read(rows: Rows, outputs: AllOutputs) -> ScorerRecords | None:
    """Read what the audit needs, or give None if no question has a scorer."""
    probes, conflicts = {}, {}
    for scope in question_scopes(rows):
        if is_pass_fail(scope.scheme) and (runs := _runs(rows, scope)):
            probes[scope.scheme.key] = read_probes(rows, scope, [run.model for run in runs])
            for run in (run for run in runs if run.id not in conflicts):
                conflicting = Prediction.objects.filter(model_run=run.id, metadata__conflict=True)
                conflicts[run.id] = list(conflicting.values_list("item", flat=True))
    return ScorerRecords(read_design(rows, outputs), probes, conflicts) if probes else None


def read_design(rows: Rows, outputs: AllOutputs) -> SampleDesign:
    ids = outputs.id
    stratum, drawn, picked = np.zeros(len(ids), np.int64), np.ones(len(ids), bool), np.zeros(len(ids), bool)
    if rows.sample:
        output, *columns = read_columns(
            Placement.objects.filter(study=rows.study),
            output=integers,
            cohort=integers,
            stratum=one_of(list(STRATA)),
            drawn=integers,
            picked=Codes([""]),
        )
        at = positions(ids, output)
        at, cohort, group, is_drawn, why = (column[at >= 0] for column in (at, *columns))
        stratum[:], drawn[:] = NONE, False
        stratum[at] = np.where(cohort > 0, (cohort - 1) * len(STRATA) + group, NONE)
        drawn[at], picked[at] = is_drawn > 0, why > 0
    failed, outside = outputs.failed, stratum == NONE
    if (outside & ~failed).any():
        # Outputs that came after the last draw are left out, so the failed runs among them must be too.
        failed = failed & (ids < ids[~outside].max(initial=0))
    return SampleDesign(ids, outputs.tool, outputs.tools, outputs.family, failed, stratum, drawn, picked)


def compute(data: ReportData, records: ScorerRecords | None) -> dict[str, ScorerAudit]:
    return {
        scope.scheme.key: _section(data, select_outputs(data, records.design, scope), records)
        for scope in question_scopes(data.rows)
        if records and scope.key in records.probes
    }


def select_outputs(data: ReportData, design: SampleDesign, scope: Scope) -> QuestionOutputs:
    place = positions(design.id, data.rows.items.output[scope.at])
    human = _passing(data.rows, scope, data.reference.label[scope.at])
    outputs = Outputs(design.stratum[place], design.family[place], design.drawn[place], human)
    return QuestionOutputs(scope, design, place, outputs)


def _runs(rows: Rows, scope: Scope) -> list[Run]:
    baselines = rows.study.protocol.baselines
    return [run for run in rows.runs if run.model not in baselines and (run.label[scope.at] != NONE).any()]


def _passing(rows: Rows, scope: Scope, labels: Ints) -> Ints:
    """1 for a pass, 0 for a failure, and NONE for anything else."""
    verdicts = np.full(len(labels), NONE)
    for label in scope.scheme.vocabulary:
        verdicts[labels == rows.labels[label]] = scope.scheme.passes(label)
    return verdicts


def _section(data: ReportData, audit: QuestionOutputs, records: ScorerRecords) -> ScorerAudit:
    rows, scope, design = data.rows, audit.scope, audit.design
    outputs = audit.outputs.where(audit.framed)
    overall = corrected_pass_rate(outputs)
    alike = corrected_pass_rate(replace(outputs, human=_reviewers_agree(rows, scope)[audit.framed]))
    agreed = alike.pass_rate if alike.pass_rate.n else Estimate(reason=NO_PAIRS)
    tools = {name: _corrected(audit, code) for code, name in enumerate(design.tools)}
    scorers = [_scorer(data, audit, run, tools, records.conflicts[run.id]) for run in _runs(rows, scope)]
    waiting = outputs.sampled & ~outputs.resolved
    return ScorerAudit(
        prompt=scope.scheme.prompt,
        outputs=len(outputs.human),
        reviewed=int(outputs.resolved.sum()),
        unresolved=int(waiting.sum()),
        sample=_sample(audit, rows.sample) if rows.sample else None,
        pass_rate=overall.pass_rate,
        pass_rate_bounds=overall.bounds,
        reviewer_agreement=agreed,
        tools=tools,
        scorers=scorers,
        probes=records.probes[scope.scheme.key],
    )


def _sample(audit: QuestionOutputs, sample: Sample) -> SampleUsed:
    outputs, strata = audit.outputs, []
    for code in np.unique(outputs.stratum[audit.framed]).tolist():
        own, (cohort, group) = outputs.where(outputs.stratum == code), divmod(code, len(STRATA))
        strata.append(
            Stratum(
                cohort=cohort + 1,
                stratum=STRATA[group],
                outputs=len(own.human),
                drawn=int(own.sampled.sum()),
                reviewed=int(own.resolved.sum()),
                passed=int(np.sum(own.resolved & (own.human == 1))),
            )
        )
    return SampleUsed(
        scorer=sample.scorer,
        dropped=sample.dropped_at_version is not None,
        drawn=int(outputs.sampled.sum()),
        picked=int(np.sum(audit.design.picked[audit.place] & ~outputs.sampled)),
        newer=int(np.sum(~audit.framed)),
        strata=strata,
    )


def _reviewers_agree(rows: Rows, scope: Scope) -> Ints:
    """For each output, whether two of its blind answers agree on passing it; NONE with fewer than two."""
    answers = scope.own(rows, rows.independent)
    said, agree = _passing(rows, scope, answers.label), np.full(len(rows.items), NONE)
    item, first, count = np.unique(answers.item, return_index=True, return_counts=True)
    agree[item[count > 1]] = said[first[count > 1]] == said[first[count > 1] + 1]
    return agree[scope.at]


def _corrected(audit: QuestionOutputs, tool: int) -> CorrectedRate:
    """Weight a tool's pass rate back to all its outputs.

    A run that failed has no output to review, and is a failure for certain.
    """
    design = audit.design
    own = audit.outputs.where(audit.framed & (design.tool[audit.place] == tool))
    failed = design.family[design.failed & (design.tool == tool)]
    every = Outputs(
        np.r_[own.stratum, np.full(len(failed), NONE)],
        np.r_[own.family, failed],
        np.r_[own.sampled, np.ones(len(failed), bool)],
        np.r_[own.human, np.zeros(len(failed), int)],
    )
    corrected = corrected_pass_rate(every)
    return CorrectedRate(
        outputs=len(own.human),
        failed_runs=len(failed),
        pass_rate=corrected.pass_rate,
        pass_rate_bounds=corrected.bounds,
    )


def _uncorrected(audit: QuestionOutputs, verdicts: Ints, tool: int) -> Estimate:
    """A scorer's pass rate for one tool. Failed runs keep their share of its runs, however few have a verdict."""
    design = audit.design
    own = audit.framed & (design.tool[audit.place] == tool)
    judged, failed = own & (verdicts >= 0), design.family[design.failed & (design.tool == tool)]
    passed, family = verdicts[judged] == 1, audit.outputs.family[judged]
    if judged.sum() == own.sum():
        return proportion(np.r_[passed, np.zeros(len(failed), bool)], np.r_[family, failed])
    rate, ran = proportion(passed, family), float(own.sum() / (own.sum() + len(failed)))
    value, low, high, count = (figure and figure * ran for figure in (rate.value, rate.low, rate.high, rate.count))
    return replace(rate, value=value, low=low, high=high, count=count)


def _scorer(
    data: ReportData, audit: QuestionOutputs, run: Run, tools: dict[str, CorrectedRate], conflicts: list[int]
) -> ScorerScores:
    rows, scope, design, framed = data.rows, audit.scope, audit.design, audit.framed
    verdicts = _passing(rows, scope, run.label[scope.at])
    result = audit_scorer(audit.outputs.where(framed), verdicts[framed])
    rates = {name: _uncorrected(audit, verdicts, code) for code, name in enumerate(design.tools)}
    several = sum(other.model == run.model for other in rows.runs) > 1
    name = f"{run.model} (run {run.run})" if several else run.model
    conflicted = np.isin(rows.items.id[scope.at], conflicts)

    def listed(kind: str, among: Mask) -> LinkedCount:
        key = f"scorer{run.number}-{scope.at[0]}-{kind}"
        return LinkedCount(
            count=int(among.sum()), rows=data.row_index.mark(key, f"{name} · {LISTS[kind]}", scope.at[among])
        )

    human, sampled = audit.outputs.human, audit.outputs.sampled
    return ScorerScores(
        name=name,
        model=run.model,
        model_run=run.run,
        pass_rate=result.pass_rate,
        agreement=result.agreement,
        false_pass=result.false_pass,
        false_fail=result.false_fail,
        confusion=_by_verdict([_by_verdict(row) for row in result.matrix]) if result.matrix else None,
        tools=rates,
        reversals=_reversals(rates, tools),
        errors={
            kind: listed(kind, sampled & (human == passed) & (verdicts == (said == "pass")))
            for (passed, said), kind in FAULTS.items()
        },
        outside_sample=listed("outside_sample", ~sampled & (human >= 0) & (verdicts == 1 - human)),
        no_verdict=listed("no_verdict", verdicts < 0),
        conflicts=listed("conflicts", conflicted),
    )


Cell = TypeVar("Cell")


def _by_verdict(pair: Sequence[Cell]) -> dict[str, Cell]:
    return dict(zip(("fail", "pass"), pair, strict=True))


def _reversals(rates: dict[str, Estimate], tools: dict[str, CorrectedRate]) -> list[Reversal]:
    """Find the pairs of tools that the scorer puts in one order and the corrected rates in the other."""
    found = []
    for above, below in permutations(tools, 2):
        first, second, fell, rose = rates[above].value, rates[below].value, tools[above], tools[below]
        if first is None or second is None or first <= second or not (fell.pass_rate_bounds and rose.pass_rate_bounds):
            continue
        # A tool with an unreviewed stratum has bounds in place of an estimate.
        most, least = fell.pass_rate.value, rose.pass_rate.value
        if (fell.pass_rate_bounds[1] if most is None else most) < (
            rose.pass_rate_bounds[0] if least is None else least
        ):
            high, low = fell.pass_rate.high, rose.pass_rate.low
            found.append(Reversal(above=above, below=below, clear=high is not None and low is not None and high < low))
    return found
